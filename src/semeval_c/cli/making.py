"""The commands that make labelled texts: `splice`, `generate` and `corpus`.

Each only reads its options and files, and writes the result. The work is done in `corpus/`.
"""

import math
from pathlib import Path
from typing import Annotated

import typer

from semeval_c.cli.jsonl_output import jsonl_output, report_written
from semeval_c.cli.options import Device, Force, OutFile, Seed
from semeval_c.corpus import mixing
from semeval_c.corpus import splice as splicing
from semeval_c.errors import DataError, SetupError, UsageError
from semeval_c.files.jsonl import read_documents, source_name, to_row, write_rows
from semeval_c.files.labels import check_word_labels
from semeval_c.progress import log
from semeval_c.text.document import Document

Cut = Annotated[mixing.Cut, typer.Option(help="Cut at any word, or where a sentence starts.")]


def _read_texts(path: Path) -> list[Document]:
    """Read a JSONL file whose labels, if it has any, must be word indexes."""
    return list(check_word_labels(read_documents(path), source_name(path)))


def _parse_penalties(listed: str) -> tuple[float, ...]:
    """Parse the comma-separated numbers of `--repetition-penalty`."""
    try:
        penalties = tuple(float(item) for item in listed.split(","))
    except ValueError:
        penalties = ()
    if not penalties or not all(0 < penalty < math.inf for penalty in penalties):
        raise UsageError(f"--repetition-penalty takes numbers above 0, such as 1.2 or 1.1,1.2, and not {listed!r}")
    return penalties


def splice(
    human: Annotated[Path, typer.Option(help="JSONL rows of human texts.")],
    machine: Annotated[Path, typer.Option(help="JSONL rows of machine texts.")],
    out: OutFile,
    copies: Annotated[int, typer.Option(min=1, help="New texts for each human text.")] = 1,
    cut: Cut = "word",
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Make labelled texts: the opening of a human text, then the rest of a machine text."""
    output = jsonl_output(out, "splice", [human, machine], force=force)
    humans = _read_texts(human)
    machines = _read_texts(machine)
    count = write_rows(output, map(to_row, splicing.splice(humans, machines, copies=copies, cut=cut, seed=seed)))
    unused = len(humans) - count // copies
    if unused:
        log.warning(f"{unused:,} human texts are unused: each needs words, and a machine group of its own.")
    report_written(count, "text", out)


def generate(
    file: Annotated[Path, typer.Argument(help="JSONL rows of human texts.")],
    out: OutFile,
    backbone: Annotated[
        str, typer.Option(help="A causal language model: a Hub name or a folder.")
    ] = "openai-community/gpt2",
    cut: Cut = "word",
    at: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="The share of each text to keep. By default 0.1 to 0.7."),
    ] = None,
    top_p: Annotated[float, typer.Option(min=0, max=1, help="Nucleus sampling; 0 is greedy.")] = 0.95,
    max_new_tokens: Annotated[int, typer.Option(min=1, help="The longest continuation.")] = 150,
    beams: Annotated[int, typer.Option(min=1, help="With more than 1, beam search takes the place of sampling.")] = 1,
    repetition_penalty: Annotated[
        str, typer.Option(metavar="R[,R...]", help="Above 1 it discourages repeats. The texts take several in turn.")
    ] = "1",
    prompt: Annotated[
        str,
        typer.Option(metavar="TEMPLATE", help="What the model reads before the opening. {field} is a row's field."),
    ] = "",
    seed: Seed = 0,
    device: Device = None,
    force: Force = False,
) -> None:
    """Make labelled texts: the opening of a human text, continued by a model. Run it again to resume."""
    from semeval_c.corpus.generation import Generator, Sampling

    output = jsonl_output(out, "generate", [file, *Path(backbone).glob("*")], force=force)
    humans = _read_texts(file)
    sampling = Sampling(top_p, max_new_tokens, seed, beams, _parse_penalties(repetition_penalty))
    documents = list(Generator(backbone, sampling, device).mixed_texts(humans, cut, at, prompt))
    if not documents:
        raise DataError(f"{file} has no human words that the model would continue")
    unused = len(humans) - len(documents)
    if unused:
        log.warning(f"{unused:,} texts are left out: they have no human words, or the model added none.")
    count = write_rows(output, map(to_row, documents))
    report_written(count, "text", out)


def corpus(
    out: Annotated[Path, typer.Option(help="The folder to write. An earlier corpus in it is replaced.")],
    only: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="Use this source alone; repeat it for several.")
    ] = None,
    mirror: Annotated[str | None, typer.Option(help="A folder or an address to use in GitHub's place.")] = None,
    force: Force = False,
) -> None:
    """Build labelled texts of many domains from public sets. Run it again to resume."""
    from semeval_c.corpus.build import build

    summary = build(out, only or (), mirror, force=force)
    total = sum(file["texts"] for file in summary["files"].values())
    log.info(f"Wrote {total:,} texts to {out}, {summary['train']['texts']:,} of them for training.")
    if summary["missing"]:
        faults = (f"{name}: {why}" for name, why in summary["missing"].items())
        raise SetupError("\n".join(["the corpus lacks these sources; run the command again to add them", *faults]))


COMMANDS = (splice, generate, corpus)

"""Each rival's AUROC on GPT-2's continuations against their own originals, written into the manual.

A zero-shot method that is written rightly does well here. The comparison itself is `semeval-c compare`.
"""

import argparse
import json
from pathlib import Path

from measuring import publish

from semeval_c import Document, read_documents
from semeval_c.cli.running import running
from semeval_c.corpus.fetch import GITHUB, fetch
from semeval_c.corpus.sources import SOURCES
from semeval_c.evaluation.answers import Gold
from semeval_c.evaluation.comparing.systems import System, saved_model
from semeval_c.evaluation.metrics import measure
from semeval_c.evaluation.report.tables import Table, with_interval

RIVALS = ("fast-detectgpt", "binoculars", "log-rank", "openai-community/roberta-base-openai-detector")
PAIRS_A_DOMAIN = 50


def continuations_and_originals(side: Path) -> list[Document]:
    texts = [document for path in sorted(side.glob("*.jsonl")) for document in read_documents(path, "required")]
    continued = [d for d in texts if (d.fields["generator"], d.fields.get("made")) == ("gpt2-xl", "continuation")]
    source = continued[0].fields["source"]
    humans = [d for d in texts if d.all_human and not d.fields.get("joined")]
    # Several sources cut a copy of one original. The continuations' own comes last, and so is the one kept.
    originals = {d.group: d for d in sorted(humans, key=lambda d: d.fields["source"] == source)}
    return [*continued, *(originals[group] for group in dict.fromkeys(d.group for d in continued))]


def uncropped(mirror: str) -> list[Document]:
    """The same source's pairs as the papers score them, where a person wrote only the first 30 tokens."""
    [source], texts = (source for source in SOURCES if source.name == "fast-detect-gpt"), []
    for name, path in fetch(source, mirror).items():
        if name.endswith("_gpt2-xl.raw_data.json"):
            lists = json.loads(path.read_bytes())
            for human, machine in list(zip(lists["original"], lists["sampled"], strict=True))[:PAIRS_A_DOMAIN]:
                texts += [Document(human, label=len(human.split(" "))), Document(machine, label=0)]
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", type=Path, help="the corpus's test folder")
    parser.add_argument("--model", action="append", help="only this one; repeat for more")
    parser.add_argument("--mirror", default=GITHUB, help="as for `semeval-c corpus`")
    arguments = parser.parse_args()
    sets = {"as in the corpus": continuations_and_originals(arguments.side), "uncropped": uncropped(arguments.mirror)}

    def auroc(model: System, texts: list[Document]) -> str:
        result = measure(list(map(Gold.of, texts)), model.answer(arguments.side, texts) or [])
        return with_interval(result["auroc"], result["auroc_interval"], ".2f")

    models = (saved_model(name, None) for name in arguments.model or RIVALS)
    rows = [[f"`{m.name}`", m.described[1], *(auroc(m, texts) for texts in sets.values())] for m in models]
    columns = ["model", "pretrained models", *(f"{name}, {len(texts)} texts" for name, texts in sets.items())]
    publish("rivals", [Table("AUROC on GPT-2 XL's continuations", columns, rows, names=2)])


if __name__ == "__main__":
    with running():
        main()

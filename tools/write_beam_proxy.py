"""Write the model's words of the beam proxy, a stand-in for the official test set that is decoded as that set was.

SmolLM2-1.7B-Instruct continues peer reviews and student essays by beam search with a repetition penalty. The test proxy
continues the human texts of the sampled `rehearsal`, and the development proxy other texts. The package's table holds
only the model's words, and `semeval-c corpus` joins them to their openings.

    python tools/write_beam_proxy.py MIRROR OFFICIAL_FILE...

It takes hours on a CPU. The table is saved after each batch, and a second run goes on where the first stopped.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import torch
from int8_linear import quantize_linear_layers

from semeval_c import Document, read_documents
from semeval_c.backbones.outliers import sample_text
from semeval_c.corpus.generation import Generator, Sampling
from semeval_c.corpus.overlap import NgramIndex
from semeval_c.corpus.readers.loading import pickled_strings, sheet_rows
from semeval_c.corpus.records import TABLES, text_key
from semeval_c.files.jsonl import read_objects, write_rows

TABLE = TABLES / "beam-proxy.jsonl"
MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TEXTS_OF_EACH_DOMAIN = {"development": 100, "test": 200}
# The official reviews had a penalty of 1.2. It acts more strongly on this model than on LLaMA-2, so it is spread.
PENALTIES = {"reviews": (1.08, 1.12, 1.2), "essays": (1.05,)}
MAX_NEW_TOKENS = {"reviews": 130, "essays": 230}
# The lengths of the rehearsal's human texts, which the other texts keep to as well.
WORD_RANGE = {"reviews": range(80, 651), "essays": range(140, 651)}
REVIEW_PROMPT = "Finish the peer review of this paper.\n\nTitle: {}\n\nAbstract: {}\n\nReview: "
ESSAY_PROMPT = "Write an essay of at least 318 words that gives your opinion on this topic.\n\nTopic: {}\n\nEssay: "
REPEAT_WORDS = 10
MIN_MACHINE_WORDS = 20
# A larger batch is hardly faster, and pads its prompts more.
BATCH_SIZE = 8


@dataclass(frozen=True)
class HumanText:
    """A human text, the instruction that goes before it, and how many of its words the model is given."""

    text: str
    instruction: str
    # Reviews of one paper share a group, and stay in one split.
    group: str
    cut: int = 0

    @property
    def key(self) -> str:
        return text_key(self.text)

    @property
    def opening(self) -> str:
        return " ".join(self.text.split()[: self.cut])


def read_reviews(mirror: Path) -> Iterator[HumanText]:
    [path] = mirror.glob("Seafoodair/Openreview/*/data/*/tp_2017conference.xlsx")
    for row in sheet_rows(path):
        cells = {name: " ".join(str(cell).split()) for name, cell in row.items()}
        title = cells["title"].removesuffix(" | OpenReview")
        abstract = cells["abstract"].removeprefix("Abstract:###")
        yield HumanText(cells["review"], REVIEW_PROMPT.format(title, abstract), title)


def read_essays(mirror: Path) -> Iterator[HumanText]:
    [folder] = mirror.glob("ryuryukke/OUTFOX/*/data/common/valid")
    essays = pickled_strings(folder / "valid_humans.pkl")
    topics = pickled_strings(folder / "valid_problem_statements.pkl")
    for essay, topic in zip(essays, topics, strict=True):
        yield HumanText(" ".join(essay.split()), ESSAY_PROMPT.format(topic), text_key(essay))


def with_random_cut(human: HumanText) -> HumanText:
    """Cut as the official texts were: at 10 to 50% of the words, a third of the time at the nearest sentence end."""
    document = Document(human.text)
    random = Random(human.key)
    cut = round(random.uniform(0.1, 0.5) * document.n_words)
    if random.random() < 1 / 3:
        cut = min(document.sentence_starts[1:], key=lambda word: abs(word - cut), default=cut)
    return replace(human, cut=cut)


def candidates_by_split(humans: Sequence[HumanText], domain: str, official: NgramIndex) -> dict[str, list[HumanText]]:
    """Each split's human texts in the order of use. Those at the end replace any whose continuation is dropped."""
    by_key = {human.key: human for human in humans}
    rehearsal = [row.values for row in read_objects(TABLES / "rehearsal.jsonl") if row.values["domain"] == domain]
    test = [replace(by_key[row["key"]], cut=row["cut"]) for row in rehearsal]
    test_groups = {human.group for human in test}
    candidates = {"development": [], "test": test}
    for _, human in sorted(by_key.items()):
        fits = len(human.text.split()) in WORD_RANGE[domain]
        if fits and human.group not in test_groups and not official.shared_fraction(human.text):
            split = "development" if Random(human.group).random() < 0.6 else "test"
            candidates[split].append(with_random_cut(human))
    return candidates


def trim(opening: str, continuation: str) -> str:
    """Cut before the first ten words that repeat earlier ones, then at the last sentence end. Too few give ""."""
    words = (opening + continuation).split()
    first_machine_word = len(opening.split())
    seen = set()
    for start in range(len(words) - REPEAT_WORDS + 1):
        ngram = tuple(words[start : start + REPEAT_WORDS])
        if ngram in seen and start >= first_machine_word:
            words = words[:start]
            break
        seen.add(ngram)
    # With a capital after it, the text's last word ends a sentence if it can.
    end = Document(" ".join([*words, "The"])).sentence_starts[-1]
    if end - first_machine_word < MIN_MACHINE_WORDS:
        return ""
    return " ".join(words[:end])[len(opening) :]


def continue_texts(
    generator: Generator, candidates: Sequence[HumanText], done: set[str], wanted: int
) -> Iterator[list[tuple[HumanText, str]]]:
    """Yield batches of texts with their machine words, until `wanted` candidates have some. `done` holds keys."""
    done_indexes = [index for index, human in enumerate(candidates) if human.key in done]
    remaining = candidates[max(done_indexes, default=-1) + 1 :]
    missing = wanted - len(done_indexes)
    while missing > 0 and remaining:
        size = min(missing, BATCH_SIZE)
        batch, remaining = remaining[:size], remaining[size:]
        continuations = generator.continuations([human.instruction + human.opening for human in batch])
        trimmed = [(human, trim(human.opening, text)) for human, text in zip(batch, continuations, strict=True)]
        kept = [(human, machine) for human, machine in trimmed if machine]
        missing -= len(kept)
        yield kept


def load_model() -> Any:
    """Return the generator's model. On a CPU, its linear layers run in int8."""
    generator = Generator(MODEL, Sampling())
    model = generator.model
    if generator.device.type == "cpu":
        model.float().set_attn_implementation("sdpa")
        sample = torch.tensor([generator.backbone.plain_tokenizer.encode(sample_text()).ids[:128]])
        quantize_linear_layers(model, lambda: model(sample))
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mirror", type=Path, help="a folder with the corpus's sources")
    parser.add_argument("official", type=Path, nargs="+", help="the task's files, whose reviews are left out")
    arguments = parser.parse_args()
    official = NgramIndex(document.text for path in arguments.official for document in read_documents(path))
    humans = {"reviews": list(read_reviews(arguments.mirror)), "essays": list(read_essays(arguments.mirror))}
    candidates = {domain: candidates_by_split(texts, domain, official) for domain, texts in humans.items()}
    table = [row.values for row in read_objects(TABLE)] if TABLE.exists() and TABLE.stat().st_size else []
    model = load_model()

    for split, texts in TEXTS_OF_EACH_DOMAIN.items():
        for domain, penalties in PENALTIES.items():
            for turn, penalty in enumerate(penalties):
                sampling = Sampling(
                    0, MAX_NEW_TOKENS[domain], beams=3, repetition_penalties=(penalty,), min_new_tokens=50
                )
                generator = Generator(MODEL, sampling)
                generator.model = model
                share = candidates[domain][split][turn :: len(penalties)]
                wanted = len(range(turn, texts, len(penalties)))
                for batch in continue_texts(generator, share, {row["key"] for row in table}, wanted):
                    for human, machine in batch:
                        row = {"key": human.key, "split": split, "domain": domain, "cut": human.cut}
                        table.append(row | {"repetition_penalty": penalty, "machine": machine})
                    write_rows(TABLE, table)
                    print(f"{len(table)} texts: {split} {domain} at {penalty}", flush=True)


if __name__ == "__main__":
    main()

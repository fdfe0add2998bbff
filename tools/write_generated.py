"""Write the model's words of the corpus's file `train/generated.jsonl`.

Small open models continue all-human training rows by sampling, greedily and by beam search, with and without a
repetition penalty. The beam proxy's own model writes none of them, so that it stays a generator that training lacks.

    python tools/write_generated.py CORPUS

It takes about half an hour on one core with bf16. Each batch is cached, so a second run goes on from the first.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from write_beam_proxy import trim

from semeval_c import Document, read_documents
from semeval_c.corpus.generation import Generator, Sampling
from semeval_c.corpus.records import text_key
from semeval_c.corpus.rows.generated import TABLE
from semeval_c.files.jsonl import write_rows


class Recipe(NamedTuple):
    """A model, a way to decode and its name, and how many texts to continue so."""

    model: str
    decoding: str
    sampling: Sampling
    texts: int


SAMPLED = Sampling(0.9, max_new_tokens=120, min_new_tokens=50, repetition_penalties=(1.0, 1.1, 1.2))
GREEDY = replace(SAMPLED, top_p=0, repetition_penalties=(1.1, 1.2))
BEAMS = replace(SAMPLED, top_p=0, beams=3, repetition_penalties=(1.05, 1.1, 1.15, 1.2))
RECIPES = (
    Recipe("HuggingFaceTB/SmolLM2-360M-Instruct", "beam search", BEAMS, 240),
    Recipe("HuggingFaceTB/SmolLM2-360M-Instruct", "sampling", SAMPLED, 120),
    Recipe("HuggingFaceTB/SmolLM2-360M-Instruct", "greedy", GREEDY, 80),
    Recipe("HuggingFaceTB/SmolLM2-135M-Instruct", "beam search", BEAMS, 80),
    Recipe("HuggingFaceTB/SmolLM2-135M-Instruct", "sampling", SAMPLED, 60),
    Recipe("openai-community/gpt2", "sampling", SAMPLED, 60),
)
# The texts take these domains in turn. Their number shares no factor with a number of penalties, so all pairs occur.
DOMAINS = (
    "peer reviews",
    "student essays",
    "scientific abstracts",
    "news articles",
    "peer reviews",
    "exam essays",
    "personal essays",
    "online stories",
    "student essays",
    "encyclopedia articles",
    "customer reviews",
)
WORD_RANGE = range(100, 401)


def human_rows(corpus: Path) -> Iterator[Document]:
    """Yield unspliced all-human training rows, from each of `DOMAINS` in turn."""
    by_domain = defaultdict(list)
    for path in sorted(corpus.glob("train/*.jsonl")):
        for document in read_documents(path):
            if document.all_human and not document.fields.get("joined") and document.n_words in WORD_RANGE:
                by_domain[document.fields["domain"]].append(document)
    for documents in by_domain.values():
        Random(0).shuffle(documents)
    for domain in cycle(DOMAINS):
        yield by_domain[domain].pop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the folder that `semeval-c corpus` wrote")
    humans = human_rows(parser.parse_args().corpus)
    table = []
    for recipe in RECIPES:
        texts = list(islice(humans, recipe.texts))
        cuts = [round(Random(human.text).uniform(0.15, 0.6) * human.n_words) for human in texts]
        openings = [" ".join(human.words[:cut]) for human, cut in zip(texts, cuts, strict=True)]
        continuations = Generator(recipe.model, recipe.sampling).continuations(openings)
        origin = {"generator": recipe.model.split("/")[1], "decoding": recipe.decoding}
        for human, cut, opening, continuation in zip(texts, cuts, openings, continuations, strict=True):
            if machine := trim(opening, continuation):
                table.append({"key": text_key(human.text), "cut": cut, **origin, "machine": machine})
        print(f"{len(table)} texts: {recipe.model}, {recipe.decoding}", flush=True)
    write_rows(TABLE, table)


if __name__ == "__main__":
    main()

"""More passages for training, written by a language model after the human sentences of those at hand."""

from collections.abc import Sequence
from random import Random

from semeval_c.corpus.generation import Generator, Sampling
from semeval_c.files.roft import SENTENCES, Passage, clean, label_of
from semeval_c.roft.methods import SEED
from semeval_c.text.document import Document

_TOKENS_A_SENTENCE = 30
_MOST_MACHINE_SENTENCES = 5


def generate_passages(passages: Sequence[Passage], count: int, name: str, device: str | None) -> list[Passage]:
    """Up to `count`: one that falls short of ten sentences is dropped. Each keeps its source's group."""
    rng, least = Random(SEED), SENTENCES - 1 - _MOST_MACHINE_SENTENCES
    sources = [passage for passage in passages if passage.true_index >= least]
    sources = rng.sample(sources, min(count, len(sources)))
    if not sources:
        return []
    indexes = [rng.randint(least, min(source.true_index, SENTENCES - 2)) for source in sources]
    openings = [s.document.sentences("raw")[: index + 1] for s, index in zip(sources, indexes, strict=True)]
    generator = Generator(name, Sampling(0.7, _TOKENS_A_SENTENCE * _MOST_MACHINE_SENTENCES, SEED), device)
    continuations, made = generator.continuations([" ".join(opening) for opening in openings]), []
    for source, opening, continuation in zip(sources, openings, continuations, strict=True):
        sentences = opening + Document(clean(continuation)).sentences("raw")[:-1]  # The last is cut off.
        if len(sentences) >= SENTENCES:
            document = Document.from_sentences(sentences[:SENTENCES], fields=source.document.fields)
            made.append(Passage(document.with_label(label_of(document, len(opening) - 1)), len(opening) - 1, ()))
    return made

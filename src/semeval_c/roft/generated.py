"""Data augmentation for the RoFT study: new passages, in which a language model continues a real passage's opening.

The paper names this as future work. Only the method "sroberta-lr, more passages" trains on them.
"""

from collections.abc import Sequence
from random import Random

from semeval_c.corpus.generation import Generator, Sampling
from semeval_c.files.roft import PASSAGE_SENTENCES, Passage, clean_sentence, label_after_sentence
from semeval_c.roft.methods import SEED
from semeval_c.text.document import Document

# A generous length for a sentence, so that most continuations reach the passage's tenth.
_TOKENS_PER_SENTENCE = 30
# More would give earlier boundaries too, but take longer to generate.
_MOST_MACHINE_SENTENCES = 5
# Between the nearly greedy and the unrestricted sampling of RoFT's passages.
_TOP_P = 0.7


def generate_passages(passages: Sequence[Passage], count: int, model_name: str, device: str | None) -> list[Passage]:
    """Generate up to `count` passages; one that falls short of ten sentences is dropped.

    Each keeps its source's group, so that it is never trained on where its source is tested.
    """
    rng = Random(SEED)
    earliest_index = PASSAGE_SENTENCES - 1 - _MOST_MACHINE_SENTENCES
    candidates = [passage for passage in passages if passage.true_index >= earliest_index]
    sources = rng.sample(candidates, min(count, len(candidates)))
    if not sources:
        return []
    openings = []
    for source in sources:
        last_human_index = rng.randint(earliest_index, min(source.true_index, PASSAGE_SENTENCES - 2))
        openings.append(source.document.sentences("raw")[: last_human_index + 1])
    sampling = Sampling(_TOP_P, _TOKENS_PER_SENTENCE * _MOST_MACHINE_SENTENCES, SEED)
    continuations = Generator(model_name, sampling, device).continuations([" ".join(opening) for opening in openings])
    generated = []
    for source, opening, continuation in zip(sources, openings, continuations, strict=True):
        sentences = opening + Document(clean_sentence(continuation)).sentences("raw")[:-1]  # The last one is cut off.
        if len(sentences) >= PASSAGE_SENTENCES:
            document = Document.from_sentences(sentences[:PASSAGE_SENTENCES], fields=source.document.fields)
            last_human_index = len(opening) - 1
            generated.append(
                Passage(document.with_label(label_after_sentence(document, last_human_index)), last_human_index, ())
            )
    return generated

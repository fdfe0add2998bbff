"""Table 1 of the TueSents paper, for any file."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

from semeval_c.text.document import Document


def describe(documents: Iterable[Document]) -> dict[str, Any]:
    """Counts, and where boundaries fall. The latter covers texts with machine words; None if there are none."""
    texts = sentences = tokens = chars = 0
    types: set[str] = set()
    boundary_sentences, offsets = [], []
    for document in documents:
        texts += 1
        sentences += document.n_sentences
        tokens += document.n_words
        chars += len(document.text)
        types.update(document.words)
        if document.label is not None and not document.all_human:
            sentence = document.word_to_sentence(document.label)
            boundary_sentences.append(sentence)
            offsets.append(document.label - document.middle_word(sentence))
    return {
        "texts": texts,
        "sentences": sentences,
        "tokens": tokens,
        "types": len(types),
        "chars": chars,
        "mean_sentences": sentences / texts,
        "mean_boundary_sentence": fmean(boundary_sentences) if offsets else None,
        "mean_offset_from_middle": fmean(offsets) if offsets else None,
        "share_in_first_sentence": boundary_sentences.count(0) / len(offsets) if offsets else None,
    }

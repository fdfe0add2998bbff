"""What `stats` prints of a file: its size, and where its boundaries fall, as in Table 1 of the TueSents paper."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from semeval_c.evaluation.report.tables import MISSING, Table
from semeval_c.text.document import Document

# Each statistic's key, with its heading and number format.
_LINES = {
    **{key: (key, ",") for key in ("texts", "sentences", "tokens", "types", "chars")},
    "mean_sentences": ("mean sentences", ",.1f"),
    "mean_boundary_sentence": ("mean boundary sentence", ",.1f"),
    "mean_offset_from_middle": ("mean offset from mid-sentence", ",.1f"),
    "share_in_first_sentence": ("boundaries in the first sentence", ".1%"),
}


def describe(documents: Iterable[Document]) -> dict[str, Any]:
    """Count a file's texts in one pass. Tokens are words, and types are distinct words.

    The statistics of boundaries cover the texts with machine words, and are None if there are none.
    """
    counts: Counter[str] = Counter()
    types: set[str] = set()
    boundary_sentences = []
    word_offsets = []
    for document in documents:
        counts.update(texts=1, sentences=document.n_sentences, tokens=document.n_words, chars=len(document.text))
        types.update(document.words)
        if document.label is not None and not document.all_human:
            boundary_sentences.append(document.word_to_sentence(document.label))
            word_offsets.append(document.label - document.middle_word(boundary_sentences[-1]))
    statistics: dict[str, Any] = {
        **counts,
        "types": len(types),
        "mean_sentences": counts["sentences"] / counts["texts"],
    }
    if boundary_sentences:
        statistics["mean_boundary_sentence"] = fmean(boundary_sentences)
        statistics["mean_offset_from_middle"] = fmean(word_offsets)
        statistics["share_in_first_sentence"] = boundary_sentences.count(0) / len(boundary_sentences)
    return {key: statistics.get(key) for key in _LINES}


def stats_table(files: Sequence[Mapping[str, Any]]) -> Table:
    """Lay out the statistics with a column for each file."""
    rows = [
        [heading, *(MISSING if file[key] is None else format(file[key], spec) for file in files)]
        for key, (heading, spec) in _LINES.items()
    ]
    return Table("Data statistics", ["", *(file["file"] for file in files)], rows)

"""Reads the CSV of the game Real or Fake Text (RoFT; Dugan et al., 2020) as labelled documents.

Each row is one player's guess at where a passage of ten sentences turns from human-written to machine-written. Rows of
one passage are merged. RoFT counts the last human sentence, from 0, where the rest of the package counts the first
machine word; `label_after_sentence` and `count_human_sentences` convert between the two.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from semeval_c.errors import DataError
from semeval_c.files.jsonl import InputRow, quote_briefly, read_bytes, source_name
from semeval_c.files.sheets import cell_to_int, parse_csv
from semeval_c.files.writing import digest
from semeval_c.text.document import Document
from semeval_c.text.normalize import normalize

# The game shows this many sentences of each passage.
PASSAGE_SENTENCES = 10
UNKNOWN = "unknown"
_REQUIRED_COLUMNS = ("prompt_body", "gen_body", "true_boundary_index")
_OPTIONAL_COLUMNS = ("predicted_boundary_index", "dataset", "model", "dec_strat_value")
_SEPARATOR = re.compile("__SEP__|_SEP_")
# Tokenizer spacing that only the human sentences of certain sources have, as in `do n't`.
_SPLIT_CLITIC = re.compile(r"(?<=\w) (?=(?:n't|'(?:s|m|d|re|ve|ll))\b)", re.IGNORECASE)
_DASH = re.compile(r" ?(?:--+|[–—]) ?")


@dataclass(frozen=True)
class Passage:
    """A passage, labelled with its true boundary, and its guesses. Each index is of the last human sentence."""

    document: Document
    true_index: int
    guesses: tuple[int, ...]

    @property
    def human_index(self) -> int | None:
        """The mean guess, rounded half up; None if nobody guessed."""
        count = len(self.guesses)  # The arithmetic stays in integers, since `round` takes a half to the even number.
        return (2 * sum(self.guesses) + count) // (2 * count) if count else None


@dataclass(frozen=True)
class RoftFile:
    """A file's distinct passages, its number of rows, and how many of those had too few sentences."""

    passages: list[Passage]
    rows: int
    short_rows: int


def clean_sentence(sentence: str) -> str:
    """Normalize a sentence, and remove the typography of its source that would give the boundary away."""
    text = normalize(sentence).replace("''", '"')
    return " ".join(_DASH.sub(" - ", _SPLIT_CLITIC.sub("", text)).split())


def label_after_sentence(document: Document, index: int) -> int:
    """Return the word label of a passage whose last human sentence is `index`."""
    return document.sentence_to_word(index + 1)


def count_human_sentences(document: Document) -> int:
    """Count the sentences before the sentence start that is nearest to the label. It is RoFT's index plus one."""
    starts = (*document.sentence_starts, document.n_words)
    return min(range(len(starts)), key=lambda sentence: abs(starts[sentence] - document.gold))


def _sentence_index(row: InputRow, column: str) -> int:
    index = cell_to_int(row.values[column])
    if index is None or index < 0:
        raise row.error(f"{column} is {quote_briefly(row.values[column])}, not a sentence index from 0")
    return min(index, PASSAGE_SENTENCES - 1)  # A later boundary leaves the first ten sentences all human.


def _top_p(cell: str) -> str:
    """Return one spelling for each top-p, so that `0,4` and `0.40` are the same subset."""
    try:
        return str(float(cell.replace(",", "."))).replace("nan", UNKNOWN)
    except ValueError:
        return cell.strip() or UNKNOWN


def _first_sentences(row: InputRow) -> list[str]:
    """Return the first ten sentences of a row's passage, or as many as it has, cleaned."""
    parts = _SEPARATOR.split(row.values["prompt_body"]) + _SEPARATOR.split(row.values["gen_body"])
    sentences = [part for part in parts if part.strip()]
    return [clean_sentence(sentence) for sentence in sentences[:PASSAGE_SENTENCES]]


def _labelled_document(row: InputRow, sentences: list[str], true_index: int, passage_id: str) -> Document:
    """Return a passage as a document, with its word label and the fields that the study's subsets use."""
    fields = {
        # Every passage made from a prompt opens with that prompt's first sentence.
        "group": digest(sentences[0])[:16],
        "domain": row.values.get("dataset", "").strip() or UNKNOWN,
        "generator": row.values.get("model", "").strip() or UNKNOWN,
        "top_p": _top_p(row.values.get("dec_strat_value", "")),
    }
    document = Document.from_sentences(sentences, id=passage_id, fields=fields)
    return document.with_label(label_after_sentence(document, true_index))


def read_roft(path: Path) -> RoftFile:
    """Read a file's distinct passages, each with all of its guesses. Shorter ones are counted and dropped."""
    documents: dict[str, Document] = {}
    true_indexes: dict[str, int] = {}
    guesses: dict[str, list[int]] = defaultdict(list)
    n_rows = 0
    n_short_rows = 0
    for row in parse_csv(read_bytes(path), source_name(path), _REQUIRED_COLUMNS, _OPTIONAL_COLUMNS):
        n_rows += 1
        sentences = _first_sentences(row)
        if len(sentences) < PASSAGE_SENTENCES:
            n_short_rows += 1
            continue
        true_index = _sentence_index(row, "true_boundary_index")
        passage_id = digest(sentences, true_index)[:16]
        if row.values.get("predicted_boundary_index", "").strip():
            guesses[passage_id].append(_sentence_index(row, "predicted_boundary_index"))
        if passage_id not in documents:
            documents[passage_id] = _labelled_document(row, sentences, true_index, passage_id)
            true_indexes[passage_id] = true_index
    if not documents:
        raise DataError(
            f"{path} has no passage of {PASSAGE_SENTENCES} sentences, joined by _SEP_, in its {n_rows:,} rows"
        )
    passages = [Passage(documents[key], true_indexes[key], tuple(sorted(guesses[key]))) for key in sorted(documents)]
    return RoftFile(passages, n_rows, n_short_rows)

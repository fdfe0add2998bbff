"""RoFT's CSV: one row a guess, merged here into passages of ten sentences."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from semeval_c.errors import DataError
from semeval_c.files.jsonl import Row, brief, read_bytes, source_name
from semeval_c.files.sheets import parse_csv, whole_cell
from semeval_c.files.writing import digest
from semeval_c.text.document import Document
from semeval_c.text.normalize import normalize

SENTENCES = 10
UNKNOWN = "unknown"
_REQUIRED = ("prompt_body", "gen_body", "true_boundary_index")
_OPTIONAL = ("predicted_boundary_index", "dataset", "model", "dec_strat_value")
_SEPARATOR = re.compile("__SEP__|_SEP_")
# Tokenizer spacing that only the human side of some sources has.
_SPLIT_CLITIC = re.compile(r"(?<=\w) (?=(?:n't|'(?:s|m|d|re|ve|ll))\b)", re.IGNORECASE)
_DASH = re.compile(r" ?(?:--+|[–—]) ?")


@dataclass(frozen=True)
class Passage:
    """`document` is labelled with the true boundary. Every index is of the last human sentence, from 0."""

    document: Document
    true_index: int
    guesses: tuple[int, ...]

    @property
    def human_index(self) -> int | None:
        """The mean guess, rounded half up; None if nobody guessed."""
        count = len(self.guesses)
        return (2 * sum(self.guesses) + count) // (2 * count) if count else None


@dataclass(frozen=True)
class RoftFile:
    passages: list[Passage]
    rows: int
    short_rows: int


def clean(sentence: str) -> str:
    """Normalized, and without the marks of its source that would give the boundary away."""
    text = normalize(sentence).replace("''", '"')
    return " ".join(_DASH.sub(" - ", _SPLIT_CLITIC.sub("", text)).split())


def label_of(document: Document, index: int) -> int:
    """The word label of a passage whose last human sentence is `index`."""
    return document.sentence_to_word(index + 1)


def human_sentences(document: Document) -> int:
    """How many sentences come before the sentence start nearest to the label; one more than RoFT's index."""
    starts = (*document.sentence_starts, document.n_words)
    return min(range(len(starts)), key=lambda sentence: abs(starts[sentence] - document.gold))


def _index(row: Row, column: str) -> int:
    index = whole_cell(row.values[column])
    if index is None or index < 0:
        raise row.error(f"{column} is {brief(row.values[column])}, not a sentence index from 0")
    return min(index, SENTENCES - 1)  # A later boundary leaves the first ten sentences all human.


def _top_p(cell: str) -> str:
    try:
        return str(float(cell.replace(",", "."))).replace("nan", UNKNOWN)
    except ValueError:
        return cell.strip() or UNKNOWN


def read_roft(path: Path) -> RoftFile:
    """The distinct passages of a file, each with all of its guesses. Shorter ones are counted and dropped."""
    found: dict[str, tuple[Document, int]] = {}
    guesses = defaultdict(list)
    rows = short_rows = 0
    for row in parse_csv(read_bytes(path), source_name(path), _REQUIRED, _OPTIONAL):
        record = row.values
        rows += 1
        parts = [part for name in ("prompt_body", "gen_body") for part in _SEPARATOR.split(record[name])]
        sentences = [clean(part) for part in [part for part in parts if part.strip()][:SENTENCES]]
        if len(sentences) < SENTENCES:
            short_rows += 1
            continue
        index = _index(row, "true_boundary_index")
        key = digest(sentences, index)[:16]
        if record.get("predicted_boundary_index", "").strip():
            guesses[key].append(_index(row, "predicted_boundary_index"))
        if key not in found:
            fields = {
                # Every passage made from a prompt opens with that prompt's first sentence.
                "group": digest(sentences[0])[:16],
                "domain": record.get("dataset", "").strip() or UNKNOWN,
                "generator": record.get("model", "").strip() or UNKNOWN,
                "top_p": _top_p(record.get("dec_strat_value", "")),
            }
            document = Document.from_sentences(sentences, id=key, fields=fields)
            found[key] = document.with_label(label_of(document, index)), index
    if not found:
        raise DataError(f"{path} has no passage of {SENTENCES} sentences, joined by _SEP_, in its {rows:,} rows")
    passages = [Passage(*found[key], tuple(sorted(guesses[key]))) for key in sorted(found)]
    return RoftFile(passages, rows, short_rows)

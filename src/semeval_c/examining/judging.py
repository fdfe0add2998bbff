"""From a document to its finding. A very long one is judged a part at a time, so that memory has a bound."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from semeval_c.examining.finding import Finding
from semeval_c.examining.marking import Passage, Piece
from semeval_c.models.base import Model
from semeval_c.text.blocks import Block
from semeval_c.text.document import Document

# More than a thesis.
PART_CHARS = 1_000_000


def examine(model: Model[Any], document: Document, source: str) -> Finding:
    edges = list(_edges(document.text))
    parts = [_judge(model, _part(document, start, end), source, len(edges) - 1) for start, end in pairwise(edges)]
    finding = parts[0] if len(parts) == 1 else _joined(document, parts, edges[:-1])
    warnings = [*finding.warnings, *document.fields.get("warnings", ())]
    return replace(finding, details=finding.details | {"warnings": warnings})


def _edges(text: str) -> Iterator[int]:
    """Of parts of much the same length, cut between paragraphs or else between words."""
    count = -(-len(text) // PART_CHARS)
    yield 0
    for even in (len(text) * part // count for part in range(1, count)):
        breaks = (text.rfind(gap, even - PART_CHARS // 10, even) + 1 for gap in ("\n\n", "\n", " "))
        yield next(filter(None, breaks), even)
    yield len(text)


def _part(document: Document, start: int, end: int) -> Document:
    """Its `blocks`, be they none, ask even a model that learned on whole texts to leave out what is not prose."""
    return Document(document.text[start:end], fields={"blocks": _moved(document.fields.get("blocks", ()), -start)})


def _moved(blocks: Sequence[Block], chars: int) -> list[Block]:
    return [Block(block.start + chars, block.end + chars, block.kind) for block in blocks]


def _judge(model: Model[Any], part: Document, source: str, parts: int) -> Finding:
    [prediction] = model.predict([part])
    if parts > 1:
        # Each part is one more chance of a false alarm, so its odds of being all human are multiplied by their number.
        human = parts * prediction.p_all_human / (1 + (parts - 1) * prediction.p_all_human)
        found = prediction.machine_found and human < model.card.calibration.threshold
        prediction = replace(prediction, p_all_human=human, machine_found=found)
    return Finding.of(source, prediction, model.card.calibration)


def _joined(document: Document, parts: Sequence[Finding], starts: Sequence[int]) -> Finding:
    words, blocks, passages, pieces = 0, list[Block](), list[Passage](), list[Piece]()
    for part, start in zip(parts, starts, strict=True):
        earlier = len(passages)
        pieces += [replace(piece, passage=piece.passage and piece.passage + earlier) for piece in part.pieces]
        passages += [
            replace(own, number=own.number + earlier, first=own.first + words, start_char=own.start_char + start)
            for own in part.passages
        ]
        blocks += _moved(part.blocks, start)
        words += part.words
    undecided = parts[0].undecided if all(part.undecided for part in parts) else None
    details = _details(document, parts, starts) | {
        "machine_share": round(sum(part.details["machine_share"] * part.words for part in parts) / max(words, 1), 4),
        "verdict": "undecided" if undecided else "machine" if passages else "none",
        "warnings": list(dict.fromkeys(warning for part in parts for warning in part.warnings)),
    }
    return Finding(parts[0].source, document, parts[0].calibration, details, undecided, words, blocks, passages, pieces)


def _details(document: Document, parts: Sequence[Finding], starts: Sequence[int]) -> dict[str, Any]:
    """The boundary is that of the first part with machine text, or else of the likeliest to have some."""
    text, spans = document.text, list[dict[str, Any]]()
    placed = [(part.details, start, text.count(" ", 0, start)) for part, start in zip(parts, starts, strict=True)]
    for own, char, word in placed:
        for span in own["spans"]:
            first = max(word + span["start"], spans[-1]["end"] if spans else 0)  # A cut may fall inside a word.
            chars = {edge: char + span[edge] for edge in ("start_char", "end_char")}
            spans.append(span | {"start": first, "end": word + span["end"], **chars})
    own, char, word = min(placed, key=lambda each: -1 if each[0]["machine_found"] else each[0]["p_all_human"])
    char = text.rfind(" ", 0, char + own["char"]) + 1
    label, (low, high) = text.count(" ", 0, char), own["interval"]
    return {
        "label": label,
        "char": char,
        "sentence": document.word_to_sentence(label),
        "interval": [min(word + low, label), word + high],
        "p_all_human": min(part.details["p_all_human"] for part in parts),
        "machine_found": own["machine_found"],
        "spans": spans,
    }

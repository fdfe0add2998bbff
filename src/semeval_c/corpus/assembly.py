"""From what the readers give to the rows of each file.

The paired sets come first, and depend on nothing else. The unpaired sets then lose every sentence that a text of
another side holds.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from semeval_c.corpus import pooled_scored, pooled_train, scored_side, train_side
from semeval_c.corpus.mixing import whole_sentences
from semeval_c.corpus.originals import TABLES, Original, text_key
from semeval_c.corpus.overlap import Runs
from semeval_c.corpus.pieces import KINDS, PEER_REVIEWS, Piece
from semeval_c.corpus.readers.answers import own_prose
from semeval_c.corpus.rehearsal import Opening, rehearsal_rows
from semeval_c.corpus.rows import Filed, Maker, Row
from semeval_c.corpus.sources import Source
from semeval_c.corpus.split import SIDES, Place, split
from semeval_c.files.jsonl import read_objects
from semeval_c.progress import track
from semeval_c.text.document import Document

TWINS = TABLES / "twins.jsonl"
# A piece that loses more is a copy of another side's text, and goes whole.
_MOST_LOST = 0.25

Placed = tuple[Source, Original, Place]


def _named(row: Row) -> Row:
    """With its kind of writing in plain words."""
    return row | KINDS[row["domain"]]._asdict()


def _paired_rows(source: Source, original: Original, place: Place) -> Filed:
    maker = Maker(original, source.name, place.group)
    if place.side == "test":
        for name, row in (source.scored or scored_side.held_out)(maker):
            topic = {"topic": row["domain"]} if row["domain"] != name else {}
            yield f"test/{name}", topic | row | {"domain": name}
    elif source.trainable:
        for row in train_side.train_rows(maker):
            name = source.name if place.side == "train" else "mixed" if row["spans"] else "human"
            yield f"{place.side}/{name}", _named(row)
    elif original.calibrates:
        yield from ((f"calibration/{name}", _named(row)) for name, row in scored_side.human_only(maker))
    if place.side != "train" and source.trainable:
        yield from ((f"{place.side}/older", _named(row)) for row in scored_side.by_older_model(maker))


def _rehearsal(placed: Sequence[Placed], pieces: Sequence[Piece]) -> Filed:
    essays = (Opening(each.published, source.name, place) for source, each, place in placed if each.published)
    reviews = (
        Opening(each.text, each.source, Place(each.group, each.side)) for each in pieces if each.kind == PEER_REVIEWS
    )
    openings = {text_key(opening.text): opening for opening in (*essays, *reviews)}
    return (("test/rehearsal", row) for row in rehearsal_rows(openings))


def _apart(pieces: Iterable[Piece], others: Runs) -> list[Piece]:
    kept = []
    for piece in pieces:
        text = others.removed_from(piece.text)
        # A continuation needs all of its opening.
        if text and len(text) >= len(piece.text) * (1 if piece.continuations else 1 - _MOST_LOST):
            versions = tuple(each for each in piece.continuations if not others.share_of(each.text))
            kept += [replace(piece, text=text, continuations=versions)] if versions or not piece.continuations else []
    return kept


def _twins(pieces: Sequence[Piece], folders: Mapping[str, str]) -> Iterator[Piece]:
    """The versions of training texts that a model wrote for this project."""
    originals = {folders[piece.source] + piece.path: piece for piece in pieces if piece.path}
    for row in read_objects(TWINS):
        if original := originals.get(row.values["path"]):
            text, model = own_prose(row.values["machine"]), row.values["generator"]
            yield replace(original, text=text, author=model, machine=True, fields={"twin": True})


def _hosts(placed: Sequence[Placed]) -> Iterator[Piece]:
    for source, original, place in placed:
        if place.side == "train" and source.trainable and KINDS[original.domain].genre not in ("other", "review"):
            text = " ".join(whole_sentences(Document(original.text)))
            yield Piece(text, KINDS[original.domain], place.group, "unnamed", source=source.name)


def _pooled_rows(
    pieces: Sequence[Piece], placed: Sequence[Placed], texts: Mapping[str, list[str]], folders: Mapping[str, str]
) -> Filed:
    """`texts` are those of each side so far."""
    for side in SIDES:
        others = Runs(text for other in SIDES if other != side for text in texts[other])
        ours = _apart((piece for piece in pieces if piece.side == side), others)
        if side == "train":
            rows = pooled_train.train_rows(ours, _apart(_hosts(placed), others), _apart(_twins(ours, folders), others))
            yield from ((f"train/{row['source']}", row) for row in track(rows, "Pairing texts"))
        else:
            texts[side].extend(piece.text for piece in ours)
            yield from ((f"{side}/{name}", row) for name, row in pooled_scored.scored_rows(ours, side))


def make_files(
    read: Mapping[Source, Sequence[Original] | Sequence[Piece]], ties: Mapping[str, Place]
) -> dict[str, list[Row]]:
    """The rows of each file, by its path."""
    originals = [(source, each) for source, found in read.items() for each in found if isinstance(each, Original)]
    pieces = [
        replace(each, source=source.name) for source, found in read.items() for each in found if isinstance(each, Piece)
    ]
    places = split([original for _, original in originals], ties) if originals else {}
    placed = [(source, original, places[original.key]) for source, original in originals]
    files: dict[str, dict[str, Row]] = {}

    def file(rows: Filed) -> None:
        for name, row in rows:
            key = text_key(f"{name} {row['text']}")
            files.setdefault(name, {}).setdefault(key, {"id": key, "text": row["text"], **row})

    file(filed for each in track(placed, "Making texts") for filed in _paired_rows(*each))
    texts = {
        side: [row["text"] for name, rows in files.items() if name.startswith(side) for row in rows.values()]
        for side in SIDES
    }
    texts["test"] += [piece.text for piece in pieces if piece.side == "test" and piece.kind == PEER_REVIEWS]
    file(_rehearsal(placed, pieces))
    texts["test"] += [row["text"] for row in files.get("test/rehearsal", {}).values()]
    file(_pooled_rows(pieces, placed, texts, {source.name: source.folder for source in read}))
    return {f"{name}.jsonl": list(rows.values()) for name, rows in sorted(files.items())}

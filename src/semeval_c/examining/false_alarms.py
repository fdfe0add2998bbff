"""How often a model finds machine text in texts that have none."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from semeval_c.errors import DataError
from semeval_c.evaluation.bootstrap import share_interval
from semeval_c.evaluation.report.tables import Table, with_interval
from semeval_c.examining.wording import counted
from semeval_c.files.outputs import OutputFolder
from semeval_c.models.base import Model
from semeval_c.models.folder import write_card
from semeval_c.progress import log, track
from semeval_c.text.document import Document
from semeval_c.text.prose import excerpt, read_prose
from semeval_c.training.threshold import Human, judged, measured

LENGTHS = (50, 100, 200, 400)
_NAMED = 20


@dataclass
class Alarms:
    """The texts that could be judged, and the ids of those that were flagged."""

    humans: list[Human] = field(default_factory=list)
    flagged: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, model: Model[Any], documents: Iterable[Document], doing: str, total: int) -> "Alarms":
        alarms = cls()
        for prediction in track(model.stream(documents), doing, total):
            alarms.humans += (human := judged([prediction]))
            if human and prediction.machine_found:
                alarms.flagged.append(str(prediction.document.id))
        return alarms

    def cells(self) -> list[str]:
        flagged, texts = len(self.flagged), len(self.humans)
        return [f"{texts:,}", with_interval(flagged / texts, share_interval(flagged, texts), ".1%")]


def on_whole_texts(model: Model[Any], documents: Sequence[Document]) -> Alarms:
    """`detect` gives no verdict on a text that it cannot judge, so to count one would flatter the rate."""
    alarms = Alarms.of(model, documents, "Examining", len(documents))
    if not alarms.humans:
        raise DataError("no text could be judged: each is too short, is not English prose, or could not be read")
    if left_out := len(documents) - len(alarms.humans):
        log.warning(f"Left out: {counted(left_out, 'text')} that could not be judged.")
    return alarms


def _on_openings(model: Model[Any], documents: Sequence[Document]) -> Iterator[tuple[int, Alarms]]:
    ends = [(document, read_prose(document).ends[: max(LENGTHS)].copy()) for document in documents]
    for words in LENGTHS:
        texts = [excerpt(document, 0, int(own[words - 1])) for document, own in ends if len(own) >= words]
        yield words, Alarms.of(model, texts, f"Examining the first {words} words", len(texts))


def false_alarm_table(model: Model[Any], documents: Sequence[Document], whole: Alarms, source: str) -> Table:
    """On the openings of each length that some text reaches, and last on the whole texts."""
    rows = [[f"first {words}", *alarms.cells()] for words, alarms in _on_openings(model, documents) if alarms.humans]
    rows.append(["all", *whole.cells()])
    named = ", ".join(whole.flagged[:_NAMED]) + ", ..." * (len(whole.flagged) > _NAMED)
    note = "95% Wilson intervals." + f" Flagged as a whole: {named}" * bool(named)
    return Table(f"False alarms on {source}", ["words read", "texts", "flagged"], rows, note)


def record(model: Model[Any], folder: OutputFolder, alarms: Alarms, description: str) -> None:
    """Make these the rates that `detect` reports. The threshold, and so every answer, stays as it is."""
    model.card.calibration = measured(model.card.calibration, alarms.humans, description)
    write_card(folder, model.card)

"""What is said of one text, as evidence and never as a verdict on its writer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from semeval_c.decoding.boundary import COVERAGE, Calibration
from semeval_c.decoding.prediction import NO_HUMAN_TEXTS, Prediction
from semeval_c.examining import wording
from semeval_c.examining.marking import Passage, Piece, marked_passages, pieces
from semeval_c.text.blocks import Block
from semeval_c.text.document import Document
from semeval_c.text.verdict import too_short

# A longer text does not fit on a screen or two.
_LONG_CHARS = 5000


@dataclass(frozen=True)
class Finding:
    """`details` are those of `predict --details`. `words` counts the prose alone."""

    source: str
    document: Document
    calibration: Calibration
    details: dict[str, Any]
    undecided: str | None
    words: int
    blocks: Sequence[Block]
    passages: Sequence[Passage]
    pieces: Sequence[Piece]

    @classmethod
    def of(cls, source: str, prediction: Prediction, calibration: Calibration) -> "Finding":
        """It keeps none of the prediction's arrays, which take many times the memory of the text."""
        prose, passages = prediction.prose, marked_passages(prediction)
        judged = prediction.details(), prediction.undecided, len(prose.starts), prose.blocks
        return cls(
            source, Document(prediction.document.text), calibration, *judged, passages, pieces(prediction, passages)
        )

    @property
    def verdict(self) -> str:
        return self.details["verdict"]

    @property
    def warnings(self) -> list[str]:
        return self.details["warnings"]

    @property
    def is_long(self) -> bool:
        return len(self.document.text) > _LONG_CHARS

    @property
    def share(self) -> float:
        return sum(passage.words for passage in self.passages) / max(self.words, 1)

    def place(self, passage: Passage) -> tuple[float, float]:
        """Its start and its length, as shares of the text."""
        return passage.start_char / len(self.document.text), passage.chars / len(self.document.text)

    @property
    def notes(self) -> list[str]:
        """The warnings that add something to `found`."""
        said = (self.undecided, too_short(self.words)) if self.undecided else ()
        return [warning for warning in self.warnings if warning not in said]

    @property
    def headline(self) -> str:
        return wording.HEADLINES[self.verdict]

    @property
    def found(self) -> str:
        if self.undecided:
            return self.undecided
        if self.verdict == "none":
            return f"Nothing in its {self.words:,} words of prose reads enough like a machine's writing to be flagged."
        count, words = len(self.passages), sum(passage.words for passage in self.passages)
        return (
            f"{wording.counted(count, 'passage')} read{'s' * (count == 1)} like a machine's writing: "
            f"{words:,} of the {self.words:,} words of prose ({wording.percent(self.share)})."
        )

    @property
    def facts(self) -> dict[str, str]:
        """The error rates were measured on texts that the model can judge, and say nothing of others."""
        facts = {} if self.undecided else wording.error_rates(self.calibration)
        if self.undecided == NO_HUMAN_TEXTS:  # Such a model still answers the competition's question.
            low, high = self.details["interval"]
            facts["If a machine is known to have written the end"] = (
                f"It starts at about word {self.details['label']:,} of {self.document.n_words:,}, counted from 0; "
                f"{COVERAGE:.0%} interval {low:,} to {high:,}."
            )
        return facts | {"A fair next step": wording.NEXT_STEPS[self.verdict]}

    @property
    def left_out(self) -> str:
        return wording.left_out(self.blocks)

    def as_json(self) -> dict[str, Any]:
        return {
            **self.details,
            "undecided": self.undecided,
            "passages": [self.document.text[span["start_char"] : span["end_char"]] for span in self.details["spans"]],
            "blocks": [asdict(block) for block in self.blocks],
            "words": self.document.n_words,
            "prose_words": self.words,
            "false_alarm_rate": self.calibration.false_alarm_rate,
            "miss_rate": self.calibration.miss_rate,
        }

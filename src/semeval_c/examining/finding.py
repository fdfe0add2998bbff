"""A model's answer for one text, in words: as evidence, and never as a verdict on its writer."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

from semeval_c.decoding.boundary import COVERAGE
from semeval_c.decoding.prediction import HEADLINES, NO_HUMAN_TEXTS, NO_INTERVALS, Prediction
from semeval_c.examining import wording
from semeval_c.examining.marking import Passage, Piece, marked_passages, pieces
from semeval_c.examining.provenance import Provenance
from semeval_c.text.verdict import too_short

# A longer text does not fit on a screen or two, and more passages are not taken in at a glance.
_LONG_CHARS, _FEW_PASSAGES = 5000, 4


@dataclass(frozen=True)
class Finding(Prediction):
    """A prediction, with the name of its text and what made it."""

    source: str
    provenance: Provenance

    @classmethod
    def of(cls, prediction: Prediction, source: str, provenance: Provenance) -> "Finding":
        answer = {field.name: getattr(prediction, field.name) for field in fields(prediction)}
        return cls(**answer, source=source, provenance=provenance)

    @property
    def text(self) -> str:
        """As it was read. Every offset refers to it."""
        return self.document.text

    @property
    def passages(self) -> list[str]:
        return [self.text[span.start_char : span.end_char] for span in self.spans]

    @property
    def sha256(self) -> str:
        return self.document.fields["sha256"]

    @property
    def prose_words(self) -> int:
        return len(self.prose.starts)

    def details(self) -> dict[str, Any]:
        """What `detect --json` prints."""
        worst = self.calibration.worst
        details = super().details()
        del details["word_logits"]
        return {
            **details,
            "undecided": self.undecided,
            "passages": self.passages,
            "blocks": [asdict(block) for block in self.prose.blocks],
            "words": self.document.n_words,
            "prose_words": self.prose_words,
            "false_alarm_rate": self.calibration.false_alarm_rate,
            "worst_writers": worst and {"kind": worst.name, "false_alarm_rate": worst.rate, "texts": worst.texts},
            "miss_rate": self.calibration.miss_rate,
            **asdict(self.provenance),
            "sha256": self.sha256,
            "text": self.text,
        }

    @cached_property
    def marks(self) -> list[Passage]:
        return marked_passages(self)

    @property
    def pieces(self) -> list[Piece]:
        return pieces(self, self.marks)

    @property
    def stretches(self) -> list[int]:
        """In characters: what comes before the first marked passage, that passage, what comes before the next..."""
        edges = [0, *(edge for mark in self.marks for edge in (mark.start_char, mark.end_char)), len(self.text)]
        return [end - start for start, end in pairwise(edges)]

    @property
    def is_long(self) -> bool:
        return len(self.text) > _LONG_CHARS

    @property
    def has_strip(self) -> bool:
        return len(self.marks) > (0 if self.is_long else _FEW_PASSAGES)

    @property
    def notes(self) -> list[str]:
        """The warnings that add something to `found` and `facts`."""
        said = f"{self.undecided} {too_short(self.prose_words)}" if self.undecided else ""
        return [warning for warning in self.warnings if warning not in said and warning != NO_INTERVALS]

    @property
    def headline(self) -> str:
        return HEADLINES[self.verdict]

    @property
    def found(self) -> str:
        prose = f"{self.prose_words:,} words of prose"
        if self.undecided:
            return self.undecided
        if self.verdict == "none":
            return f"Nothing in its {prose} reads enough like a machine's writing to be flagged."
        count, words = len(self.marks), sum(mark.words for mark in self.marks)
        return (
            f"{wording.counted(count, 'passage')} read{'s' * (count == 1)} like a machine's writing: "
            f"{words:,} of the {prose} ({wording.percent(words / self.prose_words)})."
        )

    @property
    def facts(self) -> dict[str, str]:
        """The error rates were measured on texts that the model can judge, and say nothing of others."""
        facts = {} if self.undecided else wording.error_rates(self.calibration)
        if self.undecided == NO_HUMAN_TEXTS:  # Such a model still answers the competition's question.
            interval = "{:,} to {:,}".format(*self.interval)
            facts["If a machine is known to have written the end"] = (
                f"It starts at about word {self.boundary:,} of {self.document.n_words:,}, counted from 0; "
                + (
                    f"{COVERAGE:.0%} interval {interval}."
                    if self.calibration.has_intervals
                    else f"perhaps {interval}, but this model's intervals were never calibrated."
                )
            )
        return facts | {"A fair next step": wording.NEXT_STEPS[self.verdict]}

    @property
    def left_out(self) -> str:
        return wording.left_out(self.text, self.prose.blocks)

    @property
    def record(self) -> dict[str, str]:
        return self.provenance.record() | {"Document's SHA-256": self.sha256}

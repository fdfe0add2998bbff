"""Defines `Finding`, the answer that `detect` gives for one text.

It is a `Prediction` with the text's name, the provenance, and the sentences that a report shows. They speak of evidence
about a text, and never of its writer's guilt. `examiner` makes findings, and `terminal` and `pages` show them.
"""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

from semeval_c.decoding.boundary import COVERAGE
from semeval_c.decoding.prediction import HEADLINES, NO_HUMAN_TEXTS, NO_INTERVALS, Prediction
from semeval_c.examining import wording
from semeval_c.examining.error_rates import describe_error_rates, quoted_rate, worst_subgroup
from semeval_c.examining.marking import Passage, Segment, marked_passages, split_into_segments
from semeval_c.examining.provenance import Provenance
from semeval_c.examining.shared_passages import SharedPassage
from semeval_c.text.counts import counted
from semeval_c.text.prose.verdict import too_short_warning

# A longer text does not fit on a screen or two.
_LONG_CHARS = 5000
# More passages than this are not taken in at a glance.
_FEW_PASSAGES = 4


@dataclass(frozen=True)
class Finding(Prediction):
    """Holds the prediction for one examined text, and words it for a report."""

    source: str
    provenance: Provenance
    # Set if the text's `prompt` blocks are not a given prompt, but wording that other texts hold too.
    shared_passage: SharedPassage | None = None

    @classmethod
    def of(cls, prediction: Prediction, source: str, provenance: Provenance) -> "Finding":
        """Add a name and a provenance to a prediction."""
        predicted = {field.name: getattr(prediction, field.name) for field in fields(prediction)}
        return cls(**predicted, source=source, provenance=provenance)

    @property
    def text(self) -> str:
        """The text as it was read. Every offset refers to it."""
        return self.document.text

    @property
    def passages(self) -> list[str]:
        """The text of each machine span."""
        return [self.text[span.start_char : span.end_char] for span in self.spans]

    @property
    def sha256(self) -> str:
        """The hash of the file's bytes, or of a pasted text in UTF-8."""
        return self.document.fields["sha256"]

    @property
    def prose_words(self) -> int:
        """The number of words that were judged."""
        return len(self.prose.starts)

    @property
    def shared_passage_doubt(self) -> str | None:
        """The sentence which says that its shared passage reads as a machine's, if it does."""
        return self.shared_passage.doubt if self.shared_passage else None

    @cached_property
    def undecided(self) -> str | None:
        """Why there is no verdict, if there is none. A doubtful shared passage is a reason, unless more was found."""
        reason = super().undecided
        if self.shared_passage is None or self.machine_found:
            return reason
        if doubt := self.shared_passage.doubt:
            return f"{doubt} {reason}" if reason else doubt
        return reason or self.shared_passage.unjudged_reason

    @cached_property
    def warnings(self) -> list[str]:
        """The prediction's warnings, and a doubtful shared passage if the text is flagged without it."""
        warnings = super().warnings
        if self.shared_passage_doubt and self.machine_found:
            return [*warnings, self.shared_passage_doubt]
        return warnings

    def details(self) -> dict[str, Any]:
        """Return what `detect --json` prints."""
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
            "worst_writers": self._worst_subgroup_details(),
            "miss_rate": self.calibration.miss_rate,
            **asdict(self.provenance),
            "sha256": self.sha256,
            "text": self.text,
        }

    def _worst_subgroup_details(self) -> dict[str, Any] | None:
        worst = worst_subgroup(self.calibration)
        if worst is None:
            return None
        return {
            "kind": worst.name,
            "false_alarm_rate": quoted_rate(self.calibration, worst),
            "texts": worst.texts,
            "set_threshold": worst.set_threshold,
        }

    @cached_property
    def marks(self) -> list[Passage]:
        """The passages that a report highlights."""
        return marked_passages(self)

    @property
    def segments(self) -> list[Segment]:
        """The whole text, cut wherever the way that it is shown changes."""
        return split_into_segments(self, self.marks, "shared" if self.shared_passage else "prompt")

    @property
    def strip_lengths(self) -> list[int]:
        """The lengths in characters of the unmarked and marked stretches in turn, starting with an unmarked one.

        A page draws them as a strip, which shows where in the text the passages lie.
        """
        edges = [0]
        for passage in self.marks:
            edges += [passage.start_char, passage.end_char]
        edges.append(len(self.text))
        return [end - start for start, end in pairwise(edges)]

    @property
    def is_long(self) -> bool:
        """Whether the text is too long to be taken in by scrolling."""
        return len(self.text) > _LONG_CHARS

    @property
    def has_strip(self) -> bool:
        """Whether its page needs a list of the passages, and a strip to jump between them."""
        return bool(self.marks) and (self.is_long or len(self.marks) > _FEW_PASSAGES)

    @property
    def notes(self) -> list[str]:
        """The warnings that do not repeat `summary` or `facts`."""
        already_said = f"{self.undecided} {too_short_warning(self.prose_words)}" if self.undecided else ""
        return [warning for warning in self.warnings if warning not in already_said and warning != NO_INTERVALS]

    @property
    def headline(self) -> str:
        """The verdict in a few words."""
        return HEADLINES[self.verdict]

    @property
    def summary(self) -> str:
        """The sentence under the headline: how much was marked, or why there is no verdict."""
        if self.undecided:
            return self.undecided
        prose = f"{self.prose_words:,} words of prose"
        if self.verdict == "none":
            return f"Nothing in its {prose} reads enough like a machine's writing to be flagged."
        marked_words = sum(passage.words for passage in self.marks)
        verb = "reads" if len(self.marks) == 1 else "read"
        return (
            f"{counted(len(self.marks), 'passage')} {verb} like a machine's writing: "
            f"{marked_words:,} of the {prose} ({wording.percent(marked_words / self.prose_words)})."
        )

    @property
    def facts(self) -> dict[str, str]:
        """The labelled paragraphs under the summary: the model's error rates, and a next step."""
        facts: dict[str, str] = {}
        # The error rates were measured on texts that the model can judge, and say nothing of others.
        if not self.undecided:
            facts |= describe_error_rates(self.calibration)
        # A model that never saw an all-human text still answers the shared task's question.
        if self.undecided == NO_HUMAN_TEXTS:
            facts["If a machine is known to have written the end"] = self._describe_boundary()
        next_step = wording.NEXT_STEPS[self.verdict]
        if self.undecided and self.shared_passage_doubt:
            next_step = wording.SHARED_PASSAGE_NEXT_STEP
        return facts | {"A fair next step": next_step}

    def _describe_boundary(self) -> str:
        low, high = self.interval
        start = f"It starts at about word {self.boundary:,} of {self.document.n_words:,}, counted from 0"
        if self.calibration.has_intervals:
            return f"{start}; {COVERAGE:.0%} interval {low:,} to {high:,}."
        return f"{start}; perhaps {low:,} to {high:,}, but this model's intervals were never calibrated."

    @property
    def not_judged(self) -> str:
        """A list of what was set aside, or "" if nothing was. A shared passage is not in it, since it was judged."""
        blocks = [block for block in self.prose.blocks if not (self.shared_passage and block.kind == "prompt")]
        return wording.describe_blocks(self.text, blocks)

    @property
    def judged_apart(self) -> str:
        """A description of the shared passage, or "" if the text has none."""
        if not self.shared_passage:
            return ""
        n_words = wording.words_in(self.text, self.prose.blocks, "prompt")
        return f"{counted(n_words, 'word')} shared with other texts"

    @property
    def footer(self) -> dict[str, str]:
        """The labelled lines at the foot of its page."""
        return self.provenance.footer() | {"Document's SHA-256": self.sha256}

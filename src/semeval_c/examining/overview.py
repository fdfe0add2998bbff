"""Several texts at a glance. A row keeps no text, so that a folder of any size takes the same memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

from semeval_c.decoding.calibration import Calibration
from semeval_c.examining import wording
from semeval_c.examining.examiner import Unread
from semeval_c.examining.finding import Finding
from semeval_c.examining.forms import COLUMNS
from semeval_c.examining.provenance import Provenance
from semeval_c.models.base import Model

# In the order in which they are listed.
_RESULTS = {"machine": "Evidence found", "none": "None found", "undecided": "Undecided", Unread.verdict: "Not read"}


@dataclass(frozen=True)
class Row:
    """`anchor` names the text within a page of several, and `page` is its own. Only one that was judged has figures."""

    source: str
    verdict: str
    note: str
    anchor: str = ""
    page: str = ""
    sha256: str | None = None
    words: int | None = None
    has_prompt: bool = False
    passages: int | None = None
    share: float | None = None
    p_all_human: float | None = None
    stretches: Sequence[int] = ()

    @classmethod
    def of(cls, answer: Finding | Unread, anchor: str, page: str) -> "Row":
        if isinstance(answer, Unread):
            return cls(answer.source, answer.verdict, answer.cause)
        note = " ".join(filter(None, [answer.undecided, *answer.notes]))
        has_prompt = any(block.kind == "prompt" for block in answer.prose.blocks)
        read = answer.source, answer.verdict, note, anchor, page, answer.sha256, answer.prose_words, has_prompt
        if answer.undecided:
            return cls(*read)
        figures = round(answer.machine_share, 4), float(f"{answer.p_all_human:.4g}")
        return cls(*read, len(answer.marks), *figures, answer.stretches)

    @property
    def result(self) -> str:
        return _RESULTS[self.verdict]

    @property
    def marked(self) -> str:
        """How much of the text is marked."""
        if not self.passages:
            return ""
        return f"{wording.percent(self.share or 0)} in {wording.counted(self.passages, 'passage')}"


@dataclass
class Overview:
    calibration: Calibration
    provenance: Provenance
    rows: list[Row] = field(default_factory=list)

    order = "Texts with evidence come first, the strongest at the top. The rest follow by result, and then by name."

    @classmethod
    def of(cls, model: Model[Any]) -> "Overview":
        return cls(model.card.calibration, Provenance.of(model))

    def add(self, answer: Finding | Unread, page: str = "") -> Row:
        self.rows.append(Row.of(answer, f"text{len(self.rows) + 1}", page))
        return self.rows[-1]

    @property
    def ranked(self) -> list[Row]:
        """Below the threshold there is no ranking, since the first of such a list would look suspect."""

        def rank(row: Row) -> tuple[object, ...]:
            strength = (row.p_all_human, -(row.share or 0)) if row.passages else ()
            return list(_RESULTS).index(row.verdict), strength, row.source.casefold()

        return sorted(self.rows, key=rank)

    @property
    def counts(self) -> Counter[str]:
        return Counter(row.verdict for row in self.rows)

    @property
    def judged(self) -> int:
        return self.counts["machine"] + self.counts["none"]

    @property
    def headline(self) -> str:
        if not self.judged:
            return "No text could be judged"
        return (
            f"Evidence of machine text in {self.counts['machine'] or 'none'} of {wording.counted(self.judged, 'text')}"
        )

    @property
    def others(self) -> str:
        """What the headline does not count."""
        undecided, unread = self.counts["undecided"], self.counts[Unread.verdict]
        parts = [f"{wording.counted(undecided, 'text')} could not be judged"] * bool(undecided)
        parts += [f"{wording.counted(unread, 'file')} could not be read"] * bool(unread)
        return f"{'Besides these, ' * bool(self.judged)}{', and '.join(parts)}." if parts else ""

    @property
    def prompt_note(self) -> str:
        if not (count := sum(row.has_prompt for row in self.rows)):
            return ""
        return (
            f"In {wording.counted(count, 'text')}, a passage was taken for the assignment's prompt and was not judged. "
            "Each text's page shows it in grey."
        )

    @property
    def facts(self) -> dict[str, str]:
        if not self.judged:
            return {}
        return {
            "False alarms to expect": wording.expected_false_alarms(self.calibration, self.judged),
            **wording.error_rates(self.calibration),
            "A fair next step": wording.NEXT_STEPS["machine" if self.counts["machine"] else "none"],
        }

    def sheet(self) -> list[Sequence[object]]:
        rows: list[Sequence[object]] = [COLUMNS]
        for row in self.ranked:
            figures = row.passages, row.share, row.p_all_human, row.words
            rows.append([row.source, row.verdict, *figures, row.note, row.page, row.sha256, *astuple(self.provenance)])
        return rows

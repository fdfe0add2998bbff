"""Sums up the findings for several texts: a ranked table, a headline, and the false alarms to expect among them.

`terminal` and `pages` show an `Overview`, and `sheet` gives the rows of `summary.csv`. A row keeps none of its text, so
that a large folder takes little memory.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

from semeval_c.decoding.calibration import Calibration
from semeval_c.examining import wording
from semeval_c.examining.error_rates import describe_error_rates, expected_false_alarms
from semeval_c.examining.examiner import UnreadFile
from semeval_c.examining.finding import Finding
from semeval_c.examining.provenance import Provenance
from semeval_c.examining.report_files import COLUMNS
from semeval_c.models.base import Model
from semeval_c.text.counts import counted

# How each verdict is worded, in the order in which the verdicts are listed.
_RESULTS = {"machine": "Evidence found", "none": "None found", "undecided": "Undecided", "unread": "Not read"}


@dataclass
class TextSummary:
    """Holds what an overview shows of one text."""

    source: str
    verdict: str
    note: str
    # The rest is set only for a file that could be read. `anchor` is its id within a page of several texts, and `page`
    # the file name of its own page, if it has one.
    anchor: str = ""
    page: str = ""
    sha256: str | None = None
    prose_words: int | None = None
    has_prompt: bool = False
    has_shared_passage: bool = False
    has_doubtful_shared_passage: bool = False
    # These are set only for a text that got a verdict.
    passages: int | None = None
    machine_share: float | None = None
    p_all_human: float | None = None
    strip_lengths: Sequence[int] = ()

    @classmethod
    def of(cls, finding: Finding, anchor: str, page: str) -> "TextSummary":
        """Take from a finding the little that an overview needs."""
        reasons = [finding.undecided] if finding.undecided else []
        summary = cls(
            finding.source,
            finding.verdict,
            note=" ".join(reasons + finding.notes),
            anchor=anchor,
            page=page,
            sha256=finding.sha256,
            prose_words=finding.prose_words,
            has_prompt=not finding.shared_passage and any(block.kind == "prompt" for block in finding.prose.blocks),
            has_shared_passage=finding.shared_passage is not None,
            has_doubtful_shared_passage=finding.shared_passage_doubt is not None,
        )
        if not finding.undecided:
            summary.passages = len(finding.marks)
            summary.machine_share = round(finding.machine_share, 4)
            # Significant digits, since the strongest evidence is very near 0.
            summary.p_all_human = float(f"{finding.p_all_human:.4g}")
            summary.strip_lengths = finding.strip_lengths
        return summary

    @property
    def result(self) -> str:
        """The verdict in a word or two."""
        return _RESULTS[self.verdict]

    @property
    def needs_attention(self) -> bool:
        """Whether any of the text reads as a machine's: a marked passage, or one that it shares."""
        return self.verdict == "machine" or self.has_doubtful_shared_passage

    @property
    def marked(self) -> str:
        """How much of the text is marked, such as "34% in 2 passages"."""
        if not self.passages:
            return ""
        return f"{wording.percent(self.machine_share or 0)} in {counted(self.passages, 'passage')}"


@dataclass
class Overview:
    """Collects a row for each text of one examination, and words what they add up to."""

    calibration: Calibration
    provenance: Provenance
    rows: list[TextSummary] = field(default_factory=list)

    ORDER = "Texts with evidence come first, the strongest at the top. The rest follow by result, and then by name."

    @classmethod
    def of(cls, model: Model[Any]) -> "Overview":
        """Start an empty overview of this model's findings."""
        return cls(model.config.calibration, Provenance.of(model))

    def add(self, answer: Finding | UnreadFile, page: str = "") -> TextSummary:
        """Add a row and return it. `page` is the file name of the text's own page, if it has one."""
        if isinstance(answer, UnreadFile):
            row = TextSummary(answer.source, answer.verdict, answer.cause)
        else:
            row = TextSummary.of(answer, f"text{len(self.rows) + 1}", page)
        self.rows.append(row)
        return row

    @property
    def ranked(self) -> list[TextSummary]:
        """The rows in `ORDER`. Unflagged texts are not ranked by score, since the first of them would look suspect."""

        def sort_key(row: TextSummary) -> tuple[object, ...]:
            strength = (row.p_all_human, -(row.machine_share or 0)) if row.passages else ()
            return not row.needs_attention, list(_RESULTS).index(row.verdict), strength, row.source.casefold()

        return sorted(self.rows, key=sort_key)

    @property
    def verdict_counts(self) -> Counter[str]:
        """The number of texts with each verdict."""
        return Counter(row.verdict for row in self.rows)

    @property
    def judged_texts(self) -> int:
        """The number of texts that got a verdict."""
        return self.verdict_counts["machine"] + self.verdict_counts["none"]

    @property
    def headline(self) -> str:
        """How many of the judged texts were flagged."""
        if not self.judged_texts:
            return "No text could be judged"
        flagged = self.verdict_counts["machine"] or "none"
        return f"Evidence of machine text in {flagged} of {counted(self.judged_texts, 'text')}"

    @property
    def uncounted(self) -> str:
        """A sentence on the texts that the headline does not count, or "" if there are none."""
        undecided = [row for row in self.rows if row.verdict == "undecided"]
        sharing = sum(row.has_doubtful_shared_passage for row in undecided)
        clauses = []
        if sharing:
            verb = "holds" if sharing == 1 else "hold"
            clauses.append(f"{counted(sharing, 'text')} {verb} a shared passage that reads like a machine's")
        if len(undecided) > sharing:
            clauses.append(f"{counted(len(undecided) - sharing, 'text')} could not be judged")
        if unread := self.verdict_counts["unread"]:
            clauses.append(f"{counted(unread, 'file')} could not be read")
        if not clauses:
            return ""
        sentence = f"{', and '.join(clauses)}."
        return f"Besides these, {sentence}" if self.judged_texts else sentence

    @property
    def set_aside_note(self) -> str:
        """A note on how many texts hold the prompt or a shared passage, or "" if none does."""
        if count := sum(row.has_shared_passage for row in self.rows):
            note = (
                f"No prompt was given. In {counted(count, 'text')}, a passage that others share was judged "
                "apart from the rest."
            )
        elif count := sum(row.has_prompt for row in self.rows):
            note = f"In {counted(count, 'text')}, the assignment's prompt was found, and was not judged."
        else:
            return ""
        return f"{note} Each text's page shows it in grey."

    @property
    def facts(self) -> dict[str, str]:
        """The labelled paragraphs on false alarms, error rates and what to do next."""
        facts = {}
        if self.judged_texts:
            facts["False alarms to expect"] = expected_false_alarms(self.calibration, self.judged_texts)
            facts |= describe_error_rates(self.calibration)
        if self.verdict_counts["machine"]:
            facts["A fair next step"] = wording.NEXT_STEPS["machine"]
        elif any(row.has_doubtful_shared_passage for row in self.rows):
            facts["A fair next step"] = wording.SHARED_PASSAGE_NEXT_STEP
        elif self.judged_texts:
            facts["A fair next step"] = wording.NEXT_STEPS["none"]
        return facts

    def sheet(self) -> list[Sequence[object]]:
        """Return the header and the rows of `summary.csv`."""
        sheet: list[Sequence[object]] = [COLUMNS]
        for row in self.ranked:
            results = [row.verdict, row.passages, row.machine_share, row.p_all_human, row.prose_words, row.note]
            sheet.append([row.source, *results, row.page, row.sha256, *astuple(self.provenance)])
        return sheet

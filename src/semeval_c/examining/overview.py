"""Several texts at a glance. A row keeps no text, so that a folder of any size takes the same memory."""

from collections import Counter
from dataclasses import dataclass, field

from semeval_c.decoding.boundary import Calibration
from semeval_c.errors import DataError
from semeval_c.examining import wording
from semeval_c.examining.finding import Finding

UNREAD = "unread"
# In the order in which they are listed.
_RESULTS = {"machine": "Evidence found", "none": "None found", "undecided": "Undecided", UNREAD: "Not read"}
_SKIPPED_NAMED = 10


@dataclass(frozen=True)
class Row:
    """`places` holds each passage's start and length, as shares of the text. `link` leads to the text's page."""

    source: str
    verdict: str
    note: str
    link: str = ""
    words: int | None = None
    share: float | None = None
    p_all_human: float | None = None
    places: tuple[tuple[float, float], ...] = ()

    @classmethod
    def of(cls, finding: Finding, link: str = "") -> "Row":
        if finding.undecided:
            return cls(finding.source, finding.verdict, finding.undecided, link, finding.words)
        places = tuple(map(finding.place, finding.passages))
        figures = finding.words, finding.share, finding.details["p_all_human"], places
        return cls(finding.source, finding.verdict, " ".join(finding.warnings), link, *figures)

    @classmethod
    def unread(cls, source: str, named: str, error: DataError) -> "Row":
        """`named` is how the error calls the file, which the row need not repeat."""
        return cls(source, UNREAD, f"{str(error).replace(named, 'It', 1)}.")

    @property
    def result(self) -> str:
        return _RESULTS[self.verdict]

    @property
    def marked(self) -> str:
        """How much of the text is marked."""
        if not self.places:
            return ""
        return f"{wording.percent(self.share or 0)} in {wording.counted(len(self.places), 'passage')}"


@dataclass
class Overview:
    calibration: Calibration
    rows: list[Row] = field(default_factory=list)
    # The names of the files of other kinds.
    skipped: list[str] = field(default_factory=list)

    @property
    def ranked(self) -> list[Row]:
        """The strongest evidence first."""
        order = list(_RESULTS)
        return sorted(self.rows, key=lambda row: (order.index(row.verdict), row.p_all_human or 0, -(row.share or 0)))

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
        undecided, unread = self.counts["undecided"], self.counts[UNREAD]
        parts = [f"{wording.counted(undecided, 'text')} could not be judged"] * bool(undecided)
        parts += [f"{wording.counted(unread, 'file')} could not be read"] * bool(unread)
        return f"{'Besides these, ' * bool(self.judged)}{', and '.join(parts)}." if parts else ""

    @property
    def skipped_note(self) -> str:
        names = ", ".join(self.skipped[:_SKIPPED_NAMED]) + ", ..." * (len(self.skipped) > _SKIPPED_NAMED)
        return f"Skipped {wording.counted(len(self.skipped), 'file')} of another kind: {names}" if names else ""

    @property
    def facts(self) -> dict[str, str]:
        if not self.judged:
            return {}
        return {
            "False alarms to expect": wording.expected_false_alarms(self.calibration, self.judged),
            **wording.error_rates(self.calibration),
            "A fair next step": wording.NEXT_STEPS["machine" if self.counts["machine"] else "none"],
        }

    def sheet(self) -> list[list[object]]:
        rows: list[list[object]] = [
            ["file", "verdict", "passages", "machine_share", "p_all_human", "prose_words", "note", "page"]
        ]
        for row in self.ranked:
            figures: list[object] = [None] * 3
            if row.share is not None and row.p_all_human is not None:
                figures = [len(row.places), round(row.share, 4), round(row.p_all_human, 4)]
            rows.append([row.source, row.verdict, *figures, row.words, row.note, row.link])
        return rows

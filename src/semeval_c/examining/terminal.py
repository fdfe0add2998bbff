"""Prints findings, overviews and calibrations in the terminal, with rich.

The output reads the same without colour and in any encoding. Users' text goes through `printable`, so that it cannot
steer the terminal.
"""

from collections.abc import Iterable, Mapping
from itertools import groupby

from rich.console import Console
from rich.text import Text

from semeval_c.decoding.calibration import Calibration
from semeval_c.evaluation.report.tables import Table, console
from semeval_c.examining import wording
from semeval_c.examining.error_rates import describe_error_rates
from semeval_c.examining.finding import Finding
from semeval_c.examining.marking import Segment
from semeval_c.examining.overview import Overview
from semeval_c.text.counts import counted
from semeval_c.text.printable import printable

# The highlights have the colours of `templates/page.css`.
_RICH_STYLES = {"plain": "", "aside": "dim", "likely": "black on #fff0cc", "sure": "black on #ffd18f"}


def show_finding(finding: Finding) -> None:
    """Print the text with its passages marked, or only the passages if it is long, and then the verdict."""
    screen = console()
    brackets = ("▶", "◀") if screen.encoding.startswith("utf") else (">>", "<<")
    if finding.is_long:
        _show_passages(screen, finding, brackets)
    else:
        screen.print(_styled_text(finding.segments, brackets), end="\n\n", soft_wrap=True)
    screen.print(Text(finding.headline, "bold"))
    summary = finding.summary
    if finding.marks:
        summary += f" {brackets[0]} and {brackets[1]} mark where, roughly."
    _show_text(screen, summary)
    if finding.not_judged:
        _show_facts(screen, {"Not judged": f"{finding.not_judged}."})
    _show_facts(screen, finding.facts)
    screen.print(Text(wording.CAVEAT, "dim"))


def show_overview(overview: Overview) -> None:
    """Print a table with a line for each text, the texts' notes, and the error rates."""
    table_rows = []
    notes = []
    for row in overview.ranked:
        name = " ".join(row.source.splitlines())
        words = "" if row.prose_words is None else f"{row.prose_words:,}"
        table_rows.append([name, row.result, row.marked, words])
        if row.note:
            notes.append(f"{name}: {row.note}\n")
    caption = f"{overview.uncounted} {overview.ORDER}".lstrip()
    Table(overview.headline, ["text", "result", "marked", "words"], table_rows, caption, n_name_columns=3).show()
    screen = console()
    if notes:
        _show_text(screen, "".join(notes))
    if overview.set_aside_note:
        _show_text(screen, f"{overview.set_aside_note}\n")
    _show_facts(screen, overview.facts)
    screen.print(Text(wording.CAVEAT, "dim"))


def show_calibration(calibration: Calibration, flagged_before: int) -> None:
    """Print what `calibrate` did: how many texts the old threshold flagged, and the new error rates."""
    screen = console()
    screen.print(Text(f"The threshold is set on {counted(calibration.human_texts or 0, 'text')}", "bold"))
    _show_facts(screen, {"Flagged before": f"{flagged_before:,} of them."} | describe_error_rates(calibration))


def _show_passages(screen: Console, finding: Finding, brackets: tuple[str, str]) -> None:
    """Print each passage under a heading that says where it is."""
    highlighted = [segment for segment in finding.segments if segment.passage_number]
    by_passage = groupby(highlighted, lambda segment: segment.passage_number)
    for passage, (_, segments) in zip(finding.marks, by_passage, strict=True):
        place = f"words {passage.first + 1:,} to {passage.first + passage.words:,}"
        screen.print(Text(f"Passage {passage.number}, {place}", "bold"))
        screen.print(_styled_text(segments, brackets, has_gaps=True), end="\n\n", soft_wrap=True)


def _styled_text(segments: Iterable[Segment], brackets: tuple[str, str], *, has_gaps: bool = False) -> Text:
    """Join segments, with `brackets` round each passage. With `has_gaps`, a line break stands for what is omitted."""
    text = Text()
    for segment in segments:
        if segment.opens_passage:
            text.append(f"{brackets[0]} ", "bold")
        if segment.label:
            text.append(f"[{segment.label}: ", "dim bold")
        text.append(printable(segment.text), _RICH_STYLES[segment.style])
        if segment.label:
            text.append("]", "dim bold")
        if segment.closes_passage:
            text.append(f" {brackets[1]}", "bold")
        elif has_gaps and not segment.text[-1].isspace():
            text.append("\n")
    return text


def _show_text(screen: Console, text: str) -> None:
    screen.print(Text(printable(text)))


def _show_facts(screen: Console, facts: Mapping[str, str]) -> None:
    for label, fact in facts.items():
        screen.print(Text.assemble((f"{label}: ", "bold"), printable(fact)))

"""Findings in the terminal. They read the same without colour, and in any encoding."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from semeval_c.decoding.calibration import Calibration
from semeval_c.evaluation.report.tables import Table, console
from semeval_c.examining import wording
from semeval_c.examining.finding import Finding
from semeval_c.examining.marking import Piece
from semeval_c.examining.overview import Overview
from semeval_c.text.printable import printable

_STYLES = {"plain": "", "aside": "dim", "likely": "black on #fff0cc", "sure": "black on #ffd18f"}


def show_finding(finding: Finding) -> None:
    screen = console()
    marks = ("▶", "◀") if screen.encoding.startswith("utf") else (">>", "<<")
    if finding.is_long:
        for number, pieces in groupby((p for p in finding.pieces if p.passage), lambda piece: piece.passage or 0):
            passage = finding.marks[number - 1]
            where = f"words {passage.first + 1:,} to {passage.first + passage.words:,}"
            screen.print(Text(f"Passage {number}, {where}", "bold"))
            screen.print(_marked(list(pieces), marks, apart=True), end="\n\n", soft_wrap=True)
    else:
        screen.print(_marked(finding.pieces, marks), end="\n\n", soft_wrap=True)
    screen.print(Text(finding.headline, "bold"))
    _say(screen, finding.found + f" {marks[0]} and {marks[1]} mark where, roughly." * bool(finding.marks))
    _show_facts(screen, ({"Not judged": f"{finding.left_out}."} if finding.left_out else {}) | finding.facts)
    screen.print(Text(wording.CAVEAT, "dim"))


def show_overview(overview: Overview) -> None:
    rows = [
        [" ".join(row.source.splitlines()), row.result, row.marked, "" if row.words is None else f"{row.words:,}"]
        for row in overview.ranked
    ]
    note = f"{overview.others} {overview.order}".lstrip()
    Table(overview.headline, ["text", "result", "marked", "words"], rows, note, names=3).show()
    screen = console()
    if noted := [row for row in overview.ranked if row.note]:
        _say(screen, "".join(f"{' '.join(row.source.splitlines())}: {row.note}\n" for row in noted))
    if overview.prompt_note:
        _say(screen, f"{overview.prompt_note}\n")
    _show_facts(screen, overview.facts)
    screen.print(Text(wording.CAVEAT, "dim"))


def show_calibration(calibration: Calibration, flagged_before: int) -> None:
    screen = console()
    screen.print(Text(f"The threshold is set on {wording.counted(calibration.human_texts or 0, 'text')}", "bold"))
    _show_facts(screen, {"Flagged before": f"{flagged_before:,} of them."} | wording.error_rates(calibration))


def _marked(pieces: Sequence[Piece], marks: tuple[str, str], *, apart: bool = False) -> Text:
    """`apart` says that what lay between the pieces has been left out."""
    text = Text()
    for piece in pieces:
        text.append(f"{marks[0]} " * piece.opens, "bold")
        text.append(f"[{piece.label}: " if piece.label else "", "dim bold")
        text.append(printable(piece.text), _STYLES[piece.look])
        text.append("]" if piece.label else "", "dim bold")
        text.append(f" {marks[1]}" * piece.closes, "bold")
        text.append("\n" * (apart and not piece.closes and not piece.text[-1].isspace()))
    return text


def _say(screen: Console, text: str) -> None:
    screen.print(Text(printable(text)))


def _show_facts(screen: Console, facts: Mapping[str, str]) -> None:
    for name, fact in facts.items():
        screen.print(Text.assemble((f"{name}: ", "bold"), printable(fact)))

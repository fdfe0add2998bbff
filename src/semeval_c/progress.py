"""Notices and progress bars, both on standard error."""

import logging
from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track as rich_track

T = TypeVar("T")

log = logging.getLogger("semeval_c")
_console = Console(stderr=True)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Show a bar with the time left while `items` are used, if someone is watching."""
    if not (_console.is_terminal and log.isEnabledFor(logging.INFO)):
        return items
    return rich_track(items, escape(description), total=total, console=_console, transient=True)

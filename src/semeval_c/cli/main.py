"""The `semeval-c` command."""

from collections.abc import Callable
from typing import Annotated

import typer

from semeval_c.cli import competition, evaluate, examine, making, modelling, studies
from semeval_c.cli.running import running
from semeval_c.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Examining": examine.COMMANDS,
    "Models": modelling.COMMANDS,
    "Evaluation": evaluate.COMMANDS,
    "Studies": studies.COMMANDS,
    "Data": making.COMMANDS,
    "Competition": competition.COMMANDS,
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"semeval-c {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find where a text turns from human-written to machine-written."""


def main(arguments: list[str] | None = None) -> None:
    with running():
        app(arguments, prog_name="semeval-c")

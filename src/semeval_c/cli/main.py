"""The entry point of `semeval-c`: it gathers every module's commands into one Typer application."""

from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from semeval_c.cli import competition, evaluate, examine, making, modelling, studies
from semeval_c.cli.running import running
from semeval_c.version import __version__


class _Command(TyperCommand):
    """A command whose help shows no type after a flag."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _hide_flag_types(super().get_params(ctx))


class _Group(TyperGroup):
    """The application, whose help shows no type after a flag."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _hide_flag_types(super().get_params(ctx))


def _hide_flag_types(parameters: list[Any]) -> list[Any]:
    """Remove the `<bool>` that Typer's help puts after a flag, as if it took a value."""
    for parameter in parameters:
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    return parameters


app = typer.Typer(cls=_Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

# The headings of `--help`, and the commands under each.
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
        app.command(cls=_Command, rich_help_panel=panel)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"semeval-c {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find where a text turns from human-written to machine-written."""


def main(arguments: list[str] | None = None) -> None:
    """Run one command, from `sys.argv` by default, and exit with its code."""
    with running():
        app(arguments, prog_name="semeval-c")

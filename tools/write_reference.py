"""Write the manual's two generated lists, docs/settings.md and docs/commands.md, from the descriptions in the source.

python tools/write_reference.py
"""

from collections import defaultdict
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer.main

from semeval_c.cli.main import app
from semeval_c.models.registry import MODELS, settings_by_preset
from semeval_c.roft.methods import StudySettings

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- tools/write_reference.py writes this page from the source. -->"


def code(value: object) -> str:
    return f"`{value}`" if value != "" else ""


def table(columns: list[str], rows: list[list[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def settings_page() -> str:
    """List each model's settings. One that every model has with the same default stands once, at the top."""
    rows = {}
    presets = {}
    for model in MODELS:
        presets[model] = settings_by_preset(model)
        defaults = presets[model].pop("default")
        described = defaults.descriptions().items()
        rows[model] = [[code(key), code(getattr(defaults, key)), meaning] for key, meaning in described]
    columns = ["setting", "default", "meaning"]
    most_usual = rows["light"]
    shared = [row for row in most_usual if all(row[0] in [other[0] for other in each] for each in rows.values())]
    sections = [
        f"# Settings\n\n{NOTICE}",
        "Change a setting with `--set NAME=VALUE`, or with `SET=` for `make`. A preset is a named group of changes, "
        "chosen by `--set preset=NAME`, and `semeval-c settings MODEL` prints what each one changes.",
        f"## Every model\n\nA model's own list says where its default differs.\n\n{table(columns, shared)}",
    ]
    for model in MODELS:
        own_rows = [row for row in rows[model] if row not in shared]
        if own_rows:
            sections.append(f"## `{model}`\n\n{table(columns, own_rows)}")
        if presets[model]:
            sections.append(f"Presets: {', '.join(map(code, presets[model]))}.")
    study = StudySettings()
    study_rows = [[code(key), code(getattr(study, key)), meaning] for key, meaning in study.descriptions().items()]
    sections.append(f"## The RoFT study\n\n{table(columns, study_rows)}")
    return "\n\n".join(sections) + "\n"


def option_row(option: Any) -> list[str]:
    names = " / ".join(code(name) for name in (*option.opts, *option.secondary_opts))
    if not option.opts[0].startswith("-"):
        names = code(option.opts[0].upper())
    annotation = option.type_descriptor.annotation
    if get_origin(annotation) is Literal:
        names += f" {code('|'.join(get_args(annotation)))}"
    elif option.metavar:
        names += f" {code(option.metavar)}"
    has_default = option.default is not None and not isinstance(option.default, bool)
    return [names, code(option.default) if has_default else "", option.help or ""]


def commands_page() -> str:
    """List each command's options. One that several commands describe in the same words stands once, at the top."""
    commands: dict[str, Any] = typer.main.get_command(app).commands  # type: ignore[attr-defined]
    users = defaultdict(list)
    for name, command in commands.items():
        for option in command.params:
            users[tuple(option_row(option))].append(name)
    shared = [list(row) for row, names in users.items() if len(names) > 4]
    columns = ["option", "default", "meaning"]
    sections = [
        f"# Commands\n\n{NOTICE}",
        "Each is run as `semeval-c COMMAND`. The exit code is 1 for bad data and 2 for a bad call.",
        f"## Shared options\n\n{table(columns, shared)}",
    ]
    for name, command in commands.items():
        rows = [option_row(option) for option in command.params]
        sections.append(
            f"## `{name}`\n\n{command.help}\n\n{table(columns, [row for row in rows if row not in shared])}"
        )
        if also := [row[0] for row in rows if row in shared]:
            sections.append(f"It also takes {', '.join(also)}.")
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    (DOCS / "settings.md").write_text(settings_page(), "utf-8")
    (DOCS / "commands.md").write_text(commands_page(), "utf-8")

"""Listing the systems that `cross-validate` compares: a grid search over settings, and single changes to its first.

`--set` gives what all share, `--grid` the values to cross, and each `--versus` one more system. `cross_validation.py`
trains them, and tests each against the first.
"""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.files.dataset import to_builtin

# This key, among the changes or in the grid, names another model and not a setting.
MODEL = "model"


@dataclass(frozen=True)
class Contender:
    """One configuration to train and compare: its name, its model, and the settings that are not the defaults.

    `short_name` lacks the settings that the ablation table gives in columns or in its caption.
    """

    name: str
    short_name: str
    model: str
    overrides: Mapping[str, Any]


def spell_settings(settings: Mapping[str, Any]) -> list[str]:
    """Return each setting as `--set` takes it."""
    return [f"{key}={value}" for key, value in settings.items()]


def split_values(values: str) -> list[str]:
    """Split the values of one key of the grid at commas. As in CSV, a value in double quotes may hold commas."""
    try:
        return [value.strip() for value in next(csv.reader([values], skipinitialspace=True, strict=True))]
    except csv.Error as error:
        raise UsageError(f"cannot read the grid's values {values!r}: {error}") from None


def _distinct_values(key: str, given: Any) -> list[Any]:
    """Return one key's values, each once. They may come as a collection, as a string with commas, or as one value."""
    if isinstance(given, str):
        given = split_values(given)
    values = map(to_builtin, given) if isinstance(given, Iterable) else [given]
    by_spelling = {str(value): value for value in values}
    if not by_spelling:
        raise UsageError(f"the grid gives {key} no values; write them as {key}=A,B")
    return list(by_spelling.values())


def _grid_contenders(model: str, overrides: Mapping[str, Any], grid: Mapping[str, Any]) -> list[Contender]:
    """Return a system for each combination of the grid's values, the last key changing fastest. No grid gives one."""
    systems = []
    for values in product(*(_distinct_values(key, given) for key, given in grid.items())):
        combination = dict(zip(grid, values, strict=True))
        chosen_model = str(combination.pop(MODEL, model))
        settings = {**overrides, **combination} if chosen_model == model else combination
        name = " ".join([chosen_model, *spell_settings(settings)])
        systems.append(Contender(name, chosen_model, chosen_model, settings))
    return systems


def _changed(first: Contender, given: Mapping[str, Any], grid: Mapping[str, Any]) -> Contender:
    """Return the system that one `--versus` makes of the first."""
    changes = dict(given)
    model = str(changes.pop(MODEL, first.model))
    if model == first.model and not changes:
        raise UsageError("a setting to compare must change something, as epochs=4 or model=ratio does")
    settings = {**first.overrides, **changes} if model == first.model else changes
    not_in_grid = {key: value for key, value in changes.items() if key not in grid}
    name = " ".join([model, *spell_settings(changes)])
    return Contender(name, " ".join([model, *spell_settings(not_in_grid)]), model, settings)


def list_contenders(
    model: str, overrides: Mapping[str, Any], grid: Mapping[str, Any], versus: Sequence[Mapping[str, Any]]
) -> list[Contender]:
    """List a system for each combination in `grid`, and then one for each of `versus`, which changes the first.

    `overrides` are for `model` alone: a system that names another starts from that model's defaults.
    """
    systems = _grid_contenders(model, overrides, grid)
    if overrides and all(system.model != model for system in systems):
        raise UsageError(f"the settings are for {model}, which is not among the grid's models; put them in the grid")
    return systems + [_changed(systems[0], changes, grid) for changes in versus]

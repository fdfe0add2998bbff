"""The two kinds of JSONL file that commands write, told from a user's by their keys and their spelling."""

import json
from collections.abc import Callable
from pathlib import Path

from semeval_c.files.outputs import Form


def _written_here(path: Path, keys_fit: Callable[[list[str]], bool]) -> bool:
    """Whether `write_rows` would spell each line just so."""
    with path.open(encoding="ascii") as lines:
        rows = ((line.rstrip("\n"), json.loads(line)) for line in lines)
        return all(isinstance(row, dict) and keys_fit(list(row)) and json.dumps(row) == line for line, row in rows)


def _is_prediction(keys: list[str]) -> bool:
    return keys[:2] == ["id", "label"] and "text" not in keys and (len(keys) == 2 or "p_all_human" in keys)


PREDICTIONS = Form("a prediction file of semeval-c", lambda path: _written_here(path, _is_prediction))
# The organisers spell some of their files as we do, so only the name tells.
LABELLED = Form(
    "a file of texts that semeval-c made",
    lambda path: not path.name.startswith("subtask") and _written_here(path, lambda keys: keys[:2] == ["id", "text"]),
)

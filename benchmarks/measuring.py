"""What the benchmarks share: running a command and taking its cost, and writing tables into the manual."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from semeval_c.evaluation.report.tables import Table
from semeval_c.files.writing import write_json, write_text
from semeval_c.models.registry import create
from semeval_c.training.pipeline import is_up_to_date

RUNS = Path("runs")
RESULTS = Path(__file__).parent.parent / "docs" / "results.md"


@dataclass(frozen=True)
class Cost:
    seconds: float
    gibibytes: float
    output: str = ""
    # Unlike `seconds`, it does not grow on a busy machine.
    cpu_seconds: float = 0.0


def measured(*arguments: object, cold: bool = True) -> Cost:
    """Run Python with these arguments, on an empty cache if `cold`. The memory is its largest process's peak."""
    with TemporaryDirectory() as cache:
        started = time.perf_counter()
        environment = os.environ | ({"SEMEVAL_C_CACHE": cache} if cold else {})
        process = subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, stdout=subprocess.PIPE)
        output = process.stdout.read().decode() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {process.args!r}")
        gibibytes = usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
        return Cost(time.perf_counter() - started, gibibytes, output, usage.ru_utime + usage.ru_stime)


def command(*arguments: object, cold: bool = True) -> Cost:
    return measured("-m", "semeval_c", *arguments, cold=cold)


def flags(settings: Mapping[str, object]) -> list[str]:
    return [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]


def trained(folder: Path, name: str, train: Path, settings: Mapping[str, object], *, cold: bool = True) -> Cost | None:
    """Train on the official track unless `folder` is up to date. Returns the cost, if it is on record."""
    record = folder.with_name(f"{folder.name}.cost.json")
    if not is_up_to_date(create(name, settings, track="official"), [train], folder):
        options = ("--train", train, "--out", folder, "--track", "official", *flags(settings))
        write_json(record, asdict(command("train", name, *options, cold=cold)))
    return Cost(**json.loads(record.read_text())) if record.exists() else None


def toys() -> Any:
    """The tests' makers of toy backbones and rows."""
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    return import_module("toys")


def find(data: Path, name: str) -> Path:
    """`rglob` follows no link to a folder, and `glob` does."""
    return min([*data.rglob(name), *data.glob(f"*/{name}")], default=None) or sys.exit(f"{data} holds no {name}")


def publish(section: str, tables: Iterable[Table]) -> None:
    """Show the tables, and put them between the section's two marks in the manual, if it has them."""
    tables = list(tables)
    for table in tables:
        table.show()
    body = "\n".join(table.markdown() for table in tables)
    marks = re.compile(rf"(<!-- {section} -->\n).*?(<!-- /{section} -->)", re.DOTALL)
    write_text(RESULTS, marks.sub(lambda match: match[1] + body + match[2], RESULTS.read_text("utf-8")))

"""What every benchmark shares: choosing the texts, training a model, scoring a system, and timing a command.

Scores go into the package's tidy results table, from which each part makes its tables with `tabulate`.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas

from semeval_c import Document, read_documents
from semeval_c.errors import UsageError
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.comparing.systems import System, saved_model
from semeval_c.evaluation.report.columns import Column, tabulate
from semeval_c.evaluation.report.tables import Table
from semeval_c.evaluation.results import Record, Trial, evaluate
from semeval_c.evaluation.tally import tally
from semeval_c.files import official
from semeval_c.files.data_folder import DEFAULT_DATA, data_folder
from semeval_c.files.writing import digest, write_json
from semeval_c.models.loading import BUNDLED, CONFIG, locate
from semeval_c.models.registry import create
from semeval_c.training.pipeline import is_up_to_date

RESULTS = Path(__file__).parent.parent / "docs" / "results.md"
# The unit of `ru_maxrss` is a byte on macOS, and a kibibyte on Linux.
MAXRSS_PER_GIB = 2**30 if sys.platform == "darwin" else 2**20
# A new program's peak memory starts from its parent's, so a command is started, and measured, by this small one.
_LAUNCHER = """
import resource, subprocess, sys
exit_code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print([usage.ru_utime + usage.ru_stime, usage.ru_maxrss])
sys.exit(exit_code)
"""
# The corpus's test files that the tables call the four domains.
FOUR_DOMAINS = ("essays", "news", "stories", "reviews")

# Labelled texts, by the name that a table gives them.
TestSets = Mapping[str, Sequence[Document]]


@dataclass(frozen=True)
class Options:
    """The command line, which `run.py` describes, and the texts and models that it chooses."""

    data: Path | None
    models: Sequence[str]
    texts: int | None
    settings: dict[str, Any]
    files: Sequence[Path]
    mirror: str
    device: str | None
    publish: bool
    # A folder for files that are not kept.
    scratch: Path

    @cached_property
    def _official_folder(self) -> Path:
        return data_folder(self.data)

    def official_file(self, file: official.OfficialFile) -> Path:
        """Find one of the task's files. Both searches are needed, since `rglob` follows no link to a folder."""
        paths = [*self._official_folder.rglob(file.name), *self._official_folder.glob(f"*/{file.name}")]
        if not paths:
            raise UsageError(f"{self._official_folder} holds no {file.name}")
        return min(paths)

    @property
    def corpus(self) -> Path:
        folder = (self.data or DEFAULT_DATA).expanduser() / "corpus"
        if not folder.is_dir():
            raise UsageError(f"there is no corpus in {folder}: run make corpus first")
        return folder

    @property
    def writes_docs(self) -> bool:
        """Whether the results belong in docs/. A trial run must never replace a published table."""
        is_trial = self.texts or self.models or self.settings
        return self.publish or (not is_trial and official.DEV.matches(self.official_file(official.DEV)))

    def sample(self, documents: Iterable[Document], most: int | None = None) -> list[Document]:
        """Draw `--texts` documents, or else `most`, by the hashes of their ids. A smaller draw is part of a larger."""
        count = self.texts or most
        if count is None:
            return list(documents)
        return sorted(documents, key=lambda document: digest(document.id))[:count]

    def dev(self, most: int | None = None) -> list[Document]:
        return self.sample(read_documents(self.official_file(official.DEV), "required"), most)

    def corpus_files(self, split: str, name: str = "*") -> list[Path]:
        """List the files of one split of the corpus, without any that is empty."""
        return [path for path in sorted((self.corpus / split).glob(f"{name}.jsonl")) if path.stat().st_size]

    def corpus_texts(self, split: str, name: str = "*") -> list[Document]:
        """Read one file of the corpus, or a whole split. A file that is absent has no texts."""
        return [document for path in self.corpus_files(split, name) for document in read_documents(path, "required")]

    def test_set(self, name: str, most: int | None = None, *, human: bool = False, **fields: str) -> list[Document]:
        """Sample a test file's texts that have these fields: its all-human ones, or else those with machine words."""
        texts = [document for document in self.corpus_texts("test", name) if document.all_human == human]
        return self.sample([document for document in texts if fields.items() <= document.fields.items()], most)

    def model(self, name: str, **variant: object) -> Path:
        """Return the folder of a saved model, or of `NAME[:PRESET]` on the official track, trained if it is outdated.

        `variant` holds the settings that differ from the defaults. A variant reuses the cache of features, and the
        defaults start from an empty one, so that `training_cost` is what a user would see.
        """
        if name in BUNDLED or Path(name, CONFIG).exists():
            return locate(name)
        name, _, preset = name.partition(":")
        if preset:
            variant["preset"] = preset
        changes = [f"{key}={value}" for key, value in variant.items()]
        is_trial = self.settings or self._official_folder == official.SAMPLE
        folder = Path("runs/trial" if is_trial else "runs", "-".join([name, *changes]))
        settings = variant | self.settings
        train = self.official_file(official.TRAIN)
        if not is_up_to_date(create(name, settings, track="official"), [train], folder):
            flags = [f"--set={key}={value}" for key, value in settings.items()]
            cost = command(
                "train", name, "--train", train, "--out", folder, "--track=official", *flags, cold=not variant
            )
            write_json(Path(f"{folder}.cost.json"), cost)
        return folder

    def system(self, label: str, model: str | Path) -> System:
        """Wrap a saved model for `score`, under the label that a table gives it. Its predictions are cached."""
        return replace(saved_model(model, self.device), name=label)


def fixed_system(label: str, documents: Sequence[Document], answers: Iterable[Answer]) -> System:
    """Wrap predictions that are already made for `score`. The system covers these documents only."""
    by_text = {document.text: answer for document, answer in zip(documents, answers, strict=True)}

    def look_up(path: Path, asked: Sequence[Document]) -> list[Answer] | None:
        return [by_text[document.text] for document in asked] if asked[0].text in by_text else None

    return System(label, look_up)


def answers(system: System, documents: Sequence[Document]) -> list[Answer]:
    """Return a system's predictions, or none if it does not cover these texts. No system here reads the file's path."""
    return (system.answer(Path(), documents) or []) if documents else []


def score(systems: Sequence[System], test_sets: TestSets, *measures: str, reference: str = "") -> pandas.DataFrame:
    """Score each system on each test set that it covers, and pair its MAE with that of the system named `reference`.

    The tidy table has the labels `system` and `texts`, and a confidence interval for each measure.
    """
    trials = []
    for name, documents in test_sets.items():
        gold = [Gold.of(document) for document in documents]
        predicted = {system.name: answers(system, documents) for system in systems}
        tallies = {label: tally(gold, run) for label, run in predicted.items() if run}
        for label, scored in tallies.items():
            paired = {"difference": [tallies[reference]]} if reference in tallies and label != reference else {}
            trials.append(Trial({"system": label, "texts": name}, [scored], paired))
    return evaluate(trials, measures, with_interval=measures).table


def side_by_side(results: pandas.DataFrame, line: str, across: str) -> pandas.DataFrame:
    """Pivot results to a row for each value of the label `line`. With `across="texts"`, dev's `mae` is `dev/mae`."""
    blocks = [rows.set_index(line).add_prefix(f"{value}/") for value, rows in results.groupby(across, sort=False)]
    # The copy joins the blocks' memory, without which pandas warns of fragments.
    return pandas.concat(blocks, axis="columns").copy().reset_index(names=line)


def command(*arguments: object, cold: bool = True) -> Record:
    """Run `semeval-c`, on an empty cache if `cold`, and return its seconds, CPU seconds and peak memory in GiB."""
    with TemporaryDirectory() as scratch:
        environment = os.environ | {"SEMEVAL_C_STATE": f"{scratch}/state"}
        if cold:
            environment["SEMEVAL_C_CACHE"] = f"{scratch}/cache"
        started = time.perf_counter()
        words = [sys.executable, "-m", "semeval_c", *map(str, arguments)]
        launched = subprocess.run([sys.executable, "-c", _LAUNCHER, *words], env=environment, stdout=subprocess.PIPE)
        seconds = time.perf_counter() - started
    if launched.returncode:
        sys.exit(f"failed: {' '.join(words)}")
    cpu_seconds, maxrss = json.loads(launched.stdout)
    return {"seconds": seconds, "cpu_seconds": cpu_seconds, "gibibytes": maxrss / MAXRSS_PER_GIB}


def cost_table(title: str, costs: Sequence[Record]) -> Table:
    """Tabulate what `command` returned, where each cost is also labelled with a `task` and a `size`."""
    columns = [
        Column("seconds", "seconds", ",.1f"),
        Column("CPU seconds", "cpu_seconds", ",.1f"),
        Column("peak GiB", "gibibytes", ".2f"),
    ]
    return tabulate(f"{title}, start-up included", pandas.DataFrame(costs), ["task", "size"], columns)


def training_cost(folder: Path) -> str:
    """Describe the CPU time and memory that `Options.model` took to train a model. It is empty for any other model."""
    record = Path(f"{folder}.cost.json")
    if not record.exists():
        return ""
    cost = json.loads(record.read_text())
    return f"{cost['cpu_seconds'] / 60:.1f} min, {cost['gibibytes']:.1f} GiB"

"""`make submit` and `make score`: from a data folder to the competition's files, and their scores."""

import json
import platform
import shlex
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from semeval_c.entry.predict import predict_file
from semeval_c.errors import DataError, UsageError
from semeval_c.evaluation.check import check
from semeval_c.evaluation.scoring import read_gold, read_labels, score_systems
from semeval_c.files import official
from semeval_c.files.data_folder import DEFAULT_DATA, SAMPLE_NOTICE, data_folder  # noqa: F401
from semeval_c.files.jsonl import read_documents, read_rows
from semeval_c.files.writing import check_output, replacing, require_file, sha256, write_json, write_text
from semeval_c.models.base import TrainingData
from semeval_c.models.folder import CONFIG, load_model
from semeval_c.models.registry import create
from semeval_c.progress import log
from semeval_c.training.pipeline import train_if_outdated

DEFAULT_MODEL = "surprisal"
MOST_ACCURATE_MODEL = "ensemble"
SAMPLE_MODEL = "light"
TRIVIAL_MODELS = ("constant", "ratio", "random")
MANIFEST = "manifest.json"
MANIFEST_VERSION = 1
UPLOAD = "subtask_c.zip"
SAMPLE_MARKER = "SAMPLE-NOT-A-SUBMISSION.txt"
_LIBRARIES = ("semeval-c", "torch", "transformers", "accelerate", "numpy")


@dataclass(frozen=True)
class Submission:
    """One model's folder under `submissions/`, and the data that it answers."""

    data: Path
    name: str
    folder: Path

    @classmethod
    def locate(cls, data: Path | None, name: str | None, root: Path) -> "Submission":
        folder = data_folder(data)
        name = name or (SAMPLE_MODEL if folder == official.SAMPLE else DEFAULT_MODEL)
        return cls(folder, name, root / name)

    @property
    def sample(self) -> bool:
        return self.data.resolve() == official.SAMPLE.resolve()

    def _manifest(self) -> dict[str, Any]:
        """The last finished run's manifest; empty if there is none to trust."""
        try:
            manifest = json.loads((self.folder / MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return manifest if isinstance(manifest, dict) and {"inputs", "outputs"} <= manifest.keys() else {}

    def _inputs(self) -> dict[str, Path]:
        wanted = [official.TRAIN, official.DEV] + [official.TEST] * (self.data / official.TEST.name).exists()
        for file in wanted:
            path = self.data / file.name
            if not path.exists():
                raise UsageError(f"{self.data} has no {file.name}; `make data` fetches the official files")
            for _ in read_documents(path, "required" if file is official.TRAIN else "ignored"):
                pass  # A bad line is found now, and not after training.
            if not self.sample:
                file.notice_if_different(path)
        return {file.name: self.data / file.name for file in wanted}

    def build(self, overrides: Mapping[str, str], seed: int, device: str | None, *, adapt: bool = False) -> list[Path]:
        """Train, predict, check and zip, redoing only what is outdated. Returns the files to look at."""
        untrained = create(self.name, overrides, seed=seed, track="official", device=device)
        check_output(self.folder, [self.data], folder=True)
        before = self._manifest()
        if self.sample and before and not before.get("sample"):
            raise UsageError(f"{self.folder} holds a real submission, which the sample must not replace; pass DATA")
        inputs = self._inputs()
        card = train_if_outdated(untrained, [inputs[official.TRAIN.name]], self.folder / "model")
        manifest = {
            "format_version": MANIFEST_VERSION,
            "sample": self.sample,
            **card.model_dump(include={"model", "track", "seed", "settings", "backbones", "train_files"}),
            "adapted": adapt,
            "model_sha256": sha256(self.folder / "model" / CONFIG),
            "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
            "inputs": {name: sha256(path) for name, path in inputs.items()},
        }
        if self.sample:
            write_text(self.folder / SAMPLE_MARKER, SAMPLE_NOTICE + "\n")
        sources = {official.DEV.name: official.DEV.name, official.SUBMISSION_NAME: official.TEST.name}
        sources = {output: source for output, source in sources.items() if source in inputs}
        model = None
        for output, source in sources.items():
            path = self.folder / output
            if not (
                before.get("model_sha256") == manifest["model_sha256"]
                and before.get("adapted", False) == adapt
                and before["inputs"].get(source) == manifest["inputs"][source]
                and path.exists()
                and before["outputs"].get(output) == sha256(path)
            ):
                model = model or load_model(self.folder / "model", device)
                predict_file(model, inputs[source], path, adapt=adapt)
            check(path, inputs[source])
        outputs = list(sources)
        if official.TEST.name in inputs:
            self._zip()
            check(self.folder / UPLOAD, inputs[official.TEST.name])
            outputs.append(UPLOAD)
        else:
            self._set_aside_upload()
        if not self.sample:
            (self.folder / SAMPLE_MARKER).unlink(missing_ok=True)
        write_json(self.folder / MANIFEST, manifest | {"outputs": {n: sha256(self.folder / n) for n in outputs}})
        return [self.folder / name for name in (*outputs, MANIFEST)]

    def _zip(self) -> None:
        entry = zipfile.ZipInfo(official.SUBMISSION_NAME)  # Its date is fixed, so the same rows give the same bytes.
        entry.external_attr = 0o644 << 16
        with replacing(self.folder / UPLOAD) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(entry, (self.folder / official.SUBMISSION_NAME).read_bytes(), zipfile.ZIP_DEFLATED)

    def _set_aside_upload(self) -> None:
        """An earlier run's upload must neither pass for this run's nor be lost."""
        if not self.sample:
            log.info(f"{self.data} has no {official.TEST.name}, so there is nothing to upload.")
        for path in (self.folder / official.SUBMISSION_NAME, self.folder / UPLOAD):
            if path.exists():
                log.warning(f"The earlier {path.name} is now {path.replace(f'{path}.outdated')}.")

    def _gold_file(self) -> official.OfficialFile:
        """The organisers may publish the labels under the test file's own name."""
        test = self.data / official.TEST.name
        if (self.data / official.GOLD.name).exists() or not test.exists():
            return official.GOLD
        return official.TEST if any(row.values.get("label") is not None for row in read_rows(test)) else official.GOLD

    def scores(self) -> dict[official.OfficialFile, list[dict[str, Any]]]:
        """For each gold file in the data folder, the model's scores and then the trivial baselines'."""
        manifest = self._manifest()
        arguments = [] if self.sample else [f"DATA={shlex.quote(str(self.data))}"]
        command = " ".join(["make submit", *arguments, f"MODEL={self.name}"])
        if not manifest:
            raise UsageError(f"{self.folder} holds no finished predictions; run `{command}` first")
        for name in (official.TRAIN.name, official.DEV.name):
            require_file(self.data / name)
            if manifest["inputs"].get(name) != sha256(self.data / name):
                raise DataError(f"the predictions in {self.folder} were made with another {name}; run `{command}`")
        training = TrainingData(list(read_documents(self.data / official.TRAIN.name, "required")))
        trivial = [create(name) for name in TRIVIAL_MODELS if name != self.name]
        for model in trivial:
            model.fit(training)
        results = {}
        for file, output in {official.DEV: official.DEV.name, self._gold_file(): official.SUBMISSION_NAME}.items():
            gold_path, path = self.data / file.name, self.folder / output
            if not gold_path.exists():
                continue
            if output not in manifest["outputs"]:
                log.warning(f"No test predictions to score: put {official.TEST.name} in {self.data} and submit again.")
                continue
            require_file(path)
            if manifest["outputs"][output] != sha256(path):
                raise DataError(f"{path} is not from the last finished run, as the upload is; run `{command}`")
            gold = read_gold(gold_path)
            track = manifest["track"] + ", adapted" * manifest.get("adapted", False)
            systems = [(f"{self.name} ({track})", read_labels(path, gold, gold_path))]
            if documents := [row.document for row in gold if row.document]:
                systems += [(m.card.model, [p.label for p in m.stream(documents)]) for m in trivial]
            results[file] = score_systems(gold, systems)
        return results

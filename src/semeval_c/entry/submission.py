"""`make submit`: from a data folder to the competition's files."""

import json
import platform
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from semeval_c.entry.predict import predict_file
from semeval_c.entry.trust import doubts, trust
from semeval_c.errors import UsageError
from semeval_c.evaluation.check import check
from semeval_c.files import official
from semeval_c.files.data_folder import SAMPLE_NOTICE, data_folder
from semeval_c.files.jsonl import read_documents, read_rows, write_rows
from semeval_c.files.outputs import Form, check_folder, json_lines, json_object, opening
from semeval_c.files.writing import digest, replacing, sha256, write_json, write_text
from semeval_c.models.folder import BUNDLED, CONFIG, load_model, locate, model_files, read_card
from semeval_c.models.identity import answers_identity
from semeval_c.models.registry import create, known_name, model_type
from semeval_c.models.settings import RunSettings
from semeval_c.progress import log
from semeval_c.training.pipeline import train_if_outdated
from semeval_c.version import code_version

DEFAULT_MODEL = "surprisal"
MOST_ACCURATE_MODEL = "ensemble"
SAMPLE_MODEL = "light"
MANIFEST = "manifest.json"
MANIFEST_VERSION = 1
UPLOAD = "subtask_c.zip"
SAMPLE_MARKER = "SAMPLE-NOT-A-SUBMISSION.txt"
_LIBRARIES = ("semeval-c", "torch", "transformers", "accelerate", "numpy")
# Each file of answers, and the file of texts that it answers.
_ANSWERED = {official.DEV.name: official.DEV.name, official.SUBMISSION_NAME: official.TEST.name}
# Holds a file of the same name for each, with every text's `doubts`.
_DOUBTS = "doubts"


def _is_upload(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist() == [official.SUBMISSION_NAME]
    except zipfile.BadZipFile:
        return False


_ANSWERS = json_lines("a file of ids and labels", lambda row: row.keys() == {"id", "label"})
_SET_ASIDE = {official.SUBMISSION_NAME: _ANSWERS, UPLOAD: Form("an upload", _is_upload)}
_FORMS = {
    official.DEV.name: _ANSWERS,
    **{name + ending: form for name, form in _SET_ASIDE.items() for ending in ("", ".outdated")},
    **{f"{_DOUBTS}/{name}": json_lines("a file of doubts", lambda row: "expected_error" in row) for name in _ANSWERED},
    MANIFEST: json_object("a submission's manifest", "inputs", "outputs"),
    SAMPLE_MARKER: opening("the notice of a run on the sample", rb"There are no official files"),
}


@dataclass(frozen=True)
class Submission:
    """One model's folder under `submissions/`, and the data that it answers."""

    data: Path
    # A model to train, or a trained one: a folder, a Hub id or a bundled detector.
    model: str
    folder: Path

    @classmethod
    def locate(cls, data: Path | None, model: str | None, root: Path) -> "Submission":
        folder = data_folder(data)
        model = model or (SAMPLE_MODEL if folder == official.SAMPLE else DEFAULT_MODEL)
        named = Path(model).expanduser()
        return cls(folder, model, root / (named.resolve() if named.name in ("", "..") else named).name)

    @property
    def sample(self) -> bool:
        return self.data.resolve() == official.SAMPLE.resolve()

    @property
    def _trained(self) -> bool:
        """A model's name wins over a folder of that name, which is then written `./light`."""
        if known_name(self.model):
            return False
        if self.model not in BUNDLED and Path(self.model).name == self.model and not Path(self.model).is_dir():
            model_type(self.model)  # A slip in a name, which this refuses with the list of them.
        return True

    def manifest(self) -> dict[str, Any]:
        """The last finished run's; empty if there is none to trust."""
        try:
            manifest = json.loads((self.folder / MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return manifest if isinstance(manifest, dict) and {"inputs", "outputs"} <= manifest.keys() else {}

    def _inputs(self) -> dict[str, Path]:
        there = [file for file in (official.DEV, official.TEST) if (self.data / file.name).exists()]
        needed = ([] if there else [official.TEST]) if self._trained else [official.TRAIN, official.DEV]
        wanted = list(dict.fromkeys([*needed, *there]))
        for file in wanted:
            path = self.data / file.name
            if not path.exists():
                raise UsageError(f"{self.data} has no {file.name}; `make data` fetches the official files")
            for _ in read_documents(path, "required" if file is official.TRAIN else "ignored"):
                pass  # A bad line is found now, and not after training.
            if not self.sample:
                file.notice_if_different(path)
        return {file.name: self.data / file.name for file in wanted}

    def _check_outputs(self) -> None:
        kept = [self.data, *self.data.iterdir()]
        check_folder(
            self.folder, _FORMS, [*kept, locate(self.model), *model_files(self.model)] if self._trained else kept
        )
        if self.sample and (before := self.manifest()) and not before.get("sample"):
            raise UsageError(f"{self.folder} holds a real submission, which the sample must not replace; pass DATA")

    def build(self, overrides: Mapping[str, str], seed: int, device: str | None, *, adapt: bool = False) -> list[Path]:
        """Train, predict, check and zip, redoing only what is outdated. Returns the files to look at."""
        untrained = None if self._trained else create(self.model, overrides, seed=seed, track="official", device=device)
        running = {} if untrained else RunSettings.parse(overrides).model_dump(exclude_unset=True)
        self._check_outputs()
        before, inputs = self.manifest(), self._inputs()
        saved = self.folder / "model" if untrained else locate(self.model)
        card = train_if_outdated(untrained, [inputs[official.TRAIN.name]], saved) if untrained else read_card(saved)
        manifest = {
            "format_version": MANIFEST_VERSION,
            "sample": self.sample,
            **card.model_dump(include={"model", "track", "seed", "settings", "backbones", "train_files"}),
            "model_sha256": sha256(saved / CONFIG),
            "recipe": digest(answers_identity(card), running, adapt, code_version("training", "entry")),
            "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
            "inputs": {name: sha256(path) for name, path in inputs.items()},
        }
        if self.sample:
            write_text(self.folder / SAMPLE_MARKER, SAMPLE_NOTICE + "\n")
        model = cache(lambda: load_model(saved, device, **running))
        outputs, reports = [output for output, source in _ANSWERED.items() if source in inputs], {}
        for output in outputs:
            path, source = self.folder / output, _ANSWERED[output]
            if (
                before.get("recipe") == manifest["recipe"]
                and before["inputs"].get(source) == manifest["inputs"][source]
                and path.exists()
                and before["outputs"].get(output) == sha256(path)
            ):
                reports[output] = before["trust"][output]
            else:
                predict_file(model(), inputs[source], self.folder / _DOUBTS / output, row=doubts, adapt=adapt)
                rows = [row.values for row in read_rows(self.folder / _DOUBTS / output)]
                write_rows(path, ({"id": row["id"], "label": row["label"]} for row in rows))
                reports[output] = trust(rows)
            check(path, inputs[source])
        if official.TEST.name in inputs:
            self._zip()
            check(self.folder / UPLOAD, inputs[official.TEST.name])
            outputs.append(UPLOAD)
        else:
            self._set_aside_upload()
        if not self.sample:
            (self.folder / SAMPLE_MARKER).unlink(missing_ok=True)
        manifest |= {"adapted": any(report["adapted_texts"] for report in reports.values()), "trust": reports}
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
        for path in map(self.folder.joinpath, _SET_ASIDE):
            if path.exists():
                log.warning(f"The earlier {path.name} is now {path.replace(f'{path}.outdated')}.")

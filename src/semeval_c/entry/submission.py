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
from semeval_c.files.outputs import OutputFolder
from semeval_c.files.records import has_record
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
_SET_ASIDE = (official.SUBMISSION_NAME, UPLOAD)
_ANSWER_FILES = [official.DEV.name, *_SET_ASIDE]
_OTHER_FILES = [
    MANIFEST,
    SAMPLE_MARKER,
    *(f"{name}.outdated" for name in _SET_ASIDE),
    *(f"{_DOUBTS}/{name}" for name in _ANSWERED),
]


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

    def _released_files(self) -> dict[str, str]:
        """Return the SHA-256 of the standard files of an entry that has no record, if its manifest's hashes verify."""
        if has_record(self.folder) or not (manifest := self.manifest()):
            return {}
        present = [name for name in (*_ANSWER_FILES, *_OTHER_FILES) if (self.folder / name).is_file()]
        current = {name: sha256(self.folder / name) for name in present}
        if any(manifest["outputs"].get(name) != current[name] for name in _ANSWER_FILES if name in current):
            return {}
        return current

    def _clear_output(self, force: bool) -> OutputFolder:
        kept = [self.data, *self.data.iterdir()]
        if self._trained:
            kept += [locate(self.model), *model_files(self.model)]
        names = [*_ANSWER_FILES, *_OTHER_FILES]
        output = OutputFolder(self.folder, "submit", names, kept, force=force, vouched=self._released_files())
        if self.sample and not force and (before := self.manifest()) and not before.get("sample"):
            raise UsageError(f"{self.folder} holds a real submission, which the sample must not replace; pass DATA")
        return output

    def build(
        self, overrides: Mapping[str, str], seed: int, device: str | None, *, adapt: bool = False, force: bool = False
    ) -> list[Path]:
        """Train, predict, check and zip, redoing only what is outdated. Returns the files to look at."""
        untrained = None if self._trained else create(self.model, overrides, seed=seed, track="official", device=device)
        running = {} if untrained else RunSettings.parse(overrides).model_dump(exclude_unset=True)
        folder = self._clear_output(force)
        before, inputs = self.manifest(), self._inputs()
        saved = self.folder / "model" if untrained else locate(self.model)
        card = (
            train_if_outdated(untrained, [inputs[official.TRAIN.name]], saved, command="submit", force=force)
            if untrained
            else read_card(saved)
        )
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
            write_text(folder.file(SAMPLE_MARKER), SAMPLE_NOTICE + "\n")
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
                predict_file(model(), inputs[source], folder.file(f"{_DOUBTS}/{output}"), row=doubts, adapt=adapt)
                rows = [row.values for row in read_rows(self.folder / _DOUBTS / output)]
                write_rows(folder.file(output), ({"id": row["id"], "label": row["label"]} for row in rows))
                reports[output] = trust(rows)
            check(path, inputs[source])
        if official.TEST.name in inputs:
            self._zip(folder)
            check(self.folder / UPLOAD, inputs[official.TEST.name])
            outputs.append(UPLOAD)
        else:
            self._set_aside_upload(folder)
        if not self.sample:
            folder.remove(SAMPLE_MARKER)
        manifest |= {"adapted": any(report["adapted_texts"] for report in reports.values()), "trust": reports}
        write_json(folder.file(MANIFEST), manifest | {"outputs": {n: sha256(self.folder / n) for n in outputs}})
        folder.compact_record()
        return [self.folder / name for name in (*outputs, MANIFEST)]

    def _zip(self, folder: OutputFolder) -> None:
        entry = zipfile.ZipInfo(official.SUBMISSION_NAME)  # Its date is fixed, so the same rows give the same bytes.
        entry.external_attr = 0o644 << 16
        with replacing(folder.file(UPLOAD)) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(entry, (self.folder / official.SUBMISSION_NAME).read_bytes(), zipfile.ZIP_DEFLATED)

    def _set_aside_upload(self, folder: OutputFolder) -> None:
        """An earlier run's upload must neither pass for this run's nor be lost."""
        if not self.sample:
            log.info(f"{self.data} has no {official.TEST.name}, so there is nothing to upload.")
        for path in map(self.folder.joinpath, _SET_ASIDE):
            if path.exists():
                with replacing(folder.file(f"{path.name}.outdated")) as draft:
                    draft.write_bytes(path.read_bytes())
                path.unlink()
                log.warning(f"The earlier {path.name} is now {path}.outdated.")

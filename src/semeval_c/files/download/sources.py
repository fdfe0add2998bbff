"""Downloads the task's files, M4GT-Bench's test labels, SeqXGPT and RoFT into a data folder.

Each `download_*` function yields the paths that are ready. A file that is already there is kept, unless `force` is
given. A new one is read through before it gets its name, so an error page is never saved as data.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import gdown
import requests

from semeval_c.errors import DataError, SemevalError, SetupError
from semeval_c.files import official
from semeval_c.files.download import m4gt, mirror
from semeval_c.files.fetching import TIMEOUT_SECONDS, fetch, from_drive, from_web, get
from semeval_c.files.jsonl import has_labels, read_documents, read_objects, write_rows
from semeval_c.files.outputs import OutputFile
from semeval_c.files.roft import read_roft
from semeval_c.files.splits import group_key
from semeval_c.progress import log
from semeval_c.text.document import Document

DRIVE_FILE = "https://drive.google.com/uc?id={}"
GITHUB_LISTING = "https://api.github.com/repos/{}/contents/{}?ref={}"
# The repository, the folder in it, and the commit.
SEQXGPT = ("Jihuai-wpy/SeqXGPT", quote("SeqXGPT/dataset/OOD sentence-level detection dataset"), "da2f264160")
ROFT = "https://raw.githubusercontent.com/liamdugan/human-detection/HEAD/data/roft.csv"
_DRIVE_FOLDER = "https://drive.google.com/drive/folders/{}"
_DOWNLOAD_ERRORS = (SetupError, gdown.exceptions.DownloadError, requests.RequestException)
# gdown's messages quote whole pages of Drive's.
_MAX_CAUSE_CHARS = 300


def _is_present(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _output_if_needed(path: Path, force: bool) -> OutputFile | None:
    """Return the output to download into, or None if a file is there already and is to be kept."""
    if _is_present(path) and not force:
        return None
    output = OutputFile(path, "download", force=force)
    log.info(f"Downloading {path}.")
    return output


def _cause(error: Exception) -> str:
    """Return an error's message on one line, cut short."""
    return " ".join(str(error).split())[:_MAX_CAUSE_CHARS]


@contextmanager
def _explaining_failure(what: str, address: str) -> Iterator[None]:
    """Turn a failed download into one message, which says where to fetch the file by hand."""
    try:
        yield
    except _DOWNLOAD_ERRORS as error:
        advice = f"Try later, or fetch it by hand from {address}"
        raise SetupError(f"could not download {what}: {_cause(error)}\n{advice}") from None


def _drive_url(file: official.OfficialFile) -> str:
    """Find a file's address by listing its folder. A whole folder also holds the far larger subtasks A and B."""
    listing: list[Any] = gdown.download_folder(
        id=file.drive_folder, skip_download=True, quiet=True, use_cookies=False, timeout=TIMEOUT_SECONDS
    )
    candidates = [entry for entry in listing if Path(entry.path).name == file.name]
    if not candidates:
        candidates = [entry for entry in listing if Path(entry.path).match("subtaskC*.jsonl")]
    if len(candidates) != 1:
        raise gdown.exceptions.DownloadError(f"its folder holds {len(candidates)} files that could be it")
    return DRIVE_FILE.format(candidates[0].id)


def _check_official(file: official.OfficialFile, draft: Path) -> None:
    """Refuse a download that is not a subtask C file, or that lacks the labels that it should have."""
    for _ in read_documents(draft, labels="ignored"):
        pass
    if file is not official.TEST and not has_labels(draft):
        raise DataError(f"{draft} has no labels")


def _download_official(file: official.OfficialFile, output: OutputFile, github_copy: mirror.Mirror) -> None:
    """Fetch one file from the organisers' Drive, or else from the copy on GitHub."""
    try:
        fetch(_drive_url(file), output, partial(_check_official, file), from_drive)
    except _DOWNLOAD_ERRORS as error:
        log.warning(f"Google Drive failed ({_cause(error)}). Trying a participant's copy, {mirror.REPOSITORY}.")
        with _explaining_failure(file.name, _DRIVE_FOLDER.format(file.drive_folder)):
            github_copy.download(file, output)


def download_semeval(folder: Path, force: bool = False) -> Iterator[Path]:
    """Fetch the four official files. Drive limits each separately, so one that fails does not stop the others."""
    github_copy = mirror.Mirror()
    failures = []
    for file in (official.TRAIN, official.DEV, official.TEST, official.GOLD):
        path = folder / file.name
        try:
            if output := _output_if_needed(path, force):
                _download_official(file, output, github_copy)
            file.warn_if_different(path)
            yield path
        except SemevalError as error:
            failures.append(str(error))
    if failures:
        raise SetupError("\n".join(failures))


def _fetch_m4gt(file: m4gt.M4gtFile, scratch: Path) -> Path:
    path = scratch / file.name
    fetch(DRIVE_FILE.format(file.drive_id), path, lambda draft: list(m4gt.official_rows(draft, file)), from_drive)
    return path


def download_m4gt(folder: Path, force: bool = False) -> Iterator[Path]:
    """Write the gold file from M4GT-Bench's test labels, and the test file too if that is absent."""
    gold = folder / official.GOLD.name
    test = folder / official.TEST.name
    dev = folder / official.DEV.name
    if gold_output := _output_if_needed(gold, force):
        test_output = _output_if_needed(test, force=False)  # An existing test file is kept: it gives the gold its ids.
        official_test = None if test_output else test
        official_dev = dev if _is_present(dev) and official.DEV.matches(dev) else None
        address = _DRIVE_FOLDER.format(m4gt.DRIVE_FOLDER)
        with _explaining_failure("M4GT-Bench", address), TemporaryDirectory() as scratch:
            their_train_dev = _fetch_m4gt(m4gt.TRAIN_DEV, Path(scratch))
            their_test = _fetch_m4gt(m4gt.TEST, Path(scratch))
            rows = m4gt.gold_rows(their_train_dev, their_test, official_dev, official_test)
        if test_output:
            write_rows(test_output, ({"id": row["id"], "text": row["text"]} for row in rows))
            yield test
        write_rows(gold_output, rows)
    official.GOLD.warn_if_different(gold)
    yield gold


def convert_seqxgpt(path: Path) -> Iterator[dict[str, Any]]:
    """Yield SeqXGPT's rows in our format. Its boundary is in characters; a word that straddles it counts as human."""
    for row in read_objects(path):
        generator = row.required("label")
        text = row.required("text")
        if not isinstance(text, str):
            raise row.error("needs a text")
        boundary_char = len(text) if generator == "human" else row.required("prompt_len")
        if not isinstance(boundary_char, int) or boundary_char < 0:
            raise row.error("needs a prompt_len in characters")
        document = Document(text)
        opening = text[:boundary_char].rstrip(" ")
        if boundary_char >= len(text):
            label = document.n_words
        elif opening:
            label = Document(opening).n_words
        else:
            label = 0
        yield {
            "id": f"{path.stem}-{row.line}",
            "text": text,
            "label": label,
            "domain": "seqxgpt",
            "generator": generator,
            "group": group_key(document),
        }


def _seqxgpt_rows(scratch: Path) -> Iterator[dict[str, Any]]:
    """Fetch each JSONL file in SeqXGPT's folder, and yield its converted rows."""
    try:
        listing = json.loads(get(GITHUB_LISTING.format(*SEQXGPT)))
    except ValueError:
        raise SetupError("the list of its files is not JSON") from None
    urls = {Path(entry["name"]).name: entry["download_url"] for entry in listing if entry["name"].endswith(".jsonl")}
    if not urls:
        raise DataError("SeqXGPT's folder holds no JSONL file")
    for name in sorted(urls):
        from_web(urls[name], scratch / name)
        yield from convert_seqxgpt(scratch / name)


def download_seqxgpt(folder: Path, force: bool = False) -> Iterator[Path]:
    """Fetch the out-of-distribution files of SeqXGPT (Wang et al., 2023), as one labelled file."""
    path = folder / "seqxgpt.jsonl"
    if output := _output_if_needed(path, force):
        with _explaining_failure("SeqXGPT", f"https://github.com/{SEQXGPT[0]}"), TemporaryDirectory() as scratch:
            write_rows(output, _seqxgpt_rows(Path(scratch)))
    yield path


def download_roft(folder: Path, force: bool = False) -> Iterator[Path]:
    """Fetch RoFT's CSV of players' guesses."""
    path = folder / "roft.csv"
    if output := _output_if_needed(path, force):
        with _explaining_failure("RoFT", ROFT):
            fetch(ROFT, output, read_roft)
    yield path


SOURCES = {"semeval": download_semeval, "m4gt": download_m4gt, "seqxgpt": download_seqxgpt, "roft": download_roft}

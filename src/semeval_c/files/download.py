"""The public sets that `download` fetches. A file that is already there is kept."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import gdown
import requests

from semeval_c.errors import DataError, SemevalError, SetupError
from semeval_c.files import m4gt, official
from semeval_c.files.fetching import TIMEOUT_SECONDS, fetch, from_drive, from_web, get
from semeval_c.files.jsonl import has_labels, read_documents, read_objects, write_rows
from semeval_c.files.outputs import OutputFile
from semeval_c.files.roft import read_roft
from semeval_c.files.writing import digest
from semeval_c.progress import log
from semeval_c.text.document import Document

DRIVE_FILE = "https://drive.google.com/uc?id={}"
GITHUB_LISTING = "https://api.github.com/repos/{}/contents/{}?ref={}"
SEQXGPT = ("Jihuai-wpy/SeqXGPT", quote("SeqXGPT/dataset/OOD sentence-level detection dataset"), "da2f264160")
ROFT = "https://raw.githubusercontent.com/liamdugan/human-detection/HEAD/data/roft.csv"
_DRIVE_FOLDER = "https://drive.google.com/drive/folders/{}"


def _wanted(path: Path, force: bool) -> OutputFile | None:
    """Return the output to download into, or None if a file is there already and is to be kept."""
    if not force and path.is_file() and path.stat().st_size:
        return None
    output = OutputFile(path, "download", force=force)
    log.info(f"Downloading {path}.")
    return output


@contextmanager
def _reaching(what: str, by_hand: str) -> Iterator[None]:
    try:
        yield
    except (SetupError, gdown.exceptions.DownloadError, requests.RequestException) as error:
        cause = " ".join(str(error).split())[:300]
        raise SetupError(f"could not download {what}: {cause}\nTry later, or fetch it by hand from {by_hand}") from None


def _drive_url(file: official.OfficialFile) -> str:
    """The test folders also hold the far larger subtasks A and B, so a folder is listed and never fetched."""
    listing: list[Any] = gdown.download_folder(
        id=file.drive_folder, skip_download=True, quiet=True, use_cookies=False, timeout=TIMEOUT_SECONDS
    )
    named = [entry for entry in listing if Path(entry.path).name == file.name]
    found = named or [entry for entry in listing if Path(entry.path).match("subtaskC*.jsonl")]
    if len(found) != 1:
        raise gdown.exceptions.DownloadError(f"its folder holds {len(found)} files that could be it")
    return DRIVE_FILE.format(found[0].id)


def _download_official(file: official.OfficialFile, path: Path, force: bool) -> None:
    def check(draft: Path) -> None:
        for _ in read_documents(draft, "ignored"):
            pass
        if file is not official.TEST and not has_labels(draft):
            raise DataError(f"{draft} has no labels")

    if output := _wanted(path, force):
        with _reaching(file.name, _DRIVE_FOLDER.format(file.drive_folder)):
            fetch(_drive_url(file), output, check, from_drive)
    file.notice_if_different(path)


def download_semeval(folder: Path, force: bool = False) -> Iterator[Path]:
    """Drive limits each file on its own, so one that fails does not stop the others."""
    faults = []
    for file in (official.TRAIN, official.DEV, official.TEST, official.GOLD):
        try:
            _download_official(file, folder / file.name, force)
            yield folder / file.name
        except SemevalError as error:
            faults.append(str(error))
    if faults:
        raise SetupError("\n".join(faults))


def download_m4gt(folder: Path, force: bool = False) -> Iterator[Path]:
    """The test labels from M4GT-Bench's copy of the task, as the gold file; and the test file, if that is absent."""
    gold, test = folder / official.GOLD.name, folder / official.TEST.name
    if gold_output := _wanted(gold, force):
        test_output = _wanted(test, force=False)  # One that is there is an input.
        with _reaching("M4GT-Bench", _DRIVE_FOLDER.format(m4gt.DRIVE_FOLDER)), TemporaryDirectory() as scratch:
            train_dev, labelled = paths = [Path(scratch, name) for name in m4gt.FILES]
            for path, drive_id in zip(paths, m4gt.FILES.values(), strict=True):
                fetch(DRIVE_FILE.format(drive_id), path, m4gt.read, from_drive)
            rows = m4gt.gold_rows(train_dev, labelled, None if test_output else test)
        if test_output:
            write_rows(test_output, ({"id": row["id"], "text": row["text"]} for row in rows))
            yield test
        write_rows(gold_output, rows)
    official.GOLD.notice_if_different(gold)
    yield gold


def convert_seqxgpt(path: Path) -> Iterator[dict[str, Any]]:
    """SeqXGPT's rows as ours. Its boundary is in characters; a word that straddles it counts as human."""
    for row in read_objects(path):
        generator, text = row.required("label"), row.required("text")
        char = len(text) if generator == "human" else row.required("prompt_len")
        if not isinstance(text, str) or not isinstance(char, int) or char < 0:
            raise row.error("needs a text and a prompt_len in characters")
        human = text[:char].rstrip(" ")
        label = Document(human).n_words if human else 0
        yield {
            "id": f"{path.stem}-{row.line}",
            "text": text,
            "label": Document(text).n_words if char >= len(text) else label,
            "domain": "seqxgpt",
            "generator": generator,
            "group": digest(Document(text).group)[:12],
        }


def download_seqxgpt(folder: Path, force: bool = False) -> Iterator[Path]:
    path = folder / "seqxgpt.jsonl"
    if output := _wanted(path, force):
        with _reaching("SeqXGPT", f"https://github.com/{SEQXGPT[0]}"), TemporaryDirectory() as scratch:
            try:
                listing = json.loads(get(GITHUB_LISTING.format(*SEQXGPT)))
            except ValueError:
                raise SetupError("the list of its files is not JSON") from None
            urls = {Path(e["name"]).name: e["download_url"] for e in listing if e["name"].endswith(".jsonl")}
            if not urls:
                raise DataError("SeqXGPT's folder holds no JSONL file")
            for name, url in urls.items():
                from_web(url, Path(scratch, name))
            write_rows(output, (row for name in sorted(urls) for row in convert_seqxgpt(Path(scratch, name))))
    yield path


def download_roft(folder: Path, force: bool = False) -> Iterator[Path]:
    path = folder / "roft.csv"
    if output := _wanted(path, force):
        with _reaching("RoFT", ROFT):
            fetch(ROFT, output, read_roft)
    yield path


SOURCES = {"semeval": download_semeval, "m4gt": download_m4gt, "seqxgpt": download_seqxgpt, "roft": download_roft}

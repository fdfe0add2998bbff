"""Every file that was handed in, whether it was named, is in a folder, or is in a zip. None is read until asked for."""

import io
import os
import sys
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, NoReturn

from semeval_c.documents.package import ZIP_DAMAGE
from semeval_c.documents.reading import MAX_FILE_BYTES, READ_SUFFIXES, OtherKindError, other_kind, read_bytes
from semeval_c.errors import DataError, UsageError
from semeval_c.files.jsonl import source_name
from semeval_c.files.writing import STREAM
from semeval_c.text.document import Document

MAX_ZIP_FILES = 5000
MAX_ZIP_BYTES = 2_000_000_000
# A class's download may hold a student's own zip.
MAX_ZIP_DEPTH = 2

_TRIED = {*READ_SUFFIXES, "", ".zip"}
_LITTER_NAMES = {".ds_store", ".localized", "thumbs.db", "desktop.ini", "icon\r"}
_LITTER_PREFIXES = ("~$", "._", ".~lock.")


@dataclass(frozen=True)
class Entry:
    """One file. In a zip, `name` goes on from the zip's as in a folder, and is never safe to use as a path."""

    name: str
    # The file on disk that it is, or is in. None for an upload.
    path: Path | None
    # Raises a DataError with the cause, which is an OtherKindError for a kind of file that we do not read.
    data: Callable[[], bytes] = field(compare=False, repr=False)
    # Whether it was named itself, and not found in a folder or a zip.
    named: bool = False

    def read(self) -> Document:
        return read_bytes(self.data(), self.name)


def list_files(paths: Sequence[Path], is_own: Callable[[Path], bool] = lambda path: False) -> list[Entry]:
    """Each file once, in the order named and then by name. `is_own` tells our own output, which is left out."""
    found: dict[str, Entry] = {}
    for path in paths:
        if path != STREAM and not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        if path != STREAM and path.is_dir():
            entries = list(_walk(path, is_own, set()))
        elif len(paths) > 1 and _is_litter(path.name):  # A shell's `*.docx` takes in Word's lock files.
            entries = []
        else:
            read = partial(_file_data, path)
            # A pipe gives its bytes only once.
            entries = [Entry(source_name(path), path, read if path != STREAM and path.is_file() else cache(read), True)]
        for entry in entries:
            found.setdefault(os.path.abspath(entry.name), entry)  # noqa: PTH100
    zips = _Zips()
    listed = [each for entry in found.values() for each in zips.entries(entry)]
    if not listed:
        raise DataError(f"no file in {', '.join(map(str, paths))}")
    return listed


def list_upload(name: str, data: bytes) -> list[Entry]:
    """The same for a file that is already in memory: itself, what it holds if it is a zip, or nothing for litter."""
    entry = _found(name, None, lambda: data) if "/" in name else Entry(name, None, lambda: data, True)
    return [] if _is_unlisted(name) else _Zips().entries(entry)


def _is_litter(name: str) -> bool:
    return name.lower() in _LITTER_NAMES or name.startswith(_LITTER_PREFIXES)


def _is_hidden(folder: str) -> bool:
    return folder == "__MACOSX" or (folder.startswith(".") and folder != "..")


def _is_unlisted(name: str) -> bool:
    path = PurePosixPath(name)
    return _is_litter(path.name) or any(map(_is_hidden, path.parent.parts))


def _suffix(name: str) -> str:
    """Of "Essay v1.2" or "J. Smith", none."""
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if suffix[1:].isalnum() and not suffix[1:].isdigit() else ""


def _refuse(error: DataError) -> NoReturn:
    raise error


def _found(name: str, path: Path | None, data: Callable[[], bytes]) -> Entry:
    """A folder also holds code, data and films, so here the name decides what is worth opening."""
    if _suffix(name) not in _TRIED:
        data = partial(_refuse, other_kind(name))
    return Entry(name, path, data)


def _limited(stream: IO[bytes], name: str) -> bytes:
    data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise DataError(f"{name} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return data


def _file_data(path: Path) -> bytes:
    if path == STREAM:
        return _limited(sys.stdin.buffer, source_name(path))
    try:
        with path.open("rb") as stream:
            return _limited(stream, str(path))
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}") from None


def _walk(folder: Path, is_own: Callable[[Path], bool], entered: set[str]) -> Iterator[Entry]:
    entered.add(os.path.realpath(folder))  # A link may lead back up.
    try:
        paths = {path: path.is_dir() for path in sorted(folder.iterdir())}
    except OSError as error:
        yield Entry(str(folder), folder, partial(_refuse, DataError(f"{folder} cannot be read: {error.strerror}")))
        return
    for path, is_folder in paths.items():
        if is_folder:
            if not _is_hidden(path.name) and os.path.realpath(path) not in entered:
                yield from _walk(path, is_own, entered)
        elif path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
            yield Entry(str(path), path, partial(_refuse, OtherKindError(f"{path} is not a regular file")))
        elif not _is_litter(path.name) and not (path.exists() and is_own(path)):
            yield _found(str(path), path, partial(_file_data, path))


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except ZIP_DAMAGE:
        raise DataError(f"{name} is damaged, or is packed in a way that we do not read; ask for a new copy") from None


class _Zips:
    """Zips as folders. Only the one in use stays open, with the one that it is in."""

    def __init__(self) -> None:
        self.open = lru_cache(MAX_ZIP_DEPTH)(self._open)
        self.files = self.size = 0

    def entries(self, entry: Entry, depth: int = 0) -> list[Entry]:
        """A zip that cannot be listed is itself listed, with the cause."""
        if _suffix(entry.name) != ".zip":
            return [entry]
        if not depth:
            self.files = self.size = 0
        before = self.files, self.size
        try:
            return [each for member in self._members(entry, depth) for each in self.entries(member, depth + 1)]
        except DataError as error:
            self.files, self.size = before
            return [replace(entry, data=partial(_refuse, error))]

    def _members(self, archive: Entry, depth: int) -> list[Entry]:
        """zipfile unpacks no more than the size that a member declares, so the declared sizes can be trusted."""
        if depth == MAX_ZIP_DEPTH:
            raise OtherKindError(f"{archive.name} is a zip that lies too deep in others; unpack it")
        named = [(info.filename.replace("\\", "/"), info) for info in self.open(archive, depth).infolist()]
        files = [(name, info) for name, info in named if not name.endswith("/") and not _is_unlisted(name)]
        self.files += len(files)
        self.size += sum(info.file_size for name, info in files if _suffix(name) in _TRIED)
        if self.files > MAX_ZIP_FILES:
            raise DataError(f"{archive.name} holds more than the limit of {MAX_ZIP_FILES:,} files")
        if self.size > MAX_ZIP_BYTES:
            raise DataError(f"{archive.name} unpacks to more than the limit of {MAX_ZIP_BYTES:,} bytes")
        if not files:
            raise DataError(f"{archive.name} holds no file")
        members, seen = [], Counter[str]()
        for name, info in sorted(files, key=lambda file: file[0].split("/")):
            seen[name] += 1
            copy = f"({seen[name]})/" if seen[name] > 1 else ""  # A zip may hold two files of one name.
            whole = f"{archive.name}/{copy}{name.lstrip('/')}"
            members.append(_found(whole, archive.path, partial(self._member_data, archive, depth, info, whole)))
        return members

    def _open(self, archive: Entry, depth: int) -> zipfile.ZipFile:
        file = archive.path if archive.path and archive.path.is_file() and not depth else io.BytesIO(archive.data())
        with _unpacking(archive.name):
            try:
                return zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS writes UTF-8 and does not say so.
            except UnicodeDecodeError:
                return zipfile.ZipFile(file)

    def _member_data(self, archive: Entry, depth: int, info: zipfile.ZipInfo, name: str) -> bytes:
        if info.flag_bits & 1:
            raise DataError(f"{name} is locked with a password; ask for a copy without one")
        if info.file_size > MAX_FILE_BYTES:
            raise DataError(f"{name} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        with _unpacking(name), self.open(archive, depth).open(info) as stream:
            return stream.read(info.file_size + 1)

"""This module lists the files that were handed in, whether they were named, are in a folder, or are in a zip.

It is the first step of `detect` and `serve`. No file is read until its `InputFile` is asked for it, and a zip is never
unpacked to disk. A file that cannot be read is still listed, and raises its cause when it is read.
"""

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

from semeval_c.documents.package import ZIP_ERRORS
from semeval_c.documents.reading import MAX_FILE_BYTES, READ_SUFFIXES, read_bytes, unsupported_format_error
from semeval_c.documents.refusals import UnsupportedFormatError, check_size, password_error
from semeval_c.errors import DataError, UsageError
from semeval_c.files.jsonl import source_name
from semeval_c.files.records import RECORD_NAME
from semeval_c.files.writing import STREAM
from semeval_c.text.document import Document

# These leave room for the essays of a large course, and stop a zip bomb.
MAX_ZIP_FILES = 5000
MAX_ZIP_BYTES = 2_000_000_000
# A class's download may hold a student's own zip.
MAX_ZIP_DEPTH = 2

_SUFFIXES_OPENED = {*READ_SUFFIXES, "", ".zip"}
# What operating systems, word processors and this program leave beside documents.
_LITTER_NAMES = {".ds_store", ".localized", "thumbs.db", "desktop.ini", "icon\r", RECORD_NAME}
_LITTER_PREFIXES = ("~$", "._", ".~lock.")
_ENCRYPTED_FLAG = 1


@dataclass(frozen=True)
class InputFile:
    """One file to read. In a zip, `name` goes on from the zip's as in a folder, and is never safe to use as a path."""

    name: str
    # The file on disk that it is, or is in. None for an upload.
    path: Path | None
    # Returns its bytes, or raises a DataError that says why they cannot be read.
    data: Callable[[], bytes] = field(compare=False, repr=False)
    # Whether the user named it, as opposed to a folder or a zip that holds it.
    named: bool = False

    def read(self) -> Document:
        """Return the file's visible text, or raise a DataError that says why it cannot be read."""
        return read_bytes(self.data(), self.name)


def list_files(paths: Sequence[Path], is_output: Callable[[Path], bool] = lambda path: False) -> list[InputFile]:
    """List each file at or under these paths once, in the order given and then by name.

    A file in a folder is left out if `is_output` says that this program wrote it.
    """
    entries_by_path: dict[str, InputFile] = {}
    for path in paths:
        if path != STREAM and not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        if path != STREAM and path.is_dir():
            entries = list(_walk_folder(path, is_output, set()))
        elif len(paths) > 1 and _is_litter(path.name):  # A shell's `*.docx` takes in Word's lock files.
            entries = []
        else:
            entries = [_named_entry(path)]
        for entry in entries:
            entries_by_path.setdefault(os.path.abspath(entry.name), entry)  # noqa: PTH100
    zip_lister = _ZipLister()
    listed = [member for entry in entries_by_path.values() for member in zip_lister.expand(entry)]
    if not listed:
        raise DataError(f"no file in {', '.join(map(str, paths))}")
    return listed


def list_upload(name: str, data: bytes) -> list[InputFile]:
    """List a file that is already in memory: itself, what it holds if it is a zip, or nothing if it is litter."""
    if _is_unlisted(name):
        return []
    if "/" in name:  # It came in a folder.
        return _ZipLister().expand(_discovered_entry(name, None, lambda: data))
    return _ZipLister().expand(InputFile(name, None, lambda: data, named=True))


def _is_litter(file_name: str) -> bool:
    return file_name.lower() in _LITTER_NAMES or file_name.startswith(_LITTER_PREFIXES)


def _is_hidden_folder(folder_name: str) -> bool:
    return folder_name == "__MACOSX" or (folder_name.startswith(".") and folder_name != "..")


def _is_unlisted(name: str) -> bool:
    """Whether a path in a zip or an upload names litter, or leads through a hidden folder."""
    path = PurePosixPath(name)
    return _is_litter(path.name) or any(map(_is_hidden_folder, path.parent.parts))


def _suffix(name: str) -> str:
    """Return a name's suffix in lower case. "Essay v1.2" and "J. Smith" have none."""
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if suffix[1:].isalnum() and not suffix[1:].isdigit() else ""


def _raise(error: DataError) -> NoReturn:
    raise error


def _named_entry(path: Path) -> InputFile:
    """Return the entry of a file that the user named, which is opened whatever its suffix."""
    read: Callable[[], bytes] = partial(_read_file, path)
    if path == STREAM or not path.is_file():
        read = cache(read)  # A pipe gives its bytes only once.
    return InputFile(source_name(path), path, read, named=True)


def _discovered_entry(name: str, path: Path | None, read: Callable[[], bytes]) -> InputFile:
    """Return the entry of a file in a folder or a zip. Those also hold code and films, so the suffix must fit."""
    if _suffix(name) not in _SUFFIXES_OPENED:
        read = partial(_raise, unsupported_format_error(name))
    return InputFile(name, path, read)


def _read_within_limit(stream: IO[bytes], name: str) -> bytes:
    data = stream.read(MAX_FILE_BYTES + 1)
    check_size(name, len(data), MAX_FILE_BYTES)
    return data


def _read_file(path: Path) -> bytes:
    if path == STREAM:
        return _read_within_limit(sys.stdin.buffer, source_name(path))
    try:
        with path.open("rb") as stream:
            return _read_within_limit(stream, str(path))
    except OSError as error:
        raise _unreadable_error(path, error) from None


def _unreadable_error(path: Path, error: OSError) -> DataError:
    return DataError(f"{path} cannot be read: {error.strerror}")


def _walk_folder(folder: Path, is_output: Callable[[Path], bool], visited: set[str]) -> Iterator[InputFile]:
    """Yield the files under a folder by name. `visited` gathers the folders, since a link may lead back up."""
    visited.add(os.path.realpath(folder))
    try:
        is_folder_by_path = {path: path.is_dir() for path in sorted(folder.iterdir())}
    except OSError as error:
        yield InputFile(str(folder), folder, partial(_raise, _unreadable_error(folder, error)))
        return
    for path, is_folder in is_folder_by_path.items():
        if is_folder:
            if not _is_hidden_folder(path.name) and os.path.realpath(path) not in visited:
                yield from _walk_folder(path, is_output, visited)
        elif path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
            yield InputFile(str(path), path, partial(_raise, UnsupportedFormatError(f"{path} is not a regular file")))
        elif not _is_litter(path.name) and not (path.exists() and is_output(path)):
            yield _discovered_entry(str(path), path, partial(_read_file, path))


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except ZIP_ERRORS:
        raise DataError(f"{name} is damaged, or is packed in a way that we do not read; ask for a new copy") from None


class _ZipLister:
    """Lists zips as if they were folders. Only the zip in use stays open, with the one that it is in."""

    def __init__(self) -> None:
        self._open = lru_cache(MAX_ZIP_DEPTH)(self._open_uncached)
        # The totals of the outermost zip that is being listed, with the zips inside it.
        self._n_files = 0
        self._n_bytes = 0

    def expand(self, entry: InputFile, depth: int = 0) -> list[InputFile]:
        """Return a zip's files, and any other entry as it is. A zip that cannot be listed keeps the cause."""
        if _suffix(entry.name) != ".zip":
            return [entry]
        if depth == 0:
            self._n_files = self._n_bytes = 0
        totals_before = (self._n_files, self._n_bytes)
        try:
            return [inner for member in self._list_members(entry, depth) for inner in self.expand(member, depth + 1)]
        except DataError as error:
            self._n_files, self._n_bytes = totals_before
            return [replace(entry, data=partial(_raise, error))]

    def _list_members(self, archive: InputFile, depth: int) -> list[InputFile]:
        """Return the files of one zip by name, or raise a DataError if it is empty or over a limit."""
        if depth == MAX_ZIP_DEPTH:
            raise UnsupportedFormatError(f"{archive.name} is a zip that lies too deep in others; unpack it")
        members = [(info.filename.replace("\\", "/"), info) for info in self._open(archive, depth).infolist()]
        files = [(name, info) for name, info in members if not name.endswith("/") and not _is_unlisted(name)]
        self._n_files += len(files)
        # zipfile unpacks no more than the size that a member declares, so the declared sizes can be trusted.
        self._n_bytes += sum(info.file_size for name, info in files if _suffix(name) in _SUFFIXES_OPENED)
        if self._n_files > MAX_ZIP_FILES:
            raise DataError(f"{archive.name} holds more than the limit of {MAX_ZIP_FILES:,} files")
        if self._n_bytes > MAX_ZIP_BYTES:
            raise DataError(f"{archive.name} unpacks to more than the limit of {MAX_ZIP_BYTES:,} bytes")
        if not files:
            raise DataError(f"{archive.name} holds no file")
        entries = []
        times_seen = Counter[str]()
        for name, info in sorted(files, key=lambda file: file[0].split("/")):
            times_seen[name] += 1
            # A zip may hold two files of one name.
            copy_folder = f"({times_seen[name]})/" if times_seen[name] > 1 else ""
            full_name = f"{archive.name}/{copy_folder}{name.lstrip('/')}"
            read = partial(self._read_member, archive, depth, info, full_name)
            entries.append(_discovered_entry(full_name, archive.path, read))
        return entries

    def _open_uncached(self, archive: InputFile, depth: int) -> zipfile.ZipFile:
        """Open a zip from the disk if it is a file there, and otherwise from its bytes."""
        file = archive.path if depth == 0 and archive.path and archive.path.is_file() else io.BytesIO(archive.data())
        with _reporting_damage(archive.name):
            try:
                return zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS writes UTF-8 and does not say so.
            except UnicodeDecodeError:
                return zipfile.ZipFile(file)

    def _read_member(self, archive: InputFile, depth: int, info: zipfile.ZipInfo, name: str) -> bytes:
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise password_error(name)
        check_size(name, info.file_size, MAX_FILE_BYTES)
        with _reporting_damage(name), self._open(archive, depth).open(info) as stream:
            return stream.read(info.file_size + 1)

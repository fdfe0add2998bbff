"""The overwrite guard, through which every command writes.

A command replaces a file only if it is empty, or if `records.py` says that the same command wrote those very bytes.
`force` lifts that rule, but an input is never replaced.

A command makes an `OutputFile`, an `OutputFolder` or a `WholeFolder` before it does any work, so a refusal comes at
once. The check is made again at the moment of writing, since the work may have taken hours. A file's SHA-256 is
recorded before the file is renamed into place, so a run that is killed leaves nothing that the next run would refuse.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from semeval_c.errors import UsageError
from semeval_c.files.records import RECORD_NAME, FolderRecord, StateRecord, Written
from semeval_c.files.writing import STREAM, checksums, draft_beside, put_in_place, sha256
from semeval_c.progress import log

# What file managers leave in any folder that they show.
_FILE_MANAGER_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}
_REMEDIES = "move it, choose another output, or pass --force (FORCE=1 for make, force=True in Python)"


def _file_id(path: Path) -> tuple[int, int] | None:
    """Return the device and inode, which all paths to one file share. `-` is the file on standard input."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STREAM else path.stat()
    except (OSError, ValueError, AttributeError):
        return None
    return status.st_dev, status.st_ino


def _real(path: Path) -> Path:
    """Return the place that writing reaches: `absent/../name` does not exist, and yet it is `name`."""
    return Path(os.path.realpath(path))


def _check_writable(folder: Path, output: Path) -> None:
    """Raise an OSError that names `output` unless a file can be made in the folder, or the folder can be made."""
    nearest = next(place for place in (folder, *folder.parents) if _file_id(place))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output)) from None


class _Guard:
    """Decides which files one run of one command may replace."""

    def __init__(self, command: str, inputs: Iterable[Path], force: bool, record: StateRecord | FolderRecord) -> None:
        self.command = command
        self.force = force
        self.record = record
        self._input_ids = {_file_id(path) for path in inputs} - {None}

    def is_input(self, path: Path) -> bool:
        return _file_id(_real(path)) in self._input_ids

    def wrote(self, path: Path, name: str) -> bool:
        """Return whether the record says that this command wrote the file's present bytes under this name."""
        return Written(name, self.command, sha256(_real(path))) in self.record

    def check_place(self, path: Path, *, is_folder: bool = False) -> None:
        """Refuse what `force` cannot mend: an input, a thing of the wrong type, or a place that cannot be written."""
        target = _real(path)
        exists = _file_id(target) is not None
        if self.is_input(target):
            raise UsageError(f"{path} is also an input; choose another output")
        if exists and is_folder and not target.is_dir():
            raise UsageError(f"{path} is not a folder; choose another output")
        if exists and not is_folder and not target.is_file():
            raise UsageError(f"{path} is not a regular file; choose another output")
        if not exists and os.path.islink(target):  # noqa: PTH114  Path.is_symlink raises PermissionError.
            raise UsageError(f"{path} is a link that leads back to itself; choose another output")
        _check_writable(target if is_folder else target.parent, path)

    def check_file(self, path: Path, name: str) -> None:
        """Refuse a file that may not be replaced. `name` is what the record calls it."""
        self.check_place(path)
        target = _real(path)
        if self.force or not target.exists() or target.stat().st_size == 0 or self.wrote(target, name):
            return
        raise UsageError(
            f"{path} would be replaced, but `{self.command}` did not write it, or it has changed since; {_REMEDIES}"
        )


class OutputFile:
    """A file that a command is allowed to write. Give it to `write_rows`, `write_text` or `replacing`."""

    def __init__(self, path: Path, command: str, inputs: Iterable[Path] = (), *, force: bool = False) -> None:
        self.path = path
        self._name = _real(path).name
        self._guard = _Guard(command, inputs, force, StateRecord())
        if path != STREAM:
            self._guard.check_file(path, self._name)

    def approve(self, draft: Path) -> None:
        """Check again, and put the finished draft on record. `replacing` calls this just before the rename."""
        self._guard.check_file(self.path, self._name)
        self._guard.record.add(Written(self._name, self._guard.command, sha256(draft)))


class _FileInFolder(OutputFile):
    """An output that shares its folder's guard, and so is on the folder's record and not in the state directory."""

    def __init__(self, folder: Path, name: str, guard: _Guard) -> None:
        self.path = folder / name
        self._name = name
        self._guard = guard
        guard.check_file(self.path, name)


class _Folder:
    """The base of `OutputFolder` and `WholeFolder`, whose record is a file inside the folder."""

    def __init__(
        self, path: Path, command: str, inputs: Iterable[Path], force: bool, vouched: Mapping[str, str] | None
    ) -> None:
        if path == STREAM:
            raise UsageError(f"`{command}` writes a folder, which cannot go to standard output; name one")
        self.path = path
        self._target = _real(path)
        assumed = [Written(name, command, checksum) for name, checksum in (vouched or {}).items()]
        self._record = FolderRecord(self._target, assumed)
        self._guard = _Guard(command, inputs, force, self._record)
        self._guard.check_place(path, is_folder=True)
        if self._record.path.is_symlink():
            raise UsageError(f"{path / RECORD_NAME} is a link; delete it")

    def _names_on_record(self) -> set[str]:
        return {written.name for written in self._record.read() if written.command == self._guard.command}

    def _remove(self, names: Iterable[str]) -> None:
        """Delete those of these files that are as the command wrote them. An edited one stays, even with `force`."""
        for name in sorted(names):
            path = self._target / name
            # A record may come from anyone, so no link and no `..` is followed.
            if _real(path) != path or not path.is_relative_to(self._target) or not path.is_file():
                continue
            if self._guard.wrote(path, name) and not self._guard.is_input(path):
                path.unlink(missing_ok=True)
                self._remove_empty_folders(path.parent)
            else:
                log.warning(f"{self.path / name} is from an earlier run. It was edited or is an input, so it is kept.")

    def _remove_empty_folders(self, folder: Path) -> None:
        """Delete a subfolder and its parents, up to the first one that is not empty."""
        with suppress(OSError):
            while folder != self._target:
                folder.rmdir()
                folder = folder.parent

    def compact_record(self) -> None:
        """Drop from the record all bytes that are no longer in the folder."""
        on_record = self._record.read()
        paths = {written.name: self._target / written.name for written in on_record}
        current = {name: sha256(path) for name, path in paths.items() if path.is_file()}
        self._record.rewrite(written for written in on_record if current.get(written.name) == written.sha256)


class OutputFolder(_Folder):
    """A folder that a command writes file by file, beside whatever else is in it: a report, or an entry.

    `names` are all the files that it may write, as relative paths or as patterns with `*`. `vouched` gives the SHA-256
    of files that count as written by the command although they are on no record.
    """

    def __init__(
        self,
        path: Path,
        command: str,
        names: Iterable[str],
        inputs: Iterable[Path] = (),
        *,
        force: bool = False,
        vouched: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(path, command, inputs, force, vouched)
        self._stale = self._names_on_record()
        for name in names:
            # A plain name is not globbed: it may hold brackets, and the disk may take another case for the same file.
            matches = sorted(self._target.glob(name)) if "*" in name else [self._target / name]
            for match in matches:
                relative = match.relative_to(self._target).as_posix()
                self._guard.check_file(path / relative, relative)

    def file(self, name: str) -> OutputFile:
        """Return the file of this relative name, to be written by this run."""
        self._stale.discard(name)
        self._target.mkdir(parents=True, exist_ok=True)
        return _FileInFolder(self.path, name, self._guard)

    def remove(self, name: str) -> None:
        """Delete one file, if it is as the command wrote it."""
        self._remove([name])

    def finish(self) -> None:
        """Delete what an earlier run of the command wrote and this run did not, and compact the record."""
        self._remove(self._stale)
        self.compact_record()


class WholeFolder(_Folder):
    """A folder whose files only make sense together, and are replaced in one rename: a model, or a corpus.

    A folder that holds other files is refused. With `force`, the new files are moved in beside them, one at a time.
    `tolerated` names files that are no reason to refuse, and that stay unless the new folder has one of that name.
    `vouched` is as for `OutputFolder`.
    """

    def __init__(
        self,
        path: Path,
        command: str,
        inputs: Iterable[Path] = (),
        *,
        force: bool = False,
        vouched: Mapping[str, str] | None = None,
        tolerated: Collection[str] = (),
    ) -> None:
        inputs = list(inputs)
        super().__init__(path, command, inputs, force, vouched)
        self._tolerated = tolerated
        _check_writable(self._target.parent, path)  # The draft is made there.
        for source in inputs:
            if source.exists() and _real(source).is_relative_to(self._target):
                raise UsageError(f"{path} holds {source}, which is an input; choose another output")
        self._check_other_files()

    def _other_files(self) -> Iterator[Path]:
        """Yield the files and links in the folder that are not as the command wrote them."""
        for path in self._target.rglob("*"):
            name = path.relative_to(self._target).as_posix()
            if name == RECORD_NAME or name in self._tolerated or path.name in _FILE_MANAGER_FILES:
                continue
            if path.is_symlink() or not (path.is_dir() or (path.is_file() and self._guard.wrote(path, name))):
                yield path

    def _check_other_files(self) -> bool:
        """Return whether the folder holds other files. Without `force`, refuse it unless they are all empty."""
        if self._guard.force:
            return any(self._other_files())
        others = sorted(self._other_files())
        for path in others:
            if path.lstat().st_size:
                raise UsageError(
                    f"{self.path} holds {path.relative_to(self._target).as_posix()}, which `{self._guard.command}` "
                    f"did not write, or which has changed since; {_REMEDIES}"
                )
        return bool(others)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty folder to fill. Its files take the place of the earlier ones only on success."""
        with draft_beside(self.path) as draft:
            draft.mkdir()
            yield draft
            files = [Written(name, self._guard.command, checksum) for name, checksum in checksums(draft).items()]
            if self._check_other_files():
                self._move_in(draft, files)
                return
            FolderRecord(draft).rewrite(files)
            for name in self._tolerated:
                if (self._target / name).is_file() and not (draft / name).exists():
                    shutil.copy(self._target / name, draft / name, follow_symlinks=False)
            put_in_place(draft, self._target)

    def _move_in(self, draft: Path, files: Collection[Written]) -> None:
        """Move the draft's files into the folder, and leave the user's other files where they are."""
        stale = self._names_on_record() - {written.name for written in files} - set(self._tolerated)
        for written in files:
            self._guard.check_place(self.path / written.name)
        for written in files:
            self._record.add(written)
            (self._target / written.name).parent.mkdir(parents=True, exist_ok=True)
            (draft / written.name).replace(self._target / written.name)
        self._remove(stale)
        self.compact_record()

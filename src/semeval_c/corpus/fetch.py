"""Fetches a corpus source's files from GitHub or a mirror, and checks each one's SHA-256 every time it is used."""

from pathlib import Path
from urllib.parse import quote

from semeval_c.corpus.records import Files
from semeval_c.corpus.sources import Source
from semeval_c.errors import DataError, SetupError, UsageError
from semeval_c.files import fetching
from semeval_c.files.writing import cache_folder, sha256
from semeval_c.progress import track

GITHUB = "https://raw.githubusercontent.com"


def _is_address(mirror: str) -> bool:
    return mirror.startswith(("http://", "https://"))


def check_mirror(mirror: str) -> None:
    """Refuse a mirror that is neither an address nor a folder, before any work is done."""
    if not _is_address(mirror) and not Path(mirror).is_dir():
        raise UsageError(f"the mirror {mirror} is neither a folder nor an http(s) address")


def _checked_file(mirror: str, name: str, checksum: str) -> Path:
    """Return the local path of a mirror's file. Downloads are kept in the cache, so a second run resumes."""
    path = cache_folder("corpus", name) if _is_address(mirror) else Path(mirror, name)
    wrong = "does not have the published SHA-256, so it is another file or a damaged one"

    def check(draft: Path) -> None:
        if sha256(draft) != checksum:
            raise DataError(f"{draft} {wrong}")

    if not path.is_file() or sha256(path) != checksum:
        if not _is_address(mirror):
            raise SetupError(f"{path} {wrong if path.is_file() else 'is missing'}")
        fetching.fetch(f"{mirror.rstrip('/')}/{quote(name)}", path, check)
    return path


def fetch(source: Source, mirror: str) -> Files:
    """Return the local path of each of a source's files, or raise `SetupError` if any is missing or wrong."""
    checksums = track(source.checksums().items(), f"Fetching {source.name}")
    return {name: _checked_file(mirror, source.folder + name, checksum) for name, checksum in checksums}

"""A source's files, from GitHub or a mirror. Each is checked against its SHA-256 every time it is used."""

from pathlib import Path
from urllib.parse import quote

from semeval_c.corpus.originals import Files
from semeval_c.corpus.sources import Source
from semeval_c.errors import DataError, SetupError, UsageError
from semeval_c.files import fetching
from semeval_c.files.writing import cache_folder, sha256
from semeval_c.progress import track

GITHUB = "https://raw.githubusercontent.com"


def _is_address(mirror: str) -> bool:
    return mirror.startswith(("http://", "https://"))


def check_mirror(mirror: str) -> None:
    if not _is_address(mirror) and not Path(mirror).is_dir():
        raise UsageError(f"the mirror {mirror} is neither a folder nor an http(s) address")


def _file(mirror: str, place: str, checksum: str) -> Path:
    """A folder's files are read where they are. Downloads are kept in the cache, so a second run resumes."""
    path = cache_folder("corpus", place) if _is_address(mirror) else Path(mirror, place)
    wrong = "does not have the published SHA-256, so it is another file or a damaged one"

    def check(draft: Path) -> None:
        if sha256(draft) != checksum:
            raise DataError(f"{draft} {wrong}")

    if not path.is_file() or sha256(path) != checksum:
        if not _is_address(mirror):
            raise SetupError(f"{path} {wrong if path.is_file() else 'is missing'}")
        fetching.fetch(f"{mirror.rstrip('/')}/{quote(place)}", path, check)
    return path


def fetch(source: Source, mirror: str) -> Files:
    checksums = track(source.checksums().items(), f"Fetching {source.name}")
    return {name: _file(mirror, source.folder + name, checksum) for name, checksum in checksums}

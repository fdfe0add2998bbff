"""A source's files, from GitHub or a mirror. Each is checked against its SHA-256 every time it is used."""

from pathlib import Path
from urllib.parse import quote

import pooch
import requests

from semeval_c.corpus.originals import Files
from semeval_c.corpus.sources import Source
from semeval_c.errors import SetupError, UsageError
from semeval_c.files.writing import cache_folder, sha256
from semeval_c.progress import track

GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60
_WRONG_FILE = "does not have the published SHA-256, so it is another file or a damaged one"


def _is_address(mirror: str) -> bool:
    return mirror.startswith(("http://", "https://"))


def check_mirror(mirror: str) -> None:
    if not _is_address(mirror) and not Path(mirror).is_dir():
        raise UsageError(f"the mirror {mirror} is neither a folder nor an http(s) address")


def _from_folder(path: Path, checksum: str) -> Path:
    if not path.is_file():
        raise SetupError(f"{path} is missing")
    if sha256(path) != checksum:
        raise SetupError(f"{path} {_WRONG_FILE}")
    return path


def _download(url: str, checksum: str, path: Path) -> Path:
    """Pooch keeps a file that is already right, and names a new one only once it is whole and checked."""
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        return Path(pooch.retrieve(url, f"sha256:{checksum}", path.name, path.parent, downloader=downloader))
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", None)
        raise SetupError(f"{url} {'is missing' if status == 404 else 'was refused'} (HTTP {status})") from None
    except requests.exceptions.ChunkedEncodingError:
        raise SetupError(f"the reply from {url} was cut off") from None
    except requests.RequestException as error:
        raise SetupError(f"could not reach {url} ({type(error).__name__})") from None
    except ValueError:
        raise SetupError(f"{url} {_WRONG_FILE}") from None


def fetch(source: Source, mirror: str) -> Files:
    """A folder's files are read where they are. Downloads are kept in the cache, so a second run resumes."""
    files = {}
    for name, checksum in track(source.checksums().items(), f"Fetching {source.name}"):
        place = source.folder + name
        if _is_address(mirror):
            files[name] = _download(f"{mirror.rstrip('/')}/{quote(place)}", checksum, cache_folder("corpus", place))
        else:
            files[name] = _from_folder(Path(mirror, place), checksum)
    return files

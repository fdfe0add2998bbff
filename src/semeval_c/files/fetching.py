"""Downloads one file over HTTP(S) or from Google Drive, for the commands `download` and `corpus`.

A download is checked before it gets its name, so neither half a file nor an error page is left behind.
"""

from collections.abc import Callable
from pathlib import Path

import gdown
import requests
from requests.adapters import HTTPAdapter, Retry

from semeval_c.errors import DataError, SetupError
from semeval_c.files.writing import Destination, path_of, replacing

# How long a server may be silent. A slow transfer that keeps going has no limit.
TIMEOUT_SECONDS = 60
# Exponential backoff, half a minute in all, unless a server's Retry-After asks for another wait.
RETRY = Retry(total=6, connect=2, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)


def get(url: str) -> bytes:
    """Return the body at an address, retrying a busy server, or raise a SetupError with the cause."""
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            response = session.get(url, timeout=TIMEOUT_SECONDS)
    except requests.exceptions.ChunkedEncodingError:
        raise SetupError(f"the reply from {url} was cut off") from None
    except requests.RequestException as error:
        raise SetupError(f"could not reach {url} ({type(error).__name__})") from None
    if not response.ok:
        status = response.status_code
        raise SetupError(f"{url} {'is missing' if status == 404 else 'was refused'} (HTTP {status})")
    return response.content


def from_web(url: str, path: Path) -> None:
    """Download a file over HTTP(S)."""
    path.write_bytes(get(url))


def from_drive(url: str, path: Path) -> None:
    """Download with gdown, which gets past Drive's confirmation pages. A refusal lasts hours, so it is not retried."""
    with path.open("wb") as stream:
        gdown.download(url, stream, quiet=True, use_cookies=False, timeout=TIMEOUT_SECONDS)


def fetch(
    url: str,
    destination: Destination,
    check: Callable[[Path], object],
    transfer: Callable[[str, Path], None] = from_web,
) -> None:
    """Download a file, and keep it unless `check` raises a DataError to say that it is not the one wanted."""
    with replacing(destination) as draft:
        transfer(url, draft)
        try:
            check(draft)
        except DataError as error:
            raise SetupError(str(error).replace(str(draft), f"the download of {path_of(destination).name}")) from None

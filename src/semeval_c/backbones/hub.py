"""Fetching from the Hugging Face Hub, which may be busy or out of reach."""

import time
from collections.abc import Callable
from typing import TypeVar

from semeval_c.progress import log

T = TypeVar("T")

_BUSY = (429, 500, 502, 503, 504)
_WAITS = (2, 8, 20)


def _busy(error: BaseException | None, method: str) -> bool:
    """Whether this error, or one that transformers wrapped in it, is a busy Hub's answer to such a request."""
    from huggingface_hub.errors import HfHubHTTPError

    if isinstance(error, HfHubHTTPError):
        return error.response.status_code in _BUSY and error.response.request.method == method
    return error is not None and _busy(error.__cause__, method)


def from_hub(fetch: Callable[[], T], repo_id: str, file: str, revision: str | None) -> T:
    """What `fetch` gives, which downloads `file` and perhaps more."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:  # With no network this fails at once, where a download would try again for most of a minute.
        get_hf_file_metadata(hf_hub_url(repo_id, file, revision=revision))
    except Exception as error:
        if not _busy(error, "HEAD"):
            raise
    # The Hub's client waits for a busy Hub as it looks a file up, but not as it reads the file or a listing.
    for wait in _WAITS:
        try:
            return fetch()
        except Exception as error:
            if not _busy(error, "GET"):
                raise
        log.warning(f"The Hub is busy; trying again in {wait} seconds.")
        time.sleep(wait)
    return fetch()

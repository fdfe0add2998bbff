"""Wraps a download from the Hugging Face Hub, so that it fails at once offline and retries while the Hub is busy."""

import time
from collections.abc import Callable
from typing import TypeVar

from semeval_c.progress import log

T = TypeVar("T")

# The HTTP statuses of a rate limit, and of a server's passing trouble.
_BUSY_STATUSES = (429, 500, 502, 503, 504)
# The backoff before each retry: half a minute in all, after which a user would rather see the error.
_WAIT_SECONDS = (2, 8, 20)


def _is_busy(error: BaseException | None, http_method: str) -> bool:
    """Return whether this error, or one that transformers wrapped in it, is a busy Hub's reply to that HTTP method."""
    from huggingface_hub.errors import HfHubHTTPError

    if isinstance(error, HfHubHTTPError):
        return error.response.status_code in _BUSY_STATUSES and error.response.request.method == http_method
    return error is not None and _is_busy(error.__cause__, http_method)


def from_hub(fetch: Callable[[], T], repo_id: str, file: str, revision: str | None) -> T:
    """Call `fetch`, which downloads `file` and perhaps more from the repository, and return its result."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    # With no network this fails at once, where a download would try again for most of a minute.
    try:
        get_hf_file_metadata(hf_hub_url(repo_id, file, revision=revision))
    except Exception as error:
        if not _is_busy(error, "HEAD"):
            raise
    # The Hub's client retries a HEAD request by itself, but not the GET that reads a file or a listing.
    for seconds in _WAIT_SECONDS:
        try:
            return fetch()
        except Exception as error:
            if not _is_busy(error, "GET"):
                raise
        log.warning(f"The Hub is busy; trying again in {seconds} seconds.")
        time.sleep(seconds)
    return fetch()

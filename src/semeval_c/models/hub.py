"""Downloads a model folder that someone has uploaded to the Hugging Face Hub, for `--model USER/NAME`.

It fetches `config.json` first, and then only the files which that lists. `loading.py` then opens the copy in the Hub's
cache like any other folder.
"""

import json
from pathlib import Path

from semeval_c.backbones.hub import from_hub
from semeval_c.errors import DataError, SetupError, first_line
from semeval_c.models.baseline_detectors.names import checkpoint_model
from semeval_c.models.config import CONFIG


def _fetch(repo_id: str, name: str, revision: str | None = None) -> Path:
    """Return the path of one file of a repository, which is downloaded only if the Hub's cache lacks it."""
    import huggingface_hub as hub
    from huggingface_hub.errors import RemoteEntryNotFoundError, RepositoryNotFoundError

    try:
        cached = hub.try_to_load_from_cache(repo_id, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(from_hub(lambda: hub.hf_hub_download(repo_id, name, revision=revision), repo_id, name, revision))
    except RepositoryNotFoundError:
        raise SetupError(
            f"{repo_id} is neither a folder here nor a model on the Hub; a private one needs `hf auth login`"
        ) from None
    except RemoteEntryNotFoundError:
        raise SetupError(f"{repo_id} on the Hub has no {name}; upload the whole model folder") from None
    except Exception as error:  # The Hub's client, its HTTP library and its Xet library each have their own errors.
        cause = first_line(error)
        raise SetupError(f"{repo_id} is not a folder here, and cannot be fetched from the Hub: {cause}") from None


def fetch_model(repo_id: str) -> Path:
    """Return the model's folder in the Hub's cache. Only the files that it lacks are fetched, all from one commit."""
    config = _fetch(repo_id, CONFIG)
    if checkpoint_model(config.parent):  # It is a backbone, whose other files are fetched as it is opened.
        return config.parent
    try:
        values = json.loads(config.read_bytes())
        names = list(values["files"]) if "format_version" in values else None
    except (ValueError, RecursionError, TypeError, KeyError):
        names = None
    if names is None:
        raise DataError(f"{repo_id} on the Hub is not a semeval-c model or a text or token classifier, by its {CONFIG}")
    for name in names:
        _fetch(repo_id, name, config.parent.name)  # The cache keeps each commit's files in a folder of that name.
    return config.parent

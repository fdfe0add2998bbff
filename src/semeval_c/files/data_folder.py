"""Chooses the folder in which the `make` targets find the task's files, falling back on the bundled sample."""

from pathlib import Path

from semeval_c.errors import UsageError
from semeval_c.files import official
from semeval_c.progress import log

DEFAULT_DATA = Path("data")
SAMPLE_NOTICE = (
    "There are no official files in data/, so this uses the bundled SAMPLE of model-written texts. Its results say "
    "nothing of the real task, and it makes no file to upload. For the real files run `make data`, or pass "
    "DATA=your/folder."
)


def data_folder(given: Path | None) -> Path:
    """Return the folder that was given, which must exist.

    The default is `data/`, or the bundled sample if `data/` is absent or holds nothing but the corpus.
    """
    contents = {path.name for path in DEFAULT_DATA.glob("[!.]*")}
    if given is None and contents <= {"corpus"} and not DEFAULT_DATA.is_file():
        log.warning(SAMPLE_NOTICE)
        return official.SAMPLE
    folder = (given or DEFAULT_DATA).expanduser()
    if not folder.is_dir():
        raise UsageError(f"the data folder {folder} {'is a file' if folder.exists() else 'does not exist'}")
    return folder

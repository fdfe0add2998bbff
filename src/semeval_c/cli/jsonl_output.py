"""The `--out` of the commands that write one JSONL file: checking it before the work, and reporting it afterwards."""

from collections.abc import Iterable
from pathlib import Path

from semeval_c.errors import UsageError
from semeval_c.files.outputs import OutputFile
from semeval_c.files.writing import STREAM
from semeval_c.progress import log

# JSONL under one of these names could be opened neither by our readers nor by the program that the name promises.
_OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".zip", ".gz")


def jsonl_output(path: Path, command: str, inputs: Iterable[Path], *, force: bool) -> OutputFile:
    """Return the file for a command's rows, or refuse a name that is another format's."""
    output = OutputFile(path, command, inputs, force=force)
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        message = f"`{command}` writes JSONL, not {suffix[1:].upper()}; end {path} in .jsonl"
        if command in ("predict", "combine"):
            message += ". `combine FILE --out subtask_c.zip` makes the upload"
        raise UsageError(message)
    return output


def report_written(count: int, noun: str, path: Path) -> None:
    """Say how many rows were written, and where. `noun` is what one row holds, such as "text"."""
    rows = noun if count == 1 else f"{noun}s"
    place = "standard output" if path == STREAM else path
    log.info(f"Wrote {count:,} {rows} to {place}.")

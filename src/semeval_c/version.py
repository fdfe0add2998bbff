"""The release's number, and a name for the code itself."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.2.0"


@cache
def code_version(*parts: str) -> str:
    """Changes whenever the source does, in these folders or files of the package. Cached results are keyed on it."""
    package, found = Path(__file__).parent, hashlib.sha256()
    for part in map(package.joinpath, parts):
        for path in sorted(part.rglob("*.py"), key=Path.as_posix) if part.is_dir() else [part]:
            found.update(path.read_bytes())
    return found.hexdigest()[:16]

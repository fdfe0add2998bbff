"""Lists the corpus's public sources, which are the first step of its pipeline, and reads each into records.

`tables/sources.tsv` has a line for each source, whose columns are the fields of `Source`.
`tables/SHA256SUMS` lists every source's files.
"""

import csv
import re
from dataclasses import replace
from pkgutil import resolve_name

from pydantic.dataclasses import dataclass

from semeval_c.corpus.records import TABLES, Files, Record

CHECKSUMS = TABLES / "SHA256SUMS"


@dataclass(frozen=True)
class Source:
    """One public set of texts, at a pinned commit of its GitHub repository."""

    name: str
    # The function in `readers/` that makes its records, as `module:function`.
    reader: str
    # For a paired source, the function in `rows/held_out.py` that makes a record's test rows. Empty if unpaired.
    test_rows: str
    # Whether any of its texts may be trained on.
    trainable: bool
    # Each of these three is set on all of its records. Where one is empty, the reader decides.
    domain: str
    author: str
    split: str
    # A regular expression for its files, where it shares a repository with another source.
    pattern: str
    repository: str
    commit: str
    licence: str
    citation: str

    @property
    def folder(self) -> str:
        """The folder that holds its files, under GitHub's raw-file address or under a mirror."""
        return f"{self.repository}/{self.commit}/"

    def checksums(self) -> dict[str, str]:
        """Return the SHA-256 of each of its files, by the file's path in the repository."""
        lines = (line.split("  ", 1) for line in CHECKSUMS.read_text(encoding="utf-8").splitlines())
        ours = ((path, sha) for sha, path in lines if path.startswith(self.folder) and re.search(self.pattern, path))
        return dict(sorted((path.removeprefix(self.folder), sha) for path, sha in ours))

    def read(self, files: Files) -> list[Record]:
        """Return the records in its files."""
        records = resolve_name(f"semeval_c.corpus.readers.{self.reader}")(files)
        columns = {name: getattr(self, name) for name in ("domain", "author", "split") if getattr(self, name)}
        return [replace(record, source=self.name, group=record.group or record.key, **columns) for record in records]


_TABLE = csv.DictReader((TABLES / "sources.tsv").read_text(encoding="utf-8").splitlines(), dialect="excel-tab")
SOURCES = tuple(Source(**line) for line in _TABLE)  # type: ignore[arg-type]  # Pydantic reads "yes" and "no".

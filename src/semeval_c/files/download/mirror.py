"""Fetches the official files from a participant's copy on GitHub, for when Google Drive fails.

The copy is pinned to a commit, and each file is checked by its git blob hash: the SHA-1 of `blob SIZE\\0` and then its
bytes. The copy's dev file is known to be the official one, byte for byte.
"""

import hashlib
from pathlib import Path

from semeval_c.errors import SetupError
from semeval_c.files import official
from semeval_c.files.fetching import get
from semeval_c.files.jsonl import id_key, parse_bytes, read_documents, write_rows
from semeval_c.files.outputs import OutputFile
from semeval_c.files.writing import replacing

REPOSITORY = "1024-m/NAACL-2024-SemEval-TASK-8C"
FILE_URL = f"https://raw.githubusercontent.com/{REPOSITORY}/a05f3b09277c98ec52f3d05434832207ed5b937b/{{}}"
BLOB_HASHES = {
    "Dataset_Train.jsonl": "228435e221bc49bbd1bd52a40de6ca0408069d4b",
    "Dataset_Dev.jsonl": "29f0c49582d6770a2be990e247f511c64083ba7f",
    "Dataset_Test.jsonl": "37440ca03abdb2852f8a2a5532188ca68526cdd9",
}
# The copy's test file has labels, so it gives both the test file and the gold file.
_NAMES = {
    official.TRAIN: "Dataset_Train.jsonl",
    official.DEV: "Dataset_Dev.jsonl",
    official.TEST: "Dataset_Test.jsonl",
    official.GOLD: "Dataset_Test.jsonl",
}


def git_blob_hash(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


class Mirror:
    """The copy, from which each file is fetched at most once."""

    def __init__(self) -> None:
        self._fetched: dict[str, bytes] = {}

    def _get(self, name: str) -> bytes:
        if name not in self._fetched:
            data = get(FILE_URL.format(name))
            if git_blob_hash(data) != BLOB_HASHES[name]:
                raise SetupError(f"{name} does not have the git blob hash {BLOB_HASHES[name]}")
            self._fetched[name] = data
        return self._fetched[name]

    def download(self, file: official.OfficialFile, output: OutputFile) -> None:
        """Write one official file from the copy."""
        name = _NAMES[file]
        data = self._get(name)
        if file in (official.TEST, official.GOLD):
            other = official.GOLD if file is official.TEST else official.TEST
            _check_same_texts(data, name, output.path.with_name(other.name))
        if file is official.TEST:
            write_rows(output, ({"id": row.id, "text": row.required("text")} for row in parse_bytes(data, name)))
        else:
            with replacing(output) as draft:
                draft.write_bytes(data)


def _check_same_texts(data: bytes, name: str, other: Path) -> None:
    """Refuse test rows whose ids mean other texts in the file beside them, since they would be scored wrongly."""
    if not other.is_file() or other.stat().st_size == 0:
        return
    texts = {id_key(row.id): row.required("text") for row in parse_bytes(data, name)}
    if texts != {id_key(document.id): document.text for document in read_documents(other, "ignored")}:
        raise SetupError(f"{name} has other ids or texts than {other}")

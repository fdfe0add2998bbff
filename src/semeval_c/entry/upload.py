"""Writes the file that the competition takes: a zip with one JSONL file of predictions at its root."""

import zipfile

from semeval_c.files.official import SUBMISSION_NAME
from semeval_c.files.writing import Destination, replacing


def write_upload(destination: Destination, jsonl: bytes) -> None:
    """Zip the bytes of a prediction file under the name that the organisers expect."""
    member = zipfile.ZipInfo(SUBMISSION_NAME)  # Its date is fixed, so the same rows give the same bytes.
    member.external_attr = 0o644 << 16  # The Unix permissions, without which it unpacks as unreadable.
    with replacing(destination) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(member, jsonl, zipfile.ZIP_DEFLATED)

"""This module words the errors that several readers raise, so that one cause has one message."""

from semeval_c.errors import DataError


class UnsupportedFormatError(DataError):
    """The file is in a format that we do not read. Nothing is wrong with the file itself."""


def password_error(source: str) -> DataError:
    """Return the error for a file that is encrypted."""
    return DataError(f"{source} is locked with a password; ask for a copy without one")


def check_size(source: str, n_bytes: int, max_bytes: int) -> None:
    """Raise a DataError if a file is over its limit."""
    if n_bytes > max_bytes:
        raise DataError(f"{source} is larger than the limit of {max_bytes:,} bytes")

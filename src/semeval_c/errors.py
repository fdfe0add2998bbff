"""The errors that a user can cause and mend. The command line prints them without a traceback."""


class SemevalError(Exception):
    """The base of all our errors."""

    exit_code = 1


class DataError(SemevalError):
    """A file or text is not what it should be."""


class SetupError(SemevalError):
    """Something to install or download is missing."""


class UsageError(SemevalError):
    """The call itself is wrong."""

    exit_code = 2


def first_line(error: Exception) -> str:
    """Return the first line of another library's error, to quote inside one of our messages."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]

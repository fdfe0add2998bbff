"""Words a count for a message or a page."""


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 text" or "1,200 texts"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"

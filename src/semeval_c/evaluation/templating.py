"""The Jinja environment of every HTML page, in which whatever a user wrote stays text.

Each value is HTML-escaped, and its control characters are replaced.
"""

from functools import cache
from typing import Any

from semeval_c.text.printable import printable


@cache
def templates(package: str, **shared: object) -> Any:
    """Return the environment for a package's `templates` folder. Every template can use the `shared` values."""
    import jinja2  # It takes a while to import, and most runs write no page.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        # Markup, a subclass of `str`, is made of values that have already come this way.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(shared)
    return environment

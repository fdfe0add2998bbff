"""A package's HTML templates, in which whatever users wrote stays text."""

from functools import cache
from typing import Any

from semeval_c.text.printable import printable


@cache
def templates(package: str, **shared: object) -> Any:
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

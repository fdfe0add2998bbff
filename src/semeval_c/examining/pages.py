"""Findings as pages that need no script and no other file."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from semeval_c.examining.finding import Finding
from semeval_c.examining.overview import Overview
from semeval_c.examining.wording import CAVEAT
from semeval_c.text.printable import printable

_NAME_CHARS = 60

# A link's address and its wording.
Link = tuple[str, str]


@cache
def _templates() -> Any:
    import jinja2  # It takes a while to import, and most runs write no page.

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("semeval_c.examining"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        # Markup, a subclass of `str`, is made of values that have already come this way.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.globals.update(caveat=CAVEAT, back=None)
    return templates


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def finding_page(finding: Finding, back: Link | None = None) -> str:
    return render("finding.html", finding=finding, back=back)


def finding_section(finding: Finding, anchor: str) -> str:
    """To stand under an overview. It takes far less memory than the finding."""
    return _templates().get_template("parts.html").module.section(finding, anchor, "h2")


def overview_page(overview: Overview, sections: Mapping[str, str], back: Link | None = None) -> str:
    """`sections` are those of the texts that the page is to hold too, by their rows' anchors."""
    return render("overview.html", overview=overview, sections=sections, back=back)


def plain_name(source: str) -> str:
    """Safe on any file system and in a link."""
    return re.sub("[^A-Za-z0-9]+", "-", source).strip("-")[:_NAME_CHARS] or "text"

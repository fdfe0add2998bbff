"""Renders findings and overviews as HTML, from the Jinja templates in `templates/`.

A report page holds its own style sheet, runs no script and loads no other file, so it can be mailed or filed as it is.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from semeval_c.evaluation.templating import templates
from semeval_c.examining.finding import Finding
from semeval_c.examining.overview import Overview
from semeval_c.examining.wording import CAVEAT


class Link(NamedTuple):
    """Describes the link at the top of a page that leads back."""

    href: str
    text: str


def _template(name: str) -> Any:
    return templates(__package__, caveat=CAVEAT, back=None).get_template(name)


def render(template: str, **values: Any) -> str:
    """Fill in the template of this name. Every value is escaped."""
    return _template(template).render(values)


def finding_page(finding: Finding, back: Link | None = None) -> str:
    """Return the whole page of one text."""
    return render("finding.html", finding=finding, back=back)


def finding_section(finding: Finding, anchor: str) -> str:
    """Return one text's report as a section for `overview_page`. It takes far less memory than the finding."""
    return _template("parts.html").module.section(finding, anchor, "h2")


def overview_page(overview: Overview, sections: Mapping[str, str], back: Link | None = None) -> str:
    """Return the overview, followed by the texts' `sections`, which are keyed by their rows' anchors."""
    return render("overview.html", overview=overview, sections=sections, back=back)

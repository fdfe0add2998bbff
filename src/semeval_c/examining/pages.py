"""Findings as pages that need no script and no other file."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from semeval_c.evaluation.report.templating import templates
from semeval_c.examining.finding import Finding
from semeval_c.examining.overview import Overview
from semeval_c.examining.wording import CAVEAT

_NAME_CHARS = 60

# A link's address and its wording.
Link = tuple[str, str]
_templates = partial(templates, __package__, caveat=CAVEAT, back=None)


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

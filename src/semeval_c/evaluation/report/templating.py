"""Gives `examining/pages.py` the Jinja environment of `evaluation/templating.py`."""

from semeval_c.evaluation.templating import templates

__all__ = ["templates"]

"""Renders one prediction as HTML for a Jupyter notebook: a headline, the highlighted text, and any warnings."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import pairwise

from semeval_c.text.printable import printable

_SPAN_STYLE = "background: #ffc878; color: #1d2329"
# A marker cannot be selected, so that copying the text leaves it behind.
_MARKER_STYLE = (
    "background: #1f5fbf; color: #fff; border-radius: 3px; padding: 0 0.35em; margin-right: 0.15em; "
    "font-size: 0.8em; white-space: nowrap; user-select: none"
)


def prediction_html(
    headline: str,
    text: str,
    spans: Sequence[tuple[int, int, float]],
    markers: Mapping[str, int],
    warnings: Sequence[str],
) -> str:
    """Return the HTML that displays a prediction. Only `headline` may hold markup; all else is escaped.

    spans: each machine span's first character, the character after its last, and its probability.
    markers: short captions, each with the character offset at which it is shown.
    """
    span_edges = [edge for start, end, _ in spans for edge in (start, end)]
    edges = sorted({0, len(text), *span_edges, *markers.values()})
    parts = []
    for start, end in pairwise(edges):
        parts.append(_markers_at(start, markers))
        parts.append(_highlighted(text, start, end, spans))
    parts.append(_markers_at(len(text), markers))
    small_print = "".join(f"<p><small>{escape(warning)}</small></p>" for warning in warnings)
    # The two classes stop MathJax from setting the text between two dollar signs as a formula.
    return printable(
        f'<p>{headline}</p><div class="tex2jax_ignore mathjax_ignore">'
        f'<div dir="auto" style="white-space: pre-wrap; max-width: 52rem">{"".join(parts)}</div>{small_print}</div>'
    )


def _markers_at(char: int, markers: Mapping[str, int]) -> str:
    captions = [caption for caption, position in markers.items() if position == char]
    return "".join(f'<span style="{_MARKER_STYLE}">{escape(caption)}</span>' for caption in captions)


def _highlighted(text: str, start: int, end: int, spans: Sequence[tuple[int, int, float]]) -> str:
    """Return `text[start:end]` escaped, and highlighted if it lies in a span."""
    escaped = escape(text[start:end])
    for span_start, span_end, probability in spans:
        if span_start <= start < span_end:
            return f'<mark style="{_SPAN_STYLE}" title="{probability:.0%} machine">{escaped}</mark>'
    return escaped

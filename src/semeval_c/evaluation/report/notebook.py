"""How predictions and scores show themselves in a notebook, whose page has none of our styles."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from semeval_c.evaluation.report.pages import render
from semeval_c.evaluation.report.tables import Table

if TYPE_CHECKING:
    from semeval_c.decoding.prediction import Prediction


def prediction_html(prediction: "Prediction") -> str:
    """Nothing is marked unless machine text was found: a colour would read as an accusation."""
    text, parts, char = prediction.document.text, [], 0
    for span in prediction.spans:
        parts.append((text[char : span.start_char], text[span.start_char : span.end_char], span.p))
        char = span.end_char
    return render("notebook.html", prediction=prediction, parts=parts, rest=text[char:], tables=())


def tables_html(tables: Sequence[Table]) -> str:
    return render("notebook.html", prediction=None, tables=tables)

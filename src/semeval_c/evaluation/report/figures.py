"""Drawing a plot with matplotlib in the reports' style, as a PNG for the page and a PDF for a paper."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semeval_c.evaluation.report.pages import Panel
from semeval_c.text.printable import printable

# For reference lines, which must not draw the eye.
GREY = "#8a95a1"
# In inches: a little wider than a column of a two-column paper.
_PANEL_SIZE = (4.4, 3.9)
# In characters: what fits over a panel of that size.
_LONGEST_LABEL = 40
_STYLE = {
    "text.parse_math": False,  # A dollar sign in a system's name is only that.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}


def plot_label(text: str) -> str:
    """Make a user's name fit a title or a legend. A long one keeps its end, where paths differ."""
    text = printable(text).lstrip("_")  # matplotlib hides a legend entry that starts with an underscore.
    return text if len(text) <= _LONGEST_LABEL else f"…{text[1 - _LONGEST_LABEL :]}"


@contextmanager
def panel(panels: list[Panel], title: str, x_label: str, y_label: str) -> Iterator[Axes]:
    """Yield axes to draw on, and then append the finished plot to `panels`."""
    # A glyph that the font lacks is drawn as a box, which says as much as the warning does.
    with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):  # type: ignore[arg-type]
        figure = Figure(figsize=_PANEL_SIZE, layout="constrained")
        axes = figure.add_subplot(title=plot_label(title), xlabel=x_label, ylabel=y_label)
        yield axes
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside lower center", ncols=2)
        png = io.BytesIO()
        pdf = io.BytesIO()
        # Without a version or a date inside, the same results give the same bytes.
        figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    panels.append(Panel(png.getvalue(), pdf.getvalue()))

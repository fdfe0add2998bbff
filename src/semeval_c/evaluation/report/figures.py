"""Drawing one panel of a figure."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semeval_c.evaluation.report.pages import Panel
from semeval_c.text.printable import printable

GREY = "#8a95a1"
_STYLE = {
    "text.parse_math": False,  # A dollar sign in a system's name is only that.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}


def label(text: str) -> str:
    text = printable(text).lstrip("_")  # matplotlib hides a legend entry that starts with one.
    return text if len(text) <= 40 else f"…{text[-39:]}"


@contextmanager
def panel(panels: list[Panel], title: str, x: str, y: str) -> Iterator[Axes]:
    """Yield axes to draw on, then add them to `panels`."""
    # A glyph that the font lacks is drawn as a box, which says as much as the warning does.
    with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.4, 3.9), layout="constrained")
        axes = figure.add_subplot(title=label(title), xlabel=x, ylabel=y)
        yield axes
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside lower center", ncols=2)
        png, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    panels.append(Panel(png.getvalue(), pdf.getvalue()))

"""What the report's figures share."""

import io
import re
import warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, GREY, RED = "#1f5fa8", "#d95f02", "#1b9e77", "#666666", "#b3261e"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # one of these, and a browser shows no figure


def svg(figure: Figure) -> bytes:
    """Titles, labels and legends may hold users' names, in which a `$` must not begin a formula."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        legend = axes.get_legend()
        for text in (axes.title, axes.xaxis.label, axes.yaxis.label, *(legend.get_texts() if legend else ())):
            text.set_parse_math(False)
    data = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "rl_control"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        figure.savefig(data, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format")))
    return _NOT_XML.sub("\ufffd", data.getvalue()).encode()


def grid_of(count: int, columns: int) -> tuple[Figure, list[Axes]]:
    rows = -(-count // columns)
    figure = Figure(figsize=(9, height := 1.25 * rows + 1.0))
    figure.subplots_adjust(0.1, 0.55 / height, 0.98, 1 - 0.45 / height, 0.28, 0.3)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def legend_above(axes: Axes) -> None:
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)

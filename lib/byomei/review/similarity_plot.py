"""The similarity matrix of a disease name against a record, as a picture."""

from collections.abc import Sequence
from typing import Any

import matplotlib_fontja
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle

_MOST_COLUMNS = 60
_CELL_INCHES = 0.28


def similarity_plot(name: str, matrix: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> Figure:
    """Boxes each row's maximum, which is the evidence. Of a long record, shows the columns nearest to those."""
    winners = matrix.argmax(axis=1)
    distances = np.min([np.abs(np.arange(len(columns)) - winner) for winner in winners], axis=0)
    shown = np.sort(np.argsort(distances, kind="stable")[:_MOST_COLUMNS])

    size = (max(len(shown) * _CELL_INCHES + 2.2, 6), len(rows) * _CELL_INCHES + 1.7)
    figure = Figure(figsize=size, dpi=120, layout="compressed")
    axes = figure.add_subplot()
    image = axes.imshow(matrix[:, shown], cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, label="similarity", pad=0.015, aspect=10)
    for row, column in enumerate(np.searchsorted(shown, winners)):
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, edgecolor="darkorange", linewidth=2))
    for gap in np.flatnonzero(np.diff(shown) > 1):
        axes.axvline(gap + 0.5, color="black", linestyle=":")

    # The font comes with a package, since a server seldom has a Japanese one. A $ in a record is no formula.
    japanese: dict[str, Any] = {
        "fontproperties": FontProperties(fname=matplotlib_fontja.get_font_ttf_path()),
        "parse_math": False,
    }
    axes.set_xticks(range(len(shown)), ["\n".join(_printable(columns[column])) for column in shown], **japanese)
    axes.set_yticks(range(len(rows)), [_printable(row) for row in rows], **japanese)
    axes.set_title(_printable(name), **japanese)
    axes.set(ylabel="name", xlabel="record" if len(shown) == len(columns) else "record, around the best matches")
    return figure


def _printable(label: str) -> str:
    return "".join(filter(str.isprintable, label))

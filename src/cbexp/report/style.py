"""Charts as matplotlib figures, for notebooks and image files. A page needs none of this."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation
from rich.cells import cell_len

from cbexp.files.atomic import atomic_path
from cbexp.report.chart import Chart, Panel
from cbexp.report.colours import GREY, VERMILION, WHITE
from cbexp.report.fonts import families_for
from cbexp.report.marks import Dots, Line, Mark, Words
from cbexp.report.views import SIMULATED

WIDTH = 9.0
"""Inches, for a row of several panels."""
_PIXELS_AN_INCH, _POINTS_A_PIXEL = 100, 0.72
_MOST_INCHES = 200
_LINE_INCHES, _CHARACTERS_AN_INCH = 0.15, 11
_SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # Left open, it is searched for at every drawing.
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "font.size": 9,
    "grid.color": "#F0F0F0",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.labelspacing": 0.25,
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "svg.hashsalt": "cbexp",
    # Users' names may hold dollar signs.
    "text.parse_math": False,
}


class _ShownFigure(Figure):
    """Jupyter shows a plain figure only once pyplot has drawn one."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return render(self, "png"), {"width": round(100 * self.get_figwidth())}


@contextmanager
def styled(text: str = "") -> Iterator[None]:
    """Build and save figures inside it, with fonts for this text. It also decorates."""
    with mpl.rc_context(_SETTINGS | {"font.family": families_for(text)}):
        yield


def as_figure(chart: Chart, heading: str = "") -> Figure:
    """It needs no display."""
    with styled(heading + chart.text):
        return _laid_out(chart, heading)


def _laid_out(chart: Chart, heading: str) -> Figure:
    columns = min(chart.columns, len(chart.panels))
    width = WIDTH if columns > 1 or chart.panels[0].y.names else WIDTH / 2
    rows, room = -(-len(chart.panels) // columns), int(_CHARACTERS_AN_INCH * width / columns)
    shared = chart.shared_legend
    inches = max(_inches(panel, room, has_legend=not shared) for panel in chart.panels) * rows
    inches += _LINE_INCHES * (len(shared) / 3 + 2 * len(heading.splitlines()))
    figure = _ShownFigure(figsize=(width, min(inches, _MOST_INCHES)), layout="constrained")
    for place, panel in enumerate(chart.panels):
        axes = figure.add_subplot(rows, columns, place + 1)
        drawn = {mark.label: _draw(axes, mark, panel) for mark in panel.marks}
        _label(axes, panel, room)
        if place % columns and panel.y.names and panel.y == chart.panels[place - 1].y:
            axes.tick_params(labelleft=False)
        if panel.legend and not shared:
            below = axes.transAxes + ScaledTranslation(0, -0.42, figure.dpi_scale_trans)
            entries = _entries(panel.legend, drawn, room)
            axes.legend(*entries, loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=below)
    if shared:
        figure.legend(*_entries(shared, drawn, 35), loc="outside lower center", ncols=3)
    if heading:
        figure.suptitle(heading, wrap=True)
    return figure


def _inches(panel: Panel, room: int, has_legend: bool) -> float:
    """The height of a panel with its title, labels and legend."""

    def lines(text: str, characters: int) -> int:
        return len(_wrapped(text, characters).splitlines())

    inches = panel.height / _PIXELS_AN_INCH
    if names := panel.y.names:
        tallest = max(lines(str(name), _name_room(room)) for name in names)
        inches = len(names) * max(inches, _LINE_INCHES * tallest)
    around = [panel.title, *(panel.legend if has_legend else ())]
    return inches + 0.7 + _LINE_INCHES * sum(lines(text, room) for text in around)


def _wrapped(text: str, room: int) -> str:
    """A Chinese character takes the room of two Latin ones."""
    return textwrap.fill(text, max(room * len(text) // max(cell_len(text), 1), 1))


def _name_room(room: int) -> int:
    return max(room // 2, 22)


def _entries(
    legend: Mapping[str, Mark], drawn: Mapping[str, Artist], room: int
) -> tuple[list[Artist], list[str]]:
    return [drawn[label] for label in legend], [_wrapped(label, room) for label in legend]


def _draw(axes: Axes, mark: Mark, panel: Panel) -> Artist:
    x, y = np.broadcast_arrays(panel.across.finite(mark.x), panel.upward.finite(mark.y))
    look: dict[str, Any] = {"alpha": mark.opacity, "zorder": 2, "label": mark.label}
    match mark:
        case Line():
            look |= {"lw": _POINTS_A_PIXEL * mark.width, "ls": (0, mark.dashes or None)}
            return axes.plot(x, y, color=mark.colour, **look)[0]
        case Dots():
            areas = (_POINTS_A_PIXEL * np.asarray(mark.size)) ** 2
            look |= {"marker": mark.shape, "lw": 1 if mark.hollow or mark.shape == "|" else 0}
            look |= {"edgecolors": mark.colour} if mark.hollow else {}
            return axes.scatter(x, y, areas, WHITE if mark.hollow else mark.colour, **look)
        case Words():
            return axes.text(x[0], y[0], mark.text, color=mark.colour, ha="center", va="center")
    pieces = np.split(np.column_stack([x, y]), np.flatnonzero(np.isnan(x + y)))
    polygons = [piece[~np.isnan(piece).any(axis=1)] for piece in pieces]
    return axes.add_collection(PolyCollection(polygons, facecolors=mark.colour, lw=0, **look))


def _label(axes: Axes, panel: Panel, room: int) -> None:
    names = min(max((cell_len(str(name)) for name in panel.y.names), default=0), _name_room(room))
    axes.set_title(_wrapped(panel.title, max(room - 5 - names, 14)))
    for drawn, axis, scale in (
        (axes.xaxis, panel.x, panel.across),
        (axes.yaxis, panel.y, panel.upward),
    ):
        if axis.is_log:
            axes.set(**{f"{drawn.axis_name}scale": "log"})
            drawn.set_ticks([], minor=True)
        labels = [_wrapped(label, _name_room(room)) for label in scale.ticks.values()]
        drawn.set_ticks(list(scale.ticks), labels)
        drawn.set_label_text(_wrapped(axis.title, room))
        drawn.set_tick_params(length=0 if axis.names else 3, gridOn=not axis.names)
    axes.set(
        xlim=(panel.across.start, panel.across.end), ylim=(panel.upward.start, panel.upward.end)
    )
    if panel.x.names:
        axes.spines[:].set_visible(False)
        if sum(len(str(name)) + 2 for name in panel.x.names) > room / 2:
            axes.tick_params(axis="x", labelrotation=90)


@styled()
def marked_simulated(figure: Figure) -> Figure:
    size = 28 * figure.get_figwidth() / WIDTH
    figure.text(
        0.5, 0.5, SIMULATED, color=VERMILION, alpha=0.2, size=size, ha="center", va="center"
    )
    return figure


@styled()
def render(figure: Figure, form: str) -> bytes:
    """As `svg` or `png`, the same bytes every time."""
    buffer = io.BytesIO()
    # Left to `savefig`, the layout costs a further drawing, and again for each format.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # `families_for` has said it once.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(buffer, format=form, metadata={"Date": None} if form == "svg" else None)
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(render(figure, path.suffix.removeprefix(".")))

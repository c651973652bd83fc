"""The geometry that `templates/chart.html` needs.

Places are shares of the panel, so a panel takes any width while its text keeps its size.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from cbexp.report.chart import Panel
from cbexp.report.marks import Mark

SIDE = 2000
"""Of the square in which lines and areas are drawn, before it is stretched over the panel."""
SHAPES = {
    "o": "M-.5 0a.5 .5 0 0 0 1 0a.5 .5 0 0 0-1 0",
    "s": "M-.45-.45h.9v.9h-.9z",
    "D": "M0-.65L.65 0 0 .65-.65 0z",
    "^": "M0-.6L.6 .5H-.6z",
    "v": "M0 .6L.6-.5H-.6z",
    "<": "M-.6 0L.5 .6V-.6z",
    ">": "M.6 0L-.5 .6V-.6z",
    "|": "M-.06-.5h.12v1h-.12z",
}
_COLUMN_CHARACTERS = (5, 12)


def path(mark: Mark, panel: Panel) -> str:
    """A line or an area, as SVG's path data."""
    x, y = (np.rint(SIDE * share) for share in _shares(mark, panel))
    moves = (np.diff(x, prepend=np.nan) != 0) | (np.diff(y, prepend=np.nan) != 0)
    x, y = x[moves], y[moves]  # A curve through a million rows needs only a few thousand corners.
    known = np.isfinite(x + y)
    follows = np.append(False, known[:-1])[known]
    corners = zip(follows.tolist(), *np.array([x, y])[:, known].astype(int).tolist(), strict=True)
    return "".join([f"{'L' if joined else 'M'}{x} {y}" for joined, x, y in corners])


def points(mark: Mark, panel: Panel, size: object = 0) -> Iterator[list[float]]:
    """Each point that lies in the panel: per cent from the left and from the top, and its size."""
    x, y, sizes = np.broadcast_arrays(*(100 * np.array(_shares(mark, panel))), np.asarray(size))
    inside = (x >= 0) & (x <= 100) & (y >= 0) & (y <= 100)
    yield from np.array([x, y, sizes])[:, inside].round(2).T.tolist()


def column_width(panel: Panel) -> int:
    """In characters, for an axis of names: enough for a cell's figure and for a name's words."""
    words = (word for name in panel.x.names for word in str(name).split())
    return int(np.clip(max(map(len, words), default=0), *_COLUMN_CHARACTERS)) + 1


def _shares(mark: Mark, panel: Panel) -> tuple[np.ndarray, ...]:
    return np.broadcast_arrays(panel.across.share(mark.x), 1 - panel.upward.share(mark.y))

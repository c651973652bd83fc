"""What a panel shows, in the units of its axes. Sizes are in pixels.

NaN separates the pieces of one mark, and an infinite value stands for the end of the axis.
"""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from cbexp.report.colours import GREY, INK, PALETTE

SHAPES = "osD^v<>"
"""Circle, square, diamond and four triangles, as matplotlib writes them. `|` is a short bar."""
_DASHES = ((), (4, 1.5), (1, 1), (5, 1.2, 1, 1.2), (2, 2))


@dataclass(frozen=True)
class Mark:
    """One with a `label` is listed in the legend."""

    x: Any
    y: Any
    colour: str = INK
    _: KW_ONLY
    label: str = ""
    opacity: float = 1


@dataclass(frozen=True, kw_only=True)
class Line(Mark):
    """`dashes` are in widths of the line."""

    width: float = 1.8
    dashes: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Dots(Mark):
    """`size` is a diameter, for all or for each."""

    size: Any = 7
    shape: str = "o"
    hollow: bool = False


@dataclass(frozen=True)
class Area(Mark):
    """Filled polygons."""


@dataclass(frozen=True, kw_only=True)
class Words(Mark):
    text: str


def line_style(position: int, **further: Any) -> dict[str, Any]:
    """Lines differ in dash as well as colour, so that they can be told apart in grey print."""
    colour, dashes = PALETTE[position % len(PALETTE)], _DASHES[position % len(_DASHES)]
    return {"colour": colour, "dashes": dashes} | further


def _pieces(*corners: Any) -> np.ndarray:
    """Each argument gives one corner of every piece."""
    return np.stack(np.broadcast_arrays(*corners, np.nan), axis=-1, dtype=float).ravel()


def segments(x0: Any, y0: Any, x1: Any, y1: Any, colour: str, **look: Any) -> Line:
    x0, y0, x1, y1 = np.broadcast_arrays(x0, y0, x1, y1)
    return Line(_pieces(x0, x1), _pieces(y0, y1), colour, **look)


def horizontal(y: Any, colour: str = GREY, **look: Any) -> Line:
    return segments(-np.inf, y, np.inf, y, colour, **{"width": 1} | look)


def vertical(x: Any, colour: str = GREY, **look: Any) -> Line:
    return segments(x, -np.inf, x, np.inf, colour, **{"width": 1} | look)


def rectangles(x0: Any, x1: Any, y0: Any, y1: Any, colour: str, **look: Any) -> Area:
    x0, y0, x1, y1 = np.broadcast_arrays(x0, y0, x1, y1)
    return Area(_pieces(x0, x1, x1, x0), _pieces(y0, y0, y1, y1), colour, **look)


def band(x: Any, low: Any, high: Any, colour: str, opacity: float = 0.15) -> Area:
    """Between two curves, where both are known."""
    known = np.array([x, low, high], dtype=float)
    x, low, high = known[:, ~np.isnan(known).any(axis=0)]
    return Area(np.append(x, x[::-1]), np.append(low, high[::-1]), colour, opacity=opacity)


def steps(x: Any, *heights: Any) -> list[np.ndarray]:
    """The corners of curves that keep each height until the next x."""
    return [np.repeat(np.asarray(x), 2)[1:], *(np.repeat(np.asarray(y), 2)[:-1] for y in heights)]

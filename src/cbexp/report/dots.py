"""Estimates with their intervals, one line for each name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cbexp.report import style

_MARKERS = "osD^v"


def draw_dots(
    panel: Axes,
    names: Sequence[str],
    series: Mapping[str, pd.DataFrame],
    colours: Sequence[str] = style.PALETTE,
) -> None:
    """Each series is indexed by name and has `estimate`, `low` and `high`."""
    step = min(0.28, 0.8 / len(series))
    for place, (label, table) in enumerate(series.items()):
        rows = table.reindex(names)
        heights = np.arange(len(names)) + step * (place - (len(series) - 1) / 2)
        colour, marker = colours[place % len(colours)], _MARKERS[place % len(_MARKERS)]
        panel.hlines(heights, rows["low"], rows["high"], colour, linewidth=1.2)
        panel.plot(rows["estimate"], heights, marker, color=colour, markersize=4.5, label=label)
    for line in range(0, len(names), 2) if len(series) > 1 else ():
        panel.axhspan(line - 0.5, line + 0.5, color=style.PALE, alpha=0.35, lw=0, zorder=0)
    panel.set_yticks(range(len(names)), names)
    panel.set_ylim(len(names) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)
    panel.grid(axis="x")


def legend_above(panel: Axes) -> None:
    """One legend for the whole figure, from this panel's entries."""
    handles, labels = panel.get_legend_handles_labels()
    panel.figure.legend(handles, labels, loc="outside upper right", ncols=len(labels))

"""Panels that several plots share: PR, ROC and calibration curves, dots, boxes and heat maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cbexp.dataset import class_weights_of
from cbexp.report.chart import Axis, Panel, unit_axis
from cbexp.report.colours import BLUE, INK, NAVY, PALE, PALETTE, SILVER, SKY, WHITE
from cbexp.report.marks import (
    SHAPES,
    Dots,
    Line,
    Mark,
    Words,
    horizontal,
    line_style,
    rectangles,
    segments,
)
from cbexp.report.run_plots import curve_points
from cbexp.report.views import figure
from cbexp.stats import metrics
from cbexp.stats.calibration import reliability

ROW = 20
"""The height of a named row, in pixels."""
DIAGONAL = Line([0, 1], [0, 1], SILVER, width=1)


def ranking_panels(
    name: str, rows: pd.DataFrame, tools: Mapping[str, str], order: list[str]
) -> list[Panel]:
    """A PR and a ROC curve for each column of `tools`, on the rows that it scores.

    A tool's place in `order` fixes its colour, so that it is the same in every panel. The first
    stands out.
    """
    pr, roc = [], []
    for column, title in tools.items():
        scores = rows[column].to_numpy(dtype=float)
        labels, scores = rows["label"].to_numpy()[~np.isnan(scores)], scores[~np.isnan(scores)]
        points, place = curve_points(labels, scores), order.index(column)
        look = line_style(place, width=1.5 if place else 2.6)
        label = f"{title}: {metrics.pr_auc(labels, scores):.3f}"
        pr.append(Line(points["recall"], points["precision"], label=label, **look))
        label = f"{title}: {metrics.roc_auc(labels, scores):.3f}"
        roc.append(Line(points["fall_out"], points["recall"], label=label, **look))

    def panel(kind: str, x: str, y: str, chance: Line, curves: list[Line]) -> Panel:
        marks, labels = [chance, *curves[::-1]], [curve.label for curve in curves]
        return Panel(f"{name}: {kind}", unit_axis(x), unit_axis(y), marks, legend_order=labels)

    return [
        panel("PR curve", "Recall", "Precision", horizontal(rows["label"].mean(), SILVER), pr),
        panel("ROC curve", "False positive rate", "True positive rate", DIAGONAL, roc),
    ]


def calibration_panel(name: str, rows: pd.DataFrame) -> Panel:
    bins = reliability(rows["label"].to_numpy(), rows["score"].to_numpy(), class_weights_of(rows))
    x, sizes = bins["predicted"], np.sqrt(23 + 310 * bins["n"] / len(rows))
    intervals = segments(x, bins["observed_low"], x, bins["observed_high"], BLUE, width=1.3)
    marks = [DIAGONAL, intervals, Dots(x, bins["observed"], BLUE, size=sizes)]
    axes = unit_axis("Mean score"), unit_axis("Share of positives")
    return Panel(f"{name}: calibration", *axes, marks)


def dots_panel(
    title: str,
    x: Axis,
    names: Sequence[str],
    series: Mapping[str, pd.DataFrame],
    *,
    colours: Sequence[str] = PALETTE,
    beneath: Sequence[Mark] = (),
) -> Panel:
    """Each series is indexed by name, and has `estimate`, `low`, `high`."""
    places, step = np.arange(len(names)), min(0.35, 0.8 / len(series))
    stripes = places[::2] if len(series) > 1 else places[:0]
    marks = [
        rectangles(-np.inf, np.inf, stripes - 0.5, stripes + 0.5, PALE, opacity=0.35),
        *beneath,
    ]
    for place, (label, table) in enumerate(series.items()):
        rows, y = table.reindex(names), places + step * (place - (len(series) - 1) / 2)
        colour, shape = colours[place % len(colours)], SHAPES[place % len(SHAPES)]
        marks.append(segments(rows["low"], y, rows["high"], y, colour, width=1.6))
        marks.append(Dots(rows["estimate"], y, colour, shape=shape, label=label))
    return Panel(title, x, Axis(names=names), marks, ROW + 7 * (len(series) - 1))


def box_marks(boxes: pd.DataFrame, places: Any, colour: str = SKY, label: str = "") -> list[Mark]:
    """A lying box at each place, from the columns `low`, `q1`, `median`, `q3` and `high`."""
    top, bottom = np.asarray(places) - 0.3, np.asarray(places) + 0.3
    return [
        segments(boxes["low"], places, boxes["high"], places, INK, width=1),
        rectangles(boxes["q1"], boxes["q3"], top, bottom, colour, label=label),
        segments(boxes["median"], top, boxes["median"], bottom, INK),
    ]


def cell_marks(values: pd.DataFrame, shades: pd.DataFrame, digits: int = 3) -> list[Mark]:
    """The cells of a heat map. A shade runs from 0 to 1, and a cell without one stays empty."""
    marks: list[Mark] = []
    for (row, column), shade in np.ndenumerate(shades.to_numpy(float)):
        corners = column - 0.49, column + 0.49, row - 0.47, row + 0.47
        if np.isnan(shade):
            marks.append(rectangles(*corners, PALE, opacity=0.3))
        else:
            text = figure(values.iat[row, column], digits)
            marks.append(rectangles(*corners, NAVY, opacity=round(0.08 + 0.92 * shade, 2)))
            marks.append(Words(column, row, WHITE if shade > 0.65 else INK, text=text))
    return marks

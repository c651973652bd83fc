"""The PR, ROC and calibration plots that every run logs."""

from __future__ import annotations

from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.dataset import first_repeat
from cbexp.evaluation.predictions import CV
from cbexp.report.chart import Chart, Panel, unit_axis
from cbexp.report.colours import BLUE, GREY, PALETTE, WHITE
from cbexp.report.marks import Dots, Line, Mark
from cbexp.report.sketch import save_sketch
from cbexp.stats import metrics

_MOST_POINTS = 500
_THIN, _HEIGHT = 0.5, 300
_DIAGONAL = Line([0, 1], [0, 1], GREY, width=_THIN)


def curve_points(labels: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    """Evenly spaced by the number called, which inside a tie is the Davis-Goadrich curve."""
    true, false = metrics.ranked_counts(labels, scores)
    called = np.linspace(1, len(labels), min(len(labels), _MOST_POINTS))
    found = np.interp(called, true + false, true)
    return {
        "recall": np.append(0, found / true[-1]),
        "fall_out": np.append(0, (called - found) / false[-1]),
        "precision": np.append(found[0], found / called),
    }


def save_curves(predictions: pd.DataFrame, within: str | None, folder: Path) -> None:
    """One curve for each part, in `pr_curve.png` and `roc_curve.png`."""
    parts = first_repeat(predictions).groupby("part", sort=False)
    pr: list[Mark] = []
    roc: list[Mark] = [_DIAGONAL]
    is_repeated = predictions["repeat"].nunique() > 1
    for (part, rows), colour in zip(parts, cycle(PALETTE), strict=False):
        labels, scores = rows["label"].to_numpy(), rows["score"].to_numpy()
        if reason := _why_no_curve(labels, within if part == CV else None):
            pr.append(_remark(f"{part}: no curve, since {reason}"))
            roc.append(pr[-1])
            continue
        name = f"{part}, first repeat" if part == CV and is_repeated else part
        name, points = f"{name} (n = {len(rows):,})", curve_points(labels, scores)
        pr.append(Line([0, 1], [labels.mean()] * 2, colour, width=_THIN))
        label = f"{name}: PR-AUC {metrics.pr_auc(labels, scores):.3f}"
        pr.append(Line(points["recall"], points["precision"], colour, label=label))
        label = f"{name}: ROC-AUC {metrics.roc_auc(labels, scores):.3f}"
        roc.append(Line(points["fall_out"], points["recall"], colour, label=label))
    for file, title, x, y, marks in (
        ("pr_curve.png", "Precision-recall curve", "Recall", "Precision", pr),
        ("roc_curve.png", "ROC curve", "False positive rate", "True positive rate", roc),
    ):
        marks.append(_remark("A thin line is chance."))
        save_sketch(
            Chart([Panel(title, unit_axis(x), unit_axis(y), marks, _HEIGHT)]), folder / file
        )


def _remark(text: str) -> Line:
    """A line of the legend alone."""
    return Line([], [], WHITE, label=text)


def _why_no_curve(labels: np.ndarray, within: str | None) -> str | None:
    if within:  # Scores pooled over such folds mislead.
        return f"it is measured within each {within}"
    return "it has only one class" if labels.min() == labels.max() else None


def save_reliability(table: pd.DataFrame, is_calibrated: bool, folder: Path) -> None:
    """One panel for each part that has both classes, in `reliability.png`."""
    panels, axes = [], (unit_axis("Mean score"), unit_axis("Share of positives"))
    for part, bins in table.groupby("part", sort=False):
        raw, final = (bins[bins["column"] == column] for column in ("raw_score", "score"))
        if set(final["observed"]) in ({0}, {1}):
            continue
        marks: list[Mark] = [_DIAGONAL]
        if is_calibrated:
            label = "Before calibration"
            marks.append(Line(raw["predicted"], raw["observed"], GREY, width=1.5, label=label))
        for x, *ends in final[["predicted", "observed_low", "observed_high"]].to_numpy():
            marks.append(Line([x, x], ends, BLUE, width=1.5))
        label = "Score, with its 95% interval"
        marks.append(Dots(final["predicted"], final["observed"], BLUE, label=label))
        panels.append(Panel(f"Calibration: {part} (n = {final['n'].sum():,})", *axes, marks))
    save_sketch(Chart(panels), folder / "reliability.png")

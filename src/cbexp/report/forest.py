"""The forest plot of paired changes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbexp.evaluation.pairing import PAIRED_METRICS
from cbexp.report.ablation import SIGNIFICANT, arm_labels, is_simulated, reference_title
from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.colours import BLUE
from cbexp.report.marks import Dots, segments, vertical
from cbexp.report.panels import ROW
from cbexp.report.views import marked_title
from cbexp.stats.metrics import LOSSES, METRIC_TITLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def forest_chart(table: pd.DataFrame) -> Chart:
    """One panel for each measure, and one line for each changed model."""
    labels = arm_labels(table)
    if _has_several_references(table):
        labels = table["reference_name"] + ": " + labels
    table = table.assign(label=labels)
    return Chart([_panel(metric, table[table["metric"] == metric]) for metric in PAIRED_METRICS])


def forest_plot(table: pd.DataFrame) -> Figure:
    """For a file of its own, so it has a heading."""
    from cbexp.report.style import as_figure  # It loads matplotlib.

    title = "Paired changes" if _has_several_references(table) else reference_title(table)
    heading = f"{marked_title(title, is_simulated(table))}\nLines are 95% intervals."
    return as_figure(forest_chart(table), heading)


def _has_several_references(table: pd.DataFrame) -> bool:
    return table["reference_run_id"].nunique() > 1


def _panel(metric: str, rows: pd.DataFrame) -> Panel:
    places, is_clear = np.arange(len(rows)), rows["p_holm"] < SIGNIFICANT
    clear = f"beyond noise (adjusted p < {SIGNIFICANT})"
    marks = [
        vertical(0),
        segments(rows["low"], places, rows["high"], places, BLUE),
        Dots(rows["change"].where(is_clear), places, BLUE, label=clear),
        Dots(rows["change"].mask(is_clear), places, BLUE, hollow=True, label="within noise"),
    ]
    x = Axis(f"Change ({'lower' if metric in LOSSES else 'higher'} is better)")
    return Panel(METRIC_TITLES[metric], x, Axis(names=list(rows["label"])), marks, ROW + 2)

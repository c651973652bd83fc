"""Plots with one line for each gene."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cbexp.report import style
from cbexp.report.dots import draw_dots, legend_above

_LANE = 0.78
"""The part of a gene's line that its scores fill."""


def draw_gene_accuracy(panel: Axes, tables: Mapping[str, pd.DataFrame]) -> None:
    """Tables of accuracy by gene. Genes with the most confident calls come first."""
    series = {
        title: table[table["confident"] > 0]
        .set_index("gene")
        .rename(columns={"confident_accuracy": "estimate"})
        for title, table in tables.items()
    }
    calls = pd.concat(tables.values()).groupby("gene")["confident"].sum()
    genes = list(calls.sort_values(ascending=False, kind="stable").index)
    draw_dots(panel, genes, series)
    counts = [table.set_index("gene")["confident"] for table in tables.values()]
    labels = [f"{gene} ({', '.join(str(own.get(gene, 0)) for own in counts)})" for gene in genes]
    panel.set_yticks(range(len(genes)), labels)
    panel.set(xlim=(-0.02, 1.02), xlabel="Accuracy of confident calls")


def protein_plot(rows: pd.DataFrame, lengths: pd.Series) -> Figure:
    """Each variant's score at its residue, in one lane for each gene of `lengths`."""
    plot, (panel,) = style.panels(height=0.8 + 0.42 * len(lengths))
    lanes = pd.Series(np.arange(len(lengths))[::-1], lengths.index)
    panel.barh(lanes, 1, _LANE, align="edge", color=style.PALE, alpha=0.45)
    sites = rows["residue"].str.rpartition(":")[2].astype(float)
    along = sites / rows["gene"].map(lengths)
    heights = rows["gene"].map(lanes) + _LANE * rows["score"]
    for label, colour, marker, name in (
        (0, style.NEGATIVE, "o", "labelled negative"),
        (1, style.POSITIVE, "^", "labelled positive"),
    ):
        own = rows["label"] == label
        panel.plot(
            along[own], heights[own], marker, color=colour, ms=3.5, mew=0, alpha=0.85, label=name
        )
    panel.set_yticks(lanes + _LANE / 2, lengths.index)
    ends = panel.secondary_yaxis("right")
    ends.set_yticks(lanes + _LANE / 2, [f"{length:,} aa" for length in lengths], color=style.GREY)
    for axes in (panel, ends):
        axes.tick_params(axis="y", length=0)
    ends.spines["right"].set_visible(False)
    panel.spines["left"].set_visible(False)
    panel.set_xticks([0, 0.25, 0.5, 0.75, 1], ["N-terminus", "25%", "50%", "75%", "C-terminus"])
    panel.set(xlim=(-0.005, 1.005), ylim=(-0.2, len(lengths)))
    legend_above(panel)
    return plot

"""What the accuracy rests on."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from cbexp.report import style
from cbexp.report.ablation import importance_summary, paired_views
from cbexp.report.document import Block, Plot
from cbexp.report.forest import forest_plot
from cbexp.report.results import Results

_BARS = 15


def ablation(results: Results) -> Iterator[Block]:
    changes = results.table(results.subject, "ablation")
    if len(changes):
        yield Plot("What each change costs", forest_plot(changes))
        yield from paired_views(changes)


def importance(results: Results) -> Iterator[Block]:
    for contest, folds in results.leaders_with("importance"):
        yield Plot(
            f"{contest.title}: permutation importance",
            _bars(importance_summary(folds)),
            "Mean and standard deviation over the outer folds. Features that stand in for each "
            "other look unimportant one at a time, so read the groups first.",
        )


def _bars(summary: pd.DataFrame) -> Figure:
    kinds = {kind: summary[summary["kind"] == kind].head(_BARS) for kind in ("group", "feature")}
    slots = max(map(len, kinds.values()))
    plot, axes = style.panels(2, height=1 + 0.2 * slots)
    for panel, (kind, rows) in zip(axes, kinds.items(), strict=True):
        spread = {"xerr": rows["pr_auc_drop_sd"], "error_kw": {"lw": 0.8, "ecolor": style.INK}}
        panel.barh(range(len(rows)), rows["pr_auc_drop"], color=style.SKY, **spread)
        panel.set_yticks(range(len(rows)), rows["name"])
        panel.axvline(0, color=style.GREY, linewidth=0.8)
        panel.set(
            title=f"By {kind}", xlabel="Fall in PR-AUC when shuffled", ylim=(slots - 0.4, -0.6)
        )
    return plot

"""What the accuracy rests on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cbexp.report.ablation import SIGNIFICANT, arm_labels, importance_summary, paired_views
from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.colours import INK, SKY
from cbexp.report.document import Block, Finding, Plot
from cbexp.report.forest import forest_chart
from cbexp.report.marks import rectangles, segments, vertical
from cbexp.report.panels import ROW
from cbexp.report.results import Results
from cbexp.report.views import figure, p_value, with_interval
from cbexp.tracking.records import RunRecord

_BARS = 15
_ARMS_NAMED = 5


def what_matters(results: Results) -> Iterator[Finding]:
    """An ablation's answer, for each of its full models."""
    changes = results.table(results.subject, "ablation")
    if changes.empty:
        return
    arms = changes[changes["metric"] == "pr_auc"].assign(name=arm_labels).sort_values("change")
    for reference_id, own in arms.groupby("reference_run_id", sort=False):
        reference = results.store.get(str(reference_id))
        yield _finding(results, reference, own)


def _finding(results: Results, reference: RunRecord, arms: pd.DataFrame) -> Finding:
    """A part matters if taking it away costs much. One that does badly alone is merely weak."""
    store = results.store
    full = store.read_config(reference)
    training = {arm: store.read_config(store.get(arm))["training"] for arm in arms["run_id"]}
    keeps_less = arms["run_id"].map(lambda arm: training[arm]["keep"] != full["training"]["keep"])
    is_alone = keeps_less & (full["ablation"]["over"] != "arms")
    changed, alone = arms[~is_alone].to_dict("records"), arms[is_alone].to_dict("records")
    clear = [arm for arm in changed if arm["p_holm"] < SIGNIFICANT]
    losses = [arm for arm in clear if arm["change"] < 0]
    costliest = (losses or changed)[0]
    cost = f"“{costliest['name']}” ({costliest['change']:+.3f} in cross-validated PR-AUC)"
    if not costliest["change"] < 0:
        headline = "no change lowers the cross-validated PR-AUC"
    elif not losses:
        headline = f"the largest loss is that of {cost}, but it is within noise"
    elif part := _removed(full, training[costliest["run_id"]]):
        headline = f"{part} matters most. The largest clear loss is that of {cost}"
    else:
        headline = f"the largest clear loss is that of {cost}"
    named = [costliest, *(arm for arm in clear if arm is not costliest)][:_ARMS_NAMED]
    reasons = [
        f"In cross-validation, the full model has a PR-AUC of {figure(costliest['reference'])}. "
        f"Changes that move it beyond noise: {len(clear) or 'none'} of {len(changed)}.",
        *map(_describe, named),
    ]
    if alone:
        reasons.append(f"Of the models that keep only one part, the best is {_describe(alone[-1])}")
    reasons += _leaned_on(results.table(reference, "importance"), full["ablation"]["over"])
    reasons.append(
        "Each p is adjusted for the number of tests. The 95% intervals in brackets are not."
    )
    return Finding(f"{costliest['reference_name']}: {headline}", reasons)


def _removed(full: dict[str, Any], training: dict[str, Any]) -> str | None:
    """The group, feature or level that an arm goes without, where that is all that it changes."""
    match full["ablation"]["over"]:
        case "groups" | "features":
            dropped = training["drop"][len(full["training"]["drop"] or ()) :]
            # A category's indicators, `column=level`, are dropped together.
            return dropped[0] if len(dropped) == 1 else dropped[0].partition("=")[0]
        case "levels":
            return training["leave_out"]
    return None


def _leaned_on(folds: pd.DataFrame, over: str) -> Iterator[str]:
    """Where parts stand in for each other, dropping one shows nothing, but shuffling it does."""
    if folds.empty:
        return
    summary = importance_summary(folds)
    top = summary[summary["kind"] == ("group" if over == "groups" else "feature")].head(1)
    for name, drop in top.loc[top["pr_auc_drop"] > 0, ["name", "pr_auc_drop"]].to_numpy():
        yield f"The full model relies most on {name}: shuffling it lowers PR-AUC by {drop:.3f}."


def _describe(arm: dict[Any, Any]) -> str:
    change = with_interval(arm["change"], arm["low"], arm["high"], "+.3f")
    return f"{arm['name']}: {change}, adjusted p: {p_value(arm['p_holm'])}."


def ablation(results: Results) -> Iterator[Block]:
    changes = results.table(results.subject, "ablation")
    if len(changes):
        caption = (
            "Each line is a changed model minus the full one, on the same cross-validation folds, "
            "with its 95% interval."
        )
        yield Plot("What each change costs", forest_chart(changes), caption)
        yield from paired_views(changes)


def importance_bars(results: Results) -> Iterator[Block]:
    for contest, folds in results.leaders_with("importance"):
        yield Plot(
            f"{contest.title}: permutation importance",
            _bars(importance_summary(folds)),
            "How far PR-AUC falls when the values of a feature, or of a group of features, are "
            "shuffled. Bars are means over the outer folds, and lines one standard deviation. "
            "Features that carry the same information look unimportant one at a time, but not "
            "as a group.",
        )


def _bars(summary: pd.DataFrame) -> Chart:
    groups, features = (summary[summary["kind"] == kind] for kind in ("group", "feature"))
    kinds = {"group": groups, "feature": features}
    if set(groups["name"]) == set(features["name"]):  # Each feature is a group of its own.
        del kinds["group"]
    panels = []
    for kind, every in kinds.items():
        rows = every.head(_BARS)
        drop, spread, y = rows["pr_auc_drop"], rows["pr_auc_drop_sd"], np.arange(len(rows))
        marks = [
            rectangles(0, drop, y - 0.4, y + 0.4, SKY),
            segments(drop - spread, y, drop + spread, y, INK, width=1),
            vertical(0),
        ]
        axes = Axis("Fall in PR-AUC when shuffled"), Axis(names=list(rows["name"]))
        panels.append(Panel(f"By {kind}", *axes, marks, ROW))
    return Chart(panels)

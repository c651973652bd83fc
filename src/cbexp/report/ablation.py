"""Paired changes and permutation importance, as people read them."""

from __future__ import annotations

import pandas as pd

from cbexp.report.views import View, figure, p_value, with_interval
from cbexp.stats.metrics import METRIC_TITLES

SIGNIFICANT = 0.05
_FEATURES_SHOWN = 10
_HOW_TO_READ = (
    f"* marks a change beyond noise (p < {SIGNIFICANT}). A lower Brier score is better.",
    "MCC counts only a high call as positive, and is n/a for a model that makes none. It is not "
    "the tuned MCC that selects a sweep's winner.",
    "p is from the corrected resampled t-test on the outer folds. It is Holm-adjusted for all the "
    "tests in its table, and the intervals are not. So go by p where they disagree.",
)


def arm_labels(changes: pd.DataFrame) -> pd.Series:
    names = changes["label" if "label" in changes else "arm"]  # Older runs logged no label.
    return names.where(changes["rows"] == "all", names + ", on its own rows")


def reference_title(changes: pd.DataFrame) -> str:
    return f"Paired change from {changes['reference_name'].iloc[0]}"


def is_simulated(table: pd.DataFrame) -> bool:
    return bool((table["data"] == "simulated").any())


def paired_views(table: pd.DataFrame) -> list[View]:
    """One table for each reference run."""
    views = []
    for _, changes in table.groupby("reference_run_id", sort=False):
        by_metric = dict(list(changes.groupby("metric", sort=False)))
        first = by_metric["pr_auc"]
        columns = [arm_labels(first).rename("what differs")]
        if first["n_train"].nunique() > 1 or len(first) == 1:
            columns.append(first["n_train"].rename("training rows"))
        for metric, rows in by_metric.items():
            columns.append(rows.apply(_change, axis=1).rename(f"{METRIC_TITLES[metric]} [95%]"))
            columns.append(rows["p_holm"].map(_marked_p).rename("p"))
        starts = [
            f"{METRIC_TITLES[name]} {figure(rows['reference'].iloc[0])}"
            for name, rows in by_metric.items()
        ]
        shown = pd.concat([column.reset_index(drop=True) for column in columns], axis=1)
        view = View(reference_title(changes), shown, [f"The changes are from {', '.join(starts)}."])
        views.append(view.marked(is_simulated(changes)))
    views[-1].notes.extend(_HOW_TO_READ)
    return views


def _change(row: pd.Series) -> str:
    return with_interval(row["change"], row["low"], row["high"], "+.3f")


def _marked_p(value: float) -> str:
    return f"{p_value(value)} *" if value < SIGNIFICANT else p_value(value)


def importance_summary(folds: pd.DataFrame) -> pd.DataFrame:
    """A run's `importance.csv` averaged over the outer folds, the most important first."""
    summary = folds.groupby(["kind", "name", "group"], as_index=False).agg(
        pr_auc_drop=("pr_auc_drop", "mean"),
        pr_auc_drop_sd=("pr_auc_drop", "std"),
        brier_rise=("brier_rise", "mean"),
    )
    return summary.sort_values(["kind", "pr_auc_drop"], ascending=False, ignore_index=True)


def importance_views(table: pd.DataFrame, *, simulated: bool) -> list[View]:
    views = []
    for run, rows in table.groupby("run", sort=False) if len(table) else ():
        groups, features = (rows[rows["kind"] == kind] for kind in ("group", "feature"))
        top = pd.concat([groups, features.head(_FEATURES_SHOWN)])
        shown = top[["kind", "name"]].assign(
            **{
                "PR-AUC drop": top["pr_auc_drop"].map(figure),
                "SD over folds": top["pr_auc_drop_sd"].map(figure),
                "Brier rise": top["brier_rise"].map(figure),
            }
        )
        note = "How much worse the model gets when a feature, or a whole group, is shuffled."
        title = f'Permutation importance in the run "{run}"'
        views.append(View(title, shown, [note]).marked(simulated))
    return views

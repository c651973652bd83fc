"""A sweep on one screen: the answer, and the few figures that it rests on."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from cbexp.dataset import HOLDOUT
from cbexp.evaluation.predictions import CV, repeats_of
from cbexp.report.ablation import is_simulated
from cbexp.report.comparison import comparison_views
from cbexp.report.figures import CORRECTED, logged, logged_interval, metric_columns
from cbexp.report.leads import Lead, LeadVerdict
from cbexp.report.results import within
from cbexp.report.views import View, figure
from cbexp.tracking.records import FINISHED
from cbexp.tracking.store import open_store

Run = dict[Any, Any]
"""A row of the comparison table."""

_CONTEST = ["grouping", "split", "rows_hash"]
_HOW_SURE = {
    LeadVerdict.AHEAD: "beyond noise",
    LeadVerdict.BEHIND: "beyond noise",
    LeadVerdict.WITHIN_NOISE: "within noise",
    LeadVerdict.UNTESTED: "too few rows to test",
}


def sweep_answer(table: pd.DataFrame) -> list[str]:
    """From one sweep's comparison table: what won each contest, and how good it is."""
    lines = ["The data is SIMULATED, so these figures mean nothing."] if is_simulated(table) else []
    if failed := int((table["status"] != FINISHED).sum()):
        lines.append(
            f"{failed} of {len(table)} runs failed." if len(table) > 1 else "The run failed."
        )
    for name, runs in _contests(table[~table["ablation"]]):
        headline, *details = _answer(runs)
        lines += [f"{name}: {headline}", *(f"  {detail}" for detail in details)]
    return lines


def summary_views(table: pd.DataFrame) -> list[View]:
    """Where a choice was made, only the figures that made it, and the cause of each failure."""
    if not any(_has_rivals(runs) for _, runs in _contests(table)):
        return comparison_views(table)
    finished, failed = table[table["status"] == FINISHED], table[table["status"] != FINISHED]
    views = [_cross_validation(finished)]
    if len(failed):
        causes = failed["error"].fillna(failed["status"].str.lower())
        views.append(View("Failed", _names(failed, table).assign(cause=causes)))
    return [view.marked(is_simulated(table)) for view in views]


def _contests(table: pd.DataFrame) -> Iterator[tuple[str, list[Run]]]:
    """The finished runs that are rivals, under their grouping and what else sets them apart."""
    finished = table[table["status"] == FINISHED]
    for _, runs in finished.groupby(_CONTEST, sort=False, dropna=False):
        first = runs.iloc[0]
        others = finished[finished["grouping"] == first["grouping"]]
        details = [f"split={first['split']}"] if others["split"].nunique() > 1 else []
        if others.loc[others["split"] == first["split"], "rows_hash"].nunique() > 1:
            details.append(f"{first['n_train']:,} training rows")
        name = f"{first['grouping']} ({', '.join(details)})" if details else first["grouping"]
        yield name, runs.to_dict("records")


def _has_rivals(runs: list[Run]) -> bool:
    return len({run["model"] for run in runs}) > 1


def _answer(runs: list[Run]) -> list[str]:
    """Among rivals, only the winner's hold-out is given, so that it cannot sway the choice."""
    has_rivals = _has_rivals(runs)
    run = max(runs, key=lambda run: run["selected"])
    if has_rivals and not run["selected"]:
        why = "The reason is below." if pd.notna(run["selection"]) else "The sweep is unfinished."
        return [f"No model is selected. {why}"]
    part = HOLDOUT if pd.notna(logged(run, f"{HOLDOUT}.pr_auc")) else CV
    verb = "wins, with" if has_rivals else "has"
    seed = f" (seed {run['seed']})" if len({each["seed"] for each in runs}) > 1 else ""
    value, chance = (logged(run, f"{part}.{name}") for name in ("pr_auc", "chance"))
    low, high = logged_interval(run, part)
    measure = "hold-out" if part == HOLDOUT else "cross-validated"
    interval = f" (95% interval {low:.2f} to {high:.2f})" if pd.notna(low) else ""
    lines = [
        f"{run['model']}{seed} {verb} a {measure} PR-AUC of {figure(value)}{interval}.",
        f"{_best_baseline(run, part)} Chance is {figure(chance)}.".lstrip(),
    ]
    if part == HOLDOUT and pd.notna(run["paper.pr_auc"]) and pd.isna(run["paper.note"]):
        lines[-1] += f" The paper has {run['paper.pr_auc']:.2f}."
    if low <= chance:
        lines.append(
            "The interval does not rule out chance, so the model may have learned nothing."
        )
    if part == CV and pd.notna(fair := logged(run, f"{CORRECTED}.pr_auc")):
        lines.append(f"Allowing for the luck of winning, its PR-AUC is {figure(fair)}.")
    return lines


def _best_baseline(run: Run, part: str) -> str:
    """The one that the model leads by least, on the rows that both score."""
    titles = json.loads(run["comparators"])
    leads = pd.Series({name: logged(run, f"{part}.{name}.pr_auc_lead") for name in titles})
    if leads.isna().all():
        return ""
    best = str(leads.idxmin())
    side = "behind" if leads[best] < 0 else "ahead of"
    how_sure = _HOW_SURE[_verdict(run["run_id"], part, best)]
    return f"It is {figure(abs(leads[best]))} {side} the best baseline, {titles[best]}: {how_sure}."


def _verdict(run_id: str, part: str, baseline: str) -> LeadVerdict:
    """By the report's own test."""
    with open_store() as store:
        run = store.get(run_id)
        repeats = repeats_of(store.read_table(run, "predictions.csv"), part)
    return LeadVerdict.of(Lead.of(repeats, baseline, within(run, part)).pr_auc)


def _names(runs: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    varying = [name for name in ("split", "seed") if table[name].nunique() > 1]
    return runs[["grouping", "model", *varying]].astype("str")


def _cross_validation(runs: pd.DataFrame) -> View:
    is_tuned = runs[f"{CV}.tuned_mcc"].notna().any()
    columns = metric_columns("pr_auc", "roc_auc", "brier", "tuned_mcc" if is_tuned else "mcc")
    rows = _names(runs, runs).assign(
        **{title: runs[f"{CV}.{name}"].map(figure) for title, name in columns.items()},
        run=runs["run_id"].str[:8] + runs["selected"].map({True: " *", False: ""}),
    )
    notes = [
        f"{name}: {rivals[0]['selection']}"
        for name, rivals in _contests(runs)
        if pd.notna(rivals[0]["selection"])
    ]
    row_sets = runs.groupby("grouping")["rows_hash"].nunique()
    for grouping in row_sets.index[row_sets > 1]:
        notes.append(f"{grouping}: runs that differ in rows or labels cannot be ranked together.")
    if runs["seed"].nunique() > 1:
        notes.append("Models are compared by their mean over the seeds.")
    mcc = (
        "Tuned MCC is the MCC at a threshold chosen on the inner folds."
        if is_tuned
        else "MCC counts only a high call as positive."
    )
    notes.append(f"{mcc} A lower Brier is better.")
    for column in runs["within"].dropna().unique():
        notes.append(f"PR-AUC, ROC-AUC and MCC are measured within each {column}.")
    mark = "; * marks the selected run" if runs["selected"].any() else ""
    return View(f"Nested cross-validation{mark}", rows, notes)

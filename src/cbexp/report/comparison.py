"""Runs side by side: one wide table of everything, and the views that people read."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cbexp.dataset import HOLDOUT
from cbexp.evaluation.measures import expected_metrics
from cbexp.evaluation.predictions import CV
from cbexp.report.ablation import is_simulated
from cbexp.report.figures import (
    CORRECTED,
    logged,
    logged_interval,
    measures_of,
    metric_columns,
    model_beside,
)
from cbexp.report.views import View, figure, whole_number
from cbexp.stats.metrics import METRIC_TITLES
from cbexp.studies.lookup import known_studies
from cbexp.tracking.model_names import model_names
from cbexp.tracking.names import legal_key
from cbexp.tracking.records import FINISHED, PARENT, PER_FOLD, REFERENCE, UNDEFINED, RunRecord

_PARAMS = ("grouping", "algorithm", "features", "seed", "n_train", "split", "thresholds")
_TAGS = ("variant", "selection", "error", "within", "comparators", "paper.note", "rows_hash")
_CV_COLUMNS = metric_columns("pr_auc", "roc_auc", "brier", "mcc")
_TUNED = metric_columns("tuned_mcc")
_SHOWN_IF_DEFINED = ("cv.tuned_mcc", "holdout.n", f"{CORRECTED}.pr_auc")
_CONTEST = ["grouping", "split", "data", "rows_hash"]
_CANDIDATE = ["algorithm", "features", "variant"]


def comparison_table(runs: Sequence[RunRecord]) -> pd.DataFrame:
    """One row a run: what it is, then every metric under its logged name."""
    names = model_names(runs)
    described = pd.DataFrame(
        {
            "run_id": run.run_id,
            "sweep_id": run.tags.get(PARENT),
            **{name: run.params.get(name) for name in _PARAMS},
            "model": names[run.run_id],
            "data": "simulated" if run.simulated else "real",
            "status": run.status,
            "selected": run.selected,
            "ablation": REFERENCE in run.tags,
            **{name: run.tags.get(name) or None for name in _TAGS},
            "paper.pr_auc": float(run.tags.get("paper.pr_auc", "nan")),
            "notes": "\n".join(tag for name, tag in run.tags.items() if name.startswith("note.")),
        }
        for run in runs
    ).astype({"seed": "Int64", "n_train": "Int64"})
    return described.join(metric_table(runs))


def metric_table(runs: Sequence[RunRecord]) -> pd.DataFrame:
    """A run logs no metric that is undefined, and here that is NaN."""
    # Thousands of runs have only a few sets of names between them.
    alike = {
        (tuple(run.metrics), run.tags.get("comparators"), run.tags.get("confounder")): run
        for run in runs
    }
    names = {name for run in alike.values() for name in (*run.metrics, *_expected_metrics(run))}
    names = {name for name in names if not name.startswith(PER_FOLD)}
    columns = sorted(names, key=lambda name: (name.count("."), name))
    values = [[run.metrics.get(name, math.nan) for name in columns] for run in runs]
    return pd.DataFrame(np.array(values, dtype="float64"), columns=columns)


def _expected_metrics(run: RunRecord) -> list[str]:
    names = expected_metrics(
        [name.removesuffix(".n") for name in run.metrics if name.endswith(".n")],
        run.comparator_titles,
        run.tags.get("confounder"),
    )
    names += run.tags.get(UNDEFINED, "").splitlines()
    return [*map(legal_key, names), *(f"{CORRECTED}.{name}" for name in METRIC_TITLES)]


def comparison_views(table: pd.DataFrame) -> list[View]:
    """Cross-validation, which selects; then the hold-out, which only reports; then failures."""
    undefined = [name for name in _SHOWN_IF_DEFINED if table[name].isna().all()]
    table = table.drop(columns=undefined).copy()  # Dropping splits it into a block a column.
    finished, failed = table[table["status"] == FINISHED], table[table["status"] != FINISHED]
    views = list(_cross_validation(finished)) if len(finished) else []
    if "holdout.n" in finished.columns and finished["holdout.n"].notna().any():
        views += _holdout(finished[finished["holdout.n"].notna()])
    if len(failed):
        causes = failed["error"].fillna(failed["status"].str.lower())
        views.append(View("Failed", _names(failed).assign(cause=causes)))
    return [view.marked(is_simulated(table)) for view in views]


def _names(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that tell these runs apart."""
    optional = ["seed", "split", "thresholds", "data"]
    varying = [name for name in optional if table[name].nunique(dropna=False) > 1]
    swept = " ".join(table["model"].unique())
    shown = ["grouping", "model", *(name for name in varying if f"{name}=" not in swept)]
    return table[shown].astype("str").fillna("")


def _contests(table: pd.DataFrame) -> Iterator[list[dict[Any, Any]]]:
    """Each contest's runs, with the columns that tell each apart under `name`."""
    runs = _records(table)
    for run, name in zip(runs, _names(table).to_dict("records"), strict=True):
        run["name"] = name
    contests = table[_CONTEST].groupby(_CONTEST, sort=False, dropna=False).ngroup().to_numpy()
    for contest in np.unique(contests):
        yield [runs[place] for place in np.flatnonzero(contests == contest)]


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """`to_dict` goes column by column, and there are a thousand."""
    names = list(table.columns)
    return [dict(zip(names, row, strict=True)) for row in table.to_numpy(dtype=object)]


def _cross_validation(table: pd.DataFrame) -> Iterator[View]:
    """A baseline that skips some rows goes to a second table, beside the best run on its rows."""
    columns = _CV_COLUMNS | (_TUNED if "cv.tuned_mcc" in table.columns else {})
    rows, partial = [], []
    for runs in _contests(table):
        for run in runs:
            mark = f"{run['run_id'][:8]} *" if run["selected"] else run["run_id"][:8]
            rows.append(run["name"] | _figures(measures_of(run, CV), columns) | {"run": mark})
            if corrected := measures_of(run, CORRECTED):
                rows.append(_aside(run, "… bias removed") | _figures(corrected, columns))
        best = max(runs, key=lambda run: (run["selected"], logged(run, "cv.pr_auc")))
        for column, title in json.loads(best["comparators"]).items():
            if "pr_auc" not in (theirs := measures_of(best, f"{CV}.{column}")):
                continue
            baseline = _aside(best, f"({title})") | _figures(theirs, _CV_COLUMNS)
            if ours := model_beside(best, CV, column):
                shared = {"rows": whole_number(ours["rows"])}
                partial += [best["name"] | _figures(ours, _CV_COLUMNS) | shared, baseline | shared]
            else:
                rows.append(baseline)
    yield View("Nested cross-validation", pd.DataFrame(rows).fillna(""), _cv_notes(table))
    if partial:
        note = "The line above each baseline gives the leading model's figures on the same rows."
        yield View("Baselines that score only some rows", pd.DataFrame(partial).fillna(""), [note])


def _aside(run: dict[Any, Any], text: str) -> dict[str, str]:
    return {"grouping": run["grouping"], "model": text}


def _figures(measures: dict[str, float], columns: dict[str, str]) -> dict[str, str]:
    return {title: figure(measures.get(name)) for title, name in columns.items()}


def _cv_notes(table: pd.DataFrame) -> list[str]:
    reasons = table[["grouping", "selection"]].dropna().drop_duplicates()
    notes = [f"{run.grouping}: {run.selection}" for run in reasons.itertuples()]
    for column in table["within"].dropna().unique():
        notes.append(f"PR-AUC, ROC-AUC and MCC are measured within each {column}, then averaged.")
    row_sets = table.groupby("grouping")["rows_hash"].nunique()
    for grouping in row_sets.index[row_sets > 1]:
        notes.append(f"{grouping}: these runs differ in rows or labels, so they cannot be ranked.")
    star = "* marks the selected run. " if table["selected"].any() else ""
    notes.append(f"{star}A name in brackets is a baseline: an existing score.")
    if f"{CORRECTED}.pr_auc" in table.columns:
        notes.append(
            "The best of several models looks better than it is. The row “bias removed” corrects "
            "for that, and averages over the seeds."
        )
    thresholds = ", ".join(table["thresholds"].unique())
    notes.append(
        "A lower Brier score is better. MCC counts only scores that reach the high threshold as "
        f"positive (thresholds: {thresholds})."
    )
    if "cv.tuned_mcc" in table.columns:
        notes[-1] += " Tuned MCC uses the best threshold of the inner folds instead."
    if "holdout.n" in table.columns and _lost_to_a_rival(table).any():
        notes.append("Only a winner's hold-out is shown, so that the hold-out guides no choice.")
    return notes


def _lost_to_a_rival(table: pd.DataFrame) -> pd.Series:
    """The runs that stand beside a rival from their sweep, and are not seeds of its winner."""
    contest = table.groupby(["sweep_id", *_CONTEST], dropna=False).ngroup()
    candidate = table.groupby([contest, *_CANDIDATE], dropna=False).ngroup()
    has_rivals = candidate.groupby(contest).transform("nunique") > 1
    return has_rivals & table["selection"].notna() & ~candidate.isin(candidate[table["selected"]])


def _holdout(table: pd.DataFrame) -> Iterator[View]:
    hidden = _lost_to_a_rival(table)
    if hidden.all():
        return
    shown = table[~hidden]
    rows = pd.DataFrame(map(_holdout_figures, _records(shown)), index=shown.index)
    figures = _names(table)[~hidden].join(rows.dropna(axis="columns", how="all"))
    caveats = shown[["grouping", "paper.note"]].dropna().drop_duplicates()
    key = "Chance is the share of positives. CV is the cross-validated PR-AUC."
    key += " Train counts the training rows."
    notes = [key + (" Paper is the published figure." if "paper" in figures else "")]
    notes += [f"† {name}: {note}" for name, note in caveats.to_numpy()]
    notes += dict.fromkeys(filter(None, "\n".join(table["notes"].unique()).splitlines()))
    if shown["grouping"].nunique() > 1:
        notes.append("Groupings have different chance levels, so do not rank them by PR-AUC.")
    yield View("Hold-out PR-AUC", figures.fillna("n/a"), notes)


def _holdout_figures(run: dict[Any, Any]) -> dict[str, str | None]:
    def shown(name: str, digits: int = 3) -> str:
        return figure(logged(run, f"{HOLDOUT}.{name}"), digits)

    low, high = logged_interval(run, HOLDOUT)
    interval = "n/a" if pd.isna(low) else f"{low:.2f}, {high:.2f}"
    mark = " †" if pd.notna(run["paper.note"]) else ""
    row = {
        "hold-out [95%]": f"{shown('pr_auc')} [{interval}]",
        "paper": figure(run["paper.pr_auc"], 2) + mark if pd.notna(run["paper.pr_auc"]) else None,
        "chance": shown("chance"),
        "CV": figure(run.get("cv.pr_auc")),
        "train": str(run["n_train"]),
    }
    studies = known_studies().values()
    for subsets in (study.headline_subsets for study in studies):
        for name in subsets if any(f"{HOLDOUT}.{each}.n" in run for each in subsets) else ():
            row[f"{name} (chance)"] = f"{shown(f'{name}.pr_auc')} ({shown(f'{name}.chance', 2)})"
    for tool in (tool for study in studies for tool in study.headline_comparators):
        if pd.notna(logged(run, f"{HOLDOUT}.{tool}.pr_auc")):
            ours = model_beside(run, HOLDOUT, tool)
            beside = f" (the model on its rows: {figure(ours['pr_auc'])})" if ours else ""
            row[tool] = shown(f"{tool}.pr_auc") + beside
    return row

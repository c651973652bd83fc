"""Runs side by side: one wide table of everything, and the views that people read."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from cbexp.report.views import View, figure
from cbexp.tracking.records import FINISHED, PARENT, REFERENCE, RunRecord

_PARAMS = ("grouping", "algorithm", "features", "seed", "n_train", "split", "thresholds")
_TAGS = ("variant", "selection", "error", "within", "comparators", "paper.note", "rows_hash")
_CV_COLUMNS = {"PR-AUC": "pr_auc", "ROC-AUC": "roc_auc", "Brier": "brier", "MCC": "mcc"}
_BESIDE_HOLDOUT = "REVEL"


def comparison_table(runs: Sequence[RunRecord]) -> pd.DataFrame:
    """One row a run: what it is, then every metric under its logged name."""
    described = pd.DataFrame(
        {
            "run_id": run.run_id,
            "sweep_id": run.tags.get(PARENT),
            **{name: run.params.get(name) for name in _PARAMS},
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
    metrics = pd.DataFrame([run.metrics for run in runs], index=described.index)
    return described.join(metrics[sorted(metrics, key=lambda name: (name.count("."), name))])


def comparison_views(table: pd.DataFrame) -> list[View]:
    """Cross-validation, which selects; then the hold-out, which only reports; then failures."""
    finished, failed = table[table["status"] == FINISHED], table[table["status"] != FINISHED]
    views = [_cross_validation(finished)] if len(finished) else []
    if "holdout.n" in finished.columns and finished["holdout.n"].notna().any():
        views.append(_holdout(finished[finished["holdout.n"].notna()]))
    if len(failed):
        causes = failed["error"].fillna(failed["status"].str.lower())
        views.append(View("Failed", _names(failed).assign(cause=causes)))
    if (table["data"] == "simulated").any():
        return [View(f"{view.title} (SIMULATED data)", view.rows, view.notes) for view in views]
    return views


def _names(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that tell these runs apart."""
    optional = ["features", "seed", "variant", "split", "thresholds", "data"]
    varying = [name for name in optional if table[name].nunique(dropna=False) > 1]
    swept = " ".join(table["variant"].dropna().unique())
    shown = ["grouping", "algorithm", *(name for name in varying if f"{name}=" not in swept)]
    return table[shown].astype("str").fillna("")


def _cross_validation(table: pd.DataFrame) -> View:
    names = _names(table)
    rows: list[dict[str, str]] = []
    for _, runs in table.groupby(
        ["grouping", "split", "data", "rows_hash"], sort=False, dropna=False
    ):
        records = runs.to_dict("records")
        for name, run in zip(names.loc[runs.index].to_dict("records"), records, strict=True):
            marked = run["run_id"][:8] + " *" * run["selected"]
            rows.append({**name, **_cv_figures(run, "cv"), "run": marked})
        first = records[0]
        for column, title in json.loads(first["comparators"]).items():
            if pd.notna(first.get(f"cv.{column}.pr_auc")):
                name = {"grouping": first["grouping"], "algorithm": f"({title})"}
                rows.append({**name, **_cv_figures(first, f"cv.{column}")})
    reasons = table.dropna(subset="selection").drop_duplicates(["grouping", "selection"])
    notes = [f"{run.grouping}: {run.selection}" for run in reasons.itertuples()]
    for column in table["within"].dropna().unique():
        notes.append(f"Split by {column}, PR-AUC, ROC-AUC and MCC are taken within each {column}.")
    notes.append(
        f"Thresholds: {', '.join(table['thresholds'].unique())}. * is selected. "
        "Rows in brackets are baselines, on the rows that they score."
    )
    return View("Nested cross-validation", pd.DataFrame(rows).fillna(""), notes)


def _cv_figures(run: dict[Any, Any], prefix: str) -> dict[str, str]:
    return {title: figure(run.get(f"{prefix}.{name}")) for title, name in _CV_COLUMNS.items()}


def _holdout(table: pd.DataFrame) -> View:
    def shown(column: str, digits: int = 3) -> pd.Series:
        return table.reindex(columns=[column])[column].map(lambda value: figure(value, digits))

    interval = " [" + shown("holdout.pr_auc_low", 2) + ", " + shown("holdout.pr_auc_high", 2) + "]"
    rows = _names(table).assign(train=table["n_train"].astype("str"), CV=shown("cv.pr_auc"))
    rows["hold-out [95%]"] = shown("holdout.pr_auc") + interval
    rows["chance"] = shown("holdout.chance")
    for subset in ("seen", "unseen") if "holdout.seen.n" in table.columns else ():
        chance = shown(f"holdout.{subset}.chance", 2)
        rows[f"{subset} (chance)"] = shown(f"holdout.{subset}.pr_auc") + " (" + chance + ")"
    if f"holdout.{_BESIDE_HOLDOUT}.pr_auc" in table.columns:
        rows[_BESIDE_HOLDOUT] = shown(f"holdout.{_BESIDE_HOLDOUT}.pr_auc")
    if table["paper.pr_auc"].notna().any():
        rows["paper"] = shown("paper.pr_auc", 2) + table["paper.note"].notna().map(
            {True: " †", False: ""}
        )
    caveats = table.dropna(subset="paper.note").drop_duplicates(["grouping", "paper.note"])
    notes = [f"† {name}: {note}" for name, note in caveats[["grouping", "paper.note"]].to_numpy()]
    notes += dict.fromkeys(filter(None, "\n".join(table["notes"].unique()).splitlines()))
    if table["grouping"].nunique() > 1:
        notes.append("Groupings have different chance levels, so their PR-AUCs are no ranking.")
    return View("Hold-out PR-AUC", rows, notes)

"""The tables of figures on a model card."""

from __future__ import annotations

import numpy as np
import pandas as pd

from cbexp.dataset import HOLDOUT, class_weights_of, clusters_of
from cbexp.evaluation.predictions import CV, MCC_THRESHOLD, repeats_of
from cbexp.report.figures import CORRECTED, measures_of, model_beside
from cbexp.report.results import comparators, metric, part_title, within
from cbexp.report.views import View, figure, whole_number, with_interval
from cbexp.stats import metrics
from cbexp.stats.intervals import NO_INTERVAL, Interval, pr_auc_interval, share_intervals
from cbexp.stats.metrics import METRIC_TITLES
from cbexp.tracking.records import RunRecord

_MEASURES = {
    **{name: METRIC_TITLES[name] for name in ("pr_auc", "roc_auc", "brier")},
    "tuned_mcc": "MCC at the tuned threshold",
    "mcc": "MCC of high calls",
    "ppv": "Precision of high calls",
    "tpr": "Positives called high",
    "npv": "Precision of low calls",
    "tnr": "Negatives called low",
    "confident_share": "Rows with a confident call",
}
_EXTERNAL = ("pr_auc", "roc_auc", "tpr", "tnr")
_MCCS = ("tuned_mcc", "mcc")
_TAKEN_WITHIN = ("pr_auc", "roc_auc", *_MCCS)


def performance_views(run: RunRecord, predictions: pd.DataFrame) -> list[View]:
    parts = predictions.groupby("part", sort=False)
    figures = {str(part): _figures(run, str(part), rows) for part, rows in parts}
    external = {part: own for part, own in figures.items() if part not in (CV, HOLDOUT)}
    views = [_performance(run, figures), _external(run, external), _baselines(run, list(figures))]
    return [view for view in views if len(view.rows)]


def _performance(run: RunRecord, figures: dict[str, dict[str, str]]) -> View:
    names = list(figures[CV])
    table = pd.DataFrame({"Measure": ["Rows (positive)", *map(_MEASURES.get, names)]})
    table["Nested cross-validation"] = [_counts(run, CV), *figures[CV].values()]
    notes = [
        "Brackets hold 95% intervals, which hold for data with this share of positives. None is "
        "given if a class has under five rows, or if every resample gives the same figure.",
        "A high call says that a row is positive, and a low call that it is negative.",
        f"Split: {run.params['split']}. "
        "Cross-validation scores each training row with a model that was fitted without it.",
    ]
    if measures_of(run.metrics, CORRECTED):
        corrected = [figure(metric(run, f"{CORRECTED}.{name}")) for name in names]
        table["Bias removed"] = [_counts(run, CV), *corrected]
        notes[-1] += (
            " It also chose this model from several, which flatters it. The column Bias removed "
            "corrects for that, and averages over the seeds."
        )
    if HOLDOUT in figures:
        table["Hold-out"] = [_counts(run, HOLDOUT), *figures[HOLDOUT].values()]
        notes.append(f"The hold-out was scored by {_scorer(run)}")
    if column := within(run, CV):
        notes.append(f"Cross-validated PR-AUC, ROC-AUC and MCC are taken within each {column}.")
    confounder = run.tags.get("confounder")
    if (inside := run.metrics.get(f"cv.within_{confounder}_roc_auc")) is not None:
        notes.append(f"Within each {confounder}, cross-validated ROC-AUC is {inside:.3f}.")
    return View("Performance", table, notes)


def _scorer(run: RunRecord) -> str:
    if run.params.get("final") != "all":
        return "the stored model, which was fitted on the training rows alone."
    return (
        f"a fit on the {int(run.params['n_train']):,} training rows. The stored model was then "
        "refitted on the training and hold-out rows together, so no figure here tests that fit."
    )


def _external(run: RunRecord, figures: dict[str, dict[str, str]]) -> View:
    rows = pd.DataFrame(
        {"Set": part, "Rows (positive)": _counts(run, part)}
        | {_MEASURES[name]: own[name] for name in _EXTERNAL}
        for part, own in figures.items()
    )
    notes = [f"They were scored by {_scorer(run)}", "PR-AUC and ROC-AUC need both classes."]
    return View("External test sets", rows, notes)


def _baselines(run: RunRecord, parts: list[str]) -> View:
    rows = []
    for part in parts:
        everyone = {"rows": metric(run, f"{part}.n"), "pr_auc": metric(run, f"{part}.pr_auc")}
        for column, tool in comparators(run, part).items():
            ours = model_beside(run.metrics, part, column) or everyone
            rows.append(
                {
                    "Tested on": part_title(part),
                    "Baseline": tool.title,
                    "Rows that both score": whole_number(ours["rows"]),
                    "Its PR-AUC": figure(metric(run, f"{part}.{column}.pr_auc")),
                    "This model's PR-AUC": figure(ours["pr_auc"]),
                }
            )
    return View("Beside the baselines", pd.DataFrame(rows))


def _counts(run: RunRecord, part: str) -> str:
    return f"{metric(run, f'{part}.n'):,.0f} ({metric(run, f'{part}.n_positive'):,.0f})"


def _figures(run: RunRecord, part: str, rows: pd.DataFrame) -> dict[str, str]:
    """Each logged figure, with its interval."""
    names = [name for name in _MEASURES if name != "tuned_mcc" or MCC_THRESHOLD in rows]
    # Rows that are scored once keep their order, so that they give the interval that was logged.
    repeats = repeats_of(rows, part) if rows["repeat"].nunique() > 1 else [rows]
    intervals = _intervals(repeats, names)
    if within(run, part):
        intervals |= dict.fromkeys(_TAKEN_WITHIN, NO_INTERVAL)
    return {name: with_interval(metric(run, f"{part}.{name}"), *intervals[name]) for name in names}


def _intervals(repeats: list[pd.DataFrame], names: list[str]) -> dict[str, Interval]:
    """For each figure's mean over the repeats."""
    labels, clusters = repeats[0]["label"].to_numpy(), clusters_of(repeats[0])
    others = [name for name in names if name != "pr_auc"]

    def pr_auc(weights: np.ndarray) -> np.ndarray:
        return np.mean([metrics.pr_auc(labels, one["score"], weights) for one in repeats], axis=0)

    def shares(weights: np.ndarray) -> np.ndarray:
        values = np.ma.masked_invalid([_shares(one, others, weights) for one in repeats])
        return values.mean(axis=0).filled(np.nan)

    intervals = dict(zip(others, share_intervals(shares, labels, clusters), strict=True))
    for name in intervals.keys() & _MCCS:
        low, high = intervals[name]
        intervals[name] = 2 * low - 1, 2 * high - 1
    return intervals | {"pr_auc": pr_auc_interval(pr_auc, labels, clusters)}


def _shares(rows: pd.DataFrame, names: list[str], weights: np.ndarray) -> np.ndarray:
    """The named figures along the last axis, with an MCC moved onto the range from 0 to 1."""
    labels, scores, low, high = (
        rows[name].to_numpy() for name in ("label", "score", "threshold_low", "threshold_high")
    )
    by_class = weights * class_weights_of(rows)
    values = metrics.call_metrics(labels, scores, low, high, by_class)
    values["roc_auc"] = metrics.roc_auc(labels, scores, weights)
    values["brier"] = metrics.brier(labels, scores, by_class)
    if MCC_THRESHOLD in rows:
        tuned = rows[MCC_THRESHOLD].to_numpy()
        values["tuned_mcc"] = metrics.call_metrics(labels, scores, low, tuned, by_class)["mcc"]
    for name in values.keys() & _MCCS:
        values[name] = (np.nan_to_num(values[name]) + 1) / 2
    return np.stack([values[name] for name in names], axis=-1)

"""A model card, in Markdown."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from cbexp.dataset import HOLDOUT, clusters_of
from cbexp.model.storage import StoredModel
from cbexp.report.views import View, escape_markdown, figure
from cbexp.search.predictions import CV
from cbexp.stats import metrics
from cbexp.stats.bootstrap import bootstrap_interval
from cbexp.tracking.records import RunRecord

_PARTS = {CV: "Nested cross-validation", HOLDOUT: "Hold-out"}
_MEASURES = {
    "pr_auc": "PR-AUC",
    "roc_auc": "ROC-AUC",
    "brier": "Brier score",
    "mcc": "MCC",
    "ppv": "Precision of high calls",
    "tpr": "Positives called high",
    "npv": "Precision of low calls",
    "confident_share": "Rows with a confident call",
}
_LIMITS = {
    "variants": [
        "It scores rare missense single-nucleotide variants in the genes above, for one disease.",
        "Its features do not see splicing, so a harmful variant at an exon's edge can score low.",
        "Much of a pooled figure comes from telling genes apart, and the gene is not evidence "
        "about a variant. A gene with few training variants is poorly served.",
    ]
}
_MOST_LEVELS = 40


def model_card(stored: StoredModel, run: RunRecord, predictions: pd.DataFrame) -> str:
    about, model, training = stored.about, stored.model, stored.training
    low, _, high = model.call_names
    warning = (
        "**For research use only.** It is not a medical device, and no basis for patient care."
    )
    if about["simulated"]:
        warning += " **It was trained on SIMULATED data, so its scores mean nothing.**"
    facts = [
        f"Algorithm {about['algorithm']}, features {run.params['features']}, run {run.run_id}, "
        f"cbexp {about['versions']['cbexp']}.",
        f"Trained on {len(training)} rows, {training['label'].sum()} of them positive "
        f"(data hash {run.tags['data_hash'][:16]}).",
        f"Calls: {high} at {model.thresholds.high:.3g} or above, {low} at "
        f"{model.thresholds.low:.3g} or below ({run.params['thresholds']} thresholds; "
        f"calibration: {run.params['calibration']}).",
    ]
    limits = [
        f"A score is a probability only where about {training['label'].mean():.0%} of cases are "
        "positive, as in training. Precision falls where positives are rarer.",
        *_LIMITS.get(about["study"], []),
        *about["notes"].values(),
    ]
    if about["config"]["grouping"].get("syndrome"):
        limits.append(f"Its negatives may cause another syndrome, so '{low}' never means benign.")
    features = [f"{group}: {', '.join(names)}" for group, names in about["features"].items()]
    sections = [
        f"# Model card: {escape_markdown(about['grouping'])}",
        warning,
        _bullets(facts),
        _performance(run, predictions).as_markdown(),
        *(view.as_markdown() for view in _coverage(training, run.tags.get("confounder"))),
        "### Limits",
        _bullets(limits),
        "### Features",
        _bullets(features),
    ]
    return "\n\n".join(sections) + "\n"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {escape_markdown(line)}" for line in lines)


def _coverage(training: pd.DataFrame, confounder: str | None) -> list[View]:
    if confounder not in training.columns or training[confounder].nunique() > _MOST_LEVELS:
        return []
    counts = training.groupby(confounder)["label"].agg(rows="size", positive="sum")
    return [View(f"Training rows by {confounder}", counts.reset_index())]


def _performance(run: RunRecord, predictions: pd.DataFrame) -> View:
    table = pd.DataFrame({"Measure": _MEASURES.values()})
    for part, title in _PARTS.items():
        rows = predictions[predictions["part"] == part]
        if len(rows):
            table[title] = [_with_interval(name, rows) for name in _MEASURES]
    notes = [f"Pooled over all rows, with 95% bootstrap intervals. Split: {run.params['split']}."]
    confounder = run.tags.get("confounder")
    if (inside := run.metrics.get(f"cv.within_{confounder}_roc_auc")) is not None:
        notes.append(f"Within each {confounder}, cross-validated ROC-AUC is {inside:.3f}.")
    return View("Performance", table, notes)


def _with_interval(name: str, rows: pd.DataFrame) -> str:
    repeats = [one.sort_values("id") for _, one in rows.groupby("repeat", dropna=False)]
    labels = repeats[0]["label"].to_numpy()
    measures = [_measure(name, labels, one) for one in repeats]

    def mean(weights: np.ndarray) -> np.ndarray:
        return np.mean([measure(weights) for measure in measures], axis=0)

    value = mean(np.ones(len(labels)))
    low, high = bootstrap_interval(mean, labels, clusters_of(repeats[0]))
    # Three calls that are all right are all right in every resample, which is no certainty.
    interval = "n/a" if np.isclose(low, high) else f"{figure(low)}, {figure(high)}"
    return "n/a" if np.isnan(value) else f"{figure(value)} [{interval}]"


def _measure(name: str, labels: np.ndarray, rows: pd.DataFrame) -> Callable[..., np.ndarray]:
    scores, low, high = rows[["score", "threshold_low", "threshold_high"]].to_numpy().T
    if whole := (metrics.RANKING | {"brier": metrics.brier}).get(name):
        return partial(whole, labels, scores)
    return lambda weights: metrics.call_metrics(labels, scores, low, high, weights)[name]

"""A model card, in Markdown."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from cbexp.dataset import HOLDOUT
from cbexp.model.storage import StoredModel
from cbexp.model.thresholds import NO_HIGH_BAND, NO_LOW_BAND, Thresholds
from cbexp.report.holdout_uses import HoldoutUses
from cbexp.report.performance import performance_views
from cbexp.report.results import defeat
from cbexp.report.views import View, escape_markdown
from cbexp.studies.lookup import stored_study
from cbexp.tracking.model_names import model_names
from cbexp.tracking.records import RunRecord
from cbexp.tracking.store import Store

_MOST_LEVELS = 40


def card_text(store: Store, stored: StoredModel, run: RunRecord, predictions: pd.DataFrame) -> str:
    about, training, confounder = stored.about, stored.training, run.tags.get("confounder")
    warning = (
        "**For research use only.** It is not a medical device, and no basis for patient care."
    )
    if about["simulated"]:
        warning += " **It was trained on SIMULATED data, so its scores mean nothing.**"
    features = [
        group if list(names) == [group] else f"{group}: {', '.join(names)}"
        for group, names in about["features"].items()
    ]
    views = [*performance_views(run, predictions), *_coverage(training, confounder)]
    views += stored_study(about["study"]).card_tables(stored)
    sections = [
        f"# Model card: {escape_markdown(about['grouping'])}",
        warning,
        _bullets(_facts(store, stored, run)),
        *(view.as_markdown() for view in views),
        "### Limits",
        _bullets(_limits(stored, confounder)),
        "### Features",
        _bullets(features),
    ]
    return "\n\n".join(sections) + "\n"


def _facts(store: Store, stored: StoredModel, run: RunRecord) -> list[str]:
    about, model, training = stored.about, stored.model, stored.training
    facts = [
        f"Model: {model_names([run])[run.run_id]}. Feature set: {run.params['features']}.",
        f"From run {run.run_id}, by cbexp {about['versions']['cbexp']}.",
        f"Trained on {len(training)} rows, {training['label'].sum()} of them positive "
        f"(data hash {run.tags['data_hash'][:16]}).",
        f"Calls: {_calls(model.thresholds, model.call_names)} ({run.params['thresholds']} "
        f"thresholds; calibration: {run.params['calibration']}).",
    ]
    if lost := defeat(store, run):
        facts.append(f"In its sweep, this run {lost}. {run.tags['selection']}")
    if f"{HOLDOUT}.n" in run.metrics:
        facts.append(HoldoutUses(store).statement(run))
    return facts


def _calls(thresholds: Thresholds, names: Sequence[str]) -> str:
    low, _, high = names
    above = f"{high} at {thresholds.high:.3g} or above"
    if thresholds.is_single:
        return f"{above}, otherwise {low}"
    below = f"{low} at {thresholds.low:.3g} or below"
    return (
        f"{f'never {high}' if thresholds.high == NO_HIGH_BAND else above}, "
        f"{f'never {low}' if thresholds.low == NO_LOW_BAND else below}"
    )


def _limits(stored: StoredModel, confounder: str | None) -> list[str]:
    about, training = stored.about, stored.training
    limits = [
        f"A score is a probability only where about {stored.presumed_share:.0%} of cases are "
        "positive. Precision falls where positives are rarer.",
    ]
    if confounder in training.columns and training[confounder].nunique() > 1:
        limits.append(
            f"A pooled figure also rewards telling one {confounder} from another, so read the "
            f"figure within each {confounder} too. One with few training rows is poorly served."
        )
    limits += about["notes"].values()
    return stored_study(about["study"]).card_limits(stored, limits)


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {escape_markdown(line)}" for line in lines)


def _coverage(training: pd.DataFrame, confounder: str | None) -> list[View]:
    if confounder not in training.columns or training[confounder].nunique() > _MOST_LEVELS:
        return []
    counts = training.groupby(confounder)["label"].agg(rows="size", positive="sum")
    return [View(f"Training rows by {confounder}", counts.reset_index())]

"""How a run stands against chance and the baselines, in sentences that name their data."""

from __future__ import annotations

from functools import partial

from cbexp.dataset import HOLDOUT, clusters_of
from cbexp.evaluation.predictions import CV
from cbexp.report.figures import logged_interval
from cbexp.report.leads import LeadVerdict
from cbexp.report.results import Results, comparators, metric, within
from cbexp.report.views import figure, p_value, percent, with_interval
from cbexp.stats import metrics
from cbexp.stats.intervals import Interval, pr_auc_interval
from cbexp.stats.paired import Difference
from cbexp.tracking.records import RunRecord

_WHERE = {CV: "in cross-validation", HOLDOUT: "on the hold-out"}
_OPENINGS = {CV: "Cross-validation", HOLDOUT: "Hold-out", "external": "External set:"}
_OVER_BASELINES = {
    LeadVerdict.AHEAD: "The model is clearly ahead of every baseline",
    LeadVerdict.WITHIN_NOISE: "The model is not clearly better than the baseline {baseline}",
    LeadVerdict.UNTESTED: "The difference from the baseline {baseline} cannot be tested",
    LeadVerdict.BEHIND: "The model is clearly behind the baseline {baseline}",
}


def signed(gain: Difference) -> str:
    return with_interval(gain.estimate, gain.low, gain.high, "+.3f")


def tested_parts(results: Results, run: RunRecord) -> list[str]:
    """Cross-validation, the hold-out and each external set, even one with a single class."""
    return list(results.predictions(run)["part"].unique())


def against_baselines(results: Results, run: RunRecord) -> str | None:
    """The worst verdict on any part against any baseline."""
    hardest = {part: _hardest_baseline(results, run, part) for part in tested_parts(results, run)}
    if not (tested := {part: column for part, column in hardest.items() if column}):
        return None
    part = min(tested, key=lambda part: _difficulty(results, run, part, tested[part]))
    is_ahead = _difficulty(results, run, part, tested[part])[0] == LeadVerdict.AHEAD
    *others, last = map(_where, tested if is_ahead else [part])
    where = f"{', '.join(others)} and {last}" if others else last
    return f"{_verdict_on(results, run, part, tested[part])} {where}."


def describe_part(results: Results, run: RunRecord, part: str, seed: str = "") -> str:
    opening = _OPENINGS.get(part, f"External set {part}:")
    rows, positives = metric(run, f"{part}.n"), metric(run, f"{part}.n_positive")
    if positives in (0, rows):
        kind, rate = ("positive", "tpr") if positives else ("negative", "tnr")
        right = percent(metric(run, f"{part}.{rate}"))
        return (
            f"{opening.removesuffix(':')}: all {rows:,.0f} scored rows are {kind}, so there is no "
            f"PR-AUC. At the model's own thresholds, {right}% of them are called {kind}{seed}."
        )
    value, chance = (metric(run, f"{part}.{name}") for name in ("pr_auc", "chance"))
    low, high = _interval(results, run, part)
    inside = f" within each {column}" if (column := within(run, part)) else ""
    sentences = [
        f"{opening} PR-AUC{inside}{seed} is {with_interval(value, low, high)} on {rows:,.0f} "
        f"{'training rows' if part == CV else 'rows'}, where chance is {figure(chance)}."
    ]
    if low <= chance:
        sentences.append("The interval does not rule out chance.")
    if baseline := _hardest_baseline(results, run, part):
        sentences.append(_against_baseline(results, run, part, baseline))
    return " ".join(sentences)


def _where(part: str) -> str:
    return _WHERE.get(part, "on the external set" + ("" if part == "external" else f" {part}"))


def _interval(results: Results, run: RunRecord, part: str) -> Interval:
    """A run logs none for an external set."""
    if part in (CV, HOLDOUT):
        return logged_interval(run.metrics, part)
    rows = results.parts(run)[part]
    labels, scores = rows["label"].to_numpy(), rows["score"].to_numpy()
    return pr_auc_interval(partial(metrics.pr_auc, labels, scores), labels, clusters_of(rows))


def _difficulty(
    results: Results, run: RunRecord, part: str, column: str
) -> tuple[LeadVerdict, float]:
    gain = results.lead(run, part, column).pr_auc
    return LeadVerdict.of(gain), gain.estimate


def _hardest_baseline(results: Results, run: RunRecord, part: str) -> str | None:
    """The one with the worst verdict, which need not be the one that trails by least."""
    columns = comparators(run, part)
    return min(columns, key=lambda name: _difficulty(results, run, part, name), default=None)


def _verdict_on(results: Results, run: RunRecord, part: str, column: str) -> str:
    verdict, _ = _difficulty(results, run, part, column)
    return _OVER_BASELINES[verdict].format(baseline=comparators(run, part)[column].title)


def _against_baseline(results: Results, run: RunRecord, part: str, column: str) -> str:
    lead, title = results.lead(run, part, column), comparators(run, part)[column].title
    shared = len(lead.labels)
    rows = f" on the {shared:,} rows that both score" if shared < metric(run, f"{part}.n") else ""
    sentence = _verdict_on(results, run, part, column)
    if LeadVerdict.of(lead.pr_auc) == LeadVerdict.AHEAD:
        sentence += f". Its lead over the closest, {title}, is"
    else:
        sentence += ". The difference is"
    sentence += f" {signed(lead.pr_auc)}{rows}"
    if part == HOLDOUT:
        sentence += f" (one-sided permutation p: {p_value(lead.permutation_p())})"
    return f"{sentence}."

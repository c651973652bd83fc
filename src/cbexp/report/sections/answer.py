"""Which model won, by how much, and how sure that is."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from cbexp.dataset import HOLDOUT
from cbexp.evaluation.gates import Evidence
from cbexp.evaluation.pairing import paired_changes
from cbexp.evaluation.predictions import CV
from cbexp.evaluation.selection import SelectionRule
from cbexp.report.document import Block, Finding
from cbexp.report.figures import CORRECTED, measures_of
from cbexp.report.holdout_uses import HoldoutUses
from cbexp.report.leads import LeadVerdict
from cbexp.report.results import (
    Contest,
    Results,
    defeat,
    mean_metric,
    metric,
    part_title,
    within,
)
from cbexp.report.sections.ablation import what_matters
from cbexp.report.standing import against_baselines, describe_part, signed, tested_parts
from cbexp.report.views import figure
from cbexp.stats.metrics import LOSSES, METRIC_TITLES
from cbexp.stats.paired import Difference
from cbexp.stats.skill import roc_auc_over_chance
from cbexp.tracking.records import RunRecord

_OVER_RIVAL = {
    LeadVerdict.AHEAD: "{leader} wins, and is clearly better than every rival in {measure}",
    LeadVerdict.WITHIN_NOISE: "{leader} wins, but is not clearly better than {rival}",
    LeadVerdict.UNTESTED: "{leader} wins, but cannot be tested against {rival}",
    LeadVerdict.BEHIND: "{leader} is selected, though clearly behind {rival} in {measure}",
}
_KEY = (
    "Brackets hold 95% intervals. A baseline is an existing score that the model is compared "
    "with. A rival is another model of the sweep. A lead over either is clear, or beyond noise, "
    "if its interval excludes 0.",
    "Cross-validation scores each training row with a model that was fitted without it. It also "
    "chooses the winner. The hold-out and external sets are further rows, which play no part in "
    "that choice.",
    "PR-AUC is the area under the precision-recall curve: 1 is perfect, and chance is the share "
    "of positive rows. Tuned MCC is the Matthews correlation, at a threshold that was chosen "
    "without the tested rows.",
)


def answer(results: Results) -> Iterator[Block]:
    findings = list(what_matters(results))
    if not (findings or results.contests):
        yield Finding("No run has finished", ["The comparison below gives each cause."])
        return
    yield from findings
    uses = HoldoutUses(results.store)
    for contest in results.contests:
        if findings:
            title = f"{contest.name}: the full model"
            yield Finding(title, _on_each_part(results, contest, uses))
        else:
            yield _contest(results, contest, uses)
    yield from _KEY


def _contest(results: Results, contest: Contest, uses: HoldoutUses) -> Finding:
    run = contest.run
    headline, reasons = _outcome(results, contest)
    if _may_be_chance(results, run):
        headline = f"not clearly better than chance in cross-validation. {headline}"
    if corrected := measures_of(run.metrics, CORRECTED):
        values = ", ".join(
            f"{METRIC_TITLES[name]} {figure(each)}" for name, each in corrected.items()
        )
        reasons.append(
            "The best of several models looks better than it is. With that bias removed, "
            f"cross-validation gives {values}."
        )
    return Finding(
        f"{contest.name}: {headline}",
        _on_each_part(results, contest, uses) + reasons,
        subtitle=against_baselines(results, run),
    )


def _on_each_part(results: Results, contest: Contest, uses: HoldoutUses) -> list[str]:
    run = contest.run
    seed = f" (seed {run.params['seed']})" if len(contest.candidates[contest.leader]) > 1 else ""
    sentences = []
    for part in tested_parts(results, run):
        sentences.append(describe_part(results, run, part, seed))
        if part == HOLDOUT:
            sentences.append(uses.statement(run))
    if f"{HOLDOUT}.n" in run.metrics and run.params.get("final") == "all":
        sentences.append(
            "The stored model was then refitted with the hold-out too, so no figure here tests "
            "that fit."
        )
    return sentences


def _may_be_chance(results: Results, run: RunRecord) -> bool:
    """By ROC-AUC, at the level of a 95% interval."""
    own = Evidence.of([results.predictions(run)], within=within(run, CV))
    ranking = roc_auc_over_chance(own.labels, own.scores, own.clusters, own.groups, tail=0.025)
    return ranking.value <= ranking.noise


def _outcome(results: Results, contest: Contest) -> tuple[str, list[str]]:
    """How the selection ended for the leader: a headline and its grounds."""
    run, leader = contest.run, contest.leader
    reasons = [f"In cross-validation: {run.tags['selection']}"] if "selection" in run.tags else []
    if len(contest.candidates) == 1 or results.is_ablation:
        part = HOLDOUT if f"{HOLDOUT}.pr_auc" in run.metrics else CV
        value = figure(metric(run, f"{part}.pr_auc"))
        alone = f"has a {part_title(part).lower()} PR-AUC of {value}"
        return f"{leader} {defeat(results.store, run) or alone}", reasons
    if not run.selected:
        return f"nothing is selected. The best by cross-validated PR-AUC is {leader}", reasons
    rival = closest_rival(results, contest)
    if not rival.gains:
        return f"{leader} wins", [*reasons, f"It shares no folds with {rival.name}."]
    gains = "; ".join(f"{METRIC_TITLES[name]} {signed(gain)}" for name, gain in rival.gains.items())
    measure = f"cross-validated {METRIC_TITLES[rival.measure]}"
    return (
        _OVER_RIVAL[rival.verdict].format(leader=leader, rival=rival.name, measure=measure),
        [
            *reasons,
            f"Its closest rival is {rival.name}. On the same cross-validation folds, the winner "
            f"differs from it by: {gains}.",
        ],
    )


@dataclass(frozen=True)
class Rival:
    """`gains` are the winner's figures less this rival's, in the deciding `measure` and PR-AUC."""

    name: str
    measure: str
    gains: dict[str, Difference]

    @property
    def verdict(self) -> LeadVerdict:
        if (gain := self.gains.get(self.measure)) is None:
            return LeadVerdict.UNTESTED
        if self.measure in LOSSES:
            gain = Difference(-gain.estimate, -gain.high, -gain.low)
        return LeadVerdict.of(gain)


def closest_rival(results: Results, contest: Contest) -> Rival:
    """The best one that the winner does not clearly beat or, if it beats them all, the best."""
    others = dict(contest.candidates)
    winner, measure = others.pop(contest.leader), _deciding_measure(results, contest.run)
    sign = 1 if measure in LOSSES else -1

    def place(name: str) -> float:
        return sign * mean_metric(others[name], f"{CV}.{measure}", missing=sign * math.inf)

    beaten = []
    for name in sorted(others, key=place):
        own = "pr_auc" if math.isinf(place(name)) else measure
        rival = Rival(name, own, _gains(results, winner, others[name], [own, "pr_auc"]))
        if rival.verdict != LeadVerdict.AHEAD:
            return rival
        beaten.append(rival)
    return beaten[0]


def _deciding_measure(results: Results, run: RunRecord) -> str:
    """The selection rule's, if the run logged it."""
    rule = SelectionRule(**results.store.read_config(run)["grouping"].get("selection") or {})
    logged = (name for name in (rule.metric, rule.maximise) if f"{CV}.{name}" in run.metrics)
    return next(logged, "pr_auc")


def _gains(
    results: Results, winner: list[RunRecord], rival: list[RunRecord], measures: list[str]
) -> dict[str, Difference]:
    """Each seed counts as further repeats. Without shared folds there are no gains."""
    theirs = {run.tags["folds_hash"]: run for run in rival}
    pairs = [(theirs[key], run) for run in winner if (key := run.tags["folds_hash"]) in theirs]
    if not pairs:
        return {}

    def stacked(runs: tuple[RunRecord, ...]) -> pd.DataFrame:
        repeats = [rows for run in runs for rows in results.repeats(run, CV)]
        return pd.concat(rows.assign(repeat=number) for number, rows in enumerate(repeats))

    before, after = map(stacked, zip(*pairs, strict=True))
    changes = paired_changes(before, after, within(winner[0], CV), measures)
    return {row["metric"]: Difference(row["change"], row["low"], row["high"]) for row in changes}

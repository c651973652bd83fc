"""Which model won, by how much, and how sure that is."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.dataset import HOLDOUT
from cbexp.report.ablation import SIGNIFICANT, TITLES, arm_labels
from cbexp.report.document import Block, Finding
from cbexp.report.leads import verdict
from cbexp.report.results import (
    Contest,
    Results,
    comparators,
    mean_metric,
    metric,
    part_title,
    within,
)
from cbexp.report.views import figure, p_value, with_interval
from cbexp.search.pairing import paired_changes
from cbexp.search.predictions import CV
from cbexp.tracking.records import RunRecord

_ARMS_NAMED = 5
_HEADLINES = {
    "clearly ahead": "{leader} wins, clearly ahead of {rival} ({lead})",
    "clearly behind": "{leader} is selected, though clearly behind {rival} ({lead})",
    "within noise": "{leader} wins, but its margin over {rival} ({lead}) is within noise",
    "too few rows to tell": "{leader} wins, but its lead over {rival} cannot be tested",
}


def answer(results: Results) -> Iterator[Block]:
    changes = results.table(results.subject, "ablation")
    if len(changes):
        for _, own in changes.groupby("reference_run_id", sort=False):
            yield _ablation(own)
        return
    if not results.contests:
        yield Finding("No run has finished", ["The comparison below gives each cause."])
        return
    for contest in results.contests:
        yield _contest(results, contest)
    yield (
        "Brackets hold 95% intervals, and a lead is clear when its interval excludes 0. The "
        "winner's cross-validated figures are somewhat flattering, because they chose it. The "
        "hold-out took no part in the choice."
    )


def _contest(results: Results, contest: Contest) -> Finding:
    run = contest.run
    part = HOLDOUT if f"{HOLDOUT}.pr_auc" in run.metrics else CV
    headline = (
        f"{contest.leader} has a {part_title(part).lower()} PR-AUC of "
        f"{figure(metric(run, f'{part}.pr_auc'))}"
    )
    reasons = [run.tags["selection"]] if "selection" in run.tags else []
    if len(contest.candidates) > 1 and not results.is_ablation:
        won, reason = _against_rival(results, contest)
        headline = won if run.selected else f"nothing is selected; {contest.leader} comes nearest"
        reasons += [reason] if run.selected else []
    seed = f" (seed {run.params['seed']})" * (len(contest.candidates[contest.leader]) > 1)
    reasons += [_standing(results, run, each, seed) for each in dict.fromkeys([CV, part])]
    return Finding(f"{contest.name}: {headline}", reasons)


def _against_rival(results: Results, contest: Contest) -> tuple[str, str]:
    """A headline and its grounds, by the measure that decided against the runner-up."""
    rival, deciding = _runner_up(results, contest)
    changes = _paired(results, contest.candidates[contest.leader], contest.candidates[rival])
    if not changes:
        return f"{contest.leader} wins", f"It shares no folds with {rival}, so no test pairs them."
    deciding = "pr_auc" if pd.isna(changes[deciding][0]) else deciding
    leads = [
        f"{TITLES[name]} {with_interval(*changes[name], '+.3f')}, {verdict(*changes[name][1:])}"
        for name in dict.fromkeys([deciding, "pr_auc"])
    ]
    lead = f"{TITLES[deciding]} {changes[deciding][0]:+.3f}"
    headline = _HEADLINES[verdict(*changes[deciding][1:])]
    return (
        headline.format(leader=contest.leader, rival=rival, lead=lead),
        f"Against the runner-up, {rival}, on the same folds: {'; '.join(leads)}.",
    )


def _runner_up(results: Results, contest: Contest) -> tuple[str, str]:
    """Among rivals that beat the rule's comparators, MCC decides. The others lost on PR-AUC."""
    rule = results.store.read_config(contest.run)["grouping"].get("selection") or {}
    others = {name: runs for name, runs in contest.candidates.items() if name != contest.leader}
    qualified = [
        name
        for name, runs in others.items()
        if all(mean_metric(runs, f"cv.{tool}.pr_auc_lead") > 0 for tool in rule.get("beat") or ())
    ]
    measure = "mcc" if qualified and rule.get("maximise", "mcc") == "mcc" else "pr_auc"

    def standing(name: str) -> list[float]:
        return [mean_metric(others[name], f"cv.{each}", missing=-1) for each in (measure, "pr_auc")]

    return max(qualified or others, key=standing), measure


def _paired(
    results: Results, leader: list[RunRecord], rival: list[RunRecord]
) -> dict[str, tuple[float, float, float]]:
    """The leader's gains with their intervals. Each seed counts as further repeats."""
    theirs = {run.tags["folds_hash"]: run for run in rival}
    pairs = [(theirs[key], run) for run in leader if (key := run.tags["folds_hash"]) in theirs]
    if not pairs:
        return {}

    def stacked(runs: tuple[RunRecord, ...]) -> pd.DataFrame:
        repeats = [rows for run in runs for rows in results.repeats(run, CV)]
        return pd.concat(rows.assign(repeat=number) for number, rows in enumerate(repeats))

    before, after = map(stacked, zip(*pairs, strict=True))
    changes = paired_changes(before, after, within(leader[0], CV))
    return {row["metric"]: (row["change"], row["low"], row["high"]) for row in changes}


def _standing(results: Results, run: RunRecord, part: str, seed: str) -> str:
    """The run's PR-AUC on a part, against chance and the comparator that it leads by least."""
    value, low, high, chance = (
        metric(run, f"{part}.{name}") for name in ("pr_auc", "pr_auc_low", "pr_auc_high", "chance")
    )
    inside = f" within each {column}" if (column := within(run, part)) else ""
    sentence = (
        f"{part_title(part)} PR-AUC{inside}{seed} is {with_interval(value, low, high)}, where "
        f"chance is {figure(chance)}."
    )
    if not (others := comparators(run, part)):
        return sentence
    nearest = min(others, key=lambda name: metric(run, f"{part}.{name}.pr_auc_lead"))
    lead = results.lead(run, part, nearest)
    gain, shared = lead.pr_auc, len(lead.labels)
    rows = f" on the {shared:,} rows that both score" * (shared < metric(run, f"{part}.n"))
    tested = f" (one-sided permutation p: {p_value(lead.permutation_p())})" if part != CV else ""
    return (
        f"{sentence} Against the strongest baseline, {others[nearest].title}{rows}: "
        f"{with_interval(gain.estimate, gain.low, gain.high, '+.3f')}, "
        f"{verdict(gain.low, gain.high)}{tested}."
    )


def _ablation(changes: pd.DataFrame) -> Finding:
    arms = changes[changes["metric"] == "pr_auc"].assign(name=arm_labels).sort_values("change")
    clear = arms[arms["p_holm"] < SIGNIFICANT]
    named = (clear if len(clear) else arms.head(1)).head(_ARMS_NAMED)
    reasons = [
        f"{arm['name']}: {with_interval(arm['change'], arm['low'], arm['high'], '+.3f')}, "
        f"adjusted p: {p_value(arm['p_holm'])}."
        for arm in named.to_dict("records")
    ]
    full = changes.loc[changes["metric"] == "pr_auc", "reference"].iloc[0]
    return Finding(
        f"{arms['reference_name'].iloc[0]}: {len(clear) or 'none'} of {len(arms)} changes "
        f"{'moves' if len(clear) < 2 else 'move'} PR-AUC beyond noise",
        [
            f"The full model has PR-AUC {figure(full)}. The costliest change is named first. "
            "P-values are adjusted for the number of tests, and the 95% intervals are not.",
            *reasons,
        ],
    )

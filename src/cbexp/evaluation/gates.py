"""What a model must show, in cross-validation alone, before it becomes champion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cbexp.config.settings import GateBounds
from cbexp.dataset import CLUSTER, class_weights_of
from cbexp.evaluation.predictions import repeats_of
from cbexp.stats import skill
from cbexp.stats.partition import linked_rows, value_codes
from cbexp.stats.proportions import exact_lower_bound

CALL_KINDS = ("positive", "negative")
USUAL_MIN_CALLS, USUAL_MIN_PRECISION = 30, 0.8
_FALSE_ALARM = 0.01
"""How often noise alone may make a sound model's calibration, or a kind of call, look wrong."""
_ODDS_KEPT = 0.8
"""Calls that keep this share of their promised odds of being right are near enough."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays with an entry for each cross-validated row.

    Attributes:
        scores: One array for each repeat of each seed, as are the thresholds `low` and `high`.
        clusters: Numbers the sets of rows that are not independent, such as families.
        groups: Numbers the groups that ranking is measured within. It is all 0 if pooled.
        weights: Of each row's class, for every measure but ranking.
    """

    ids: pd.Index
    labels: np.ndarray
    scores: np.ndarray
    low: np.ndarray
    high: np.ndarray
    clusters: np.ndarray
    groups: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        seeds: Sequence[pd.DataFrame],
        split_group: str | None = None,
        within: str | None = None,
    ) -> Evidence:
        """From each seed's predictions. `split_group` is what their folds kept together."""
        repeats = [
            rows.set_index("id") for predictions in seeds for rows in repeats_of(predictions)
        ]
        rows = repeats[0]
        columns = ["score", "threshold_low", "threshold_high"]
        scores, low, high = np.stack(
            [repeat[columns].loc[rows.index].to_numpy(dtype=float).T for repeat in repeats], axis=1
        )
        # Within a group, what its rows have in common has already been taken out.
        together = [name for name in (CLUSTER, split_group) if name in rows and name != within]
        alone = np.arange(len(rows))
        clusters = linked_rows([alone, *(value_codes(rows[name]) for name in together)])
        groups = pd.factorize(rows[within])[0] if within else np.zeros_like(alone)
        labels = rows["label"].to_numpy(dtype=int)
        clusters, weights = pd.factorize(clusters)[0], class_weights_of(rows)
        return cls(rows.index, labels, scores, low, high, clusters, groups, weights)

    def only(self, ids: pd.Index) -> Evidence:
        rows = self.ids.get_indexer(ids)
        return replace(
            self,
            ids=ids,
            labels=self.labels[rows],
            scores=self.scores[:, rows],
            low=self.low[:, rows],
            high=self.high[:, rows],
            clusters=pd.factorize(self.clusters[rows])[0],
            groups=self.groups[rows],
            weights=self.weights[rows],
        )

    def calls(self, kind: str) -> Calls:
        """The `positive` or `negative` calls. A cluster counts once, and repeats are averaged."""
        if kind == "positive":
            made, right, promised = self.scores >= self.high, self.labels, self.high
        else:
            made, right, promised = self.scores <= self.low, 1 - self.labels, 1 - self.low
        shares = made / np.bincount(self.clusters)[self.clusters] / len(self.scores)
        shares *= self.weights / self.weights.max()  # No call counts for more than one.
        count = float(shares.sum())
        promise = float((shares * promised).sum() / count) if count else np.nan
        return Calls(round(count, 9), round(float((shares * right).sum()), 9), promise)


@dataclass(frozen=True)
class Calls:
    """`promise` is the share that must be right if scores at the threshold are true risks."""

    count: float
    right: float
    promise: float


@dataclass(frozen=True)
class Verdict:
    """One gate's result. A binding gate is one that `--force` cannot override.

    Attributes:
        why: What it means that the gate failed, and what may help. Empty if it passed.
    """

    gate: str
    figure: str
    bound: str
    passed: bool
    binding: bool = False
    why: str = ""

    def failing_means(self, why: str) -> Verdict:
        return self if self.passed else replace(self, why=why)


class Gates(GateBounds):
    """The bounds, and what each asks of a model."""

    def comparators(
        self, seeds: Sequence[Mapping[str, float]], titles: Mapping[str, str]
    ) -> list[Verdict]:
        """From each seed's logged metrics. `titles` has what people call each comparator."""
        verdicts = []
        for tool in self.beat or ():
            lead = float(np.mean([seed.get(f"cv.{tool}.pr_auc_lead", np.nan) for seed in seeds]))
            gate = f"PR-AUC lead over {titles.get(tool, tool)}"
            verdicts.append(Verdict(gate, signed(lead), "> 0", lead > 0))
        return verdicts

    def beyond_noise(self, evidence: Evidence, rivals: int = 1) -> list[Verdict]:
        """The best of several rivals on noise is luckier than one, so they share the allowance."""
        cases = evidence.labels, evidence.scores, evidence.clusters
        ranking = skill.roc_auc_over_chance(*cases, evidence.groups, self.luck / rivals)
        brier = skill.brier_skill(*cases, (1 - self.confidence) / rivals, evidence.weights)
        return [
            _above_noise("beats chance (ROC-AUC)", ranking).failing_means(
                "It ranks the rows no better than luck could. It needs more rows or other features."
            ),
            _above_noise("beats a constant score (Brier skill)", brier).failing_means(
                "Its scores are not clearly better than giving every row the same risk."
            ),
        ]

    def calibration(self, evidence: Evidence) -> Verdict:
        """It fails only for a gap that is both material and beyond noise."""
        gap = skill.calibration_gap(
            evidence.labels, evidence.scores, evidence.clusters, _FALSE_ALARM, evidence.weights
        )
        # The same gap matters more for a rare outcome. The factor is 1 for even classes.
        share = np.average(evidence.labels, weights=evidence.weights)
        material = self.calibration_gap * 2 * np.sqrt(share * (1 - share))
        bound = float(np.hypot(material, gap.noise))
        gate = "is calibrated (gap from observed risk)"
        return Verdict(
            gate, _plain(gap.value), f"<= {bound:.3f}", gap.value <= bound
        ).failing_means(
            "Its scores do not match the observed share of positives, so they cannot be read as "
            "probabilities. If it was trained with calibration=none, try calibration=sigmoid."
        )

    def calls(self, evidence: Evidence, learned_precision: float | None = None) -> list[Verdict]:
        """Each kind of call that is made, then any that is demanded.

        Args:
            learned_precision: What the thresholds were learned to reach, if they were.
        """
        made = {kind: evidence.calls(kind) for kind in CALL_KINDS}
        promises = [
            _keeps_promise(kind, calls, max(calls.promise, learned_precision or 0))
            for kind, calls in made.items()
            if calls.count
        ]
        kind = self.calls_judged or "positive"
        return promises + self._demands(kind, made[kind])

    def _demands(self, kind: str, calls: Calls) -> list[Verdict]:
        min_calls, min_precision = self.min_calls, self.min_precision
        if self.calls_judged:
            min_calls = USUAL_MIN_CALLS if min_calls is None else min_calls
            min_precision = USUAL_MIN_PRECISION if min_precision is None else min_precision
        verdicts = []
        if min_calls:
            enough = calls.count >= min_calls
            verdicts.append(Verdict(f"{kind} calls", _count(calls), f">= {min_calls}", enough))
        if min_precision:
            least = float(exact_lower_bound(calls.right, calls.count, 1 - self.confidence))
            gate = f"precision of {kind} calls, {self.confidence:.0%} lower bound"
            figure = f"{least:.3f} (observed {calls.right / calls.count:.3f})" if least else "n/a"
            verdicts.append(Verdict(gate, figure, f">= {min_precision:g}", least >= min_precision))
        return verdicts


def _above_noise(gate: str, found: skill.Skill) -> Verdict:
    return Verdict(gate, _plain(found.value), f"> {_plain(found.noise)}", found.value > found.noise)


def _keeps_promise(kind: str, calls: Calls, promise: float) -> Verdict:
    """A few calls prove nothing either way, so only those that are clearly worse fail."""
    near_enough = _ODDS_KEPT * promise / (_ODDS_KEPT * promise + 1 - promise)
    most = 1 - float(exact_lower_bound(calls.count - calls.right, calls.count, _FALSE_ALARM))
    return Verdict(
        f"{kind} calls are right",
        f"{calls.right / calls.count:.1%} of {_count(calls)}",
        f"not clearly below {promise:.0%}",
        most >= near_enough,
    ).failing_means(f"Its {kind} calls are wrong more often than their threshold implies.")


def _count(calls: Calls) -> str:
    return f"{calls.count:.3g}" if calls.count < 100 else f"{calls.count:.0f}"


def _plain(value: float) -> str:
    return "n/a" if np.isnan(value) else f"{value:.3f}"


def signed(value: float) -> str:
    return "n/a" if np.isnan(value) else f"{value:+.3f}"

"""Time to a first event, with right censoring."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from scipy.sparse.csgraph import connected_components
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

_Z_95 = stats.norm.isf(0.025)


@dataclass(frozen=True)
class FollowUp:
    """Each person's time, and whether it ended in the event (1) or in censoring (0)."""

    times: np.ndarray
    events: np.ndarray

    def kaplan_meier(self) -> pd.DataFrame:
        """`survival` from each `time` on, with a 95% interval on the log scale, as R gives it.

        The curve starts at time 0 and ends at the last follow-up.
        """
        steps = [(0.0, 1.0, 0.0)]
        if self.events.any():
            fit = SurvfuncRight(self.times, self.events)
            steps += zip(fit.surv_times, fit.surv_prob, fit.surv_prob_se, strict=True)
        time, survival, error = np.array([*steps, (self.times.max(), *steps[-1][1:])]).T
        spread = np.exp(_Z_95 * error / np.where(survival > 0, survival, np.nan))
        bounds = {"low": survival / spread, "high": np.minimum(survival * spread, 1)}
        return pd.DataFrame({"time": time, "survival": survival, **bounds})

    def risk_by(self, time: float) -> tuple[float, float, float]:
        """The chance of an event by then, with its interval. Unknown past the last follow-up."""
        curve = self.kaplan_meier()
        step = curve[curve["time"] <= time].iloc[-1]
        if time > self.times.max() and step["survival"] > 0:
            return np.nan, np.nan, np.nan
        if step["survival"] == 1:
            # Greenwood's variance is 0 before the first event, which is no certainty.
            return 0.0, np.nan, np.nan
        return 1 - step["survival"], 1 - step["high"], 1 - step["low"]

    def events_while_followed(self, other: FollowUp) -> int:
        """Those of our events at which someone of the other group was still at risk."""
        return int(self.events[self.times <= other.times.max()].sum())


@dataclass(frozen=True)
class HazardRatio:
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


def _joined(groups: Sequence[FollowUp]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everyone's time, event and group number."""
    numbers = np.repeat(np.arange(len(groups)), [len(group.times) for group in groups])
    times = np.concatenate([group.times for group in groups])
    return times, np.concatenate([group.events for group in groups]), numbers


def log_rank(group: FollowUp, reference: FollowUp) -> float:
    """The two-sided p-value, or NaN if no event tells the groups apart."""
    try:
        with np.errstate(divide="ignore", invalid="ignore"):
            # Its own p-value is one minus a probability, which rounds small ones to 0.
            return float(stats.chi2.sf(survdiff(*_joined([group, reference]))[0], 1))
    except np.linalg.LinAlgError:
        return np.nan


def hazard_ratios(groups: Sequence[FollowUp]) -> dict[tuple[int, int], HazardRatio]:
    """Each group against each later one, from one Cox model with Efron's ties and Wald's test.

    A ratio would be 0 or infinite, and is left undefined, unless each of the two groups has an
    event while the other is followed, or they are so linked through further groups.
    """
    ratios = dict.fromkeys(combinations(range(len(groups)), 2), HazardRatio())
    links = [[own.events_while_followed(other) for other in groups] for own in groups]
    count, components = connected_components(np.array(links), connection="strong")
    for members in (np.flatnonzero(components == component) for component in range(count)):
        if len(members) < 2:
            continue
        times, events, numbers = _joined([groups[member] for member in members.tolist()])
        indicators = np.eye(len(members))[:, 1:]
        fit = PHReg(times, indicators[numbers], events, ties="efron").fit()
        for first, second in combinations(range(len(members)), 2):
            contrast = fit.t_test(indicators[first] - indicators[second])
            estimate, low, high = np.exp([contrast.effect[0], *contrast.conf_int()[0]])
            pair = int(members[first]), int(members[second])
            ratios[pair] = HazardRatio(estimate, low, high, float(contrast.pvalue))
    return ratios

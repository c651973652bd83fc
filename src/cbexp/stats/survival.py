"""Time to a first event, with right censoring."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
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


def _joined(group: FollowUp, reference: FollowUp) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    member = np.repeat([1.0, 0.0], [len(group.times), len(reference.times)])
    return (
        np.append(group.times, reference.times),
        np.append(group.events, reference.events),
        member,
    )


def log_rank(group: FollowUp, reference: FollowUp) -> float:
    """The two-sided p-value, or NaN if no event tells the groups apart."""
    try:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(survdiff(*_joined(group, reference))[1])
    except np.linalg.LinAlgError:
        return np.nan


def hazard_ratio(group: FollowUp, reference: FollowUp) -> HazardRatio:
    """Cox's model with Efron's ties, its 95% interval and Wald's test.

    The estimate is 0 or infinite unless each group has an event while the other is followed, and
    is then left undefined.
    """
    if not (group.events_while_followed(reference) and reference.events_while_followed(group)):
        return HazardRatio()
    times, events, member = _joined(group, reference)
    fit = PHReg(times, member[:, None], events, ties="efron").fit()
    low, high = np.exp(fit.conf_int()[0])
    return HazardRatio(float(np.exp(fit.params[0])), float(low), float(high), float(fit.pvalues[0]))

"""Odds ratios of carrying a variant, in cases against controls."""

from __future__ import annotations

import math
from dataclasses import dataclass

from scipy.stats.contingency import odds_ratio as conditional_odds_ratio
from statsmodels.stats.contingency_tables import Table2x2


@dataclass(frozen=True)
class OddsRatio:
    """`method` says how the interval was found, or that there is none."""

    estimate: float
    low: float
    high: float
    method: str


def odds_ratio(
    case_carriers: float, cases: int, control_carriers: float, controls: int, level: float = 0.95
) -> OddsRatio:
    """With Woolf's interval on the log scale or, where a cell is empty, the exact one.

    An empty cell makes the estimate 0 or infinite, and only one end of its interval informs. No
    constant is added to hide that. Carriers may be fractional, as when derived from frequencies;
    the exact interval rounds them up to whole people.
    """
    if case_carriers + control_carriers in (0, cases + controls):
        return OddsRatio(math.nan, math.nan, math.nan, "not estimable")
    table = [
        [case_carriers, cases - case_carriers],
        [control_carriers, controls - control_carriers],
    ]
    if min(map(min, table)) > 0:
        woolf = Table2x2(table, shift_zeros=False)
        low, high = woolf.oddsratio_confint(1 - level)
        return OddsRatio(woolf.oddsratio, low, high, "Woolf")
    exact = conditional_odds_ratio([[math.ceil(round(n, 6)) for n in row] for row in table])
    low, high = exact.confidence_interval(level)
    return OddsRatio(exact.statistic, low, high, "exact")

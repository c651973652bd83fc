"""Whether a lead looks upside down, as when its cables are swapped or its gain has the wrong sign.

Disease can turn any one wave over, so four clues vote. A heart can still outvote them, which is
why such a lead is flagged and not refused.
"""

from __future__ import annotations

import numpy as np

from cbexp.studies.stress_test.signal.beats import (
    BEAT_OFFSETS,
    above_chord,
    beat_interval,
    delineate,
    median_beat,
)

# How much each of `_clues` says that a lead is upright. These are the rounded weights of a logistic
# regression on PTB-XL's folds 1 to 4. Lead III is absent, since it normally points either way.
_WEIGHTS = {
    "i": (1, 4, 2, 1),
    "ii": (2, 2, 2, 2),
    "avr": (-1, -3, -2, -1),
    "avl": (0, 3, 2, 1),
    "avf": (2, 1, 2, 1),
    "v1": (0, -3, -1, 2),
    "v2": (0, -2, 2, 3),
    "v3": (1, -1, 2, 3),
    "v4": (1, 0, 2, 3),
    "v5": (1, 3, 1, 3),
    "v6": (2, 3, 1, 2),
}
_INVERTED_BELOW = -2
_CLEAR_P_MILLIVOLTS, _CLEAR_T_MILLIVOLTS, _CLEAR_SLOPE_BALANCE = 0.05, 0.15, 0.2


def looks_inverted(name: str, lead: np.ndarray, peaks: np.ndarray) -> bool:
    """Judge a 500 Hz lead by its median beat. One whose direction is unknown is never flagged."""
    weights = _WEIGHTS.get(name.casefold())
    return weights is not None and bool(_clues(lead, peaks) @ weights < _INVERTED_BELOW)


def _clues(lead: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """From -1 to 1: P points up, QRS points up, T points up, QRS falls faster than it rises."""
    beat = median_beat(lead, peaks)
    waves = delineate(beat, beat_interval(peaks))

    def between(first: int, last: int) -> np.ndarray:
        return beat[first - BEAT_OFFSETS[0] : last - BEAT_OFFSETS[0] + 1]

    p = above_chord(between(waves.p_onset, waves.p_end))
    qrs = between(waves.qrs_onset, waves.qrs_end)
    t = above_chord(between(waves.t_onset, waves.t_end))
    clues = [
        (p.max() + p.min()) / _CLEAR_P_MILLIVOLTS,
        _balance(qrs - qrs[0]),
        (t.max() + t.min()) / _CLEAR_T_MILLIVOLTS,
        -_balance(np.diff(qrs, prepend=qrs[0])) / _CLEAR_SLOPE_BALANCE,
    ]
    return np.clip(clues, -1, 1)


def _balance(values: np.ndarray) -> float:
    """1 if the values reach only above zero, -1 if only below, and 0 if equally far both ways."""
    return float((values.max() + values.min()) / (np.ptp(values) + 1e-12))

"""The change in ST level between phases, under every setting of the published grid."""

from __future__ import annotations

from itertools import product

import numpy as np

from cbexp.studies.stress_test.signal.beats import beat_interval, median_beat
from cbexp.studies.stress_test.signal.delineation import delineate, samples
from cbexp.studies.stress_test.signal.phases import PIECE_SECONDS, piece_starts
from cbexp.studies.stress_test.signal.preprocessing import RATE
from cbexp.studies.stress_test.signal.survey import Survey

PHASES = ("stress", "recovery")
AGGREGATIONS = ("mean", "median", "min", "max")
PR_MILLISECONDS = (20, 40, 100)
GRID = list(product(PHASES, AGGREGATIONS, PR_MILLISECONDS))
_HALF_WINDOW = samples(10)


def beat_levels(lead: np.ndarray, peaks: np.ndarray, st: range, pr: range) -> np.ndarray:
    """Each beat's mean over the samples `st` less its mean over `pr`, counted from its peak."""
    return lead[peaks[:, None] + st].mean(axis=1) - lead[peaks[:, None] + pr].mean(axis=1)


def st_changes(lead: np.ndarray, found: Survey, st_ms: int, pr_is_window: bool) -> np.ndarray:
    """Millivolts for each entry of `GRID`. A resting ECG gives its ST level itself.

    Each 2-6-2 sequence gives one difference, and the aggregation runs over the sequences.

    Args:
        st_ms: How long after the end of the QRS complex the ST level is read.
        pr_is_window: The PR parameter is the length of a window that ends at the QRS onset.
            Otherwise it is how long before the onset the baseline is read.
    """
    levels = {
        phase: _piece_levels(lead, found, phase, st_ms, pr_is_window) for phase in found.windows
    }
    if "rest" in levels:
        changes = dict.fromkeys(PHASES, levels["rest"])
    else:
        changes = {phase: levels[phase] - levels["pre"] for phase in PHASES}
    return np.array(
        [
            getattr(np, aggregation)(changes[phase][PR_MILLISECONDS.index(pr_ms)])
            for phase, aggregation, pr_ms in GRID
        ]
    )


def _piece_levels(
    lead: np.ndarray, found: Survey, phase: str, st_ms: int, pr_is_window: bool
) -> np.ndarray:
    """The ST level of each sequence's piece of a phase, one row for each PR parameter."""
    peaks = found.peaks(phase)
    waves = delineate(median_beat(lead, peaks), beat_interval(peaks))
    starts, length = piece_starts(found.windows)[phase], PIECE_SECONDS[phase] * RATE
    distance = np.abs(peaks - (starts[:, None] + length / 2))
    # A piece that holds no whole beat borrows the nearest one.
    in_piece = distance <= np.maximum(distance.min(axis=1, keepdims=True), length / 2)
    st = _around(waves.qrs_end + samples(st_ms))
    rows = []
    for pr_ms in PR_MILLISECONDS:
        before = waves.qrs_onset - samples(pr_ms)
        pr = range(before, waves.qrs_onset) if pr_is_window else _around(before)
        rows.append(in_piece @ beat_levels(lead, peaks, st, pr) / in_piece.sum(axis=1))
    return np.array(rows)


def _around(sample: int) -> range:
    return range(sample - _HALF_WINDOW, sample + _HALF_WINDOW + 1)

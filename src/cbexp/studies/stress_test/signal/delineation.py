"""The borders of the P, QRS and T waves, found on a median beat."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from cbexp.studies.stress_test.signal.beats import BEAT_OFFSETS
from cbexp.studies.stress_test.signal.preprocessing import RATE

SEGMENTS = ("P", "PR", "QRS", "ST", "T", "TP")
_PEAK = int(-BEAT_OFFSETS[0])
# Shares of the steepest slope, chosen on the odd-numbered records of LUDB.
_LEVEL_BEFORE_QRS, _LEVEL_AFTER_QRS = 0.035, 0.08


class Waves(NamedTuple):
    """Where each of `SEGMENTS` begins, in samples from the QRS peak."""

    p_onset: int
    p_end: int
    qrs_onset: int
    qrs_end: int
    t_onset: int
    t_end: int


def samples(milliseconds: float) -> int:
    return round(milliseconds * RATE / 1000)


def delineate(beat: np.ndarray, interval: float) -> Waves:
    """Delineate a median beat whose neighbours are `interval` samples away."""
    qrs_onset, qrs_end = _qrs_borders(beat)
    slow_waves = beat.copy()
    slow_waves[qrs_onset:qrs_end] = np.linspace(beat[qrs_onset], beat[qrs_end], qrs_end - qrs_onset)
    slow_waves = gaussian_filter1d(slow_waves, samples(8))

    p_first = min(max(_PEAK - int(0.35 * interval), 0), qrs_onset - samples(60))
    t_last = max(min(_PEAK + int(0.68 * interval), len(beat) - 1), qrs_end + samples(100))
    p_onset, p_end = _wave_borders(slow_waves, p_first, qrs_onset)
    t_onset, t_end = _wave_borders(slow_waves, qrs_end + samples(40), t_last)
    return Waves(*(at - _PEAK for at in (p_onset, p_end, qrs_onset, qrs_end, t_onset, t_end)))


def _qrs_borders(beat: np.ndarray) -> tuple[int, int]:
    """Walk outwards from the steepest slope until the trace stays level for a while."""
    slope = np.abs(gaussian_filter1d(beat, samples(4), order=1))
    core = slice(_PEAK - samples(50), _PEAK + samples(50))
    steepest = core.start + int(np.argmax(slope[core]))

    def steps_to_level(outwards: np.ndarray, share: float, quiet: int) -> int:
        ahead = maximum_filter1d(outwards, quiet, origin=-(quiet // 2))
        return int(np.argmax(ahead <= max(share * slope[steepest], ahead.min())))

    earlier = slope[_PEAK - samples(130) : min(steepest, _PEAK) + 1][::-1]
    later = slope[max(steepest, _PEAK) : _PEAK + samples(160)]
    return (
        min(steepest, _PEAK) - steps_to_level(earlier, _LEVEL_BEFORE_QRS, samples(10)),
        max(steepest, _PEAK) + steps_to_level(later, _LEVEL_AFTER_QRS, samples(16)),
    )


def _wave_borders(trace: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """The knees on either side of the largest hump between two samples."""
    hump = _above_chord(trace[first : last + 1])
    top = int(np.argmax(np.abs(hump)))
    hump = hump * np.sign(hump[top])
    onset = int(np.argmin(_above_chord(hump[: top + 1])))
    end = top + int(np.argmin(_above_chord(hump[top:])))
    return first + onset, first + end


def _above_chord(trace: np.ndarray) -> np.ndarray:
    return trace - np.linspace(trace[0], trace[-1], len(trace))


def label_segments(length: int, peaks: np.ndarray, waves: Waves) -> np.ndarray:
    """For each of `length` samples, the index in `SEGMENTS` of the segment that it lies in."""
    labels = np.full(length, SEGMENTS.index("TP"), dtype=np.int8)
    for segment in range(len(SEGMENTS) - 1):
        covered = (peaks[:, None] + np.arange(waves[segment], waves[segment + 1])).ravel()
        labels[covered[(covered >= 0) & (covered < length)]] = segment
    return labels

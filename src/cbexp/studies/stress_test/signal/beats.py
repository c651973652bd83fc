"""Finding heartbeats, the median beat of a stretch of signal, and the borders of its waves."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, percentile_filter
from scipy.signal import butter, sosfiltfilt

from cbexp.studies.stress_test.signal.preprocessing import RATE

BEAT_OFFSETS = np.arange(-150, 250)
"""The samples of a beat, counted from its QRS peak: 300 ms before it and 500 ms after."""

_PEAK_SEARCH_SECONDS = 0.05
_QRS_REACH_SECONDS = 0.1
_SNAP_SECONDS, _REFRACTORY_SECONDS = 0.16, 0.2
_SECONDS_JUDGED = 60
_QUIET_MILLIVOLTS = 0.005
_LEAST_SLOPE_SHARE, _BEATS_COMPARED = 0.25, 15

SEGMENTS = ("P", "PR", "QRS", "ST", "T", "TP")
_PEAK = int(-BEAT_OFFSETS[0])
# Shares of the steepest slope, chosen on the odd-numbered records of LUDB.
_LEVEL_BEFORE_QRS, _LEVEL_AFTER_QRS = 0.035, 0.08


@cache
def _qrs_band(rate: float) -> np.ndarray:
    return butter(2, (5, 30), "bandpass", fs=rate, output="sos")


def clarity(leads: np.ndarray, rate: float) -> np.ndarray:
    """How many times each row's QRS complexes stand above the rest, in its middle minute."""
    middle, reach = leads.shape[-1] // 2, int(_SECONDS_JUDGED * rate / 2)
    quick = sosfiltfilt(_qrs_band(rate), leads[..., max(middle - reach, 0) : middle + reach])
    floor, peaks = np.percentile(np.abs(quick), (50, 99), axis=1)
    return peaks / (floor + _QUIET_MILLIVOLTS)


def running_clarity(lead: np.ndarray, rate: float, block: int, span: int) -> np.ndarray:
    """The same for each run of `span` blocks of samples."""
    quick = np.abs(sosfiltfilt(_qrs_band(rate), lead))[: len(lead) // block * block]
    blocks = quick.reshape(-1, block)
    peaks = sliding_window_view(blocks.max(axis=1), span).max(axis=1)
    floor = np.median(sliding_window_view(blocks.mean(axis=1), span), axis=1)
    return peaks / (floor + _QUIET_MILLIVOLTS)


def likeness(leads: np.ndarray, beats: np.ndarray, rate: float) -> np.ndarray:
    """How well each row's beats correlate with later ones: near 1 for an ECG, and 0 for noise."""
    shapes = _complexes(leads, np.round(beats * rate).astype(int), rate)
    shapes /= np.linalg.norm(shapes, axis=-1, keepdims=True) + 1e-12
    # Every second or third beat may be ectopic, so the best of three distances counts.
    lags = range(1, min(len(beats), 4))
    pairs = ((shapes[:, :-lag] * shapes[:, lag:]).sum(axis=-1).mean(axis=1) for lag in lags)
    return np.max([np.zeros(len(leads)), *pairs], axis=0)


def find_beats(lead: np.ndarray, rate: float) -> np.ndarray:
    """The time of each QRS complex's main deflection, in seconds.

    The detector also marks P waves, T waves and noise, most of all in downward leads such as V1.
    Its marks move to a QRS complex within reach, and those that find none are left out.
    """
    from sleepecg import detect_heartbeats

    marks = detect_heartbeats(lead, rate)
    reach = round(_SNAP_SECONDS * rate)
    marks += np.abs(_complexes(lead, marks, rate, _SNAP_SECONDS)).argmax(axis=1) - reach
    peaks = _main_deflections(lead, marks, rate)
    slopes = np.abs(np.diff(_complexes(lead, peaks, rate))).max(axis=1)
    kept = slopes >= _LEAST_SLOPE_SHARE * percentile_filter(slopes, 70, _BEATS_COMPARED)
    twins = np.flatnonzero(np.diff(peaks) < _REFRACTORY_SECONDS * rate)
    kept[twins + (slopes[twins] >= slopes[twins + 1])] = False
    return peaks[kept] / rate


def _main_deflections(lead: np.ndarray, marks: np.ndarray, rate: float) -> np.ndarray:
    if not len(marks):
        return marks
    reach = round(_PEAK_SEARCH_SECONDS * rate)
    nearby = np.clip(marks[:, None] + np.arange(-reach, reach + 1), 0, len(lead) - 1)
    # All beats take the same direction, so that a complex with two equal lobes stays aligned.
    shapes = lead[nearby] - lead[nearby[:, [0, -1]]].mean(axis=1, keepdims=True)
    points_up = np.median(shapes.max(axis=1) + shapes.min(axis=1)) >= 0
    highest = np.argmax(shapes if points_up else -shapes, axis=1)
    return np.unique(nearby[np.arange(len(marks)), highest])


def _complexes(
    leads: np.ndarray, centres: np.ndarray, rate: float, seconds: float = _QRS_REACH_SECONDS
) -> np.ndarray:
    """The quick part of the trace, for `seconds` on either side of some samples."""
    offsets = np.arange(-round(seconds * rate), round(seconds * rate) + 1)
    excerpts = leads.take(centres[:, None] + offsets, axis=-1, mode="clip")
    return excerpts @ _band_matrix(rate, len(offsets))


@cache
def _band_matrix(rate: float, length: int) -> np.ndarray:
    return sosfiltfilt(_qrs_band(rate), np.eye(length))


def whole_beats(beats: np.ndarray, start: float, end: float) -> np.ndarray:
    """The 500 Hz sample of each beat that lies wholly between two times."""
    peaks = np.round(beats * RATE).astype(int)
    inside = (peaks + BEAT_OFFSETS[0] >= start * RATE) & (peaks + BEAT_OFFSETS[-1] < end * RATE - 1)
    return peaks[inside]


def median_beat(lead: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """The sample-wise median of beats, each moved to a common level just before its QRS."""
    stacked = lead[peaks[:, None] + BEAT_OFFSETS]
    before_qrs = (BEAT_OFFSETS >= -45) & (BEAT_OFFSETS < -25)
    return np.median(stacked - stacked[:, before_qrs].mean(axis=1, keepdims=True), axis=0)


def beat_interval(peaks: np.ndarray) -> float:
    """The usual number of samples from one beat to the next."""
    return float(np.median(np.diff(peaks)))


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
    hump = above_chord(trace[first : last + 1])
    top = int(np.argmax(np.abs(hump)))
    hump = hump * np.sign(hump[top])
    onset = int(np.argmin(above_chord(hump[: top + 1])))
    end = top + int(np.argmin(above_chord(hump[top:])))
    return first + onset, first + end


def above_chord(trace: np.ndarray) -> np.ndarray:
    return trace - np.linspace(trace[0], trace[-1], len(trace))


def label_segments(length: int, peaks: np.ndarray, waves: Waves) -> np.ndarray:
    """For each of `length` samples, the index in `SEGMENTS` of the segment that it lies in."""
    labels = np.full(length, SEGMENTS.index("TP"), dtype=np.int8)
    for segment in range(len(SEGMENTS) - 1):
        covered = (peaks[:, None] + np.arange(waves[segment], waves[segment + 1])).ravel()
        labels[covered[(covered >= 0) & (covered < length)]] = segment
    return labels

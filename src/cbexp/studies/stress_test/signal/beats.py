"""Finding heartbeats, and the typical beat of a stretch of signal."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import percentile_filter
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


@cache
def _qrs_band(rate: float) -> np.ndarray:
    return butter(2, (5, 30), "bandpass", fs=rate, output="sos")


def _middle_complexes(leads: np.ndarray, rate: float) -> np.ndarray:
    middle, reach = leads.shape[-1] // 2, int(_SECONDS_JUDGED * rate / 2)
    return sosfiltfilt(_qrs_band(rate), leads[..., max(middle - reach, 0) : middle + reach])


def clarity(leads: np.ndarray, rate: float) -> np.ndarray:
    """How many times each row's QRS complexes stand above the rest, in its middle minute."""
    floor, peaks = np.percentile(np.abs(_middle_complexes(leads, rate)), (50, 99), axis=1)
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
    marks = _detect(lead, rate)
    reach = round(_SNAP_SECONDS * rate)
    marks += np.abs(_complexes(lead, marks, rate, _SNAP_SECONDS)).argmax(axis=1) - reach
    peaks = _main_deflections(lead, marks, rate)
    slopes = np.abs(np.diff(_complexes(lead, peaks, rate))).max(axis=1)
    kept = slopes >= _LEAST_SLOPE_SHARE * percentile_filter(slopes, 70, _BEATS_COMPARED)
    twins = np.flatnonzero(np.diff(peaks) < _REFRACTORY_SECONDS * rate)
    kept[twins + (slopes[twins] >= slopes[twins + 1])] = False
    return peaks[kept] / rate


def unvetted_beats(lead: np.ndarray, rate: float, resting: bool) -> np.ndarray:
    """The detector's own marks. Under stress, a downward lead is also read upside down."""

    def unsteadiness(beats: np.ndarray) -> float:
        return np.abs(np.diff(np.log(np.diff(beats)))).mean() if len(beats) > 2 else np.inf

    down, up = np.percentile(_middle_complexes(lead, rate), (0.5, 99.5))
    readings = [lead, -lead] if -down > up and not resting else [lead]
    rhythms = (_main_deflections(own, _detect(own, rate), rate) / rate for own in readings)
    return min(rhythms, key=unsteadiness)


def _detect(lead: np.ndarray, rate: float) -> np.ndarray:
    from sleepecg import detect_heartbeats

    return detect_heartbeats(lead, rate)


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

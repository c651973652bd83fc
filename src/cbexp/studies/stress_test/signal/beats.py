"""Finding heartbeats, and the typical beat of a stretch of signal."""

from __future__ import annotations

from functools import cache

import numpy as np
from scipy.signal import butter, sosfiltfilt

from cbexp.studies.stress_test.signal.preprocessing import RATE

BEAT_OFFSETS = np.arange(-150, 250)
"""The samples of a beat, counted from its QRS peak: 300 ms before it and 500 ms after."""

_PEAK_SEARCH_SECONDS = 0.05
_SECONDS_JUDGED = 60


@cache
def _qrs_band(rate: float) -> np.ndarray:
    return butter(2, (5, 30), "bandpass", fs=rate, output="sos")


def clearest_lead(leads: np.ndarray, rate: float) -> int:
    """The row whose QRS complexes stand out most from the rest, in the middle of the recording."""
    middle, reach = leads.shape[1] // 2, int(_SECONDS_JUDGED * rate / 2)
    excerpt = leads[:, max(middle - reach, 0) : middle + reach]
    floor, peaks = np.percentile(np.abs(sosfiltfilt(_qrs_band(rate), excerpt)), (50, 99), axis=1)
    return int(np.argmax(peaks / (floor + 0.005)))


def find_beats(lead: np.ndarray, rate: float) -> np.ndarray:
    """The time of each QRS complex's main deflection, in seconds."""
    from sleepecg import detect_heartbeats

    found = detect_heartbeats(lead, rate)
    if not len(found):
        return np.empty(0)
    reach = round(_PEAK_SEARCH_SECONDS * rate)
    nearby = np.clip(found[:, None] + np.arange(-reach, reach + 1), 0, len(lead) - 1)
    # The detector marks upward peaks, which are side lobes where the complex points down.
    shapes = lead[nearby] - lead[nearby[:, [0, -1]]].mean(axis=1, keepdims=True)
    points_up = np.median(shapes.max(axis=1) + shapes.min(axis=1)) >= 0
    peaks = nearby[np.arange(len(found)), np.argmax(shapes if points_up else -shapes, axis=1)]
    return np.unique(peaks) / rate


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

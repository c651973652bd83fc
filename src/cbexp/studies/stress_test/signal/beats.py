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


def _middle_complexes(leads: np.ndarray, rate: float) -> np.ndarray:
    middle, reach = leads.shape[-1] // 2, int(_SECONDS_JUDGED * rate / 2)
    return sosfiltfilt(_qrs_band(rate), leads[..., max(middle - reach, 0) : middle + reach])


def clearest_lead(leads: np.ndarray, rate: float) -> int:
    """The row whose QRS complexes stand out most from the rest, in the middle of the recording."""
    floor, peaks = np.percentile(np.abs(_middle_complexes(leads, rate)), (50, 99), axis=1)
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


def find_stress_beats(lead: np.ndarray, rate: float) -> np.ndarray:
    """As `find_beats`, but a downward lead is also read inverted, and the steadier rhythm is kept.

    Over minutes of downward complexes, as in V1 and aVR, the detector can start to count T waves
    too, which would move the peak of stress.
    """
    down, up = np.percentile(_middle_complexes(lead, rate), (0.5, 99.5))
    signs = (1, -1) if -down > up else (1,)
    return min((find_beats(sign * lead, rate) for sign in signs), key=_unsteadiness)


def _unsteadiness(beats: np.ndarray) -> float:
    return float(np.abs(np.diff(np.log(np.diff(beats)))).mean()) if len(beats) > 2 else np.inf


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

"""Why a lead cannot be trusted in one phase of a recording."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbexp.studies.stress_test.signal.beats import clarity, likeness, running_clarity

FLAT_SECONDS = 2
_BLOCKS_A_SECOND = 4
_FLAT_MILLIVOLTS = 0.02
_MAX_MILLIVOLTS = 20
_MAX_MISSING_SHARE = 0.05
_STRETCH_SECONDS = 30
_CLARITY_OF_HUM, _CLARITY_OF_NOISE = 2, 7
_LONGEST_PAUSE_SECONDS = 3
_BEATS_TO_BE_SURE = 25
_LEAST_LIKENESS = 0.3
LIKENESS_OF_BEATS = 0.5
"""What the best lead must reach. Peaks that a detector picks out of noise come to 0.45."""


def level_problem(window: np.ndarray, rate: float) -> str | None:
    """Missing samples, a flat stretch, or voltages that no heart makes."""
    if np.isnan(window).mean() > _MAX_MISSING_SHARE:
        return f"lacks {np.isnan(window).mean():.0%} of its samples"
    starts = np.arange(0, len(window), round(rate / _BLOCKS_A_SECOND))
    span = FLAT_SECONDS * _BLOCKS_A_SECOND
    highest, lowest = (
        extreme.reduce(sliding_window_view(extreme.reduceat(window, starts), span), axis=1)
        for extreme in (np.fmax, np.fmin)
    )
    swings = np.nan_to_num(highest - lowest)
    if np.median(swings) > _MAX_MILLIVOLTS:
        return f"has doubtful units: it swings by {np.median(swings):.0f} mV"
    if swings.max() > _MAX_MILLIVOLTS:
        return f"jumps by {swings.max():.0f} mV"
    if flat := _seconds_covered(swings < _FLAT_MILLIVOLTS, span):
        return f"is flat for {flat:g} s"
    return "is a square wave" if _is_square_wave(window) else None


def _seconds_covered(runs: np.ndarray, span: int) -> float:
    return np.count_nonzero(np.convolve(runs, np.ones(span))) / _BLOCKS_A_SECOND


def _is_square_wave(window: np.ndarray) -> bool:
    """A calibration signal, or an amplifier that swings between its limits."""
    low, high = np.nanpercentile(window, (2, 98))
    shares = [np.mean(np.abs(window - level) < 0.05 * (high - low)) for level in (low, high)]
    return min(shares) > 0.05 and sum(shares) > 0.9


def _silent_seconds(window: np.ndarray, rate: float) -> float:
    """For how long a lead shows faint noise or hum alone, as when its electrode comes off."""
    span = _LONGEST_PAUSE_SECONDS * _BLOCKS_A_SECOND
    clear = running_clarity(window, rate, round(rate / _BLOCKS_A_SECOND), span)
    return _seconds_covered(clear < _CLARITY_OF_HUM, span)


def noisy_seconds(windows: np.ndarray, beats: np.ndarray, rate: float) -> np.ndarray:
    """For how long each row holds only noise or hum, judged half a minute at a time."""
    duration = windows.shape[1] / rate
    edges = np.linspace(0, duration, 1 + max(round(duration / _STRETCH_SECONDS), 1))
    seconds = np.zeros(len(windows))
    for start, end in pairwise(edges):
        stretch = windows[:, round(start * rate) : round(end * rate)]
        own = beats[(beats >= start) & (beats < end)] - start
        seconds += (end - start) * _are_noise(stretch, own, rate)
    return np.maximum(seconds, [_silent_seconds(window, rate) for window in windows])


def _are_noise(leads: np.ndarray, beats: np.ndarray, rate: float) -> np.ndarray:
    alike, clear = likeness(leads, beats, rate), clarity(leads, rate)
    unlike = (alike < _LEAST_LIKENESS) | (alike.max() < LIKENESS_OF_BEATS)
    # Among few beats, some ectopic ones make the rest look unlike. Their complexes still stand out.
    sure = (clear < _CLARITY_OF_NOISE) | (len(beats) >= _BEATS_TO_BE_SURE)
    return (unlike & sure) | (clear < _CLARITY_OF_HUM)

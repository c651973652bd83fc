"""CARPE's preprocessing of one lead. Every step can be left out."""

from __future__ import annotations

from fractions import Fraction
from functools import cache

import numpy as np
from scipy.signal import butter, decimate, resample_poly, sosfilt

from cbexp.errors import ConfigError
from cbexp.studies.stress_test.signal.kernels import (
    outer_percentiles,
    running_median,
    savitzky_golay,
)

RATE = 500
"""Samples a second of every preprocessed lead."""


@cache
def _pass_band(rate: int) -> np.ndarray:
    return butter(4, (0.05, 150), "bandpass", fs=rate, output="sos")


def _band_pass(lead: np.ndarray, rate: int) -> np.ndarray:
    return sosfilt(_pass_band(rate), lead)


def _remove_baseline(lead: np.ndarray, rate: int) -> np.ndarray:
    without_qrs = running_median(lead, rate // 5 + 1)
    return lead - running_median(without_qrs, 3 * rate // 5 + 1)


def _smooth(lead: np.ndarray, rate: int) -> np.ndarray:
    return savitzky_golay(lead, 51, 8)


def _clip(lead: np.ndarray, rate: int) -> np.ndarray:
    return np.clip(lead, *outer_percentiles(lead, 0.05))


_STEPS = {"bandpass": _band_pass, "baseline": _remove_baseline, "smooth": _smooth, "clip": _clip}
_NAMED_PIPELINES = {"paper": list(_STEPS), "raw": []}


def pipeline_steps(pipeline: str) -> list[str]:
    """The steps of `paper`, `raw` or a list such as `bandpass+clip`, in the published order."""
    steps = _NAMED_PIPELINES.get(pipeline, pipeline.split("+"))
    if not set(steps) <= set(_STEPS):
        raise ConfigError(
            f"Unknown preprocessing '{pipeline}'. Use paper, raw, or some of {'+'.join(_STEPS)}."
        )
    return [step for step in _STEPS if step in steps]


def preprocess(lead: np.ndarray, rate: float, pipeline: str = "paper") -> np.ndarray:
    """Filter a whole lead and bring it to 500 Hz.

    The steps are defined at 500 and 1,000 Hz, so any other rate is resampled first.
    """
    lead = np.ascontiguousarray(lead, dtype=np.float64)
    if rate not in (RATE, 2 * RATE):
        ratio = Fraction(RATE / rate).limit_denominator(2000)
        lead, rate = resample_poly(lead, ratio.numerator, ratio.denominator, padtype="line"), RATE
    for step in pipeline_steps(pipeline):
        lead = _STEPS[step](lead, int(rate))
    return lead if rate == RATE else decimate(lead, 2)

"""The ranges of `grouping.evaluation` and `grouping.explain`, checked before anything trains."""

from __future__ import annotations

from cbexp.dataset import Config
from cbexp.errors import ConfigError

_RANGES = {
    "evaluation.resamples": (2, 10_000),
    "evaluation.calibration_bins": (1, 10_000),
    "evaluation.matched_prevalence": (0.001, 0.999),
    "explain.patients": (1, 10_000),
    "explain.draws": (1, 10_000),
    "explain.low_risk": (0, 1),
    "explain.high_risk": (0, 1),
    "explain.beats": (1, 10_000),
}


def check_settings(grouping: Config) -> None:
    for name, (low, high) in _RANGES.items():
        group, key = name.split(".")
        value = grouping[group][key]
        if value is not None and not (isinstance(value, int | float) and low <= value <= high):
            raise ConfigError(f"grouping.{name} must be from {low} to {high:,}, got {value!r}.")

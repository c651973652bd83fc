"""A lead's median beat as a short row of numbers: its outline and the usual measurements."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.ndimage import uniform_filter1d

from cbexp.studies.stress_test.signal.beats import BEAT_OFFSETS, beat_interval, median_beat
from cbexp.studies.stress_test.signal.delineation import delineate, samples
from cbexp.studies.stress_test.signal.preprocessing import RATE
from cbexp.studies.stress_test.signal.survey import Survey

_OUTLINE_MS = (*range(-200, -40, 40), *range(-40, 60, 10), *range(60, 420, 20))
_MEASURES = (
    *("rate", "qrs_ms", "qt_ms", "r", "s", "qrs_area"),
    *("j", "st_40", "st_80", "st_slope", "t_highest", "t_lowest", "t_area", "t_over_qrs"),
)
_ACROSS_LEADS = ("min", "max", "mean")
_PER_BEAT = (*(f"at_{ms}ms" for ms in _OUTLINE_MS), *_MEASURES)


def shape_names(leads: Sequence[str], resting: bool) -> list[str]:
    """The names of the values that `join_leads` gives."""
    phases = ["rest"] if resting else ["pre", "stress_change", "recovery_change"]
    rows = [*leads, *_ACROSS_LEADS] if len(leads) > 1 else leads
    return [".".join(parts) for parts in product(rows, phases, _PER_BEAT)]


def join_leads(shapes: np.ndarray, leads: Sequence[str]) -> np.ndarray:
    """Each lead's shape, then the extremes and mean over leads, as ischaemia may show in any."""
    if len(leads) == 1:
        return shapes.flatten()
    # aVR faces away from the others, so it is read upside down.
    alike = shapes * np.array([[-1 if lead.casefold() == "avr" else 1] for lead in leads])
    return np.concatenate([*shapes, *(getattr(np, way)(alike, axis=0) for way in _ACROSS_LEADS)])


def beat_shape(lead: np.ndarray, found: Survey) -> np.ndarray:
    """The first phase's beat, then how each later phase's differs from it."""
    first, *later = (_describe(lead, found.peaks(phase)) for phase in found.windows)
    return np.concatenate([first, *(shape - first for shape in later)])


def _describe(lead: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    beat, interval = median_beat(lead, peaks), beat_interval(peaks)
    waves = delineate(beat, interval)
    peak = -BEAT_OFFSETS[0]
    onset, j_point, t_end = peak + waves.qrs_onset, peak + waves.qrs_end, peak + waves.t_end
    beat = beat - beat[onset - samples(20) : onset].mean()
    smooth = uniform_filter1d(beat, samples(10))
    qrs, t_wave = beat[onset : j_point + 1], smooth[j_point + samples(40) : t_end + 1]
    st = smooth[[j_point, j_point + samples(40), j_point + samples(80)]]
    return np.array(
        [
            *smooth[[peak + samples(ms) for ms in _OUTLINE_MS]],
            60 * RATE / interval,
            1000 * (j_point - onset) / RATE,
            1000 * (t_end - onset) / RATE,
            qrs.max(),
            qrs.min(),
            qrs.sum() / RATE,
            *st,
            st[2] - st[0],
            t_wave.max(),
            t_wave.min(),
            t_wave.sum() / RATE,
            (t_wave.max() + t_wave.min()) / (np.ptp(qrs) + 0.05),
        ]
    )

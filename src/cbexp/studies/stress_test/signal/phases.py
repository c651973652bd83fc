"""The pre-stress, stress and recovery windows, and the 2-6-2 sequences cut from them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cbexp.studies.stress_test.signal.preprocessing import RATE
from cbexp.studies.stress_test.signal.records import UnusableRecordError

Windows = dict[str, tuple[float, float]]
"""The first and last second of each phase, in the order of the test."""

PIECE_SECONDS = {"pre": 2, "stress": 6, "recovery": 2, "rest": 10}
"""What each phase gives to a sequence. A resting ECG has the one phase `rest`."""

SEQUENCE_LENGTH = 10 * RATE
_MAX_SEQUENCES = 20
_MIN_WINDOW_SECONDS = 10
_DROPOUT_SECONDS = 2.5
_MOST_LOST_NEAR_PEAK = 45


class Marks(NamedTuple):
    """Seconds from the start of a recording. Each may be unknown."""

    stress_start: float | None = None
    stress_end: float | None = None
    recovery_end: float | None = None


def seconds_lost(beats: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How much of the time between each two edges passes in pauses too long to be the heart's."""
    times = np.concatenate([[0], beats, [max(edges[-1], beats.max(initial=0))]])
    pauses = np.diff(times, prepend=0)
    return np.diff(np.interp(edges, times, np.cumsum(pauses * (pauses > _DROPOUT_SECONDS))))


def peak_second(beats: np.ndarray, duration: float) -> int:
    """The end of the one-minute block with most beats.

    Earlier blocks than the fourth are passed over, so that stress cannot overlap pre-stress.
    """
    counts, edges = np.histogram(beats, np.arange(180, duration + 1e-6, 60))
    # An electrode that drops out for some seconds must not move the peak to another minute.
    lost = seconds_lost(beats, edges)
    fastest = int(np.argmax(counts / np.maximum(60 - lost, 10)))
    if lost[max(fastest - 1, 0) : fastest + 2].max() > _MOST_LOST_NEAR_PEAK:
        raise UnusableRecordError(
            f"loses its heartbeats near {edges[fastest + 1]:.0f} s, where stress may have peaked"
        )
    return int(edges[fastest + 1])


def stress_windows(beats: np.ndarray, duration: float, marks: Marks) -> Windows:
    if marks.stress_end is None and duration < 300:
        raise UnusableRecordError(
            f"is too short: {duration:.0f} s, and a stress test without phase marks needs 300 s"
        )
    for name, second in marks._asdict().items():
        if second is not None and second > duration + 1:
            raise UnusableRecordError(
                f"ends at {duration:.0f} s, before its {name} of {second:g} s"
            )
    peak = peak_second(beats, duration) if marks.stress_end is None else marks.stress_end
    end = min(duration if marks.recovery_end is None else marks.recovery_end, duration)
    earliest_stress = 120 if marks.stress_start is None else marks.stress_start
    windows = {
        "pre": (0.0, min(120, earliest_stress)),
        "stress": (max(peak - 120, earliest_stress), peak),
        "recovery": (max(end - 180, peak), end),
    }
    return _long_enough(windows)


def resting_windows(duration: float) -> Windows:
    return _long_enough({"rest": (0.0, min(duration, _MAX_SEQUENCES * PIECE_SECONDS["rest"]))})


def _long_enough(windows: Windows) -> Windows:
    for phase, (start, end) in windows.items():
        if end - start < _MIN_WINDOW_SECONDS:
            raise UnusableRecordError(
                f"is too short: its {phase} phase has {max(end - start, 0):g} s of the "
                f"{_MIN_WINDOW_SECONDS} s needed"
            )
    return windows


def piece_starts(windows: Windows, backward: bool = False) -> dict[str, np.ndarray]:
    """For each phase, the 500 Hz sample at which each sequence's piece begins.

    Args:
        backward: Step through stress and recovery from their ends, not from their starts.
    """
    supply = [(end - start) // PIECE_SECONDS[phase] for phase, (start, end) in windows.items()]
    steps = np.arange(int(min(supply)))
    starts = {}
    for phase, (start, end) in windows.items():
        length = PIECE_SECONDS[phase] * RATE
        if backward and phase in ("stress", "recovery"):
            starts[phase] = round(end * RATE) - (steps + 1) * length
        else:
            starts[phase] = round(start * RATE) + steps * length
    return starts


def sequence_samples(windows: Windows, backward: bool = False) -> np.ndarray:
    """The samples of a preprocessed lead that make up each sequence, one sequence a row."""
    return np.hstack(
        [
            starts[:, None] + np.arange(PIECE_SECONDS[phase] * RATE)
            for phase, starts in piece_starts(windows, backward).items()
        ]
    )

"""The first look at a record: its beats, its phases, and which of its leads cannot be used."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbexp.studies.stress_test.signal import records
from cbexp.studies.stress_test.signal.beats import (
    clarity,
    find_beats,
    likeness,
    running_clarity,
    whole_beats,
)
from cbexp.studies.stress_test.signal.cache import cached_array
from cbexp.studies.stress_test.signal.phases import (
    Marks,
    Windows,
    resting_windows,
    seconds_lost,
    stress_windows,
)
from cbexp.studies.stress_test.signal.polarity import looks_inverted
from cbexp.studies.stress_test.signal.preprocessing import RATE, preprocess
from cbexp.studies.stress_test.signal.records import UnusableRecordError

_MIN_BEATS_A_MINUTE = 18
_LEADS_TRIED = 3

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


@dataclass(frozen=True)
class EcgSource:
    """A lazy reference to one patient's ECG.

    Attributes:
        leads: The cohort's leads. Beats and phases are found once, on the clearest of them.
        resting: The record is a resting ECG, which has no phases.
    """

    reference: str
    leads: tuple[str, ...]
    resting: bool = False
    marks: Marks = field(default_factory=Marks)

    @property
    def key(self) -> tuple[object, ...]:
        stamp = records.file_stamp(self.reference)
        return stamp, self.leads, self.resting, self.marks


@dataclass(frozen=True)
class Survey:
    """What was found in a record.

    Attributes:
        problems: For each lead that is unusable, why.
        inverted: The usable leads that look upside down.
    """

    problems: dict[str, str]
    content_hash: str = ""
    windows: Windows = field(default_factory=dict)
    beats: Sequence[float] = ()
    inverted: Sequence[str] = ()

    def problem(self, leads: Sequence[str]) -> str:
        """Why a model of these leads cannot score the record; empty if it can."""
        return "; ".join(dict.fromkeys(filter(None, map(self.problems.get, leads))))

    def peaks(self, phase: str) -> np.ndarray:
        return whole_beats(np.asarray(self.beats), *self.windows[phase])


def survey(source: EcgSource) -> Survey:
    try:
        text = cached_array(("survey", source.key), lambda: _as_bytes(_survey(source)))
    except UnusableRecordError as error:
        return Survey(dict.fromkeys(source.leads, f"the record {error}"))
    return Survey(**json.loads(text.tobytes()))


def _as_bytes(found: Survey) -> np.ndarray:
    return np.frombuffer(json.dumps(vars(found)).encode(), np.uint8)


def _survey(source: EcgSource) -> Survey:
    recording = records.read_leads(source.reference, source.leads)
    problems = {name: f"lead {name} {text}" for name, text in recording.problems.items()}
    if not recording.leads:
        return Survey(problems)
    with_gaps, rate = recording.at_one_rate()
    leads = np.stack([*map(records.bridge_gaps, with_gaps.values())])
    duration = leads.shape[1] / rate
    at_rest = resting_windows(duration)  # Also refuses what is too short to look for beats in.
    beats = _beats(leads, rate)
    windows = at_rest if source.resting else stress_windows(beats, duration, source.marks)
    for phase, (start, end) in windows.items():
        inside = slice(round(start * rate), round(end * rate))
        own = whole_beats(beats, start, end) / RATE - start
        noise = noisy_seconds(leads[:, inside], own, rate)
        too_few = len(own) < _MIN_BEATS_A_MINUTE * (end - start) / 60
        for (name, lead), seconds in zip(with_gaps.items(), noise, strict=True):
            if text := level_problem(lead[inside], rate):
                problems.setdefault(name, f"lead {name} {text} in the {phase} phase")
            elif too_few:
                problems.setdefault(name, f"too few heartbeats were found in the {phase} phase")
            elif seconds:
                text = f"shows no beats above its noise for {seconds:.0f} s"
                problems.setdefault(name, f"lead {name} {text} in the {phase} phase")
    used = np.any([(beats >= start) & (beats < end) for start, end in windows.values()], axis=0)
    usable = {
        name: lead for name, lead in zip(with_gaps, leads, strict=True) if name not in problems
    }
    inverted = _inverted_leads(usable, rate, beats, min(windows.values()))
    content_hash = records.content_hash(source.reference)
    return Survey(problems, content_hash, windows, beats[used].round(4).tolist(), inverted)


def _inverted_leads(
    leads: dict[str, np.ndarray], rate: float, beats: np.ndarray, first_phase: Sequence[float]
) -> list[str]:
    """Judged in the first phase, before any stress changes the waves."""
    start, end = first_phase
    inside = slice(round(start * rate), round(end * rate))
    peaks = whole_beats(beats - start, 0, end - start - 1 / rate)
    return [
        name
        for name, lead in leads.items()
        if looks_inverted(name, preprocess(lead[inside], rate, "raw"), peaks)
    ]


def _beats(leads: np.ndarray, rate: float) -> np.ndarray:
    """Those of the clearest lead that keeps the rhythm throughout, or else of the best one."""
    order = np.argsort(-clarity(leads, rate), kind="stable")[:_LEADS_TRIED]
    inner = slice(round(FLAT_SECONDS * rate), -round(rate))
    tried = []
    for lead in (leads[row] for row in order if np.ptp(leads[row, inner]) > 0):
        beats = find_beats(lead, rate)
        is_noise = likeness(lead[None], beats, rate)[0] < LIKENESS_OF_BEATS
        (lost,) = seconds_lost(beats, np.array([0, len(lead) / rate]))
        if not is_noise and not lost:
            return beats
        tried.append(((is_noise, lost), beats))
    return min(tried, key=itemgetter(0))[1] if tried else np.empty(0)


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

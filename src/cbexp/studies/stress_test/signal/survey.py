"""The first look at a record: its beats, its phases, and which of its leads cannot be used."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cbexp.studies.stress_test.signal import records
from cbexp.studies.stress_test.signal.beats import (
    clearest_lead,
    find_beats,
    find_stress_beats,
    whole_beats,
)
from cbexp.studies.stress_test.signal.cache import cached_array
from cbexp.studies.stress_test.signal.phases import Marks, Windows, resting_windows, stress_windows
from cbexp.studies.stress_test.signal.records import Recording, UnusableRecordError

_FLAT_SECONDS = 2
_FLAT_MILLIVOLTS = 0.02
_MAX_MILLIVOLTS = 20
_MAX_MISSING_SHARE = 0.05
_MIN_BEATS_A_MINUTE = 18


@dataclass(frozen=True)
class Source:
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
        return records.file_stamp(self.reference), self.leads, self.resting, self.marks


@dataclass(frozen=True)
class Survey:
    """What was found in a record. `problems` says, for each lead that is unusable, why."""

    problems: dict[str, str]
    content_hash: str = ""
    windows: Windows = field(default_factory=dict)
    beats: Sequence[float] = ()

    def problem(self, leads: Sequence[str]) -> str:
        """Why a model of these leads cannot score the record; empty if it can."""
        return "; ".join(dict.fromkeys(filter(None, map(self.problems.get, leads))))

    def peaks(self, phase: str) -> np.ndarray:
        return whole_beats(np.asarray(self.beats), *self.windows[phase])


def survey(source: Source) -> Survey:
    try:
        text = cached_array(("survey", source.key), lambda: _as_bytes(_survey(source)))
    except UnusableRecordError as error:
        return Survey(dict.fromkeys(source.leads, f"the record {error}"))
    return Survey(**json.loads(text.tobytes()))


def _as_bytes(found: Survey) -> np.ndarray:
    return np.frombuffer(json.dumps(vars(found)).encode(), np.uint8)


def _survey(source: Source) -> Survey:
    recording = records.read_leads(source.reference, source.leads)
    problems = {name: f"lead {name} {text}" for name, text in recording.problems.items()}
    if not recording.leads:
        return Survey(problems)
    beats, windows = _beats_and_windows(recording, source)
    for name, lead in recording.leads.items():
        for phase, (start, end) in windows.items():
            window = lead[round(start * recording.rate) : round(end * recording.rate)]
            if text := _window_problem(window, recording.rate):
                problems.setdefault(name, f"lead {name} {text} in the {phase} phase")
    for phase, (start, end) in windows.items():
        if len(whole_beats(beats, start, end)) < _MIN_BEATS_A_MINUTE * (end - start) / 60:
            too_few = f"too few heartbeats were found in the {phase} phase"
            problems = dict.fromkeys(source.leads, too_few) | problems
    used = np.any([(beats >= start) & (beats < end) for start, end in windows.values()], axis=0)
    return Survey(
        problems, records.content_hash(source.reference), windows, beats[used].round(4).tolist()
    )


def _beats_and_windows(recording: Recording, source: Source) -> tuple[np.ndarray, Windows]:
    leads = np.stack([records.bridge_gaps(lead) for lead in recording.leads.values()])
    duration = leads.shape[1] / recording.rate
    at_rest = resting_windows(duration)
    clearest = leads[clearest_lead(leads, recording.rate)]
    moves = np.ptp(clearest[round(_FLAT_SECONDS * recording.rate) : -round(recording.rate)]) > 0
    find = find_beats if source.resting else find_stress_beats
    beats = find(clearest, recording.rate) if moves else np.empty(0)
    return beats, at_rest if source.resting else stress_windows(beats, duration, source.marks)


def _window_problem(window: np.ndarray, rate: float) -> str | None:
    if np.isnan(window).mean() > _MAX_MISSING_SHARE:
        return f"lacks {np.isnan(window).mean():.0%} of its samples"
    length = round(_FLAT_SECONDS * rate)
    blocks = window[: len(window) // length * length].reshape(-1, length)
    swings = np.nan_to_num(np.fmax.reduce(blocks, axis=1) - np.fmin.reduce(blocks, axis=1))
    if np.median(swings) > _MAX_MILLIVOLTS:
        return f"has doubtful units: it swings by {np.median(swings):.0f} mV"
    if swings.min() < _FLAT_MILLIVOLTS:
        return f"is flat for {_FLAT_SECONDS * (swings < _FLAT_MILLIVOLTS).sum()} s"
    return None

"""The first look at a record: its beats, its phases, and which of its leads cannot be used."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from cbexp.studies.stress_test.signal import quality, records
from cbexp.studies.stress_test.signal.beats import (
    clarity,
    find_beats,
    likeness,
    unvetted_beats,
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
from cbexp.studies.stress_test.signal.preprocessing import RATE
from cbexp.studies.stress_test.signal.records import UnusableRecordError

_MIN_BEATS_A_MINUTE = 18
_LEADS_TRIED = 3


@dataclass(frozen=True)
class Source:
    """A lazy reference to one patient's ECG.

    Attributes:
        leads: The cohort's leads. Beats and phases are found once, on the clearest of them.
        resting: The record is a resting ECG, which has no phases.
        vets_beats: Pass over marks that are no QRS complexes, and leads that lose the rhythm.
    """

    reference: str
    leads: tuple[str, ...]
    resting: bool = False
    marks: Marks = field(default_factory=Marks)
    vets_beats: bool = True

    @property
    def key(self) -> tuple[object, ...]:
        stamp = records.file_stamp(self.reference)
        return stamp, self.leads, self.resting, self.marks, self.vets_beats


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
    rate, leads = recording.rate, np.stack([*map(records.bridge_gaps, recording.leads.values())])
    duration = leads.shape[1] / rate
    at_rest = resting_windows(duration)  # Also refuses what is too short to look for beats in.
    beats = _beats(leads, rate, source)
    windows = at_rest if source.resting else stress_windows(beats, duration, source.marks)
    for phase, (start, end) in windows.items():
        inside = slice(round(start * rate), round(end * rate))
        own = whole_beats(beats, start, end) / RATE - start
        noise = quality.noisy_seconds(leads[:, inside], own, rate)
        too_few = len(own) < _MIN_BEATS_A_MINUTE * (end - start) / 60
        for (name, lead), seconds in zip(recording.leads.items(), noise, strict=True):
            if text := quality.level_problem(lead[inside], rate):
                problems.setdefault(name, f"lead {name} {text} in the {phase} phase")
            elif too_few:
                problems.setdefault(name, f"too few heartbeats were found in the {phase} phase")
            elif seconds:
                text = f"shows no beats above its noise for {seconds:.0f} s"
                problems.setdefault(name, f"lead {name} {text} in the {phase} phase")
    used = np.any([(beats >= start) & (beats < end) for start, end in windows.values()], axis=0)
    return Survey(
        problems, records.content_hash(source.reference), windows, beats[used].round(4).tolist()
    )


def _beats(leads: np.ndarray, rate: float, source: Source) -> np.ndarray:
    """Those of the clearest lead that keeps the rhythm throughout, or else of the best one."""
    order = np.argsort(-clarity(leads, rate), kind="stable")[:_LEADS_TRIED]
    inner = slice(round(quality.FLAT_SECONDS * rate), -round(rate))
    tried = []
    for lead in (leads[row] for row in order if np.ptp(leads[row, inner]) > 0):
        if not source.vets_beats:
            return unvetted_beats(lead, rate, source.resting)
        beats = find_beats(lead, rate)
        is_noise = likeness(lead[None], beats, rate)[0] < quality.LIKENESS_OF_BEATS
        (lost,) = seconds_lost(beats, np.array([0, len(lead) / rate]))
        if not is_noise and not lost:
            return beats
        tried.append(((is_noise, lost), beats))
    return min(tried, key=itemgetter(0))[1] if tried else np.empty(0)

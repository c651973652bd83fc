"""What each kind of model sees of one patient's ECG. Every view is computed once and cached."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cbexp.errors import InputError
from cbexp.studies.stress_test.signal import records
from cbexp.studies.stress_test.signal.cache import CachedRows, cached_array
from cbexp.studies.stress_test.signal.measurements import beat_shape, join_leads, st_changes
from cbexp.studies.stress_test.signal.phases import SEQUENCE_LENGTH, sequence_samples
from cbexp.studies.stress_test.signal.preprocessing import preprocess
from cbexp.studies.stress_test.signal.survey import EcgSource, Survey, survey


@dataclass(frozen=True)
class Ecg:
    """Some leads of a record under one preprocessing pipeline. It holds no signal."""

    source: EcgSource
    leads: tuple[str, ...]
    pipeline: str
    backward: bool = False

    @property
    def sequence_count(self) -> int:
        return self._sequences.shape[0]

    def sequences(self) -> np.ndarray:
        """The 2-6-2 sequences, as (sequence, lead, sample)."""
        return self._sequences.read(0, self.sequence_count)

    def sequence(self, number: int) -> np.ndarray:
        return self._sequences.read(number, 1)[0]

    def beat_shapes(self) -> np.ndarray:
        """The values of `shape_names`."""
        return join_leads(np.asarray(self._view("beat_shape", beat_shape)), self.leads)

    def st_changes(self, st_ms: int, pr_is_window: bool) -> np.ndarray:
        """The values of the ST-depression grid, one lead a row."""
        return self._view(
            ("st", st_ms, pr_is_window),
            lambda lead, found: st_changes(lead, found, st_ms, pr_is_window),
        )

    def read(self) -> tuple[Sequence[np.ndarray], Survey]:
        """The whole preprocessed leads, and where their beats and phases lie."""
        found = survey(self.source)
        if problem := found.problem(self.leads):
            raise InputError(f"{self.source.reference} cannot be scored: {problem}.")
        recording = records.read_leads(self.source.reference, self.leads)
        leads = [
            preprocess(records.bridge_gaps(lead), recording.rates[name], self.pipeline)
            for name, lead in recording.leads.items()
        ]
        return leads, found

    @cached_property
    def _sequences(self) -> CachedRows:
        def cut() -> np.ndarray:
            leads, found = self.read()
            samples = sequence_samples(found.windows, self.backward)
            pieces = [lead.take(samples, mode="clip") for lead in leads]
            return np.stack(pieces, axis=1, dtype=np.float32)

        return CachedRows(("sequences", self.backward, self._key), cut)

    @cached_property
    def _key(self) -> str:
        try:
            return repr((self.source.key, self.leads, self.pipeline))
        except records.UnusableRecordError as error:
            raise InputError(f"The record {self.source.reference} {error}.") from error

    def _view(
        self, name: object, describe: Callable[[np.ndarray, Survey], np.ndarray]
    ) -> np.ndarray:
        def build() -> np.ndarray:
            leads, found = self.read()
            return np.stack([describe(lead, found) for lead in leads])

        return cached_array((name, self._key), build)


class NoEcg:
    """What a network reads where an ablation has taken the signal away."""

    sequence_count = 1

    def sequences(self) -> np.ndarray:
        return np.zeros((1, 1, SEQUENCE_LENGTH), np.float32)

    def sequence(self, number: int) -> np.ndarray:
        return self.sequences()[number]

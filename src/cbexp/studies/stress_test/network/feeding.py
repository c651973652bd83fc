"""Patients' sequences as batches on a device."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from cbexp.studies.stress_test.features import Patients
from cbexp.studies.stress_test.network.devices import has_room, send

_READ_AT_ONCE, _SCORED_AT_ONCE = 40, 128


class Feed:
    """Reads each batch from the cache on disk, unless all sequences are kept on the device.

    Args:
        keep: Keep the sequences on the device, if it is a GPU with room for them.
    """

    def __init__(self, patients: Patients, device: torch.device, keep: bool = False) -> None:
        self.patients, self.device = patients, device
        self.counts = np.array([ecg.sequence_count for ecg in patients.ecgs])
        self.rows = np.repeat(np.arange(len(patients)), self.counts)
        self.clinical = send(patients.clinical, device)
        self._first = self.counts.cumsum() - self.counts
        self._kept = self._keep() if keep else None

    def _keep(self) -> Tensor | None:
        example = self.patients.ecgs[0].sequence(0)
        if not has_room(self.device, len(self.rows) * example.nbytes):
            return None
        kept = torch.empty((len(self.rows), *example.shape), device=self.device)
        for places, sequences in self._read_in_order():
            kept[places] = sequences
        return kept

    def index(self, numbers: np.ndarray) -> Tensor:
        return send(numbers, self.device, torch.int64)

    def take(self, pairs: np.ndarray) -> tuple[Tensor, Tensor]:
        """For pairs of a patient's row and a sequence's number: the rows, and the sequences."""
        rows, numbers = pairs.T
        if self._kept is not None:
            return self.index(rows), self._kept[self.index(self._first[rows] + numbers)]
        read = [self.patients.ecgs[row].sequence(number) for row, number in pairs]
        return self.index(rows), send(np.stack(read), self.device)

    def in_order(self) -> Iterator[tuple[Tensor, Tensor]]:
        """The same for every sequence, in the order of `rows`."""
        if self._kept is not None:
            parts = (whole.split(_SCORED_AT_ONCE) for whole in (self.index(self.rows), self._kept))
            yield from zip(*parts, strict=True)
        else:
            for places, sequences in self._read_in_order():
                yield self.index(self.rows[places]), sequences

    def _read_in_order(self) -> Iterator[tuple[slice, Tensor]]:
        start, pending = 0, []
        for ecg, end in zip(self.patients.ecgs, self.counts.cumsum().tolist(), strict=True):
            pending.append(ecg.sequences())
            if end - start >= _READ_AT_ONCE or end == len(self.rows):
                yield slice(start, end), send(np.concatenate(pending), self.device)
                start, pending = end, []

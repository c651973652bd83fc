"""A VCF's records as columns, so that a genome is never gone through record by record."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cbexp.files import limits

_RECORD_BYTES = 10 * limits.CELL_BYTES
"""The memory that a record's row of results takes, beside its own text."""
VcfRecord = tuple[int, list[str]]
"""A line's number and its fields."""


@dataclass(frozen=True, eq=False)
class Records:
    """Each has the number of its line, its length, and a list of its `fields`."""

    numbers: np.ndarray
    lengths: np.ndarray
    fields: pa.ListArray

    def __iter__(self) -> Iterator[VcfRecord]:
        return zip(self.numbers.tolist(), self.fields.to_pylist(), strict=True)

    def column(self, place: int, absent: str = "") -> pa.Array:
        edges = self.fields.offsets.to_numpy()
        places = edges[:-1] + place
        return self.fields.values.take(pa.array(places, mask=places >= edges[1:])).fill_null(absent)

    def sizes(self) -> np.ndarray:
        return self.lengths + _RECORD_BYTES


def in_batches(pieces: Iterable[Records]) -> Iterator[Records]:
    """Cut and joined to about `limits.BATCH_BYTES`. There is at least one, maybe empty."""
    parts = (part for records in pieces for part in _cut(records))
    for batch in limits.batches(parts, lambda records: int(records.sizes().sum())):
        none = np.empty(0, np.int64)
        fields = pa.chunked_array([each.fields for each in batch], pa.list_(pa.large_string()))
        yield Records(
            np.concatenate([none, *(each.numbers for each in batch)]),
            np.concatenate([none, *(each.lengths for each in batch)]),
            fields.combine_chunks(),
        )


def _cut(records: Records) -> Iterator[Records]:
    batch = records.sizes().cumsum() // limits.BATCH_BYTES
    starts = np.flatnonzero(np.diff(batch, prepend=-1))
    for start, end in pairwise([*starts, len(batch)]):
        part = slice(start, end)
        yield Records(records.numbers[part], records.lengths[part], records.fields[part])


def split_lines(text: bytes) -> pa.Array:
    """Of UTF-8 text in which each line ends in a line feed."""
    return pc.split_pattern(pa.array([text], pa.large_string()), "\n").values[:-1]

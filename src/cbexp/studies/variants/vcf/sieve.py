"""Tell the few records that need reading from those that are plainly outside the genes.

Every step works on a whole block of lines at once, and none looks at the samples.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cbexp.files.blocks import Block, Lines
from cbexp.studies.variants.inputs.lookup import Region
from cbexp.studies.variants.inputs.queries import checked_chromosome
from cbexp.studies.variants.inputs.vcf import FIXED, INFO
from cbexp.studies.variants.inputs.vcf_names import NAME_IN_ID
from cbexp.studies.variants.vcf.keys import KEY_PREFIX

_CHROM, _POS, _ID, _ALT = map(FIXED.index, ("CHROM", "POS", "ID", "ALT"))
_MAX_DIGITS = 10
_STRIDE = 10**_MAX_DIGITS + 1
"""Chromosomes lie this far apart on one axis."""
_UNREADABLE = -1
_USUAL_WIDTH = 128
"""Bytes, of a record up to the end of its INFO."""


def _cut(text: bytes | pa.Buffer, edges: np.ndarray) -> pa.Array:
    """The pieces between rising edges, without a copy."""
    buffers = [None, pa.py_buffer(edges.astype(np.int32)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.binary(), len(edges) - 1, buffers)


def _cells(text: bytes | pa.Buffer, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    return _cut(text, np.column_stack([starts, ends]).ravel()).take(np.arange(len(ends)) * 2)


def _joined(pieces: pa.Array) -> memoryview:
    """Arrow stores an array's texts in a row."""
    _, edges, text = pieces.buffers()
    return memoryview(text)[: np.frombuffer(edges, np.int32)[len(pieces)]]


def _holds(cells: pa.Array, pattern: str) -> np.ndarray:
    """In most blocks no cell does, and one search of them all shows that soonest."""
    together = _joined(cells)
    whole = _cut(together, np.array([0, len(together)]))
    if not pc.match_substring_regex(whole, pattern)[0].as_py():
        return np.zeros(len(cells), bool)
    return np.asarray(pc.match_substring_regex(cells, pattern))


def _column_ends(text: bytes, edges: np.ndarray) -> np.ndarray:
    """Where each fixed column ends in each line. An absent one ends with the line."""
    lines, lengths, width = _cut(text, edges), np.diff(edges), _USUAL_WIDTH
    while True:
        heads = text if width >= lengths.max() else _joined(pc.binary_slice(lines, 0, width))
        sizes = np.minimum(lengths, width)
        starts = sizes.cumsum() - sizes
        tabs = np.flatnonzero(np.frombuffer(heads, np.uint8) == ord("\t"))
        tabs = np.append(tabs, [len(text)] * len(FIXED))
        ends = tabs[tabs.searchsorted(starts) + np.arange(len(FIXED))[:, None]]
        if ((ends[INFO] < starts + sizes) | (sizes == lengths)).all():
            last = np.where(sizes == lengths, starts + sizes - 1, len(text))
            np.minimum(ends, last, out=ends)
            ends += edges[:-1] - starts
            return ends
        width *= 4


@dataclass(frozen=True, eq=False)
class Sifted:
    """A block, and whether each line is `kept` for reading. The others are passed.

    Attributes:
        edges: Where each line starts, and where the last one ends.
        info_starts: Likewise for each INFO field.
        alts: How many each line has.
    """

    block: Block
    edges: np.ndarray
    info_starts: np.ndarray
    info_ends: np.ndarray
    alts: np.ndarray
    kept: np.ndarray

    def kept_lines(self) -> Lines:
        lines = np.flatnonzero(self.kept)
        text = bytes(_joined(_cut(self.block.data, self.edges).take(lines)))
        return Lines(self.block.row + lines, text)

    def passed_alleles(self) -> int:
        return int(self.alts.sum(where=~self.kept))

    def passed_lines(
        self, addition: Callable[[int], str], lasting: Callable[[str], str]
    ) -> memoryview:
        """The block with more INFO, and with an empty line for each kept one.

        Args:
            addition: Gives what to add, for a number of ALTs.
            lasting: Gives the part that is to stay of an INFO with earlier results.
        """
        text: bytes | bytearray = self.block.data
        starts, ends = self.info_starts, self.info_ends.copy()
        infos = _cells(text, starts, ends)
        if earlier := np.flatnonzero(_holds(infos, KEY_PREFIX)).tolist():
            text = bytearray(text)
            for line in earlier:
                start, info = starts.item(line), lasting(infos[line].as_py().decode()).encode()
                text[start : start + len(info)], ends[line] = info, start + len(info)
        is_dot = (ends == starts + 1) & (np.frombuffer(text, np.uint8)[starts] == ord("."))
        ends -= is_dot
        counts = np.flatnonzero(np.bincount(self.alts))
        added = [f"{lead}{addition(n)}".encode() for n in counts.tolist() for lead in ("", ";")]
        # Each line is cut into its head, what goes, and its tail. The additions follow the lines.
        line_starts, breaks = self.edges[:-1], self.edges[1:] - 1
        head_ends = np.where(self.kept, line_starts, ends)
        tail_starts = np.where(self.kept, breaks, self.info_ends)
        cuts = np.column_stack([line_starts, head_ends, tail_starts]).ravel()
        after = np.cumsum([len(text), *map(len, added)])
        pieces = _cut(b"".join([text, *added]), np.append(cuts, after))
        heads = np.arange(0, len(cuts), 3)
        own = len(cuts) + 2 * counts.searchsorted(self.alts) + (ends > starts)
        order = np.column_stack([heads, np.where(self.kept, heads, own), heads + 2])
        return _joined(pieces.take(order.ravel()))


class Sieve:
    """Keeps records in the regions, those that may name a variant of the genes, and odd ones.

    Args:
        transcripts: A pattern for those that an INFO field may name. None if it names none.
    """

    def __init__(self, regions: Iterable[Region], transcripts: str | None) -> None:
        self._origins: dict[str, int] = {}
        spans = []
        for chromosome, first, last in regions:
            origin = self._origins.setdefault(chromosome, _STRIDE * (len(self._origins) + 1))
            spans.append((origin + first, origin + last))
        self._firsts, self._lasts = np.sort(np.array(spans, np.int64).reshape(-1, 2).T)
        self._transcripts = transcripts
        self._origin = lru_cache(maxsize=10_000)(self._origin_of)

    def _origin_of(self, spelling: bytes) -> int:
        name, _, fault = checked_chromosome(spelling.decode().strip())
        return _UNREADABLE if fault or not name else self._origins.get(name, 0)

    def sift(self, block: Block) -> Sifted:
        edges = np.append(0, block.line_ends() + 1)
        ends, breaks = _column_ends(block.data, edges), edges[1:] - 1

        def starts(column: int) -> np.ndarray:
            return np.minimum(ends[column - 1] + 1, breaks) if column else edges[:-1]

        def cells(column: int) -> pa.Array:
            return _cells(block.data, starts(column), ends[column])

        chromosomes = cells(_CHROM).dictionary_encode()
        spelled = np.array(list(map(self._origin, chromosomes.dictionary.to_pylist())), np.int64)
        origins = spelled[chromosomes.indices.to_numpy()]
        digits = cells(_POS).view(pa.string())
        is_number = np.asarray(pc.ascii_is_decimal(digits))
        is_number = is_number & (ends[_POS] - starts(_POS) <= _MAX_DIGITS)
        kept = ~is_number | (origins == _UNREADABLE) | (ends[INFO - 1] == breaks)
        kept |= np.frombuffer(block.data, np.uint8)[ends[INFO] - 1] == ord(" ")
        if (near := np.flatnonzero(~kept & (origins > 0))).size:
            places = origins[near] + digits.take(near).cast(pa.int64()).to_numpy()
            # More regions have begun than have ended.
            begun = self._firsts.searchsorted(places, "right")
            kept[near] = begun > self._lasts.searchsorted(places)
        kept |= _holds(cells(_ID), NAME_IN_ID)
        if self._transcripts:
            kept |= _holds(cells(INFO), self._transcripts)
        alts = pc.count_substring(cells(_ALT), ",").to_numpy() + 1
        return Sifted(block, edges, starts(INFO), ends[INFO], alts, kept)

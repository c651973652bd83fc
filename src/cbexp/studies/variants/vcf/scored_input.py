"""A VCF that is to be scored. Choosing its build takes all records in the genes, so they wait."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from isal import isal_zlib

from cbexp.files.blocks import Lines, Spool, is_stream, whole_lines
from cbexp.studies.variants.inputs.lookup import Region
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.vcf import VcfFile, is_annotated, record_queries
from cbexp.studies.variants.inputs.vcf_names import transcripts_pattern
from cbexp.studies.variants.inputs.vcf_records import Records
from cbexp.studies.variants.symbols import KnownGenes
from cbexp.studies.variants.vcf.index import indexed_text
from cbexp.studies.variants.vcf.sieve import Sieve, Sifted

Reader = Callable[[], Iterable[Records]]


class ScoredVcf:
    """It has no records until `read` has gone through the file.

    Args:
        scored_only: Records outside the genes are not wanted.
        for_table: Its queries are to show each record's FILTER and carriers.
        pass_on: Takes the records that are plainly outside the genes, so that they are not parsed.

    Attributes:
        knows_rows: False once an index has skipped lines, which then cannot be counted.
    """

    def __init__(
        self,
        file: VcfFile,
        scored_only: bool,
        for_table: bool = True,
        pass_on: Callable[[Sifted], None] | None = None,
    ) -> None:
        self.file = file
        self.knows_rows = True
        self.for_table = for_table
        self._scored_only, self._pass_on = scored_only, pass_on
        self.records: Reader = lambda: ()
        self._sifted_records: Reader = lambda: ()

    def queries(self, known: KnownGenes) -> Iterator[Queries]:
        return record_queries(self.file.header, self.records(), (), known, self.for_table)

    def queries_in_genes(self, known: KnownGenes) -> Iterator[Queries]:
        """Of the records that may lie in a gene, and without their carriers."""
        return record_queries(self.file.header, self._sifted_records(), (), known)

    def read(self, regions: Sequence[Region], known: KnownGenes) -> None:
        path, blocks = self.file.path, self.file.blocks
        if self._scored_only and (text := indexed_text(path, regions)):
            blocks, self.knows_rows = whole_lines(text, path), False
        is_named = is_annotated(self.file.header)
        sieve = Sieve(regions, transcripts_pattern(known) if is_named else None)
        needs_every_record = not (self._scored_only or self._pass_on)
        sifted, every = _Waiting(self.file), _Waiting(self.file)
        for block in map(sieve.sift, blocks):
            sifted.add(block.kept_lines())
            if self._pass_on:
                self._pass_on(block)
            if needs_every_record and is_stream(path):
                every.add(block.block.numbered())
        self.records = self._sifted_records = sifted.records
        if needs_every_record:  # Reading a file again needs no disk.
            self.records = every.records if is_stream(path) else lambda: VcfFile(path).records()


class _Waiting:
    """Lines of a VCF that wait on disk."""

    def __init__(self, file: VcfFile) -> None:
        self._file, self._spool = file, Spool()
        self._numbers: list[np.ndarray] = []

    def add(self, lines: Lines) -> None:
        if lines.data:
            self._numbers.append(lines.numbers)
            self._spool.append(isal_zlib.compress(lines.data))

    def records(self) -> Iterator[Records]:
        for numbers, packed in zip(self._numbers, self._spool, strict=True):
            yield self._file.parsed(Lines(numbers, isal_zlib.decompress(packed)))

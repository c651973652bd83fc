"""Write the user's own VCF with the results added to its INFO fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice, repeat
from operator import itemgetter
from pathlib import Path

from cbexp.errors import ConfigError
from cbexp.files.blocks import Spool
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.vcf import FIXED, INFO, VcfFile
from cbexp.studies.variants.vcf.info import (
    FILE_FORMAT,
    Piece,
    allele_fields,
    definitions,
    info_of,
    reason_fields,
)
from cbexp.studies.variants.vcf.keys import Keys, VcfModel
from cbexp.studies.variants.vcf.output import VcfOutput, vcf_output
from cbexp.studies.variants.vcf.scored_input import ScoredVcf
from cbexp.studies.variants.vcf.sieve import Sifted
from cbexp.workflows.predict import Prediction


def write_annotated(
    prediction: Prediction, models: Sequence[VcfModel], source: Path, path: Path
) -> None:
    """The source is read once. Records outside the genes are finished before any is scored."""
    file, scored_only = VcfFile(source), bool(prediction.options.get("scored_only"))
    *header, heading = file.header
    keys = Keys.of(header, models)
    with vcf_output(path) as output:
        passed = _PassedRecords(keys, output)
        vcf = ScoredVcf(file, scored_only, False, None if scored_only else passed.add)
        pieces = prediction.by_model(vcf)
        first = next(pieces)
        if not (keys.header and keys.header[0].startswith("##fileformat")):
            output.write_lines([FILE_FORMAT])
        heading = "#" + "\t".join([*FIXED, *heading.split("\t")[len(FIXED) :]])
        output.write_lines([*keys.header, *definitions(first, keys.stems, models), heading])
        passed.write_with(_annotated(vcf, chain([first], pieces), keys))
    if passed.alleles:
        prediction.reasons[reasons.OUTSIDE] += passed.alleles


class _PassedRecords:
    """Blocks in which the sieve's passed records have their reason, and the kept ones a gap."""

    def __init__(self, keys: Keys, output: VcfOutput) -> None:
        self.alleles = 0
        self._keys, self._output = keys, output
        self._outside = reason_fields(reasons.OUTSIDE, keys.stems)
        self._spool = Spool(output.folder)
        self._blocks: list[tuple[int, bool]] = []

    def add(self, sifted: Sifted) -> None:
        text = sifted.passed_lines(lambda alts: info_of([self._outside] * alts), self._keys.lasting)
        self._spool.append(self._output.pack(text))
        self._blocks.append((sifted.block.row, bool(sifted.kept.any())))
        self.alleles += sifted.passed_alleles()

    def write_with(self, kept: Iterator[tuple[int, str]]) -> None:
        """Fill the gaps with these numbered lines. With no blocks, they are all there is."""
        waiting = list(islice(kept, 1))
        for (first, has_gaps), stored in zip(self._blocks, self._spool, strict=True):
            if not has_gaps:
                self._output.file.write(stored)
                continue
            lines = self._output.unpack(stored).decode().split("\n")[:-1]
            while waiting and waiting[0][0] < first + len(lines):
                number, line = waiting[0]
                lines[number - first], waiting = line, list(islice(kept, 1))
            # A blank line of the source leaves its gap empty.
            text = "\n".join([*filter(None, lines), ""])
            self._output.file.write(self._output.pack(text.encode()))
        self._output.write_lines(line for _, line in chain(waiting, kept))


def _annotated(vcf: ScoredVcf, pieces: Iterator[Piece], keys: Keys) -> Iterator[tuple[int, str]]:
    """Each record that has results, with its line's number."""
    rows = chain.from_iterable(
        zip(piece[0]["row"].tolist(), allele_fields(piece, keys.stems), strict=True)
        for piece in pieces
    )
    records = chain.from_iterable(vcf.records())
    for row, group in groupby(rows, itemgetter(0)):
        columns = next(fields for number, fields in records if number == row)
        columns += repeat(".", len(FIXED) - len(columns))
        alleles = [fields for _, fields in group]
        if len(alleles) != columns[4].count(",") + 1:
            raise ConfigError(
                f"{vcf.file.path}, row {row}: SCN5A has a published score for each disease, and "
                "each needs keys of its own. Give --model published/cm --model "
                "published/arrhythmia."
            )
        old = keys.lasting(columns[INFO].strip())
        columns[INFO] = info_of(alleles) if old in ("", ".") else f"{old};{info_of(alleles)}"
        yield row, "\t".join(columns)

"""Read a VCF as a stream."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.blocks import Block, Lines, is_stream, unpacked, whole_lines
from cbexp.files.numbers import parse_numbers
from cbexp.files.stacking import TEXT
from cbexp.files.tables import is_text
from cbexp.files.text import format_of, read_lines
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.alleles import annovar_parts, for_each_alt
from cbexp.studies.variants.inputs.feature_columns import COMMA_LISTS
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.vcf_names import annotated_names, annotation_formats
from cbexp.studies.variants.inputs.vcf_records import Records, in_batches, split_lines
from cbexp.studies.variants.symbols import PAPER_GENES, KnownGenes
from cbexp.studies.variants.vcf.carriers import carriers_column

FIXED = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
_REF, _ALT, FILTER, INFO = map(FIXED.index, ("REF", "ALT", "FILTER", "INFO"))
CARRIERS = "carriers"
_NAMING = 5
"""The columns up to ALT."""
_RECORD = re.compile(r"(?i)[\w.]+\t[0-9]+\t\S+\t[ACGTN]+\t(?:[ACGTN,.*]|<[^>]+>)+(?:\t|\s*$)")


def is_vcf(path: Path) -> bool:
    """A pipe is taken for one, since looking into it would use it up."""
    if format_of(path) in (".vcf", ".gvcf", ".bcf") or is_stream(path):
        return True
    first = next(read_lines(path), "") if is_text(path) else ""
    if not _RECORD.match(first):
        return first.startswith("##fileformat=VCF")
    # ANNOVAR's input has the variant's end in the place of the ID.
    _, start, third, ref, _ = first.split("\t", 4)
    return not (third.isdecimal() and 0 <= int(third[:12]) - int(start[:12]) <= len(ref))


class VcfFile:
    """An open VCF, which can be gone through once.

    Attributes:
        header: Its lines, down to `#CHROM`.
        blocks: All that follows them.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: list[str] = []
        pieces = unpacked(path)
        start = next(pieces)
        if start.startswith(b"BCF\2"):
            raise InputError(f"{path} is BCF. Convert it: bcftools view IN.bcf -Oz -o OUT.vcf.gz")
        self._unfinished = b""
        text = self._noting_the_end(chain([start], pieces))
        self.blocks = self._unless_cut_off(self._after_header(whole_lines(text, path)))
        heading = self.header[-1] if self.header else ""
        columns = heading.upper().removeprefix("#").split(maxsplit=len(FIXED))
        if tuple(columns[:_NAMING]) != FIXED[:_NAMING]:
            advice = " Only a VCF can come through a pipe." if is_stream(path) else ""
            raise InputError(
                f"{path} is not a VCF: it lacks the line #CHROM POS ID REF ALT ….{advice}"
            )
        self._width = min(len(columns), len(FIXED))

    def _noting_the_end(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            cut = max(piece.rfind(b"\n"), piece.rfind(b"\r")) + 1
            self._unfinished = piece[cut:] if cut else self._unfinished + piece
            yield piece

    def _unless_cut_off(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """Plain text has no mark at its end, so only missing columns can show a cut."""
        yield from blocks
        found, wanted = self._unfinished.count(b"\t") + 1, self.header[-1].count("\t") + 1
        if self._unfinished.strip() and found < wanted:
            raise InputError(
                f"{self.path} is cut off: its last record stops in column {found} of {wanted}."
            )

    def _after_header(self, blocks: Iterator[Block]) -> Iterator[Block]:
        size = 0
        for block in blocks:
            rest = io.BytesIO(block.data)
            for row, raw in enumerate(rest, block.row):
                line = raw.decode()
                if _RECORD.match(line):  # Records that were cut from their header.
                    self.header.append(_heading(line.count("\t") + 1))
                    return chain([Block(row, raw + rest.read())], blocks)
                size += len(line) + limits.CELL_BYTES
                if size > limits.MAX_HEADER_BYTES:
                    raise InputError(
                        f"{self.path}: its header is over the limit of "
                        f"{limits.MAX_HEADER_BYTES:,} bytes."
                    )
                if text := line.strip():
                    self.header.append(text)
                    if not text.startswith("##"):
                        after = rest.read()
                        return chain([Block(row + 1, after)], blocks) if after else blocks
        return blocks

    def records(self) -> Iterator[Records]:
        return (self.parsed(block.numbered()) for block in self.blocks)

    def parsed(self, lines: Lines) -> Records:
        """Without the blank lines. Any samples stay in one field."""
        numbers, text = lines.numbers, split_lines(lines.data)
        lengths = pc.binary_length(text).to_numpy()
        if not (is_filled := (lengths > 0) & ~np.asarray(pc.utf8_is_space(text))).all():
            numbers, lengths, text = numbers[is_filled], lengths[is_filled], text.filter(is_filled)
        fields = pc.split_pattern(text, "\t", max_splits=len(FIXED))
        is_short = pc.list_value_length(fields).to_numpy() < self._width
        if len(faulty := numbers[is_short | np.asarray(pc.starts_with(text, "#"))]):
            raise InputError(
                f"{self.path}, row {faulty[0]}: a record needs {self._width} columns separated by "
                "tabs, and no header line may follow the first record."
            )
        return Records(numbers, lengths, fields)


def _heading(width: int) -> str:
    samples = (f"SAMPLE{number}" for number in range(1, width))
    return "#" + "\t".join([*FIXED, "FORMAT", *samples][:width])


def vcf_queries(
    path: Path, info: Sequence[str] = (), known: KnownGenes = PAPER_GENES
) -> Iterator[Queries]:
    """`given` has the columns CHROM to ALT, and the values of the INFO keys in `info`."""
    file = VcfFile(path)
    return record_queries(file.header, file.records(), info, known)


def is_annotated(header: list[str]) -> bool:
    return bool(annotation_formats(header)) or any("ID=AAChange" in line for line in header)


def record_queries(
    header: list[str],
    pieces: Iterable[Records],
    info: Sequence[str],
    known: KnownGenes,
    with_carriers: bool = False,
) -> Iterator[Queries]:
    """`with_carriers` adds the column FILTER and, if the file has samples, `CARRIERS`."""
    info = [key for key in info if key not in FIXED[:_NAMING]]
    formats = annotation_formats(header)
    samples = header[-1].split("\t")[len(FIXED) + 1 :]
    for records in in_batches(pieces):
        alts = pc.split_pattern(records.column(_ALT), ",")
        counts = pc.list_value_length(alts).to_numpy()
        owners = np.arange(len(counts)).repeat(counts)
        naming = [*(records.column(place).take(owners) for place in range(_ALT)), alts.flatten()]
        columns = dict(zip(FIXED, map(pc.utf8_trim_whitespace, naming), strict=False))
        if info:
            columns |= _info_columns(records, counts, info, keys_with_ref(header))
        if with_carriers:
            columns[FIXED[FILTER]] = records.column(FILTER, absent=".").take(owners)
            if samples:
                columns[CARRIERS] = carriers_column(records.column(len(FIXED)), samples, counts)
        cells = {name: pd.array(column, TEXT) for name, column in columns.items()}
        given = pd.DataFrame(cells, records.numbers[owners])
        notes = pd.Series("", range(len(owners)), TEXT)
        if is_annotated(header):
            # Beside an indel, annotators trim the alleles, which can then pass for each other.
            is_indel = pc.not_equal(pc.utf8_length(naming[_REF]), pc.utf8_length(naming[_ALT]))
            is_plain = ~np.isin(owners, owners[np.asarray(is_indel)])
            notes = pd.Series(records.column(INFO).take(owners), dtype=TEXT).where(is_plain, "")
        given.attrs[COMMA_LISTS] = True
        positions, faults = parse_numbers(given["POS"].reset_index(drop=True))
        yield Queries.of(
            given,
            annotated_names(given, notes, formats, known),
            chrom=given["CHROM"],
            pos=positions,
            ref=given["REF"],
            alt=given["ALT"],
            fault=(f"{reasons.UNREADABLE}: " + faults).reindex(positions.index),
        )


def keys_with_ref(header: list[str]) -> set[str]:
    """The INFO keys whose lists start with a value for REF."""
    found = (re.match("##INFO=<ID=([^,]+),Number=R", line) for line in header)
    return {match[1] for match in found if match}


def _info_columns(
    records: Records, alts: np.ndarray, keys: Sequence[str], with_ref: set[str]
) -> dict[str, list[str | None]]:
    """Each key's value for each ALT."""
    patterns = {key: re.compile(rf"(?:^|;){re.escape(key)}=([^;]*)") for key in keys}
    columns: dict[str, list[str | None]] = {key: [] for key in keys}
    for text, count in zip(records.column(INFO).to_pylist(), alts.tolist(), strict=True):
        site, blocks = annovar_parts(text)
        for key, pattern in patterns.items():
            values = _values(pattern, site, blocks, count, key in with_ref)
            columns[key] += [value or None for value in values]
    return columns


def _values(
    key: re.Pattern[str], site: str, blocks: list[str], alts: int, has_ref: bool
) -> list[str]:
    if found := key.search(site):
        return for_each_alt(found[1], alts, has_ref)
    values = [found[1] for block in blocks if (found := key.search(block))]
    if len(values) == alts:
        return values
    # As after `bcftools norm` split a record that ANNOVAR had annotated.
    return [f"{','.join(values)} for {alts} ALTs" if values else ""] * alts

"""Read a VCF as a stream."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.numbers import parse_numbers
from cbexp.files.records import Record, size_of
from cbexp.files.tables import is_text
from cbexp.files.text import format_of, read_lines
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.score_lists import COMMA_LISTS

FIXED = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
INFO = FIXED.index("INFO")
_NAMING = 5
"""The columns up to ALT."""


def is_vcf(path: Path) -> bool:
    if format_of(path) in (".vcf", ".gvcf"):
        return True
    return is_text(path) and next(read_lines(path), "").startswith("##fileformat=VCF")


def open_vcf(path: Path) -> tuple[list[str], Iterator[tuple[int, str]]]:
    """The header's lines, down to `#CHROM`, and each record with its line number."""
    lines = ((n, line) for n, line in enumerate(read_lines(path), 1) if not line.isspace())
    header, size = [], 0
    for _, line in lines:
        header.append(line.strip())
        size += len(line) + limits.CELL_BYTES
        if size > limits.MAX_HEADER_BYTES:
            raise InputError(
                f"{path}: its header is over the limit of {limits.MAX_HEADER_BYTES:,} bytes."
            )
        if not header[-1].startswith("##"):
            break
    columns = header[-1].upper().removeprefix("#").split(maxsplit=_NAMING) if header else []
    if tuple(columns[:_NAMING]) != FIXED[:_NAMING]:
        raise InputError(f"{path} is no VCF: it lacks the line #CHROM POS ID REF ALT ….")
    return header, lines


def vcf_queries(path: Path, info: Sequence[str] = ()) -> Iterator[Queries]:
    """`given` has the columns CHROM to ALT, and the values of the INFO keys in `info`."""
    header, records = open_vcf(path)
    info = [key for key in info if key not in FIXED[:_NAMING]]
    columns = [*FIXED[:_NAMING], *info]
    for batch in limits.batches(_alleles(header, records, info, path), size_of):
        rows = np.array([number for number, _ in batch], dtype=np.int64)
        given = pd.DataFrame([cells for _, cells in batch], rows, columns, dtype="str")
        given = given.assign(**{name: given[name].str.strip() for name in FIXED[:_NAMING]})
        given = given.assign(**{key: given[key].replace("", None) for key in info})
        given.attrs[COMMA_LISTS] = True
        positions, faults = parse_numbers(given["POS"].reset_index(drop=True))
        yield Queries.of(
            given,
            chrom=given["CHROM"],
            pos=positions,
            ref=given["REF"],
            alt=given["ALT"],
            fault=(f"{reasons.UNREADABLE}: " + faults).reindex(positions.index),
        )


def split_records(
    header: list[str], records: Iterator[tuple[int, str]], path: Path
) -> Iterator[tuple[int, list[str]]]:
    """Each record's line number and its fields down to INFO. Any samples stay in one more."""
    width = min(len(header[-1].split(maxsplit=len(FIXED))), len(FIXED))
    for number, line in records:
        fields = line.split("\t", len(FIXED))
        if len(fields) < width or line[0] == "#":
            raise InputError(
                f"{path}, row {number}: a record needs {width} columns separated by tabs, and no "
                "header line may follow the first record."
            )
        yield number, fields


def _alleles(
    header: list[str], records: Iterator[tuple[int, str]], info: Sequence[str], path: Path
) -> Iterator[Record]:
    patterns = [re.compile(rf"(?:^|;){re.escape(key)}=([^;\r\n]*)") for key in info]
    for_ref_too = [
        any(line.startswith(f"##INFO=<ID={key},Number=R") for line in header) for key in info
    ]
    for number, fields in split_records(header, records, path):
        alts = fields[4].split(",")
        values = [
            _for_each_alt(pattern.search("".join(fields[INFO : INFO + 1])), len(alts), has_ref)
            for pattern, has_ref in zip(patterns, for_ref_too, strict=True)
        ]
        for own in zip(alts, *values, strict=True):
            yield Record(number, [*fields[:4], *own])


def _for_each_alt(found: re.Match[str] | None, alts: int, has_ref: bool) -> list[str]:
    """A list that fits no ALT is marked, so that it cannot pass for one allele's scores."""
    value = found[1] if found else ""
    items = value.split(",")[has_ref:]
    if len(items) == alts:
        return items
    return [f"{value} for {alts} ALTs" if alts > 1 and "," in value else value] * alts

"""Read a VCF as a stream."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from cbexp.errors import InputError
from cbexp.files.numbers import parse_numbers
from cbexp.files.tables import is_text
from cbexp.files.text import format_of, read_lines
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.queries import Queries

FIXED = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")
_NAMING = 5
"""The columns up to ALT."""
_CHUNK_RECORDS = 100_000


def is_vcf(path: Path) -> bool:
    if format_of(path) in (".vcf", ".gvcf"):
        return True
    return is_text(path) and next(read_lines(path), "").startswith("##fileformat=VCF")


def open_vcf(path: Path) -> tuple[list[str], Iterator[tuple[int, str]]]:
    """The header's lines, down to `#CHROM`, and each record with its line number."""
    lines = ((n, line) for n, line in enumerate(read_lines(path), 1) if not line.isspace())
    header = []
    for _, line in lines:
        header.append(line.strip())
        if not header[-1].startswith("##"):
            break
    columns = header[-1].upper().removeprefix("#").split() if header else []
    if tuple(columns[:_NAMING]) != FIXED[:_NAMING]:
        raise InputError(f"{path} is no VCF: it lacks the line #CHROM POS ID REF ALT ….")
    return header, lines


def vcf_queries(path: Path, info: Sequence[str] = ()) -> Iterator[Queries]:
    """`given` has the columns CHROM to ALT, and the values of the INFO keys in `info`."""
    header, records = open_vcf(path)
    width = min(len(header[-1].split()), len(FIXED))
    alleles = _alleles(records, width, info, path)
    while True:
        batch = list(islice(alleles, _CHUNK_RECORDS))
        table = pd.DataFrame(batch, columns=["row", *FIXED[:_NAMING], *info])
        given = table.drop(columns="row").astype("str").set_axis(table["row"].to_numpy("int64"))
        given = given.assign(**{name: given[name].str.strip() for name in FIXED[:_NAMING]})
        positions, faults = parse_numbers(given["POS"].reset_index(drop=True))
        yield Queries.of(
            given,
            chrom=given["CHROM"],
            pos=positions,
            ref=given["REF"],
            alt=given["ALT"],
            fault=(f"{reasons.UNREADABLE}: " + faults).reindex(positions.index),
        )
        if len(batch) < _CHUNK_RECORDS:
            return


def _alleles(
    records: Iterator[tuple[int, str]], width: int, info: Sequence[str], path: Path
) -> Iterator[tuple[object, ...]]:
    keys = [re.compile(rf"(?:^|;){re.escape(key)}=([^;\r\n]*)") for key in info]
    for number, line in records:
        fields = line.split("\t", len(FIXED))
        if len(fields) < width or line[0] == "#":
            raise InputError(
                f"{path}, row {number}: a record needs {width} columns separated by tabs, and no "
                "header line may follow the first record."
            )
        values = [(m := key.search(fields[width - 1])) and m[1] for key in keys] if keys else ()
        for alt in fields[4].split(","):
            yield number, fields[0], fields[1], fields[2], fields[3], alt, *values

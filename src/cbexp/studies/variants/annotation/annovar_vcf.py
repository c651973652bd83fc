"""An ANNOVAR VCF as the table that ANNOVAR would have written."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pandas as pd

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.tables import join_chunks
from cbexp.studies.variants.inputs.alleles import annovar_parts, for_each_alt
from cbexp.studies.variants.inputs.feature_columns import is_score
from cbexp.studies.variants.inputs.vcf import FIXED, VcfFile, keys_with_ref

Row = tuple[int, dict[str, str]]


def annovar_table(path: Path) -> pd.DataFrame:
    """One row for each ALT, under the number of its line."""
    batches = limits.batches(_alleles(path), _size_of)
    return join_chunks((_frame(batch, path) for batch in batches), path)


def _alleles(path: Path) -> Iterator[Row]:
    file = VcfFile(path)
    header, records = file.header, chain.from_iterable(file.records())
    with_ref = keys_with_ref(header)
    for number, fields in records:
        record = dict(zip(FIXED, map(str.strip, fields), strict=False))
        own, blocks = annovar_parts(record.get("INFO", ""))
        alleles = record["ALT"].split(",")
        if len(blocks) != len(alleles):
            raise InputError(
                f"{path}, row {number}: {len(alleles)} ALT alleles have {len(blocks)} ANNOVAR "
                "annotations. Run table_annovar.pl with -vcfinput on the file first."
            )
        site = _values(own)
        scores = {
            key: for_each_alt(value, len(alleles), key in with_ref)
            for key, value in site.items()
            if "," in value and is_score(key)
        }
        for nth, (allele, block) in enumerate(zip(alleles, blocks, strict=True)):
            place = {name: record[name] for name in ("CHROM", "POS", "REF")} | {"ALT": allele}
            dealt = {key: values[nth] for key, values in scores.items()}
            yield number, place | site | dealt | _values(block) | place


def _values(info: str) -> dict[str, str]:
    items = (item.partition("=") for item in info.split(";"))
    return {
        key: value.replace(r"\x3b", ";").replace(r"\x3d", "=") for key, sign, value in items if sign
    }


def _size_of(row: Row) -> int:
    return len("".join(row[1].values())) + 2 * limits.CELL_BYTES * len(row[1])


def _frame(batch: list[Row], path: Path) -> pd.DataFrame:
    numbers, rows = [number for number, _ in batch], [row for _, row in batch]
    limits.check_size(path, rows=len(rows), columns=len(set().union(*rows)))
    return pd.DataFrame(rows, index=numbers, dtype="str")

"""An ANNOVAR VCF as the table that ANNOVAR would have written."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cbexp.errors import InputError
from cbexp.studies.variants.inputs.vcf import FIXED, open_vcf


def annovar_table(path: Path) -> pd.DataFrame:
    """One row for each ALT. ANNOVAR repeats its keys for each, from ANNOVAR_DATE to ALLELE_END."""
    rows = []
    for number, line in open_vcf(path)[1]:
        record = dict(zip(FIXED, line.rstrip("\r\n").split("\t"), strict=False))
        own, *blocks = record.get("INFO", "").split("ANNOVAR_DATE=")
        alleles = record.get("ALT", "").split(",")
        if len(blocks) != len(alleles):
            raise InputError(
                f"{path}, row {number}: {len(alleles)} ALT alleles have {len(blocks)} ANNOVAR "
                "annotations. Run table_annovar.pl with -vcfinput on the file first."
            )
        place = {name: record[name] for name in ("CHROM", "POS", "REF")}
        for allele, block in zip(alleles, blocks, strict=True):
            info = dict(item.split("=", 1) for item in f"{own};{block}".split(";") if "=" in item)
            rows.append({**place, "ALT": allele, **info})
    return pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype="str")

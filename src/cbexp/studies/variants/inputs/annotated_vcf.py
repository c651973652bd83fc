"""Write results as a VCF: the user's own with INFO fields added, or else a new one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby, repeat
from operator import itemgetter
from pathlib import Path

import pandas as pd

from cbexp.errors import ConfigError
from cbexp.files.writing import write_lines
from cbexp.studies.variants.inputs.builds import BUILDS, GRCH37
from cbexp.studies.variants.inputs.vcf import FIXED, INFO, open_vcf

_PREFIX = "CBEXP_"
_OURS = re.compile(rf"(?:^|;){_PREFIX}[^;]*")
_TYPES = {"f": "Float", "i": "Integer", "b": "Integer"}
Fields = dict[str, str]


def write_vcf(
    results: Iterator[pd.DataFrame], path: Path, model: str, source: Path | None, build: str | None
) -> None:
    """Each result column after `row` becomes an INFO field with one value for each ALT.

    Args:
        source: The VCF that was scored. Without one, each result becomes a record.
        build: The build of such records. By default it is one on which all rows are known.
    """
    first = next(results)
    results = chain([first], results)
    ours = [f"##cbexp_model={model}", *_definitions(_reported(first))]
    if source:
        lines = _annotated(source, results, ours)
    else:
        placed = [name for name in BUILDS if _places(first, name).notna().all()]
        lines = _sites(results, ours, build or [*placed, GRCH37][0])
    write_lines(lines, path)


def _reported(results: pd.DataFrame) -> pd.DataFrame:
    return results.loc[:, "row":].drop(columns=["row", "model"])


def _key(column: str) -> str:
    return _PREFIX + re.sub(r"\W", "_", column.upper(), flags=re.ASCII)


def _definitions(results: pd.DataFrame) -> list[str]:
    return [
        f"##INFO=<ID={_key(name)},Number=A,Type={_TYPES.get(dtype.kind, 'String')},"
        f'Description="The column {_encoded(name)} of cbexp predict">'
        for name, dtype in results.dtypes.items()
    ]


@lru_cache(maxsize=1024)
def _encoded(text: str) -> str:
    return re.sub(r'[%;=,"\t\r\n]', lambda found: f"%{ord(found[0]):02X}", text).replace(" ", "_")


def _fields(results: pd.DataFrame) -> list[Fields]:
    """Most records of a genome have only a reason, so those share their dictionaries."""
    reported = _reported(results)
    only_reason = {
        why: {_key("reason"): _encoded(why)} for why in reported["reason"].dropna().unique()
    }
    fields = [only_reason.get(why) or {} for why in reported["reason"].tolist()]
    scored = reported.reset_index(drop=True)[reported["reason"].isna().to_numpy()]
    for name, column in scored.items():
        key, values = _key(name), column.dropna()
        values = values.astype(int) if column.dtype.kind == "b" else values
        for position, value in zip(values.index, values.tolist(), strict=True):
            fields[position][key] = _encoded(str(value))
    return fields


def _info(alleles: list[Fields]) -> str:
    if len(alleles) == 1:
        return ";".join(map("=".join, alleles[0].items()))
    keys = dict.fromkeys(chain.from_iterable(alleles))
    return ";".join(f"{key}={','.join(alt.get(key, '.') for alt in alleles)}" for key in keys)


def _annotated(source: Path, results: Iterator[pd.DataFrame], ours: list[str]) -> Iterator[str]:
    (*meta, heading), records = open_vcf(source)
    kept = [line for line in meta if not line.startswith((f"##INFO=<ID={_PREFIX}", "##cbexp_"))]
    if not (kept and kept[0].startswith("##fileformat")):
        kept.insert(0, "##fileformat=VCFv4.2")
    yield from [*kept, *ours, "#" + "\t".join([*FIXED, *heading.split("\t")[len(FIXED) :]])]
    rows = chain.from_iterable(zip(t["row"].tolist(), _fields(t), strict=True) for t in results)
    for (number, columns), (_, group) in zip(records, groupby(rows, itemgetter(0)), strict=True):
        columns += repeat(".", len(FIXED) - len(columns))
        alleles = [fields for _, fields in group]
        if len(alleles) != columns[4].count(",") + 1:
            raise ConfigError(
                f"{source}, row {number}: SCN5A has a published score for each disease, and a VCF "
                "holds one for each ALT. Give --model published/cm or published/arrhythmia."
            )
        old = columns[INFO]
        old = _OURS.sub("", old).lstrip(";") if _PREFIX in old else old
        columns[INFO] = _info(alleles) if old in ("", ".") else f"{old};{_info(alleles)}"
        yield "\t".join(columns)


def _places(results: pd.DataFrame, build: str) -> pd.Series:
    return results.get(build.lower(), pd.Series(index=results.index, dtype="str"))


def _sites(results: Iterator[pd.DataFrame], ours: list[str], build: str) -> Iterator[str]:
    contigs = [f"##contig=<ID={name}>" for name in [*range(1, 23), "X", "Y", "MT"]]
    yield from ["##fileformat=VCFv4.2", f"##reference={build}", *contigs, *ours]
    yield "#" + "\t".join(FIXED)
    for table in results:
        places = _places(table, build)
        if places.isna().any():
            raise ConfigError(
                f"Row {table['row'][places.isna()].iloc[0]} has no known place on {build}, so a "
                "VCF cannot hold every row. Write a table, such as .csv."
            )
        for place, fields in zip(places.tolist(), _fields(table), strict=True):
            chrom, position, ref, alt = place.rsplit("-", 3)
            yield "\t".join([chrom, position, ".", ref, alt, ".", ".", _info([fields])])

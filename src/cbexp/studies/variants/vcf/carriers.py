"""Which of a VCF's samples carry each allele."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NOBODY = "no sample carries it"
_ZYGOSITIES = ("homozygous", "hemizygous", "heterozygous", "zygosity unknown")
_HOMOZYGOUS, _HEMIZYGOUS, _HETEROZYGOUS, _UNKNOWN = _ZYGOSITIES
_REFERENCE = frozenset(["0/0", "0|0", "0"])
_NOT_CALLED = -1
_FEW_SAMPLES = 8


def carriers_column(columns: pa.Array, samples: Sequence[str], alts: np.ndarray) -> pa.Array:
    """What `carriers` gives for each record, in one array. `alts` has each one's number of them."""
    if len(samples) <= _FEW_SAMPLES:
        # Without their depths and qualities, a genome's records repeat a few patterns.
        genotypes = pc.replace_substring_regex(columns, ":[^\t]*", ":")
        columns = pc.if_else(pc.starts_with(columns, "GT:"), genotypes, columns)
    patterns, most = columns.dictionary_encode(), int(alts.max(initial=0)) + 1
    pairs = patterns.indices.to_numpy().astype(np.int64) * most + alts
    kinds, places = np.unique(pairs, return_inverse=True)
    texts = patterns.dictionary.to_pylist()
    said = [carriers(texts[kind // most], samples, kind % most) for kind in kinds.tolist()]
    return pa.array(said, pa.list_(pa.large_string())).take(places).flatten()


def carriers(columns: str, samples: Sequence[str], alts: int) -> list[str]:
    """For each ALT, a text such as `homozygous: P3; heterozygous: P1, P2`.

    `columns` is a record from its FORMAT on.
    """
    keys, *cells = columns.rstrip().split("\t")
    if "GT" not in (fields := keys.split(":")):
        return ["unknown: the record has no genotypes"] * alts
    if len(cells) != len(samples):
        return [f"unknown: the record has {len(cells)} samples, the header {len(samples)}"] * alts
    if place := fields.index("GT"):
        cells = ["".join(cell.split(":")[place : place + 1]) for cell in cells]
    return _by_allele([cell.partition(":")[0] for cell in cells], samples, alts)


def _by_allele(genotypes: Sequence[str], samples: Sequence[str], alts: int) -> list[str]:
    found: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(alts)]
    uncalled = [0] * alts
    for sample, genotype in zip(samples, genotypes, strict=True):
        if genotype not in _REFERENCE:
            zygosities, is_whole = _read(genotype, alts)
            for alt, zygosity in enumerate(zygosities):
                if zygosity:
                    found[alt][zygosity].append(sample)
                elif not is_whole:
                    uncalled[alt] += 1
    return [_said(*each, len(samples)) for each in zip(found, uncalled, strict=True)]


@lru_cache(maxsize=4096)
def _read(genotype: str, alts: int) -> tuple[list[str], bool]:
    """Each ALT's zygosity, or nothing where it is not seen; and whether all alleles were called."""
    numbers = {str(number): number for number in range(alts + 1)}
    # From VCF 4.4 on, the first allele may have its phase before it too.
    words = re.split("[/|]", genotype.strip().lstrip("/|"))
    alleles = [numbers.get(word, _NOT_CALLED) for word in words]
    return [_zygosity(alt, alleles) for alt in range(1, alts + 1)], _NOT_CALLED not in alleles


def _zygosity(alt: int, alleles: list[int]) -> str:
    if alt not in alleles:
        return ""
    if set(alleles) == {alt}:
        return _HOMOZYGOUS if len(alleles) > 1 else _HEMIZYGOUS
    return _UNKNOWN if set(alleles) == {alt, _NOT_CALLED} else _HETEROZYGOUS


def _said(found: dict[str, list[str]], uncalled: int, samples: int) -> str:
    if uncalled == samples:
        return "unknown: no sample has a full genotype"
    parts = [f"{name}: {', '.join(found[name])}" for name in _ZYGOSITIES if name in found]
    text = "; ".join(parts) or NOBODY
    return f"{text} ({uncalled} of {samples} not called)" if uncalled else text

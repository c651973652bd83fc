"""What every kind of input is turned into before its variants are looked up."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.alleles import AMONG_ALTS
from cbexp.studies.variants.inputs.builds import read_chromosome
from cbexp.studies.variants.inputs.names import MAX_LENGTH, is_name, read_coordinates

_TEXT = ("chrom", "ref", "alt", "build", "name", "fault")
# The usual ones, then scaffolds and decoys, such as GL000220.1, Un_KI270742v1 and HLA-A*01:01.
_CONTIG = re.compile(r"|\d+|[XYM]|MT|UN|EBV|\w+_[\w.]+|[A-Z]+\d[\w.]*|HLA-\S+", re.ASCII)


@dataclass(frozen=True)
class Queries:
    """A piece of the input, one row for each ALT, indexed by row number in the file.

    Attributes:
        given: The user's own columns.
        variants: Coordinates (`chrom`, `pos`, `ref`, `alt` and, if the row has its own, `build`),
            or else a `name`, or else a `fault`. Absent text is empty, and an absent `pos` NaN.
            Also `AMONG_ALTS`, where a table's row has yet to share its numbers out.
        names_variants: False for a table with no column for variants, such as one of features.
        heading_build: The build that a heading such as `pos_hg38` gives to every row.
    """

    given: pd.DataFrame
    variants: pd.DataFrame
    names_variants: bool = True
    heading_build: str | None = None

    def has_variants(self) -> bool:
        """Whether any row can be read as one."""
        return self.variants["pos"].notna().any() or any(map(is_name, self.variants["name"]))

    @classmethod
    def of(cls, given: pd.DataFrame, **parts: Any) -> Queries:
        """Tidy the parts, each a column in the order of `given` or one value for all."""
        values = {name: getattr(part, "array", part) for name, part in parts.items()}
        variants = pd.DataFrame({"nth_alt": 0, "alts": 1} | values, index=pd.RangeIndex(len(given)))
        variants = variants.reindex(columns=[*_TEXT, "pos", *AMONG_ALTS]).astype({"pos": "float64"})
        variants = variants.astype(dict.fromkeys(_TEXT, "str")).fillna(dict.fromkeys(_TEXT, ""))
        _read_coordinate_names(variants)
        _read_chromosomes(variants)
        alleles = {name: variants[name].str.upper() for name in ("ref", "alt")}
        return cls(given, variants.assign(**alleles))


def _read_chromosomes(variants: pd.DataFrame) -> None:
    places, spellings = pd.factorize(variants["chrom"])
    read = pd.DataFrame(map(_chromosome, spellings), columns=["chrom", "build", "fault"])
    read = read.astype("str").take(places).reset_index(drop=True)
    builds = read["build"].fillna(variants["build"])
    twofold = (variants["build"] != "") & (variants["build"] != builds)
    faults = read["fault"].mask(twofold, f"{reasons.UNREADABLE}: it names two builds")
    variants["chrom"] = read["chrom"]
    variants["build"] = builds
    variants["fault"] = faults.where(variants["pos"].notna()).fillna(variants["fault"])


def _chromosome(text: str) -> tuple[str, str | None, str | None]:
    """Its plain name, the build that it gives away, and its fault."""
    name, build = read_chromosome(text)
    if name.upper().startswith("NC_0000"):
        return name, build, reasons.OTHER_BUILD
    if len(name) > MAX_LENGTH or not _CONTIG.fullmatch(name):
        return name, build, f"{reasons.UNREADABLE}: '{text[:40]}' is no chromosome"
    return name, build, None


def _read_coordinate_names(variants: pd.DataFrame) -> None:
    names = variants["name"][np.isnan(variants["pos"])]
    found = {row: place for row, name in names.items() if (place := read_coordinates(name))}
    if found:
        places = pd.DataFrame(found.values(), index=list(found))
        places["build"] = places["build"].fillna(variants["build"])
        for column in places:
            variants.loc[places.index, column] = places[column]

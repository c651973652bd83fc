"""What every kind of input is turned into before its variants are looked up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cbexp.studies.variants.inputs.builds import read_chromosome
from cbexp.studies.variants.inputs.names import is_name, read_coordinates

_TEXT = ("chrom", "ref", "alt", "build", "name", "fault")


@dataclass(frozen=True)
class Queries:
    """A piece of the input, one row for each ALT, indexed by row number in the file.

    Attributes:
        given: The user's own columns.
        variants: Coordinates (`chrom`, `pos`, `ref`, `alt` and, if the row has its own, `build`),
            or else a `name`, or else a `fault`. Absent text is empty, and an absent `pos` NaN.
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
        variants = pd.DataFrame(values, index=pd.RangeIndex(len(given)))
        variants = variants.reindex(columns=[*_TEXT, "pos"]).astype({"pos": "float64"})
        variants = variants.astype(dict.fromkeys(_TEXT, "str")).fillna(dict.fromkeys(_TEXT, ""))
        _read_coordinate_names(variants)
        codes, spellings = pd.factorize(variants["chrom"])
        read = pd.DataFrame(
            map(read_chromosome, spellings), columns=["chrom", "build"], dtype="str"
        )
        read = read.take(codes).reset_index(drop=True)
        return cls(
            given,
            variants.assign(
                chrom=read["chrom"],
                build=read["build"].fillna(variants["build"]),
                ref=variants["ref"].str.upper(),
                alt=variants["alt"].str.upper(),
            ),
        )


def _read_coordinate_names(variants: pd.DataFrame) -> None:
    names = variants["name"][np.isnan(variants["pos"])]
    found = {row: place for row, name in names.items() if (place := read_coordinates(name))}
    if found:
        places = pd.DataFrame(found.values(), index=list(found))
        places["build"] = places["build"].fillna(variants["build"])
        for column in places:
            variants.loc[places.index, column] = places[column]

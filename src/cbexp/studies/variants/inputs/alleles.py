"""Give each ALT of a multi-allelic row a row of its own."""

from __future__ import annotations

import numpy as np
import pandas as pd

from cbexp.files.numbers import DECIMAL_COMMA

_NUMBER_LIST = r"[0-9.eE+-]+(?:,[0-9.eE+-]+)+"


def one_row_each(table: pd.DataFrame, alt: str) -> pd.DataFrame:
    """A list with a number for each ALT, as `bcftools query` writes, is dealt out among them."""
    alleles = table[alt].astype("str")
    counts = alleles.str.count(",").fillna(0).to_numpy(dtype=int) + 1
    if (counts == 1).all():
        return table
    rows = np.repeat(np.arange(len(table)), counts)
    places = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
    split = table.take(rows)
    split[alt] = alleles.str.split(",").explode().astype("str").str.strip().array
    shared = np.flatnonzero(counts[rows] > 1)
    wanted = counts[rows[shared]]
    for name, cells in split.iloc[shared].select_dtypes("str").items():
        fits = cells.str.fullmatch(_NUMBER_LIST) & (cells.str.count(",") + 1 == wanted)
        if table.attrs.get(DECIMAL_COMMA):
            fits &= cells.str.contains(".", regex=False)
        if fits.any():
            at = shared[fits.to_numpy()]
            own = [cell.split(",")[n] for cell, n in zip(cells[fits], places[at], strict=True)]
            split.iloc[at, split.columns.get_loc(name)] = own
    return split

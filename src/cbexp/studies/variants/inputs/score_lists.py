"""Scores that come as a list with a value for each transcript, such as `0.1;.;0.9`."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cbexp.files.columns import find_column
from cbexp.files.numbers import DECIMAL_COMMA, numbers
from cbexp.studies.variants.genes import GENES

COMMA_LISTS = "comma_lists"
"""The key in a table's `attrs` that is true when its format has lists but no decimal commas."""
VERSION = r"\.[0-9]+$"
"""Ends an accession."""

# Neither `1,5` nor `1,234.5` nor `1.234,5`.
_ONLY_A_LIST = r"\.[0-9]*,-?[0-9]*\.|^-?0?\.[0-9]*,|,-?0?\.[0-9]*$"
_PAPER_TRANSCRIPTS = [gene.transcript for gene in GENES.values()]


def list_separator(table: pd.DataFrame, columns: Iterable[str]) -> str:
    """A pattern. dbNSFP writes semicolons, and VEP commas in a table and ampersands in a VCF."""
    by_format = table.attrs.get(COMMA_LISTS) or find_column(table, "Uploaded_variation")
    by_commas = (by_format and not table.attrs.get(DECIMAL_COMMA)) or any(
        holds(table[column], _ONLY_A_LIST) for column in columns
    )
    return "[;&,]" if by_commas else "[;&]"


def holds(cells: pd.Series, pattern: str) -> bool:
    return cells.dtype.kind == "O" and bool(cells.astype("str").str.contains(pattern).any())


def list_items(cells: pd.Series, separator: str) -> pd.Series:
    """Each list's items, by the position of the cell and of the item."""
    lists = cells.astype("str").reset_index(drop=True).str.split(separator, regex=True)
    items = lists.explode().astype("str").str.strip()
    return items.set_axis([items.index, items.groupby(level=0).cumcount()])


def one_value_each(
    items: pd.Series, transcripts: pd.Series | None, rows: pd.Index, worst: str, source: str
) -> np.ndarray:
    """The value on the paper's transcript, or else the most damaging.

    Args:
        items: The scores' `list_items`, as `transcripts` are those of their accessions.
        rows: The row number of each list.
        worst: `min` or `max`.
    """
    numbered = items.set_axis(rows[items.index.get_level_values(0)])
    values = numbers(numbered, source).set_axis(items.index)
    chosen = values.groupby(level=0).agg(worst)
    if transcripts is not None:
        aligned = transcripts.groupby(level=0).size() == items.groupby(level=0).size()
        names = transcripts.str.replace(VERSION, "", regex=True)
        ours = names.index[names.isin(_PAPER_TRANSCRIPTS)]
        ours = ours[aligned.to_numpy()[ours.get_level_values(0)]]
        on_ours = values[ours].groupby(level=0).first()
        chosen[on_ours.index] = on_ours
    return chosen.to_numpy()

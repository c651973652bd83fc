"""Scores that come as a list with a value for each transcript, such as `0.1;.;0.9`."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from cbexp.files.columns import find_column
from cbexp.files.numbers import COMMA, mark_of, numbers
from cbexp.studies.variants.genes import GENES, VERSION

COMMA_LISTS = "comma_lists"
"""The key in a table's `attrs` that is true when its format has lists but no decimal commas."""
NUMBER_LIST = r"(?:[0-9.eE+-]+|NA)(?: *[,;&] *(?:[0-9.eE+-]+|NA))+"
ONLY_A_LIST = (
    r"\.[0-9]*(?:[eE][+-]?[0-9]+)?, *-?[0-9]*\.|^-?0?\.[0-9]*,|, *-?0?\.[0-9]*$"
    r"|,(?:[0-9]{1,2}|[0-9]*\.[0-9]*),|, *-[0-9]"
)
"""Found in neither `1,5` nor `1,234.5` nor `1.234,5`."""
TWOFOLD = " (one number or a list?)"
"""Added to a cell, so that whatever reads it as a number refuses it and shows why."""

_LOW_IS_DAMAGING = re.compile(
    r"(?!.*(?:rank|converted|mkl|xf))(?:.*[^a-z])?"
    r"(?:sift(?:4g)?|fathmm|provean|lrt|esm[-_ ]?1[bv])(?:score)?(?![a-z])",
    re.IGNORECASE,
)
_PAPER_TRANSCRIPTS = [gene.transcript for gene in GENES.values()]


def with_semicolons(table: pd.DataFrame, columns: Iterable[str]) -> dict[str, pd.Series]:
    """These columns, with each list as dbNSFP writes it. VEP has commas, or ampersands in a VCF."""
    cells = {name: table[name] for name in columns}
    with_commas = [name for name, column in cells.items() if holds(column, ",")]
    shown = {name for name in with_commas if holds(cells[name], ONLY_A_LIST)}
    by_vep = find_column(table, "Uploaded_variation") and mark_of(table) != COMMA
    for name in with_commas:
        text = cells[name].astype("str")
        listed = text.str.contains(",", regex=False) & text.str.fullmatch(NUMBER_LIST)
        is_list = name in shown or table.attrs.get(COMMA_LISTS)
        if not is_list and (shown or by_vep):
            # A bounded score drops its point at 0 and 1, and `0,5` is at neither.
            is_list = text[listed].str.fullmatch("[01](?:,[01])+").all()
            if not is_list and holds(text, r"\.[0-9]"):
                cells[name] = text.mask(listed, text + TWOFOLD)
        if is_list:
            cells[name] = text.mask(listed, text.str.replace(",", ";"))
    for name, column in cells.items():
        if holds(column, r"&|\\x3b"):
            cells[name] = column.astype("str").str.replace(r"&|\\x3b", ";", regex=True)
    return cells


def holds(cells: pd.Series, pattern: str) -> bool:
    return cells.dtype.kind == "O" and bool(cells.astype("str").str.contains(pattern).any())


def list_items(cells: pd.Series, separator: str = ";") -> pd.Series:
    """Each list's items, by the position of the cell and of the item."""
    lists = cells.astype("str").reset_index(drop=True).str.split(separator, regex=True)
    items = lists.explode().astype("str").str.strip()
    return items.set_axis([items.index, items.groupby(level=0).cumcount()])


def one_value_each(
    items: pd.Series, transcripts: pd.Series | None, rows: pd.Index, tool: str, source: str
) -> np.ndarray:
    """The value on the paper's transcript, or else the most damaging.

    Args:
        items: The scores' `list_items`, as `transcripts` are those of their accessions.
        rows: The row number of each list.
        tool: The score's name, which tells whether low or high is damaging.
    """
    numbered = items.set_axis(rows[items.index.get_level_values(0)])
    values = numbers(numbered, source).set_axis(items.index)
    chosen = values.groupby(level=0).agg("min" if _LOW_IS_DAMAGING.match(tool) else "max")
    if transcripts is not None:
        aligned = transcripts.groupby(level=0).size() == items.groupby(level=0).size()
        names = transcripts.str.replace(VERSION, "", regex=True)
        ours = names.index[names.isin(_PAPER_TRANSCRIPTS)]
        ours = ours[aligned.to_numpy()[ours.get_level_values(0)]]
        on_ours = values[ours].groupby(level=0).first()
        chosen[on_ours.index] = on_ours
    return chosen.to_numpy()

"""Keep text from becoming a formula when a spreadsheet opens a CSV or TSV file."""

from __future__ import annotations

import re
from collections.abc import Callable

import pandas as pd

# Leading apostrophes count too, so that `unescape` undoes `escape` exactly.
_FORMULA = r"'*[=+\-@\t\r]"
_HARMLESS = r"[+-](?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)?"
_ESCAPED = f"^'({_FORMULA})"


def escape(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each name and cell that would start a formula."""
    return _change_text(table, _escaped)


def unescape(table: pd.DataFrame) -> pd.DataFrame:
    return _change_text(table, lambda text: text.str.replace(_ESCAPED, r"\1", regex=True))


def unescape_cell(cell: str) -> str:
    return re.sub(_ESCAPED, r"\1", cell) if cell.startswith("'") else cell


def _change_text(table: pd.DataFrame, change: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
    changed = table.set_axis(list(change(pd.Series(table.columns, dtype="str"))), axis="columns")
    for position, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "O" and pd.api.types.infer_dtype(column) != "boolean":
            changed.isetitem(position, change(column.astype("str")))
    return changed


def _escaped(text: pd.Series) -> pd.Series:
    risky = text.str.match(_FORMULA)
    return text.mask(risky & ~text.str.fullmatch(_HARMLESS), "'" + text) if risky.any() else text

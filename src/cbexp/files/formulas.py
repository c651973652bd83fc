"""Keep text from becoming a formula when a spreadsheet opens a CSV or TSV file."""

from __future__ import annotations

import re

import pandas as pd

# Leading apostrophes count too, so that `unescape` undoes `escape` exactly.
_FORMULA = r"'*[=+\-@\t\r]"
_HARMLESS = r"[+-](?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)?"
_ESCAPED = f"^'({_FORMULA})"


def escape(text: pd.Series) -> pd.Series:
    """Put an apostrophe before each cell that would start a formula."""
    risky = text.str.match(_FORMULA).to_numpy(copy=True)
    risky[risky] = ~text[risky].str.fullmatch(_HARMLESS)
    return text.mask(risky, "'" + text) if risky.any() else text


def unescape(table: pd.DataFrame) -> pd.DataFrame:
    """Take the apostrophes from a table's names and cells again."""
    changed = table.set_axis([unescape_cell(str(name)) for name in table], axis="columns")
    for position, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "O" and pd.api.types.infer_dtype(column) != "boolean":
            changed.isetitem(
                position, column.astype("str").str.replace(_ESCAPED, r"\1", regex=True)
            )
    return changed


def unescape_cell(cell: str) -> str:
    return re.sub(_ESCAPED, r"\1", cell) if cell.startswith("'") else cell

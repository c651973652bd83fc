"""Find a table's columns by name, and read them as text or numbers."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import InputError

MISSING = ("", ".", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")
DECIMAL_COMMA = "decimal_comma"
"""The key in a table's `attrs` that is true when its file was separated by semicolons."""

_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SPACES = "[ \u00a0\u202f]"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}(?:%s[0-9]{3})+"


def column_key(name: object) -> str:
    """What two spellings of a name share: `#Gene symbol` and `gene_symbol` have the same key."""
    return re.sub(r" \(copy \d+\)$|[\s_.#-]", "", str(name)).casefold()


def find_column(table: pd.DataFrame, *names: str, source: Path | str = "The table") -> str | None:
    """The column called by the first of `names` that the table has, whatever its letter case.

    Raises:
        InputError: Several columns fit and they differ.
    """
    keys = [column_key(column) for column in table.columns]
    for name in names:
        wanted = column_key(name)
        fitting = [column for column, key in zip(table, keys, strict=True) if key == wanted]
        if name in fitting and f"{name} (copy 2)" not in fitting:
            return name
        if any(not table[other].equals(table[fitting[0]]) for other in fitting[1:]):
            raise InputError(
                f"{source} has several columns that could be {name}: "
                f"{', '.join(map(str, fitting))}. Rename all but one."
            )
        if fitting:
            return fitting[0]
    return None


def require_column(table: pd.DataFrame, *names: str, source: Path | str) -> str:
    found = find_column(table, *names, source=source)
    if found is None:
        shown = ", ".join(map(str, table.columns[:12])) + ", …" * (table.shape[1] > 12)
        raise InputError(f"{source} has no column {' or '.join(names)}. It has: {shown}.")
    return found


def texts(column: pd.Series) -> pd.Series:
    """A column as text, with the usual marks for a missing value (`.`, `NA`) made missing."""
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(MISSING))


def numbers(column: pd.Series, source: Path | str) -> pd.Series:
    """A column as finite floats, NaN where a value is missing.

    Raises:
        InputError: A cell is no number, or reads differently by country, such as `1,234`.
    """
    values, faults = parse_numbers(column)
    if len(faults):
        more = f" ({len(faults) - 1:,} more rows have such a fault)" * (len(faults) > 1)
        raise InputError(f"{source}, row {faults.index[0]}: {faults.iloc[0]}{more}.")
    return values


def parse_numbers(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The numbers, and the fault of each row that holds something else."""
    unclear = pd.Series(False, index=column.index)
    if column.dtype.kind in "biuf":
        values = column.astype("float64")
        faulty = np.isinf(values)
    elif (plain := _plain_numbers(column)) is not None:
        values, faulty = plain, unclear
    else:
        text = _without_clear_grouping(texts(column).str.replace("−", "-"))
        text, unclear = _with_decimal_points(text, column.attrs.get(DECIMAL_COMMA, False))
        values = _cast(text.where(text.str.fullmatch(_NUMBER) & ~unclear))
        faulty = text.notna() & ~np.isfinite(values)
    cause = unclear[faulty].map(
        {
            True: "could be thousands or a fraction; write it without a thousands separator, "
            "and with a decimal point",
            False: "is not a finite number",
        }
    )
    shown = column[faulty].astype("str").str.slice(0, 40)
    return values.mask(faulty), f"{column.name} '" + shown + "' " + cause.astype("str")


def _plain_numbers(column: pd.Series) -> pd.Series | None:
    """The quick way, for a column that holds nothing but ordinary numbers."""
    if column.attrs.get(DECIMAL_COMMA) or column.dtype != "str":
        return None
    try:
        values = _cast(column)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def _cast(text: pd.Series) -> pd.Series:
    return text.astype("float64[pyarrow]").astype("float64")


def _without_clear_grouping(text: pd.Series) -> pd.Series:
    """Drop thousands separators that can be nothing else: spaces, and points as in `1.234,5`."""
    spaced = text.str.fullmatch(_GROUPED % _SPACES + r"(?:[.,][0-9]+)?")
    pointed = text.str.fullmatch(_GROUPED % r"\." + r"(?:\.[0-9]{3}|,[0-9]+)")
    if spaced.any():
        text = text.mask(spaced, text.str.replace(_SPACES, "", regex=True))
    return text.mask(pointed, text.str.replace(".", "")) if pointed.any() else text


def _with_decimal_points(text: pd.Series, semicolons: bool) -> tuple[pd.Series, pd.Series]:
    """The text with decimal commas made points, and the cells that could be read two ways."""
    as_fraction = text.str.replace(",", ".")
    has_comma = text.str.contains(",", regex=False) & as_fraction.str.fullmatch(_NUMBER)
    grouped = text.str.fullmatch(_GROUPED % ",")
    has_point = text.str.contains(".", regex=False)
    commas_are_decimal = (has_comma & ~grouped).any() or (semicolons and not has_point.any())
    if commas_are_decimal or (semicolons and has_comma.any()):
        return as_fraction, text.str.fullmatch(_GROUPED % r"\.")
    # A point, or two commas in one number, shows that commas separate thousands.
    thousands = text.str.fullmatch(_GROUPED % "," + r"(?:\.[0-9]*)?")
    if has_point.any() or (grouped & ~has_comma).any():
        return text.mask(thousands, text.str.replace(",", "")), pd.Series(False, index=text.index)
    return text, grouped

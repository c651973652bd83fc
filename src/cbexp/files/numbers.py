"""Read a column as numbers, in the way of any country. What could be read two ways is a fault."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import InputError
from cbexp.files.columns import texts

DECIMAL_COMMA = "decimal_comma"
"""The key in a table's `attrs` that is true when its file writes a half as `0,5`."""

_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SPACES = "[ \u00a0\u202f]"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}(?:%s[0-9]{3})+"
_SAMPLED_CELLS = 50_000
_UNCLEAR = (
    "could be thousands or a fraction; write it without a thousands separator, and with the "
    "decimal mark of the file's other numbers"
)


def has_decimal_commas(cells: Iterable[str], separator: str) -> bool:
    """Two of three signs decide: semicolons, a number such as `0,5`, and none such as `0.5`."""
    sample = "\n".join(islice(cells, _SAMPLED_CELLS))

    def shows(mark: str) -> bool:
        fraction = rf"(?m)^ *(?!{_GROUPED % mark} *$)[+-]?[0-9]+{mark}[0-9]+ *$"
        return bool(re.search(fraction, sample))

    return (separator == ";") + shows(",") + (not shows(r"\.")) >= 2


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
    decimal_comma = column.attrs.get(DECIMAL_COMMA, False)
    values = _plain_numbers(column, decimal_comma)
    if values is not None and not np.isinf(values).any():
        return values, pd.Series(index=column.index[:0], dtype="str")
    text = _without_clear_grouping(texts(column).str.replace("−", "-"))
    text, unclear = _with_decimal_points(text, decimal_comma)
    values = _cast(text.where(text.str.fullmatch(_NUMBER) & ~unclear))
    faulty = text.notna() & ~np.isfinite(values)
    cause = unclear[faulty].map({True: _UNCLEAR, False: "is not a finite number"}).astype("str")
    shown = column[faulty].astype("str").str.slice(0, 40)
    return values.mask(faulty), f"{column.name} '" + shown + "' " + cause


def _plain_numbers(column: pd.Series, decimal_comma: bool) -> pd.Series | None:
    """The quick way, for a column that holds nothing but ordinary numbers and gaps."""
    if column.dtype.kind in "biuf":
        return column.astype("float64")
    text = texts(column)
    if decimal_comma:
        if text.str.contains(".", regex=False).any():
            return None
        text = text.str.replace(",", ".")
    try:
        return _cast(text)
    except ValueError:
        return None


def _cast(text: pd.Series) -> pd.Series:
    return text.astype("float64[pyarrow]").astype("float64")


def _without_clear_grouping(text: pd.Series) -> pd.Series:
    """Drop thousands separators that can be nothing else: spaces, and points as in `1.234,5`."""
    spaced = text.str.fullmatch(_GROUPED % _SPACES + r"(?:[.,][0-9]+)?")
    if spaced.any():
        text = text.mask(spaced, text.str.replace(_SPACES, "", regex=True))
    if text.str.fullmatch(_GROUPED % r"\." + r"(?:\.[0-9]{3}|,[0-9]+)").any():
        pointed = text.str.fullmatch(_GROUPED % r"\." + "(?:,[0-9]+)?")
        text = text.mask(pointed, text.str.replace(".", ""))
    return text


def _with_decimal_points(text: pd.Series, decimal_comma: bool) -> tuple[pd.Series, pd.Series]:
    """The text with decimal commas made points, and the cells that could be read two ways."""
    as_fraction = text.str.replace(",", ".")
    has_comma = text.str.contains(",", regex=False) & as_fraction.str.fullmatch(_NUMBER)
    has_point = text.str.contains(".", regex=False)
    by_commas, by_points = (text.str.fullmatch(_GROUPED % mark) for mark in (",", r"\."))
    shows_comma, shows_point = (has_comma & ~by_commas).any(), (has_point & ~by_points).any()
    if shows_comma or (decimal_comma and (has_comma.any() or not shows_point)):
        return as_fraction, by_points
    # A point, or two commas in one number, shows that commas separate thousands.
    if shows_point or (by_commas & ~has_comma).any():
        thousands = text.str.fullmatch(_GROUPED % "," + r"(?:\.[0-9]*)?")
        return text.mask(thousands, text.str.replace(",", "")), pd.Series(False, index=text.index)
    return text, by_commas

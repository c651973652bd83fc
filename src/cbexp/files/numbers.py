"""Read a column as numbers, in the way of any country. What could be read two ways is a fault."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cbexp.errors import InputError
from cbexp.files.columns import texts
from cbexp.files.stacking import TEXT, in_each_column, stacked, unstacked

DECIMAL_MARK = "decimal_mark"
"""The key in a table's `attrs` for how its file writes a half."""
POINT, COMMA = ".", ","
_IN_DOUBT = _LIKELY_POINT, _LIKELY_COMMA = ".?", ",?"

_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SPACES = "[ \u00a0\u202f]"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}(?:%s[0-9]{3})+"
_TWOFOLD = r"[+-]?[1-9][0-9]{0,2}%s[0-9]{3}"
_NO_LIST = rf"[+-]?[0-9]+,0[0-9]+|{_GROUPED % '[.]'},[0-9]+"
_SAMPLED_CELLS = 50_000
_UNCLEAR = (
    "could be thousands or a fraction; write it without a thousands separator, and with the "
    "decimal mark of the file's other numbers"
)


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """`1,3` may be a list, so it takes semicolons or a number such as `1,03` to show a comma."""
    sample = "\n".join(islice(cells, _SAMPLED_CELLS))

    def shows(number: str) -> bool:
        return bool(re.search(rf"(?m)^ *(?!{_TWOFOLD % '[.,]'} *$)(?:{number}) *$", sample))

    comma, point = shows("[+-]?[0-9]+,[0-9]+"), shows(r"[+-]?[0-9]+\.[0-9]+")
    if separator == ";":
        return COMMA if comma or not point else _LIKELY_POINT
    if point:
        return POINT
    return COMMA if shows(_NO_LIST) else _LIKELY_COMMA if comma else POINT


def mark_of(table: pd.DataFrame | pd.Series) -> str:
    return table.attrs.get(DECIMAL_MARK, POINT)


def numbers(column: pd.Series, source: Path | str) -> pd.Series:
    """A column as finite floats, NaN where a value is missing.

    Raises:
        InputError: A cell is not a number, or reads differently by country, such as `1,234`.
    """
    values, faults = parse_numbers(column)
    if len(faults):
        more = f" ({len(faults) - 1:,} more rows have such a fault)" if len(faults) > 1 else ""
        raise InputError(f"{source}, row {faults.index[0]}: {faults.iloc[0]}{more}.")
    return values


def parse_numbers(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The numbers, and the fault of each row that holds something else."""
    values, faults, _ = parse_columns([column], mark_of(column))
    return pd.Series(values[0], column.index, name=column.name), faults


class Parsed(NamedTuple):
    """Columns of one table as numbers.

    Attributes:
        values: An array for each column.
        faults: Of each cell that holds something else, by its row, one column after another.
        owners: The place of each fault's column.
    """

    values: np.ndarray
    faults: pd.Series
    owners: np.ndarray


def parse_columns(columns: Sequence[pd.Series], mark: str) -> Parsed:
    """As `parse_numbers` reads each of them, but in a time that goes by the number of cells."""
    index = columns[0].index if columns else pd.RangeIndex(0)
    values = _plain_numbers(columns, len(index), mark)
    odd = np.flatnonzero(np.isinf(values).any(axis=1))
    if not len(odd):
        return Parsed(values, pd.Series(index=index[:0], dtype=TEXT), odd)
    cells = stacked(columns[place] for place in odd.tolist())
    text = _without_spaces(texts(cells).str.replace("−", "-"))
    text, unclear = _with_decimal_points(text, len(odd), mark)
    read = text.where(text.str.fullmatch(_NUMBER) & ~unclear).astype("float64[pyarrow]")
    read = read.astype("float64")
    faulty = text.notna() & ~np.isfinite(read)
    values[odd] = read.mask(faulty).to_numpy().reshape(len(odd), -1)
    owners, rows = np.divmod(np.flatnonzero(faulty), len(index))
    names = pd.array([f"{columns[place].name} '" for place in odd.tolist()], TEXT).take(owners)
    cause = pd.array(["is not a finite number", _UNCLEAR], TEXT).take(unclear[faulty].astype(int))
    faults = names + cells[faulty].str.slice(0, 40) + "' " + cause
    return Parsed(values, faults.set_axis(index[rows]), odd[owners])


def _plain_numbers(columns: Sequence[pd.Series], height: int, mark: str) -> np.ndarray:
    """The quick way, for columns of nothing but ordinary numbers and gaps. Others are infinite."""
    values, written = np.full((len(columns), height), np.inf), []
    for place, column in enumerate(columns):
        if column.dtype.kind in "biuf":
            values[place] = column.to_numpy(np.float64, na_value=np.nan)
        else:
            written.append(place)
    if not written:
        return values
    text = texts(stacked(columns[place] for place in written))
    doubtful = np.zeros(len(text), bool)
    if mark == COMMA:
        doubtful, text = text.str.contains(".", regex=False), text.str.replace(",", ".")
    elif mark in _IN_DOUBT:
        doubtful = text.str.fullmatch(_TWOFOLD % "[.]")
    are_doubtful = in_each_column(doubtful, len(written))
    for at, cells in enumerate(unstacked(text, len(written))):
        if not are_doubtful[at]:
            with suppress(pa.ArrowInvalid):
                values[written[at]] = cells.cast(pa.float64()).to_numpy()
    return values


def _without_spaces(text: pd.Series) -> pd.Series:
    spaced = text.str.fullmatch(_GROUPED % _SPACES + r"(?:[.,][0-9]+)?")
    return text.mask(spaced, text.str.replace(_SPACES, "", regex=True)) if spaced.any() else text


def _with_decimal_points(text: pd.Series, width: int, mark: str) -> tuple[pd.Series, np.ndarray]:
    """The text with a decimal point and no thousands, and the cells that could be read two ways.

    `text` is `width` stacked columns. Each is judged by its own cells and by the file's `mark`.
    """
    comma, point = _Uses(text, width, ",", "."), _Uses(text, width, ".", ",")
    for_comma = comma.in_fraction | (mark == COMMA)
    for_point = point.in_fraction | comma.groups
    # A spreadsheet that is set to decimal commas makes 1.234.567 of 1.234567.
    unclear = point.grouping & ~comma.present & point.in_fraction
    unclear |= comma.grouping & comma.in_fraction
    is_open = (for_comma == for_point) | ((mark in _IN_DOUBT) & ~for_comma & ~comma.groups)
    unclear |= comma.twofold & is_open
    points_group = point.groups & for_comma & ~for_point
    points_are_open = comma.in_fraction | point.groups
    if mark != POINT:
        # Whole numbers beside 1.234 are what a column of thousands looks like.
        has_whole = _in_its_column(_matches(text, "[+-]?[0-9]+"), width)
        points_are_open |= ~for_point & (for_comma | has_whole | (mark == _LIKELY_COMMA))
    unclear |= point.twofold & points_are_open & ~points_group
    by_points = point.grouping | (point.twofold & points_group)
    by_commas = comma.grouping | (comma.twofold & for_point)
    text = text.mask(by_points, text.str.replace(".", ""))
    return text.str.replace(",", ".").mask(by_commas, text.str.replace(",", "")), unclear


class _Uses:
    """What stacked columns use one mark for. Each attribute has a flag for each cell.

    Attributes:
        twofold: It is like `1,234`.
        grouping: In it the mark can only separate thousands, as in `1,234,567` or `1,234.5`.
        groups: Its column has such a cell.
        in_fraction: A cell of its column has the mark where only a decimal mark can stand.
    """

    def __init__(self, text: pd.Series, width: int, mark: str, other: str) -> None:
        self.present = text.str.contains(mark, regex=False).to_numpy()
        mark, other = re.escape(mark), re.escape(other)
        self.twofold = _matches(text, _TWOFOLD % mark)
        self.grouping = _matches(text, rf"{_GROUPED % mark}(?:{other}[0-9]*)?") & ~self.twofold
        self.groups = _in_its_column(self.grouping, width)
        fraction = rf"(?:[+-]?[0-9]*|{_GROUPED % other}){mark}[0-9]+(?:[eE][+-]?[0-9]+)?"
        self.in_fraction = _in_its_column(_matches(text, fraction) & ~self.twofold, width)


def _matches(text: pd.Series, pattern: str) -> np.ndarray:
    return text.str.fullmatch(pattern).to_numpy()


def _in_its_column(holds: np.ndarray, width: int) -> np.ndarray:
    return in_each_column(holds, width).repeat(len(holds) // width)

"""Read a column of dates, and recognise one that is written as numbers."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import InputError
from cbexp.files.columns import codes

WRITTEN_DATE = r"[0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{2,4}.*"
_FORMATS = (
    *("ISO8601", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%d%b%Y"),
    *("%b %d, %Y", "%B %d, %Y"),
)
_WITH_TIME = (
    r"(?i)^(?P<day>.{6,}?)(?:T|,?\s+|:)(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?\s*(?P<half>[ap]m)?\s*(?:[a-z]{1,5})?\s*"
    r"(?:(?P<sign>[+-])(?P<zone_hour>[0-9]{1,2}):?(?P<zone_minute>[0-9]{2})?)?$"
)
_YEAR, _MONTH, _DAY = "(?:19|20)[0-9]{2}", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_AS_NUMBER = (
    rf"{_YEAR}{_MONTH}(?:{_DAY}(?:[0-9]{{4}}|[0-9]{{6}})?)?",
    rf"(?:[1-9]|{_DAY}){_MONTH}{_YEAR}",
    rf"(?:[1-9]|{_MONTH}){_DAY}{_YEAR}",
)
_DATE_NAME = re.compile(r"(?i:(.*[\W_])?(date|datum|dob|datetime|timestamp)([\W_].*)?)|.*[a-z]Date")
_FIRST_SERIAL = 10_000
"""Spreadsheets and statistics programs count a date in days, from decades ago."""
_SAMPLED = 500
_MOST = 0.9


def is_date(column: pd.Series) -> bool:
    """Whether it holds `2020-01-31`, `20200131` or, under a date's name, a count of days."""
    if column.dtype.kind == "f" and not (column.to_numpy() >= _FIRST_SERIAL).any():
        return False
    filled = column.dropna().head(_SAMPLED)
    if column.dtype.kind != "f":
        return bool(filled.str.fullmatch(WRITTEN_DATE).mean() > 0.5)
    if filled.median() < _FIRST_SERIAL:
        return False
    if _DATE_NAME.fullmatch(str(column.name)):
        return True
    digits = codes(filled)
    return any(digits.str.fullmatch(form).mean() >= _MOST for form in _AS_NUMBER)


def read_dates(column: pd.Series, source: Path) -> pd.Series:
    """The moments of a column that has no gaps. A time without an offset counts as UTC."""
    words = codes(column).str.replace(r"^([0-9]{8})([0-9]{4,6})$", r"\1T\2", regex=True)
    pieces = words.str.extract(_WITH_TIME)
    days = pieces["day"].fillna(words)
    readings = [pd.to_datetime(days, format=f, errors="coerce", utc=True) for f in _FORMATS]
    best = max(readings, key=pd.Series.count)
    rivals = [best.ne(other) for other in readings if other.notna().all()]
    unclear = words[np.logical_or.reduce([best.isna(), *rivals])]
    if len(unclear):
        cause = "could have its day or its month first" if rivals else "is not a date like the rest"
        raise InputError(
            f"{source}, row {unclear.index[0]}: {column.name} '{unclear.iloc[0][:40]}' {cause}. "
            "Write dates as 2024-03-01."
        )
    return best + _time_of_day(pieces)


def _time_of_day(pieces: pd.DataFrame) -> pd.Series:
    clock = pieces.drop(columns=["day", "half", "sign"]).astype("float64").fillna(0)
    afternoon = pieces["half"].str.lower().map({"am": 0, "pm": 12})
    hours = (clock["hour"] % 12 + afternoon).fillna(clock["hour"])
    zone = 60 * clock["zone_hour"] + clock["zone_minute"]
    minutes = 60 * hours + clock["minute"] - zone.mask(pieces["sign"] == "-", -zone)
    return pd.to_timedelta(60 * minutes + clock["second"], unit="s")

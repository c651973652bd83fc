"""Find a table's columns by name, and read them as text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from cbexp.errors import InputError

IN_MEMORY = "The table"
"""What messages call a table that came from no file."""
MISSING = ("", ".", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")
ALSO_LEVELS = ("-", "none")
"""These mean "missing" among numbers, but "negative" and "no such finding" among levels."""
INVISIBLE = "[\u00ad\u200b\u200e\u200f\u2060\ufeff]"
"""Characters that come along when text is copied from a web page or a PDF."""
_BETWEEN_DIGITS = re.compile(r"(?<=[0-9])[\s_.-]+(?=[0-9])")
# The last characters of CD4- and LYM# have a meaning. A hyphen between two words has none.
_NOT_IN_KEY = re.compile(
    rf" \(copy \d+\)$|{INVISIBLE}|^[\s#]+|(?<=[^\W_])-(?=[^\W_])|\s+-\s|[\s_.]"
)


def column_key(name: object) -> str:
    """What two spellings of a name share: `#Gene symbol` and `gene_symbol` have the same key."""
    return _NOT_IN_KEY.sub("", _BETWEEN_DIGITS.sub(":", str(name))).casefold()


def find_columns(
    table: pd.DataFrame, spellings: Mapping[str, Iterable[str]], source: Path | str
) -> dict[str, str]:
    """For each key that has one, the column called by the first of its spellings, in any case.

    Raises:
        InputError: Several columns fit a spelling and they differ.
    """
    by_key = defaultdict(list)
    for column in table.columns.tolist() if spellings else ():
        by_key[column_key(column)].append(column)
    found = {}
    for key, names in spellings.items():
        for name in names:
            if fitting := by_key.get(column_key(name)):
                found[key] = _one_of(fitting, name, table, source)
                break
    return found


def find_each(table: pd.DataFrame, names: Iterable[str], source: Path | str) -> dict[str, str]:
    """The column of each name that has one. Names as alike as `a_b` and `ab` must be exact."""
    names = list(dict.fromkeys(names))
    alike = Counter(map(column_key, names))
    has = set(table.columns.tolist())
    loose = {name: [name] for name in names if name not in has and alike[column_key(name)] == 1}
    copies = has - set(names)
    twice = {name: [name] for name in names if f"{name} (copy 2)" in copies}
    exact = {name: name for name in names if name in has}
    return exact | find_columns(table, loose | twice, source)


def _one_of(fitting: list[str], name: str, table: pd.DataFrame, source: Path | str) -> str:
    if name in fitting and f"{name} (copy 2)" not in fitting:
        return name
    if any(not table[other].equals(table[fitting[0]]) for other in fitting[1:]):
        raise InputError(
            f"{source} has several columns that could be {name}: "
            f"{', '.join(map(str, fitting))}. Rename all but one."
        )
    return fitting[0]


def find_column(table: pd.DataFrame, *names: str, source: Path | str = IN_MEMORY) -> str | None:
    """The column called by the first of `names` that the table has, whatever its letter case."""
    return find_columns(table, {"wanted": names}, source).get("wanted")


def require_column(table: pd.DataFrame, *names: str, source: Path | str) -> str:
    found = find_column(table, *names, source=source)
    if found is None:
        raise InputError(
            f"{source} has no column {' or '.join(names)}. It has: {listing(table)}."
            + _likely_meant(names[0], table)
        )
    return found


def _likely_meant(name: str, table: pd.DataFrame) -> str:
    """A wide table's listing is cut short, so it may lack the column that was meant."""
    wanted, columns = column_key(name), {column_key(column): column for column in table}
    near = get_close_matches(wanted, columns, n=1, cutoff=0.75)
    near = near or [key for key in columns if wanted in key]
    return f" Did you mean {columns[near[0]]}?" if len(near) == 1 else ""


def listing(names: Iterable[object], most: int = 12) -> str:
    """The first of these names, for a message."""
    every = [str(name)[:100] for name in names]
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def texts(column: pd.Series, keep: Collection[str] = ()) -> pd.Series:
    """A column as text. Marks for a missing value (`.`, `NA`) become missing, but for `keep`."""
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(set(MISSING) - set(keep)))


def codes(column: pd.Series) -> pd.Series:
    """Ids or flags as text to compare. A program that takes `100` for a number saves `100.0`."""
    return texts(column).str.replace(r"^(-?[0-9]+)(?:\.0+|,00?)$", r"\1", regex=True)


def spelled_alike(column: pd.Series) -> pd.Series:
    """As `texts`, but cells that are the same code take the spelling of the first of them."""
    text, keys = texts(column), codes(column)
    return text if text.equals(keys) else text.groupby(keys.array).transform("first")


def refuse_rows(faulty: pd.Series, source: Path | str, cause: str) -> None:
    if faulty.any():
        raise InputError(f"{source}, row {faulty.idxmax()}: {cause}.")

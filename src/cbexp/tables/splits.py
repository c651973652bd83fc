"""Give each row its part: by a column, or by date."""

from __future__ import annotations

import re
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from cbexp.dataset import HOLDOUT, POOL, TRAIN
from cbexp.errors import InputError
from cbexp.files.columns import column_key, listing, refuse_rows, texts
from cbexp.tables.dates import read_dates

_PARTS = {
    **dict.fromkeys(("train", "training", "dev", "development", "derivation"), TRAIN),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), HOLDOUT),
}
_ENGINE_PARTS = ("cv", POOL)
_MAX_PARTS = 10
_ALIKE = 0.8
"""How alike `trian` and `train` are, by difflib."""


def given_parts(column: pd.Series, source: Path) -> pd.Series:
    """`train` and `test` by their usual names. Any other value names an external test set."""
    words = texts(filled(column, source)).str.casefold()
    names = {word: _part_named(word) for word in words.unique()}
    parts = words.map(names).replace({name: f"{name}_set" for name in _ENGINE_PARTS})
    if TRAIN not in names.values() or len(names) > _MAX_PARTS:
        raise InputError(
            f"{source}: the split column {column.name} must hold train and test, and at most "
            f"{_MAX_PARTS} names in all. It holds: {listing(names)}. For "
            "cross-validation folds, use grouping.fold with split=file."
        )
    _refuse_slips(parts, column, source)
    if len(others := set(parts) - {TRAIN}) == 1:
        return parts.replace(others.pop(), HOLDOUT)
    return parts


def _part_named(word: str) -> str:
    usual = re.sub(r"\W|(set|data|cohort)$", "", column_key(word))
    return _PARTS.get(usual) or re.sub(r"\W+", "_", word)


def _refuse_slips(parts: pd.Series, column: pd.Series, source: Path) -> None:
    """A slip of the hand would otherwise move rows into an external set of their own."""
    sizes = parts.value_counts().drop([TRAIN, HOLDOUT], errors="ignore")
    for name, size in sizes.items():
        if size == 1 or get_close_matches(str(name), (TRAIN, "training"), cutoff=_ALIKE):
            row = (parts == name).idxmax()
            raise InputError(
                f"{source}, row {row}: {column.name} '{str(column[row])[:40]}' is neither train "
                "nor test. Correct it. An external test set needs more than one row, and a name "
                "unlike train."
            )


def dated_parts(column: pd.Series, source: Path, share: float) -> tuple[pd.Series, str]:
    """Hold out the latest rows, as nearly as whole dates allow, and give their first date."""
    dates = read_dates(filled(column, source), source)
    counts = dates.value_counts().sort_index(ascending=False)
    if len(counts) < 2:
        raise InputError(f"{source}: {column.name} has only one date, so it cannot split the rows.")
    first = (counts.cumsum().iloc[:-1] - len(dates) * share).abs().idxmin()
    return (dates >= first).map({True: HOLDOUT, False: TRAIN}).astype("str"), f"{first:%Y-%m-%d}"


def filled(column: pd.Series, source: Path) -> pd.Series:
    """A column that is to split the rows."""
    cause = f"{column.name} is empty, so the row belongs to neither training nor testing"
    refuse_rows(texts(column).isna(), source, cause)
    return column


def repeats_training(parts: pd.Series, together: pd.DataFrame) -> pd.Series:
    """Whether each row is a test row that shares a value of `together` with a training row."""
    together = together.astype(object)  # `isin` is ten times slower on `str`.
    trained = together[parts == TRAIN]
    shared = pd.DataFrame({name: together[name].isin(trained[name].dropna()) for name in together})
    return shared.any(axis=1) & (parts != TRAIN)

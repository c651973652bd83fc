"""Give each row its part: by a seeded draw, by a column, or by date."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.dataset import HOLDOUT, POOL, TRAIN
from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import column_key, listing, refuse_rows, texts
from cbexp.stats.partition import deal, linked_rows, value_codes

_PARTS = {
    **dict.fromkeys(("train", "training", "dev", "development", "derivation"), TRAIN),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), HOLDOUT),
}
_ENGINE_PARTS = ("cv", POOL)
_MAX_PARTS = 10
_DATE_FORMATS = (
    *("ISO8601", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y", "%d-%m-%Y"),
    *("%m-%d-%Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)


def seeded_parts(labels: pd.Series, together: pd.DataFrame, seed: object) -> pd.Series:
    """Hold out a third of each class. Rows that share any value of `together` stay on one side."""
    if not isinstance(seed, int) or seed < 0:
        raise ConfigError(f"grouping.seed must be a whole number from 0, got {seed!r}.")
    groups = linked_rows([value_codes(column) for _, column in together.items()])
    thirds = deal(labels.to_numpy(dtype=int), groups, 3, np.random.default_rng(seed))
    # The largest groups are dealt first, so they go to training.
    return pd.Series(np.where(thirds == 2, HOLDOUT, TRAIN), index=labels.index, dtype="str")


def given_parts(column: pd.Series, source: Path) -> pd.Series:
    """`train` and `test` by their usual names. Any other value names an external test set."""
    _require_values(column, source)
    words = texts(column).str.casefold()
    names = {
        word: _PARTS.get(column_key(word)) or re.sub(r"\W+", "_", word) for word in words.unique()
    }
    parts = words.map(names).replace({name: f"{name}_set" for name in _ENGINE_PARTS})
    if TRAIN not in names.values() or len(names) > _MAX_PARTS:
        raise InputError(
            f"{source}: the split column {column.name} must hold train and test, and at most "
            f"{_MAX_PARTS} names in all. It holds: {listing(names)}. For "
            "cross-validation folds, use grouping.fold with split=file."
        )
    if len(others := set(parts) - {TRAIN}) == 1:
        return parts.replace(others.pop(), HOLDOUT)
    return parts


def dated_parts(column: pd.Series, source: Path) -> tuple[pd.Series, str]:
    """Hold out the latest third, as nearly as whole dates allow, and give its first date."""
    dates = read_dates(column, source)
    counts = dates.value_counts().sort_index(ascending=False)
    if len(counts) < 2:
        raise InputError(f"{source}: {column.name} has only one date, so it cannot split the rows.")
    first = (counts.cumsum().iloc[:-1] - len(dates) / 3).abs().idxmin()
    return (dates >= first).map({True: HOLDOUT, False: TRAIN}).astype("str"), f"{first:%Y-%m-%d}"


def repeats_training(parts: pd.Series, together: pd.DataFrame) -> pd.Series:
    """Whether each row is a test row that shares a value of `together` with a training row."""
    trained = together[parts == TRAIN]
    shared = pd.DataFrame({name: together[name].isin(trained[name].dropna()) for name in together})
    return shared.any(axis=1) & (parts != TRAIN)


def _require_values(column: pd.Series, source: Path) -> None:
    cause = f"{column.name} is empty, so the row has no side of the split"
    refuse_rows(texts(column).isna(), source, cause)


def read_dates(column: pd.Series, source: Path) -> pd.Series:
    _require_values(column, source)
    words = texts(column)
    readings = [pd.to_datetime(words, format=f, errors="coerce", utc=True) for f in _DATE_FORMATS]
    best = max(readings, key=pd.Series.count)
    rivals = [best.ne(other) for other in readings if other.notna().all()]
    unclear = words[np.logical_or.reduce([best.isna(), *rivals])]
    if len(unclear):
        cause = "could have its day or its month first" if rivals else "is not a date like the rest"
        raise InputError(
            f"{source}, row {unclear.index[0]}: {column.name} '{unclear.iloc[0][:40]}' {cause}. "
            "Write dates as 2024-03-01."
        )
    return best

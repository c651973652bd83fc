"""Which tests are for development, and which are held out."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cbexp.dataset import HOLDOUT, TRAIN, Config
from cbexp.errors import ConfigError, InputError

_PART_WORDS = {"development": TRAIN, "training": TRAIN, "test": HOLDOUT, "hold-out": HOLDOUT}
_RESERVED = ("cv", "pool")


def assign_parts(rows: pd.DataFrame, grouping: Config, path: Path) -> tuple[pd.Series, pd.Series]:
    """Each row's part, and which rows must go because their patient was in training earlier.

    A `part` column decides. Without one, the latest dates are held out. Without dates, nothing is.
    """
    nobody = pd.Series(False, index=rows.index)
    if "part" in rows:
        parts = rows["part"].str.casefold().replace(_PART_WORDS)
        if (reserved := parts[parts.isin(_RESERVED)]).size:
            row, name = reserved.index[0], reserved.iloc[0]
            raise InputError(f"{path}, row {row}: a part cannot be called '{name}'.")
        return parts, nobody
    if "date" not in rows:
        if grouping["holdout_from"]:
            raise InputError(f"grouping.holdout_from needs a column 'date' in {path}.")
        return pd.Series(TRAIN, index=rows.index), nobody
    late = rows["date"] >= _first_held_out(rows["date"], grouping)
    returning = late & rows["patient"].isin(rows.loc[~late, "patient"])
    return late.map({True: HOLDOUT, False: TRAIN}), returning


def _first_held_out(dates: pd.Series, grouping: Config) -> pd.Timestamp:
    if not grouping["holdout_from"]:
        return dates.quantile(0.75, interpolation="higher")
    try:
        return pd.to_datetime(str(grouping["holdout_from"]), format="ISO8601", utc=True)
    except ValueError as error:
        raise ConfigError("grouping.holdout_from must be a date such as 2024-01-31.") from error

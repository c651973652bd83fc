"""Draw a hold-out at random. Where rows have ids, the others have no say in a row's side."""

from __future__ import annotations

import hashlib
import logging
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.config.settings import TableGrouping
from cbexp.dataset import HOLDOUT, TRAIN
from cbexp.errors import InputError
from cbexp.stats.partition import deal, linked_rows, value_codes
from cbexp.tables.identifiers import comparable_ids

logger = logging.getLogger(__name__)

_SEEDS_TRIED = 20


def drawn_parts(
    labels: pd.Series, together: pd.DataFrame, keys: pd.Series | None, grouping: TableGrouping
) -> pd.Series:
    """Each row's part. Rows that share any value of `together` stay on one side.

    Args:
        keys: What each row is known by in every version of the table. Without them, each class
            gives its exact share.
    """
    seed, share, path = grouping.seed, grouping.holdout_share, Path(grouping.path)
    classes = labels.to_numpy(dtype=int)
    sets = linked_rows([value_codes(column) for _, column in together.items()])
    names = None if keys is None else _first_keys(keys, sets)

    def draw(seed: int) -> np.ndarray:
        if names is None:
            return _dealt(classes, sets, share, seed)
        return _hashed(names, seed)[sets] < share

    def worst_miss(held: np.ndarray) -> float:
        """1 where a side lacks a class, and 0 where each class gives exactly its share."""
        shares = np.bincount(classes, held) / np.bincount(classes)
        return float(np.maximum(1 - shares / share, 1 - (1 - shares) / (1 - share)).max())

    held = draw(seed)
    if (miss := worst_miss(held)) > 0.5:
        misses = [worst_miss(draw(other)) for other in range(_SEEDS_TRIED)]
        found = _describe(path, classes, held)
        if min(misses) == 1:
            raise InputError(
                f"{found} Training and hold-out each need both classes, and too few rows are "
                "independent of each other for that. Add grouping.holdout=0 to rely on "
                "cross-validation alone."
            )
        advice = f"grouping.seed={np.argmin(misses)} divides the classes more evenly."
        if miss == 1:
            raise InputError(f"{found} Training and hold-out each need both classes. {advice}")
        if min(misses) < miss:
            logger.warning("%s %s", found, advice)
    return pd.Series(np.where(held, HOLDOUT, TRAIN), index=labels.index, dtype="str")


def _describe(path: Path, classes: np.ndarray, held: np.ndarray) -> str:
    (negatives, positives), every = np.bincount(classes[held], minlength=2), np.bincount(classes)
    return (
        f"{path}: the hold-out has {positives:,} of the {every[1]:,} positive rows and "
        f"{negatives:,} of the {every[0]:,} negative ones."
    )


def _first_keys(keys: pd.Series, sets: np.ndarray) -> list[str]:
    """The lowest key of each set. A row that joins a set later tends to have a higher one."""
    plain = comparable_ids(keys).fillna("")
    table = pd.DataFrame({"set": sets, "length": plain.str.len().array, "key": plain.array})
    return table.sort_values(["set", "length", "key"]).drop_duplicates("set")["key"].tolist()


def _hashed(names: list[str], seed: int) -> np.ndarray:
    """A number from 0 to 1 for each name, the same on any machine and in any release."""
    digests = (hashlib.blake2b(f"{seed}:{name}".encode(), digest_size=4) for name in names)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), ">u4") / 2**32


def _dealt(classes: np.ndarray, sets: np.ndarray, share: float, seed: int) -> np.ndarray:
    finest = math.ceil(max(20, 1 / share, 1 / (1 - share)))
    taken, folds = Fraction(share).limit_denominator(finest).as_integer_ratio()
    dealt = deal(classes, sets, folds, np.random.default_rng(seed))
    # Evenly spaced folds, but never the first, which gets the largest set.
    return (dealt + 1) * taken // folds > dealt * taken // folds

"""What each feature adds to one row's margin, for any estimator."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from cbexp.algorithms.protocol import raw_scores
from cbexp.errors import ModelError
from cbexp.model.calibration import log_odds
from cbexp.model.chain import Model

MARGIN, BASE_MARGIN, CONTRIBUTION = "margin", "base_margin", "contribution_"
_ORDERS, _GROUP_ORDERS = 32, 3


def contributions(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    """Shapley values of the score's log odds, one column a feature.

    They add up to it with the base margin: that of a row whose features all have their training
    median. A mean would put each flag at a value that no row has.

    Features are switched from the median to the row's value in random orders and their reverses.
    That is exact for a model with at most pairwise interactions, and an estimate otherwise. The sum
    is always exact.
    """
    typical = _typical(model)
    columns = [BASE_MARGIN, *map(str, model.transformer.get_feature_names_out())]
    if not len(rows):
        return pd.DataFrame(columns=columns, dtype="float64")
    features = model.transformer.transform(rows)
    size = features.shape[1]
    ranks = _ranks(size, _ORDERS)
    steps = np.arange(size + 1)[:, None]

    def explain(row: np.ndarray) -> np.ndarray:
        credit = np.zeros(size)
        for rank in ranks:
            margins = _margins(model, np.where(rank < steps, row, typical))
            credit += np.diff(margins)[rank]
        return np.r_[margins[0], credit / len(ranks)]

    return pd.DataFrame([explain(row) for row in features], index=rows.index, columns=columns)


def group_contributions(model: Model, rows: pd.DataFrame, groups: Sequence[str]) -> pd.DataFrame:
    """As `contributions`, where the features of a group are switched together.

    Each step scores all rows at once, so a few groups are cheap for any number of rows.

    Args:
        groups: Each feature's group.
    """
    typical, (places, names) = _typical(model), pd.factorize(pd.Index(groups))
    if not len(rows):
        return pd.DataFrame(columns=[BASE_MARGIN, *names], dtype="float64")
    features = model.transformer.transform(rows)

    @cache
    def margins(switched: tuple[bool, ...]) -> np.ndarray:
        return _margins(model, np.where(np.array(switched)[places], features, typical))

    ranks, credit = _ranks(len(names), _GROUP_ORDERS), np.zeros((len(names), len(rows)))
    for rank in ranks:
        path = [margins(tuple(rank < step)) for step in range(len(names) + 1)]
        credit += np.diff(path, axis=0)[rank]
    parts = dict(zip(names, credit / len(ranks), strict=True))
    return pd.DataFrame({BASE_MARGIN: path[0], **parts}, index=rows.index)


def _typical(model: Model) -> np.ndarray:
    if model.typical is None:
        raise ModelError(
            "This model's scores cannot be explained feature by feature, because it reads "
            "signals or raw columns."
        )
    return model.typical


def _ranks(size: int, orders: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    ranks = np.array([rng.permutation(size) for _ in range(orders)])
    return np.concatenate([ranks, size - 1 - ranks])


def _margins(model: Model, features: np.ndarray) -> np.ndarray:
    return log_odds(model.calibrator(raw_scores(model.estimator, features)))

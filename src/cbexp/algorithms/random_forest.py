"""Breiman's random forest, and extremely randomised trees."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from cbexp.algorithms.base import COUNT, SHARE, Range
from cbexp.algorithms.kernels.table import NEVER, Rules, Table, new_workspace
from cbexp.algorithms.tree_classifier import Grower, TreeClassifier

_BINS_PER_SORTED_ROW = 6  # A screen reads about so many in the time that one row takes to sort.
_COLUMNS_LEFT = 3  # A screen leaves about so many to sort.


@dataclass(eq=False, repr=False)
class RandomForest(TreeClassifier):
    """Averages the class shares of unpruned Gini trees.

    Args:
        n_estimators: Trees.
        max_features: Columns drawn for each split: a count (int), a share (float), or None for
            the square root of their number.
        min_leaf: Distinct rows that a leaf needs.
        bootstrap: Whether a tree draws as many rows as there are, with replacement.
        subsample: The share that it otherwise draws without replacement; R's by default.
        extra_trees: Whether each drawn column offers one random cut instead of its best.
    """

    ranges: ClassVar[dict[str, Range]] = {
        "n_estimators": COUNT,
        "min_leaf": COUNT,
        "subsample": SHARE,
    }
    path = "n_estimators"

    n_estimators: int = 500
    max_features: float | None = None
    min_leaf: int = 1
    bootstrap: bool = True
    subsample: float = 0.632
    extra_trees: bool = False
    random_state: int | None = None

    def _rules(self, n_columns: int) -> Rules:
        tried, min_leaf = columns_tried(self.max_features, n_columns), int(self.min_leaf)
        return Rules(2 * min_leaf, min_leaf, 2**31, tried, random_cuts=bool(self.extra_trees))

    def _grower(self, table: Table, rules: Rules) -> Grower:
        from cbexp.algorithms.kernels.randomised import forest

        if not self.extra_trees:
            rules = rules._replace(screen_from=_rows_worth_screening(table, rules.columns_tried))
        n_drawn = math.ceil(len(table.labels) * (1 if self.bootstrap else self.subsample))
        work = new_workspace(table, self.random_state)
        return partial(forest, table, work, rules, n_drawn, bool(self.bootstrap))


def _rows_worth_screening(table: Table, n_tried: int) -> int:
    """A screen reads the whole histogram, and saves sorting the rows of all but a few columns."""
    saved = _BINS_PER_SORTED_ROW * (n_tried - _COLUMNS_LEFT)
    return table.divisible.size // saved if saved > 0 else NEVER


def columns_tried(max_features: float | None, n_columns: int) -> int:
    if max_features is None:
        return math.isqrt(n_columns)
    if isinstance(max_features, int | np.integer):
        COUNT.check("max_features", max_features)
        return min(int(max_features), n_columns)
    SHARE.check("max_features", max_features)
    return max(1, int(max_features * n_columns))

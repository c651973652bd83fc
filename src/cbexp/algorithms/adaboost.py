"""CardioBoost's classifier: discrete AdaBoost as R's `ada` package runs it."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
from scipy.special import expit

from cbexp.algorithms.base import COUNT, POSITIVE, SHARE, Range
from cbexp.algorithms.cart import Cart
from cbexp.algorithms.kernels.table import Rules, Table, new_workspace
from cbexp.algorithms.tree_classifier import Grower


class AdaBoost(Cart):
    """Boosts pruned trees, each grown on a random share of the rows.

    A round adds `nu * ln((1 - e) / e) / 2` times its tree's vote to the margin F, where e is the
    weighted error over all rows. The score is `1 / (1 + exp(-2F))`. The defaults are `ada`'s, and
    the tree's parameters are those of `Cart`.
    """

    ranges: ClassVar[dict[str, Range]] = Cart.ranges | {
        "nu": POSITIVE,
        "n_estimators": COUNT,
        "subsample": SHARE,
    }
    path = "n_estimators"

    def __init__(
        self,
        nu: float = 0.1,
        n_estimators: int = 50,
        subsample: float = 0.5,
        min_split: int = 20,
        min_leaf: int = 7,
        max_depth: int = 30,
        split_cost: float = 0.01,
        random_state: int | None = None,
    ) -> None:
        super().__init__(min_split, min_leaf, max_depth, split_cost)
        self.nu = nu
        self.n_estimators = n_estimators
        self.subsample = subsample
        self.random_state = random_state

    def _grower(self, table: Table, rules: Rules) -> Grower:
        from cbexp.algorithms.kernels.pruned import adaboost

        generator = np.random.default_rng(self.random_state)
        work, (weights, votes) = new_workspace(table), np.ones((2, len(table.labels)))

        def grow(nodes: np.ndarray, roots: np.ndarray) -> int:
            samples = draw_samples(table.labels, self.subsample, len(roots), generator)
            nu = float(self.nu)
            return adaboost(table, work, rules, samples, nu, weights, votes, nodes, roots)

        return grow

    def _link(self, totals: np.ndarray, n_trees: int) -> np.ndarray:
        return expit(2 * totals)


def draw_samples(
    labels: np.ndarray, share: float, n_rounds: int, generator: np.random.Generator
) -> np.ndarray:
    """Rows for each round, drawn uniformly without replacement among sets with both classes."""
    size = max(2, int(np.ceil(share * len(labels))))
    samples = np.empty((0, size), np.uint32)
    while len(samples) < n_rounds:
        keys = generator.random((n_rounds - len(samples), len(labels)))
        drawn = np.argpartition(keys, size - 1, axis=1)[:, :size].astype(np.uint32)
        n_positive = labels.take(drawn).sum(axis=1)
        samples = np.concatenate([samples, drawn[(n_positive > 0) & (n_positive < size)]])
    return samples

"""The base of classifiers that add up trees."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cbexp.algorithms.base import ProbabilityClassifier
from cbexp.algorithms.kernels.table import Rules, Table, sort_table
from cbexp.algorithms.state import State
from cbexp.algorithms.trees import NODE, Trees

Grower = Callable[[np.ndarray, np.ndarray], int]
"""Grows the next trees into (nodes, roots), one for each root, and counts the nodes written."""

_BATCH_NODES = 2**17  # Bounds memory, and how long a kernel keeps Ctrl-C waiting.


class TreeClassifier(ProbabilityClassifier):
    """Grows trees in sequence, so that a smaller model is the start of a larger one."""

    trees_: Trees

    def _rules(self, n_columns: int) -> Rules:
        raise NotImplementedError

    def _grower(self, table: Table, rules: Rules) -> Grower:
        raise NotImplementedError

    def _link(self, totals: np.ndarray, n_trees: int) -> np.ndarray:
        """The probability of class 1, from the sum of the leaves' values."""
        return totals / n_trees

    def _prepare(self, features: np.ndarray, labels: np.ndarray) -> Table:
        return sort_table(features, labels)

    def _batches(self, table: Table, sizes: list[int]) -> Iterator[tuple[int, Trees]]:
        """New trees and the count so far, in batches that end at each of the rising sizes."""
        n_rows, n_columns = table.values.shape
        rules = self._rules(n_columns)
        grow = self._grower(table, rules)
        tree_nodes = 2 * min(n_rows // rules.min_leaf + 1, 2 ** min(rules.max_depth, 40))
        batch = max(1, min(_BATCH_NODES // tree_nodes, 16 * _BATCH_NODES // n_rows))
        n_trees = 0
        for size in sizes:
            while n_trees < size:
                roots = np.empty(min(batch, size - n_trees), np.int64)
                nodes = np.empty(len(roots) * tree_nodes, NODE)
                n_nodes = grow(nodes, roots)
                n_trees += len(roots)
                yield n_trees, Trees(nodes[:n_nodes], roots)

    def _fit(self, prepared: Table) -> None:
        size = getattr(self, self.path) if self.path else 1
        batches = self._batches(prepared, [size])
        self.trees_ = Trees.join([Trees(part.nodes.copy(), part.roots) for _, part in batches])

    def _score_path(self, prepared: Table, validation: np.ndarray, steps: list[Any]) -> np.ndarray:
        sizes = steps if self.path else [1]
        totals, scores = np.zeros(len(validation)), []
        for n_trees, trees in self._batches(prepared, sizes):
            trees.add_to(totals, validation)
            if n_trees in sizes:
                scores.append(self._link(totals, n_trees))
        return np.array(scores)

    def _probability(self, features: np.ndarray) -> np.ndarray:
        return self._link(self.trees_.total(features), len(self.trees_.roots))

    def _fitted_state(self) -> State:
        return self.trees_.to_arrays()

    def _restore(self, fitted: State) -> None:
        self.trees_ = Trees.from_arrays(fitted, self.n_features_in_)

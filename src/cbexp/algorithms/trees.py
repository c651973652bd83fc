"""Fitted trees as arrays, shared by AdaBoost, CART, gradient boosting and the forest."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbexp.algorithms.base import stored_array
from cbexp.algorithms.state import State

NODE = np.dtype(
    [("column", "i4"), ("left", "i4"), ("threshold", "f8"), ("value", "f8"), ("weight", "f8")]
)
"""A row goes to `left` if its value in `column` is at most `threshold`, else to `left + 1`.

`left` counts from the tree's root, a leaf has column -1, and `weight` is proportional to the
training weight that reached the node.
"""

_NUMPY_LIMIT = 200_000  # Rows times trees that NumPy walks in less time than numba takes to load.
_WALKER = "cbexp.algorithms.kernels.walk"  # Any fit has loaded it.
_BLOCK_ROWS = 512  # Few enough to stay in the processor's cache from one tree to the next.


@dataclass(frozen=True)
class Trees:
    """Trees laid end to end. Their prediction is the sum of the leaf values that a row reaches."""

    nodes: np.ndarray
    roots: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Trees]) -> Trees:
        starts = np.cumsum([0, *(len(part.nodes) for part in parts[:-1])])
        roots = [part.roots + start for part, start in zip(parts, starts, strict=True)]
        return cls(np.concatenate([part.nodes for part in parts]), np.concatenate(roots))

    def total(self, features: np.ndarray) -> np.ndarray:
        """Each row's sum. Both routes add in the same order, so they agree to the last bit."""
        if len(features) * len(self.roots) > _NUMPY_LIMIT or _WALKER in sys.modules:
            return self.add_to(np.zeros(len(features)), features)
        return self.nodes["value"][self._leaves(features)].cumsum(axis=1)[:, -1]

    def add_to(self, totals: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Add each row's sum to `totals` in place, with the compiled kernel."""
        from cbexp.algorithms.kernels.walk import add_trees

        rows, spare = np.empty((2, _BLOCK_ROWS), np.uint32)
        pending = np.empty((_BLOCK_ROWS, 2), np.int64)
        add_trees(self.nodes, self.roots, features, totals, rows, spare, pending)
        return totals

    def _leaves(self, features: np.ndarray) -> np.ndarray:
        n_trees = len(self.roots)
        reached = np.tile(self.roots, len(features))
        moving = np.arange(len(reached))
        while len(moving := moving[self.nodes["column"][reached[moving]] >= 0]):
            rows, trees = np.divmod(moving, n_trees)
            nodes = self.nodes.take(reached[moving])
            goes_right = features[rows, nodes["column"]] > nodes["threshold"]
            reached[moving] = self.roots[trees] + nodes["left"] + goes_right
        return reached.reshape(len(features), n_trees)

    def to_arrays(self) -> State:
        return {"roots": self.roots} | {name: self.nodes[name].copy() for name in NODE.names or ()}

    @classmethod
    def from_arrays(cls, arrays: State, n_columns: int) -> Trees:
        """Rebuild stored trees. Raises ValueError unless every walk ends at a leaf of its tree."""
        roots = stored_array(arrays, "roots", np.int64, (None,))
        nodes = np.empty(len(stored_array(arrays, "column", np.int32, (None,))), NODE)
        for name in NODE.names or ():
            nodes[name] = stored_array(arrays, name, NODE[name], nodes.shape)
        sizes = np.diff(roots, append=len(nodes))
        if roots[0] != 0 or (roots < 0).any() or (sizes < 1).any():
            raise ValueError("The stored trees' roots do not divide their nodes.")
        if ((nodes["column"] < -1) | (nodes["column"] >= n_columns)).any():
            raise ValueError(f"A stored tree splits on a column outside the {n_columns} it has.")
        index = np.arange(len(nodes)) - np.repeat(roots, sizes)
        follows = (nodes["left"] > index) & (nodes["left"] < np.repeat(sizes, sizes) - 1)
        if not (follows | (nodes["column"] < 0)).all():
            raise ValueError("A stored node's children do not follow it within its tree.")
        return cls(nodes, roots)

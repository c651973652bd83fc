"""Sending rows down grown trees."""

from __future__ import annotations

import numpy as np
from numba import int64, uint64

from cbexp.algorithms.kernels.jit import kernel, subroutine


@subroutine
def partition(values: np.ndarray, threshold: float, rows: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows at or below the threshold to the front, keeping order, and count them."""
    n_left = n_right = uint64(0)
    for row in rows:  # Writing to both sides avoids a branch that cannot be predicted.
        rows[n_left] = spare[n_right] = row
        goes_left = uint64(values[row] <= threshold)
        n_left += goes_left
        n_right += uint64(1) - goes_left
    for index in range(n_right):
        rows[n_left + uint64(index)] = spare[index]
    return int64(n_left)


@subroutine
def add_tree(
    tree: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
    pending: np.ndarray,
) -> None:
    """Add each row's leaf value to its total. The last three arguments are scratch memory."""
    for row in range(len(values)):
        rows[row] = row
    index, start, stop, n_pending = 0, 0, len(values), 0
    while True:
        node = tree[index]
        if node.column >= 0:
            middle = start + partition(
                values[:, node.column], node.threshold, rows[start:stop], spare
            )
            if middle == start:
                index = node.left + 1
                continue
            if middle < stop:
                pending[n_pending, 0], pending[n_pending, 1] = node.left + 1, stop
                n_pending += 1
            index, stop = node.left, middle
            continue
        for row in rows[start:stop]:
            totals[row] += node.value
        if n_pending == 0:
            return
        n_pending -= 1
        index, start, stop = pending[n_pending, 0], stop, pending[n_pending, 1]


@kernel
def add_trees(
    nodes: np.ndarray,
    roots: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
    pending: np.ndarray,
) -> None:
    """Add the trees in order, to as many rows at a time as the scratch memory holds."""
    for start in range(0, len(values), len(rows)):
        block = slice(start, start + len(rows))
        for root in roots:
            add_tree(nodes[root:], values[block], totals[block], rows, spare, pending)

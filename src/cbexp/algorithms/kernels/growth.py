"""The steps of growing a tree that do not depend on how its splits are chosen."""

from __future__ import annotations

import numpy as np
from numba import int64

from cbexp.algorithms.kernels.cuts import uniform
from cbexp.algorithms.kernels.jit import subroutine
from cbexp.algorithms.kernels.table import Table, Workspace
from cbexp.algorithms.kernels.walk import partition


@subroutine
def draw_rows(work: Workspace, n_drawn: int, replace: bool) -> int:
    """Put a sample's distinct rows in the workspace, weighted by multiplicity, and count them."""
    n_rows, n_kept = len(work.rows), 0
    for row in range(n_rows):
        work.weight[row] = 0.0
    for _ in range(n_drawn if replace else 0):
        work.weight[int64(uniform(work.random) * n_rows)] += 1.0
    for row in range(n_rows):
        if not replace:
            work.weight[row] = uniform(work.random) * (n_rows - row) < n_drawn - n_kept
        work.rows[n_kept] = row
        n_kept += work.weight[row] > 0
    return n_kept


@subroutine
def make_leaf(tree: np.ndarray, index: int, work: Workspace, rows: np.ndarray) -> None:
    """Until its tree is finished, a node's value is the sum of its rows' targets."""
    weight = target = 0.0
    for row in rows:
        weight += work.weight[row]
        target += work.target[row]
    node = tree[index]
    node.column, node.left, node.threshold, node.value, node.weight = -1, 0, 0.0, target, weight


@subroutine
def split_leaf(
    tree: np.ndarray,
    index: int,
    size: int,
    column: int,
    threshold: float,
    table: Table,
    work: Workspace,
    rows: np.ndarray,
) -> int:
    """Give a leaf two children at the end of the tree, and count the rows that go left."""
    node = tree[index]
    node.column, node.left, node.threshold = column, size, threshold
    n_left = partition(table.values[:, column], threshold, rows, work.spare)
    make_leaf(tree, size, work, rows[:n_left])
    make_leaf(tree, size + 1, work, rows[n_left:])
    return n_left

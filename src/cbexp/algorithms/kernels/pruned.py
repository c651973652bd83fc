"""Classification trees as R's rpart grows and prunes them, and AdaBoost over them."""

from __future__ import annotations

import math

import numpy as np
from numba import int32, int64

from cbexp.algorithms.kernels.growth import draw_rows, make_leaf, split_leaf
from cbexp.algorithms.kernels.jit import kernel, subroutine
from cbexp.algorithms.kernels.screen import COARSE, TOTAL_WEIGHT, screened_split, tally
from cbexp.algorithms.kernels.table import Rules, Table, Workspace
from cbexp.algorithms.kernels.walk import add_tree

MIN_ERROR = 1e-4


@subroutine
def _misclassified(tree: np.ndarray, index: int) -> float:
    positive = tree[index].value
    negative = tree[index].weight - positive
    return positive if positive < negative else negative


@subroutine
def _prune(tree: np.ndarray, split_cost: float, cost: np.ndarray) -> int:
    """Keep only the subtrees that are cheaper than a leaf, close the gaps, and return the size."""
    for index in range(len(tree) - 1, -1, -1):
        node = tree[index]
        cost[index] = _misclassified(tree, index)
        if node.column >= 0:
            kept = cost[node.left] + cost[node.left + 1] + split_cost
            if kept < cost[index] - 1e-10 * split_cost:
                cost[index] = kept
            else:
                node.column = -1
    moved_to, size = cost, 0
    for index in range(len(tree)):
        node = tree[index]
        if moved_to[index] >= 0:
            moved_to[index] = size
            size += 1
        if node.left > 0 and (node.column < 0 or moved_to[index] < 0):
            moved_to[node.left] = moved_to[node.left + 1] = -1
    for index in range(len(tree)):
        node = tree[index]
        if moved_to[index] >= 0:
            node.left = int32(moved_to[node.left]) if node.column >= 0 else 0
            tree[int64(moved_to[index])] = node
    return size


@subroutine
def _weigh(table: Table, work: Workspace, rows: np.ndarray, weights: np.ndarray) -> None:
    total = 0.0
    for row in rows:
        total += weights[row]
    for row in rows:
        work.weight[row] = int64(weights[row] / total * TOTAL_WEIGHT) + 1
        work.target[row] = work.weight[row] * table.labels[row]


@subroutine
def _grow(
    table: Table, work: Workspace, rules: Rules, n_rows: int, weights: np.ndarray, tree: np.ndarray
) -> int:
    """Grow a tree of weighted class shares on the workspace's first rows; return its size."""
    _weigh(table, work, work.rows[:n_rows], weights)
    make_leaf(tree, int64(0), work, work.rows[:n_rows])
    split_cost = rules.split_cost * _misclassified(tree, int64(0))
    pending, n_pending, size = work.pending, 1, int64(1)
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, n_rows, 0
    # The larger child is split next, so it inherits the histogram less its sibling's rows.
    heir, sibling = -1, work.rows[:0]
    while n_pending:
        n_pending -= 1
        entry = pending[n_pending]
        index, start, stop, depth = entry[0], entry[1], entry[2], entry[3]
        node, rows = tree[index], work.rows[start:stop]
        if len(rows) < rules.min_split or depth == rules.max_depth:
            continue
        if _misclassified(tree, index) <= split_cost:  # Pruning would undo any split.
            continue
        if index != heir:
            for label in range(2):
                for cell in range(work.histogram.shape[1]):
                    work.histogram[label, cell] = 0
        tally(table, work, sibling if index == heir else rows, -1 if index == heir else 1)
        column, threshold = screened_split(
            table, work, rows, work.columns, node.weight, node.value, rules.min_leaf, COARSE
        )
        if column < 0:
            continue
        middle = start + split_leaf(tree, index, size, column, threshold, table, work, rows)
        larger = int64(stop - middle > middle - start)
        for side in (1 - larger, larger):
            entry = pending[n_pending]
            entry[0], entry[3] = size + side, depth + 1
            entry[1], entry[2] = (middle, stop) if side else (start, middle)
            n_pending += 1
        heir, sibling = size + larger, work.rows[start:middle] if larger else work.rows[middle:stop]
        size += 2
    size = _prune(tree[:size], split_cost, work.cost)
    for index in range(size):
        tree[index].value /= tree[index].weight
        tree[index].weight /= TOTAL_WEIGHT
    return size


@kernel
def grow_pruned(
    table: Table, work: Workspace, rules: Rules, n_rows: int, weights: np.ndarray, tree: np.ndarray
) -> int:
    """The way in from Python, which takes long to compile and which AdaBoost does without."""
    return _grow(table, work, rules, n_rows, weights, tree)


@kernel
def adaboost(
    table: Table,
    work: Workspace,
    rules: Rules,
    n_drawn: int,
    nu: float,
    weights: np.ndarray,
    votes: np.ndarray,
    nodes: np.ndarray,
    roots: np.ndarray,
) -> int:
    """Run one round for each root, and return the number of nodes written."""
    n_nodes = 0
    for round_ in range(len(roots)):
        tree = nodes[n_nodes:]
        n_positive = 0
        while n_positive == 0 or n_positive == n_drawn:
            n_positive = 0
            for row in work.rows[: draw_rows(work, n_drawn, np.bool_(False))]:
                n_positive += table.labels[row]
        size = _grow(table, work, rules, n_drawn, weights, tree)
        for index in range(size):
            tree[index].value = 1.0 if tree[index].value > 0.5 else -1.0
        for row in range(len(votes)):
            votes[row] = 0.0
        add_tree(tree, table.values, votes, work.rows, work.spare, work.pending)
        wrong = total = 0.0
        for row in range(len(votes)):
            total += weights[row]
            wrong += weights[row] * ((votes[row] > 0) != table.labels[row])
        error = wrong / total
        error = MIN_ERROR if error < MIN_ERROR else error
        error = 1 - MIN_ERROR if error > 1 - MIN_ERROR else error
        alpha = nu * 0.5 * math.log((1 - error) / error)
        if_wrong, if_right = math.exp(alpha) / total, math.exp(-alpha) / total
        for row in range(len(votes)):
            weights[row] *= if_wrong if (votes[row] > 0) != table.labels[row] else if_right
        for index in range(size):
            tree[index].value *= alpha
        roots[round_] = n_nodes
        n_nodes += size
    return n_nodes

"""Unpruned trees on random rows and columns: the forest's and gradient boosting's."""

from __future__ import annotations

import math

import numpy as np
from numba import int64

from cbexp.algorithms.kernels.cuts import best_cut, random_cut, uniform
from cbexp.algorithms.kernels.growth import draw_rows, make_leaf, split_leaf
from cbexp.algorithms.kernels.jit import kernel, subroutine
from cbexp.algorithms.kernels.screen import screened_split, separates, tally_afresh
from cbexp.algorithms.kernels.table import NEVER, Rules, Table, Workspace
from cbexp.algorithms.kernels.walk import add_tree

MAX_STEP = 4.0
"""In log-odds. Unbounded Newton steps diverge at high learning rates, to scores of 0 and 1."""


@subroutine
def _draw_column(work: Workspace, n_drawn: int) -> int:
    """Move one more column to those at the front of `work.columns`."""
    columns = work.columns
    place = n_drawn + int64(uniform(work.random) * (len(columns) - n_drawn))
    columns[place], columns[n_drawn] = columns[n_drawn], columns[place]
    return columns[n_drawn]


@subroutine
def _draw_split(
    table: Table, work: Workspace, rules: Rules, rows: np.ndarray, weight: float, target: float
) -> tuple[int, float]:
    """The best split among randomly drawn columns, drawing further ones until there is any."""
    min_leaf, n_screened = rules.min_leaf, 0
    best_column, best_gain, best_threshold = -1, 0.0, 0.0
    if len(rows) >= rules.screen_from:
        n_screened = rules.columns_tried
        for tried in range(n_screened):
            _draw_column(work, tried)
        drawn = work.columns[:n_screened]
        unit = tally_afresh(table, work, rows, drawn)
        best_column, best_threshold = screened_split(
            table, work, rows, drawn, weight, target, min_leaf, unit
        )
    for tried in range(n_screened, len(work.columns)):
        if tried >= rules.columns_tried and best_column >= 0:
            break
        column = _draw_column(work, tried)
        if rules.random_cuts:
            gain, cut = random_cut(table, work, rows, column, weight, target, min_leaf)
        elif rules.screen_from < NEVER and separates(best_gain, weight, target):
            continue
        else:
            gain, cut = best_cut(table, work, rows, column, weight, target, min_leaf, best_gain)
        if gain > best_gain:
            best_column, best_gain, best_threshold = column, gain, cut
    return best_column, best_threshold


@subroutine
def _varies(work: Workspace, rows: np.ndarray) -> bool:
    weight, target = work.weight[rows[0]], work.target[rows[0]]
    differing = 0
    for row in rows:
        differing += work.target[row] * weight != target * work.weight[row]
    return differing > 0


@subroutine
def _grow(table: Table, work: Workspace, rules: Rules, n_rows: int, tree: np.ndarray) -> int:
    """Grow a tree on the first rows of the workspace, and return its size.

    Nodes are split in the order of their indices; `work.pending` keeps each one's rows and depth.
    """
    make_leaf(tree, int64(0), work, work.rows[:n_rows])
    spans, index, size = work.pending, int64(0), int64(1)
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, n_rows, 0
    while index < size:
        start, stop, depth = spans[index, 0], spans[index, 1], spans[index, 2]
        node, rows = tree[index], work.rows[start:stop]
        if len(rows) >= rules.min_split and depth < rules.max_depth and _varies(work, rows):
            column, threshold = _draw_split(table, work, rules, rows, node.weight, node.value)
            if column >= 0:
                middle = start + split_leaf(tree, index, size, column, threshold, table, work, rows)
                spans[size, 0], spans[size, 1], spans[size, 2] = start, middle, depth + 1
                size += 1
                spans[size, 0], spans[size, 1], spans[size, 2] = middle, stop, depth + 1
                size += 1
        index += 1
    return size


@kernel
def forest(
    table: Table,
    work: Workspace,
    rules: Rules,
    n_drawn: int,
    replace: bool,
    nodes: np.ndarray,
    roots: np.ndarray,
) -> int:
    """Grow a tree of class shares for each root, and return the number of nodes written."""
    n_nodes = 0
    for number in range(len(roots)):
        n_rows = draw_rows(work, n_drawn, replace)
        for row in work.rows[:n_rows]:
            work.target[row] = work.weight[row] * table.labels[row]
        tree = nodes[n_nodes:]
        size = _grow(table, work, rules, n_rows, tree)
        for index in range(size):
            tree[index].value /= tree[index].weight
        roots[number] = n_nodes
        n_nodes += size
    return n_nodes


@kernel
def gradient_boost(
    table: Table,
    work: Workspace,
    rules: Rules,
    n_drawn: int,
    shrinkage: float,
    margins: np.ndarray,
    nodes: np.ndarray,
    roots: np.ndarray,
) -> int:
    """Fit a tree to the residuals for each root, and return the number of nodes written."""
    n_nodes = 0
    for number in range(len(roots)):
        n_rows = draw_rows(work, n_drawn, np.bool_(False))
        for row in work.rows[:n_rows]:
            work.target[row] = table.labels[row] - 1 / (1 + math.exp(-margins[row]))
        tree = nodes[n_nodes:]
        size = _grow(table, work, rules, n_rows, tree)
        for index in range(size):  # One Newton step on the log loss.
            curvature = 0.0
            for row in work.rows[work.pending[index, 0] : work.pending[index, 1]]:
                residual = abs(work.target[row])
                curvature += residual * (1 - residual)
            step = tree[index].value / (curvature + 1e-150)
            step = step if abs(step) < MAX_STEP else math.copysign(MAX_STEP, step)
            tree[index].value = shrinkage * step
        add_tree(tree, table.values, margins, work.rows, work.spare, work.pending)
        roots[number] = n_nodes
        n_nodes += size
    return n_nodes

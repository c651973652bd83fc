"""Divide rows into folds without parting those that belong together."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def deal(
    labels: np.ndarray, groups: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """A fold for each row, keeping groups whole and each class as evenly spread as they allow.

    There are never more folds than groups.
    """
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    positives = np.bincount(codes, weights=labels)
    shares = np.column_stack([positives, sizes - positives])
    shares = shares / np.maximum(shares.sum(axis=0), 1)
    shuffled = rng.permutation(len(sizes))
    loads = [(0.0, 0.0, 0)] * min(folds, len(sizes))
    chosen = np.empty(len(sizes), dtype=int)
    # Largest first, each to the fold that holds least of what the group brings.
    order = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    in_order = (each[order].tolist() for each in (*shares.T, sizes))
    for group, positive, negative, size in zip(order.tolist(), *in_order, strict=True):
        costs = [(positive * load[0] + negative * load[1], load[2]) for load in loads]
        fold = chosen[group] = costs.index(min(costs))
        load = loads[fold]
        loads[fold] = (load[0] + positive, load[1] + negative, load[2] + size)
    return chosen[codes]


def linked_rows(columns: list[np.ndarray]) -> np.ndarray:
    """A code for each row that is shared by all rows joined through equal codes in any column."""
    size = len(columns[0])
    rows = np.tile(np.arange(size), len(columns))
    values = np.concatenate([codes + size * (1 + i) for i, codes in enumerate(columns)])
    nodes = size * (1 + len(columns))
    links = coo_array((np.ones(len(rows)), (rows, values)), shape=(nodes, nodes))
    return connected_components(links, directed=False)[1][:size]


def value_codes(column: pd.Series) -> np.ndarray:
    """Whole numbers below the column's length. A missing value equals nothing."""
    codes, levels = pd.factorize(column)
    codes[codes < 0] = len(levels) + np.arange((codes < 0).sum())
    return codes

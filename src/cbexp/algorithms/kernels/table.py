"""A training matrix as the tree kernels read it, and the memory that they work in."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

MAX_BINS = 256
NEVER = 2**62
_BLOCK_CELLS = 2**18  # Columns are sorted a few at a time, which bounds the temporary arrays.


class Table(NamedTuple):
    """Training rows, sorted once for every tree that is grown on them."""

    values: np.ndarray  # [row, column]
    labels: np.ndarray  # [row]
    order: np.ndarray  # [column, place]: the row at each place in sorted order
    place: np.ndarray  # [column, row]: the inverse of `order`
    level: np.ndarray  # [column, place]: how many distinct values are lower
    cell: np.ndarray  # [row, column]: where the row falls in a flattened [bin, column] histogram
    divisible: np.ndarray  # [bin, column]: all bits set if the bin holds several distinct values


class Rules(NamedTuple):
    """When a node is split, and among which cuts."""

    min_split: int
    min_leaf: int
    max_depth: int
    columns_tried: int
    random_cuts: bool = False
    split_cost: float = 0.0  # As a share of the root's misclassified weight; 0 does not prune.
    screen_from: int = NEVER  # The rows at which a forest's node screens its drawn columns.


class Workspace(NamedTuple):
    """Scratch memory. A caller fills `rows`, `weight` and `target` before it grows a tree."""

    rows: np.ndarray
    weight: np.ndarray  # [row]
    target: np.ndarray  # [row]: weight times the response
    spare: np.ndarray  # [row]
    marks: np.ndarray  # one bit for each place, all clear between uses
    pending: np.ndarray  # [node, 4]: the nodes still to visit, with their spans of `rows`
    columns: np.ndarray
    histogram: np.ndarray  # [class, bin * column]
    halves: np.ndarray  # the same memory as 32-bit pairs of weight and count
    running: np.ndarray  # [3, column]
    ceiling: np.ndarray  # [column]
    cost: np.ndarray  # [node]
    random: np.ndarray  # the generator's one word of state


def sort_table(values: np.ndarray, labels: np.ndarray) -> Table:
    n_rows, n_columns = values.shape
    n_bins = min(MAX_BINS, int(np.sqrt(n_rows)) + 1)
    order, place, level = np.empty((3, n_columns, n_rows), np.uint32)
    cell = np.empty((n_rows, n_columns), np.uint32)
    divisible = np.zeros((n_bins, n_columns), np.int32)
    width = max(1, _BLOCK_CELLS // n_rows)
    for start in range(0, n_columns, width):
        block = slice(start, start + width)
        columns = np.arange(n_columns)[block, None]
        order[block], level[block] = _sort(values.T[block].copy())
        place.ravel()[order[block] + n_rows * columns] = np.arange(n_rows, dtype=np.uint32)
        cells = _bins(level[block], n_bins) * n_columns + columns
        cell[:, block] = cells.take(place[block] + n_rows * (columns - start)).T
        divides = (cells[:, 1:] == cells[:, :-1]) & (level[block, 1:] != level[block, :-1])
        divisible.ravel()[cells[:, 1:][divides]] = -1
    return Table(values, labels.astype(np.uint8), order, place, level, cell, divisible)


def _sort(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's order and levels. Ties are put in row order, so every processor agrees."""
    n_columns, n_rows = columns.shape
    order = np.argsort(columns)
    rising = columns.take(order + n_rows * np.arange(n_columns)[:, None])
    # Two vectorised sorts are quicker than one stable sort. Narrow keys are quicker still.
    level = np.zeros(columns.shape, np.int32 if n_rows**2 < 2**31 else np.int64)
    np.cumsum(rising[:, 1:] != rising[:, :-1], axis=1, dtype=level.dtype, out=level[:, 1:])
    floors = level * n_rows
    return np.sort(floors + order.astype(level.dtype)) - floors, level


def _bins(level: np.ndarray, n_bins: int) -> np.ndarray:
    """Each place's bin. Bins hold about equally many rows and never divide a tie."""
    n_columns, n_rows = level.shape
    ties = level + n_rows * np.arange(n_columns)[:, None]
    counts = np.bincount(ties.ravel(), minlength=level.size).reshape(level.shape)
    by_middle = (2 * counts.cumsum(axis=1) - counts) * n_bins // (2 * n_rows)
    return np.where(level[:, -1:] < n_bins, level, by_middle.take(ties))


def new_workspace(table: Table, seed: int | None = 0) -> Workspace:
    n_rows, n_columns = table.values.shape
    histogram = np.empty((2, table.divisible.size), np.int64)
    return Workspace(
        rows=np.arange(n_rows, dtype=np.uint32),
        weight=np.empty(n_rows),
        target=np.empty(n_rows),
        spare=np.empty(n_rows, np.uint32),
        marks=np.zeros(n_rows // 64 + 1, np.uint64),
        pending=np.empty((2 * n_rows, 4), np.int64),
        columns=np.arange(n_columns),
        histogram=histogram,
        halves=histogram.view(np.int32),
        running=np.empty((3, n_columns), np.int32),
        ceiling=np.empty(n_columns, np.float32),
        cost=np.empty(2 * n_rows),
        random=np.random.SeedSequence(seed).generate_state(1, np.uint64),
    )

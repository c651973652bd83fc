"""Cuts of one column within one node.

Weighted Gini impurity and squared error rank cuts alike, so one gain serves all trees.
"""

from __future__ import annotations

import numpy as np
from numba import int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from cbexp.algorithms.kernels.jit import subroutine
from cbexp.algorithms.kernels.table import Table, Workspace
from cbexp.algorithms.kernels.walk import partition

TIE = 1 + 1e-12
"""Gains closer than this ratio differ only by rounding, and the earlier cut keeps its place."""


@subroutine
def _sort_places(place: np.ndarray, rows: np.ndarray, marks: np.ndarray, out: np.ndarray) -> None:
    """List the rows' places in rising order, by setting one bit for each and reading them back."""
    if len(rows) * len(rows) < 2 * len(marks):  # Too few rows to be worth reading every word.
        for row in rows:
            lower = 0
            for other in rows:
                lower += place[other] < place[row]
            out[lower] = place[row]
        return
    one = uint64(1)
    for row in rows:
        marks[place[row] >> uint64(6)] |= one << (place[row] & uint64(63))
    found = uint64(0)
    for index in range(len(marks)):
        word = marks[index]
        marks[index] = 0
        while word:
            out[found] = uint64(64 * index) + trailing_zeros(word)
            found += one
            word &= word - one


@subroutine
def best_cut(
    table: Table,
    work: Workspace,
    rows: np.ndarray,
    column: int,
    weight: float,
    target: float,
    min_leaf: int,
    to_beat: float,
) -> tuple[float, float]:
    """The gain and threshold of the column's best cut; a gain of 0 if none beats `to_beat`."""
    order, level, places = table.order[column], table.level[column], work.spare
    _sort_places(table.place[column], rows, work.marks, places)
    left_weight = left_target = gain = below = above = 0.0
    needed = to_beat * TIE * weight
    for index in range(len(rows) - min_leaf):
        row = order[places[index]]
        left_weight += work.weight[row]
        left_target += work.target[row]
        right_weight = weight - left_weight
        contrast = left_target * right_weight - (target - left_target) * left_weight
        distinct = level[places[index]] != level[places[index + 1]]
        better = contrast * contrast > needed * left_weight * right_weight
        if better & distinct & (index + 1 >= min_leaf):
            gain = contrast * contrast / (left_weight * right_weight)
            needed = gain * TIE
            # Reading these here keeps this a branch. Otherwise each row waits for a division.
            below, above = table.values[row, column], table.values[order[places[index + 1]], column]
    middle = below / 2 + above / 2
    return gain / weight, middle if middle < above else below


@subroutine
def uniform(state: np.ndarray) -> float:
    """The next number in [0, 1) of a SplitMix64 stream."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return int64((bits ^ (bits >> uint64(31))) >> uint64(11)) * 2.0**-53


@subroutine
def random_cut(
    table: Table,
    work: Workspace,
    rows: np.ndarray,
    column: int,
    weight: float,
    target: float,
    min_leaf: int,
) -> tuple[float, float]:
    """The gain and threshold of a cut drawn uniformly over the column's range in the node."""
    values = table.values[:, column]
    low = high = values[rows[0]]
    for row in rows:
        low = values[row] if values[row] < low else low
        high = values[row] if values[row] > high else high
    threshold = low + uniform(work.random) * (high - low)
    n_left = partition(values, threshold, rows, work.spare)
    if n_left < min_leaf or len(rows) - n_left < min_leaf:
        return 0.0, 0.0
    left_weight = left_target = 0.0
    for row in rows[:n_left]:
        left_weight += work.weight[row]
        left_target += work.target[row]
    contrast = left_target * weight - target * left_weight
    return contrast * contrast / (left_weight * (weight - left_weight) * weight), threshold

"""An exact search for the best Gini cut that sorts only the few columns that could hold it.

Gain is convex in the two class weights left of a cut. Within a histogram bin it is therefore at
most its value with all of the bin's rows of one class on the left and none of the other. A column
whose ceiling is below a gain already found is skipped, which cannot change the cut chosen.
"""

from __future__ import annotations

import numpy as np
from numba import float32, int32, int64, uint64

from cbexp.algorithms.kernels.cuts import TIE, best_cut
from cbexp.algorithms.kernels.jit import approximate_subroutine, subroutine
from cbexp.algorithms.kernels.table import Table, Workspace

TOTAL_WEIGHT = 2.0**50
"""Rows have whole weights that sum to about this, so that sums are exact in any order."""

COARSE = 2.0**20
"""The histogram counts such weights in these units, in the low half of each word."""


@subroutine
def tally(table: Table, work: Workspace, rows: np.ndarray, sign: int) -> None:
    """Add rows to the histogram or take them out. One addition updates count and weight."""
    for row in rows:
        entry = sign * ((1 << 32) + int64(work.weight[row] / COARSE))
        histogram, cells = work.histogram[table.labels[row]], table.cell[row]
        for column in range(len(cells)):
            histogram[cells[column]] += entry


@subroutine
def tally_afresh(table: Table, work: Workspace, rows: np.ndarray, columns: np.ndarray) -> float:
    """Make the histogram hold only these rows and columns, and return its unit of weight.

    The weights are counts of draws, which sum to no more than the table has rows.
    """
    per_draw = int64(TOTAL_WEIGHT / COARSE) // len(table.labels)
    for label in range(2):
        histogram = work.histogram[label]
        for cell in range(len(histogram)):
            histogram[cell] = 0
    for row in rows:
        entry = (1 << 32) + int64(work.weight[row]) * per_draw
        histogram, cells = work.histogram[table.labels[row]], table.cell[row]
        for column in columns:
            histogram[cells[uint64(column)]] += entry
    return 1 / per_draw


@subroutine
def separates(gain: float, weight: float, target: float) -> bool:
    """Whether a cut with this gain leaves one class on each side, so that none can beat it."""
    return gain * TIE * weight >= target * (weight - target)


@approximate_subroutine
def _coarse_gain(positive: int, negative: int, all_positive: int, all_negative: int) -> float:
    left_1, left_0 = float32(positive), float32(negative)
    right_1, right_0 = float32(all_positive) - left_1, float32(all_negative) - left_0
    contrast = left_1 * right_0 - right_1 * left_0
    return contrast * contrast / ((left_1 + left_0) * (right_1 + right_0) + float32(1))


@approximate_subroutine
def _find_ceilings(
    divisible: np.ndarray, work: Workspace, tallied: int, n_rows: int, min_leaf: int
) -> None:
    """Each column's ceiling on gain times node weight, in the histogram's units.

    Everything in the inner loop is 32 bits wide, so that it handles eight columns at a time.
    `tallied` is any column that the histogram holds.
    """
    n_bins, n_columns = divisible.shape
    positives, negatives, counts = work.running[0], work.running[1], work.running[2]
    ceiling = work.ceiling
    all_positive = all_negative = int64(0)
    for index in range(n_bins):
        all_negative += work.halves[0, 2 * (index * n_columns + tallied)]
        all_positive += work.halves[1, 2 * (index * n_columns + tallied)]
    for column in range(n_columns):
        positives[column] = negatives[column] = counts[column] = ceiling[column] = 0
    fewest, most = int32(min_leaf), int32(n_rows - min_leaf)
    for index in range(n_bins):
        bin_0 = work.halves[0, 2 * index * n_columns :]
        bin_1 = work.halves[1, 2 * index * n_columns :]
        bin_divisible = divisible[index]
        for column in range(n_columns):
            weight_at, count_at = uint64(2 * column), uint64(2 * column + 1)
            added = int32(bin_0[count_at] + bin_1[count_at])
            positive = int32(positives[column] + bin_1[weight_at])
            negative = int32(negatives[column] + bin_0[weight_at])
            count = int32(counts[column] + added)
            inside = int32(bin_divisible[column] & -int32(added > int32(1)))
            least_positive = int32(positive - (bin_1[weight_at] & inside))
            least_negative = int32(negative - (bin_0[weight_at] & inside))
            allowed = (count >= fewest) & (int32(count - (added & inside)) <= most)
            one = _coarse_gain(positive, least_negative, all_positive, all_negative)
            other = _coarse_gain(least_positive, negative, all_positive, all_negative)
            gain, highest = (one if one > other else other) * float32(allowed), ceiling[column]
            # A plain maximum compiles to a masked store, which doubles the time on AMD processors.
            ceiling[column] = (gain + highest + abs(gain - highest)) * float32(0.5)
            positives[column], negatives[column], counts[column] = positive, negative, count


@subroutine
def screened_split(
    table: Table,
    work: Workspace,
    rows: np.ndarray,
    columns: np.ndarray,
    weight: float,
    target: float,
    min_leaf: int,
    unit: float,
) -> tuple[int, float]:
    """The best column (-1 if none) and threshold for rows that the histogram holds.

    Args:
        columns: Those to choose from. Of two that tie, the earlier wins.
        unit: The weight that the histogram counts as 1.
    """
    _find_ceilings(table.divisible, work, columns[0], len(rows), min_leaf)
    # Covers the weight that coarse units drop from each row, and single-precision rounding.
    slack = 2 * len(rows) * unit + 1e-5 * weight
    scale, ceiling = unit * unit / weight, work.ceiling
    leader, highest = int64(0), ceiling[columns[0]]
    for place in range(len(columns)):
        if ceiling[columns[place]] > highest:
            leader, highest = place, ceiling[columns[place]]
    best = leader
    best_gain, best_at = best_cut(table, work, rows, columns[best], weight, target, min_leaf, 0.0)
    for place in range(len(columns)):
        column = columns[place]
        if ceiling[column] * scale + slack < best_gain or place == leader:
            continue
        if place > best and separates(best_gain, weight, target):
            break
        to_beat = best_gain / (TIE * TIE) if place < best else best_gain
        gain, threshold = best_cut(table, work, rows, column, weight, target, min_leaf, to_beat)
        if gain > 0:
            best, best_gain, best_at = place, gain, threshold
    return columns[best] if best_gain > 0 else -1, best_at

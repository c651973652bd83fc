"""Dynamic time warping, to average beats without blurring their waves."""

from __future__ import annotations

import numba
import numpy as np

_ROUNDS = 3


@numba.njit(cache=True)
def warping_path(first: np.ndarray, second: np.ndarray, band: int) -> np.ndarray:
    """The pairs of samples with the least summed squared difference, no more than `band` apart."""
    size = len(first)
    cost = np.full((size + 1, size + 1), np.inf)
    cost[0, 0] = 0
    for row in range(size):
        for column in range(max(row - band, 0), min(row + band + 1, size)):
            cheapest = min(cost[row, column], cost[row, column + 1], cost[row + 1, column])
            cost[row + 1, column + 1] = cheapest + (first[row] - second[column]) ** 2
    row = column = size - 1
    path = [(row, column)]
    while row or column:
        both, up, left = cost[row, column], cost[row, column + 1], cost[row + 1, column]
        row -= min(both, up) <= left
        column -= both <= up or left < up
        path.append((row, column))
    return np.array(path)[::-1]


def align(beats: np.ndarray, band: int) -> np.ndarray:
    """Warp equally long beats onto their mean, which is refined as they move (DTW barycentre)."""
    aligned = beats
    for _ in range(_ROUNDS):
        mean = aligned.mean(axis=0)
        paths = (warping_path(mean, beat, band).T for beat in beats)
        aligned = np.stack(
            [
                np.bincount(onto, beat[taken]) / np.bincount(onto)
                for beat, (onto, taken) in zip(beats, paths, strict=True)
            ]
        )
    return aligned

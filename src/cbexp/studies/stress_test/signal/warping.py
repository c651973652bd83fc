"""Dynamic time warping, to average beats without blurring their waves."""

from __future__ import annotations

import numpy as np

from cbexp.algorithms.kernels.jit import kernel

_ROUNDS = 3


def warping_path(first: np.ndarray, second: np.ndarray, band: int) -> np.ndarray:
    """The pairs of samples with the least summed squared difference, no more than `band` apart."""
    cost = np.full((len(first) + 1, len(first) + 1), np.inf)
    _accumulate(first, second, band, cost)
    row = column = len(first) - 1
    path = [(row, column)]
    while row or column:
        steps = [(row - 1, column - 1), (row - 1, column), (row, column - 1)]
        row, column = min(steps, key=lambda step: cost[step[0] + 1, step[1] + 1])
        path.append((row, column))
    return np.array(path[::-1])


@kernel
def _accumulate(first: np.ndarray, second: np.ndarray, band: int, cost: np.ndarray) -> None:
    cost[0, 0] = 0
    for row in range(len(first)):
        for column in range(max(row - band, 0), min(row + band + 1, len(first))):
            cheapest = min(cost[row, column], cost[row, column + 1], cost[row + 1, column])
            cost[row + 1, column + 1] = cheapest + (first[row] - second[column]) ** 2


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

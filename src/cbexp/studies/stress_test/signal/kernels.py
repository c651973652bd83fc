"""The two filters that dominate preprocessing, with SciPy's results in a fraction of its time."""

from __future__ import annotations

from functools import cache, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import savgol_filter

from cbexp.algorithms.kernels.jit import kernel

_WINDOWS_PER_CHUNK = 4
_CHUNKS_IN_CACHE = 16
_OUTPUTS_IN_CACHE = 1024


def running_median(signal: np.ndarray, width: int) -> np.ndarray:
    """`scipy.signal.medfilt` for an odd width.

    Overlapping chunks are sorted once each, and a pointer then follows the median through the
    sorted order. Samples that agree to twelve digits count as tied.
    """
    outputs = _WINDOWS_PER_CHUNK * width
    padded = np.pad(signal, (width // 2, width // 2 + -len(signal) % outputs))
    chunks = sliding_window_view(padded, outputs + width - 1)[::outputs]
    medians = np.empty((len(chunks), outputs))
    ranks, in_window = np.empty(chunks.shape[1], np.uint16), np.empty(chunks.shape[1], np.uint8)
    for first in range(0, len(chunks), _CHUNKS_IN_CACHE):
        some = slice(first, first + _CHUNKS_IN_CACHE)
        orders = _sort_order(chunks[some])
        _follow_median(padded[first * outputs :], orders, ranks, in_window, medians[some])
    return medians.ravel()[: len(signal)]


def _sort_order(chunks: np.ndarray) -> np.ndarray:
    # A sample carries its position in its lowest bits, as `sort` is twice as fast as `argsort`.
    position_bits = (1 << chunks.shape[1].bit_length()) - 1
    tagged = chunks.view(np.int64) & ~position_bits
    tagged |= np.arange(chunks.shape[1])
    tagged.view(np.float64).sort(axis=1)
    return tagged.astype(np.uint16) & position_bits


@kernel
def _follow_median(
    padded: np.ndarray,
    orders: np.ndarray,
    ranks: np.ndarray,
    in_window: np.ndarray,
    medians: np.ndarray,
) -> None:
    size, outputs = orders.shape[1], medians.shape[1]
    width = size - outputs + 1
    half = width // 2
    for chunk in range(len(orders)):
        order, samples = orders[chunk], padded[chunk * outputs :]
        for rank in range(size):
            ranks[order[rank]] = rank
            in_window[rank] = order[rank] < width - 1
        entering = ranks[width - 1 :]
        pointer = below = 0
        for step in range(outputs):
            in_window[entering[step]] = 1
            below += entering[step] < pointer
            # Unsigned indices spare numba its test for negative ones.
            while below > half:
                pointer -= 1
                below -= in_window[np.uint64(pointer)]
            while below + in_window[np.uint64(pointer)] <= half:
                below += in_window[np.uint64(pointer)]
                pointer += 1
            medians[chunk, step] = samples[order[np.uint64(pointer)]]
            in_window[ranks[step]] = 0
            below -= ranks[step] < pointer


def savitzky_golay(signal: np.ndarray, width: int, degree: int) -> np.ndarray:
    """`scipy.signal.savgol_filter` for an odd width."""
    half, weights = width // 2, _polynomial_fit(width, degree)
    smooth = np.zeros(len(signal))
    _add_correlation(signal, weights[half], smooth[half:-half])
    smooth[:half] = weights[:half] @ signal[:width]
    smooth[-half:] = weights[-half:] @ signal[-width:]
    return smooth


@cache
def _polynomial_fit(width: int, degree: int) -> np.ndarray:
    """The matrix that turns one window of samples into its smoothed form."""
    return np.ascontiguousarray(savgol_filter(np.eye(width), width, degree, axis=0))


@partial(kernel, fastmath={"contract"})
def _add_correlation(signal: np.ndarray, taps: np.ndarray, total: np.ndarray) -> None:
    for start in range(0, len(total), _OUTPUTS_IN_CACHE):
        block = total[start : start + _OUTPUTS_IN_CACHE]
        for lag in range(len(taps)):
            tap, shifted = taps[lag], signal[start + lag :]
            for index in range(len(block)):
                block[index] += tap * shifted[index]

"""The steps that dominate preprocessing, with SciPy's results in a fraction of its time."""

from __future__ import annotations

from functools import cache, partial

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from scipy.signal import savgol_filter

from cbexp.algorithms.kernels.jit import kernel, subroutine

_WINDOWS_PER_CHUNK = 4
_CHUNKS_IN_CACHE = 32
_OUTPUTS_IN_CACHE = 1024
_POSITION_BITS = 12  # Enough for a chunk of the widest median, which has 601 samples.
_ONE = np.uint64(1)


def running_median(signal: np.ndarray, width: int) -> np.ndarray:
    """`scipy.signal.medfilt` for an odd width up to 819.

    Overlapping chunks are sorted once each, and a pointer then follows the median through the
    sorted order.
    """
    outputs = _WINDOWS_PER_CHUNK * width
    size = outputs + width - 1
    padded = np.pad(signal, (width // 2, width // 2 + -len(signal) % outputs))
    medians = np.empty((-(-len(signal) // outputs), outputs))
    keys = np.empty((_CHUNKS_IN_CACHE, size), np.uint32)
    scratch = np.empty(size), np.empty(size, np.uint32), np.empty(size // 64 + 1, np.uint64)
    for first in range(0, len(medians), _CHUNKS_IN_CACHE):
        samples, some = padded[first * outputs :], medians[first : first + _CHUNKS_IN_CACHE]
        _rough_keys(samples, outputs, keys[: len(some)])
        keys[: len(some)].sort(axis=1)
        _chunk_medians(samples, keys, *scratch, some)
    return medians.ravel()[: len(signal)]


@partial(kernel, fastmath=True)
def _rough_keys(samples: np.ndarray, step: int, keys: np.ndarray) -> None:
    """Each sample's rounded value above its position: 32-bit integers are the quickest to sort."""
    for chunk in range(len(keys)):
        own = samples[chunk * step :][: keys.shape[1]]
        low = high = own[0]
        for position in range(len(own)):
            low, high = min(low, own[position]), max(high, own[position])
        scale = (2 ** (32 - _POSITION_BITS) - 1) / max(high - low, 1e-30)
        for position in range(len(own)):
            level = np.int32((own[position] - low) * scale)
            keys[chunk, position] = level << _POSITION_BITS | position


@kernel
def _chunk_medians(
    samples: np.ndarray,
    keys: np.ndarray,
    ordered: np.ndarray,
    ranks: np.ndarray,
    in_window: np.ndarray,
    medians: np.ndarray,
) -> None:
    for chunk in range(len(medians)):
        _finish_sorting(samples[chunk * medians.shape[1] :], keys[chunk], ordered, ranks)
        _follow_median(ordered, ranks, in_window, medians[chunk])


@subroutine
def _finish_sorting(
    samples: np.ndarray, order: np.ndarray, ordered: np.ndarray, ranks: np.ndarray
) -> None:
    """An insertion sort settles the few samples that were rounded to the same value."""
    for rank in range(len(order)):
        position = np.uint64(order[rank] & 2**_POSITION_BITS - 1)
        value, place = samples[position], np.uint64(rank)
        while place and ordered[place - _ONE] > value:
            ordered[place], order[place] = ordered[place - _ONE], order[place - _ONE]
            place -= _ONE
        ordered[place], order[place] = value, position
    for rank in range(len(order)):
        ranks[order[rank]] = rank


@subroutine
def _follow_median(
    ordered: np.ndarray, ranks: np.ndarray, in_window: np.ndarray, medians: np.ndarray
) -> None:
    """`in_window` has a bit for each rank. A step moves the median by one set bit at most."""
    width = len(ranks) - len(medians) + 1
    in_window[:] = 0
    for rank in ranks[:width]:
        _flip(in_window, rank)
    middle = -1
    for _ in range(width // 2 + 1):
        middle = _first_from(in_window, middle + 1)
    medians[0] = ordered[middle]
    for step in range(len(medians) - 1):
        leaving, entering = ranks[step], ranks[width:][step]
        _flip(in_window, leaving)
        _flip(in_window, entering)
        more_below = np.int64(entering < middle) - np.int64(leaving < middle)
        if more_below > 0:
            middle = _last_up_to(in_window, middle - 1)
        else:
            middle = _first_from(in_window, int(middle - more_below))
        medians[step + 1] = ordered[np.uint64(middle)]


@subroutine
def _flip(bits: np.ndarray, place: int) -> None:
    bits[np.uint64(place >> 6)] ^= _ONE << np.uint64(place & 63)


@subroutine
def _first_from(bits: np.ndarray, place: int) -> int:
    while True:
        word = bits[np.uint64(place >> 6)] >> np.uint64(place & 63)
        if word:
            return int(place + np.int64(trailing_zeros(word)))
        place = (place | 63) + 1


@subroutine
def _last_up_to(bits: np.ndarray, place: int) -> int:
    while True:
        word = bits[np.uint64(place >> 6)] << np.uint64(~place & 63)
        if word:
            return int(place - np.int64(leading_zeros(word)))
        place = (place & ~63) - 1


def outer_percentiles(signal: np.ndarray, percent: float) -> tuple[float, float]:
    """`numpy.percentile` at a small `percent` from either end, which sorts only the two tails."""
    place = percent / 100 * (len(signal) - 1)
    count = int(place) + 2
    # The least extreme of `count` blocks' extremes has that many samples at or beyond it.
    blocks = signal[: len(signal) // count * count].reshape(-1, count)
    lowest = np.sort(signal[signal <= blocks.min(axis=0).max()])[:count]
    highest = np.sort(signal[signal >= blocks.max(axis=0).min()])[::-1][:count]
    return np.interp(place, range(count), lowest), np.interp(place, range(count), highest)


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

"""Squared Euclidean distances in bounded memory."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

_BLOCK_CELLS = 2**20


def distance_blocks(queries: np.ndarray, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Slices of the queries with their distances to all rows.

    Unlike a matrix product, `cdist` gives a query the same bits in any batch, so ties stay ties.
    """
    size = max(1, _BLOCK_CELLS // len(rows))
    for start in range(0, len(queries), size):
        block = slice(start, start + size)
        yield block, cdist(queries[block], rows, "sqeuclidean")

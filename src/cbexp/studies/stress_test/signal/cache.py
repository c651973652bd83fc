"""What has been computed from a record stays on disk, so that memory holds one record at a time."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import scipy

from cbexp.files.cache import cache_folder, writing_to_cache
from cbexp.files.checksums import hash_file, read_sealed, write_sealed


@cache
def _code_version() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return repr([np.__version__, scipy.__version__, *map(hash_file, sources)])


def cached_array(key: object, build: Callable[[], np.ndarray]) -> np.ndarray:
    """The array stored under the text of `key`, built afresh when it is absent or damaged."""
    digest = hashlib.sha256(f"{_code_version()}{key!r}".encode()).hexdigest()
    path = cache_folder() / "ecg" / digest[:2] / f"{digest[2:]}.npy"
    if content := read_sealed(path):
        return np.load(io.BytesIO(content))
    array, buffer = build(), io.BytesIO()
    np.save(buffer, array)
    with writing_to_cache():
        write_sealed(path, buffer.getvalue())
    return array

"""What has been computed from a record stays on disk, so that memory holds one record at a time."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Callable
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import numpy as np

from cbexp.files.cache import cache_folder, writing_to_cache
from cbexp.files.checksums import hash_file, read_sealed, write_sealed


@cache
def _code_version() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    libraries = ("numpy", "scipy", "sleepecg", "wfdb")
    versions = [found.version for name in libraries for found in distributions(name=name)]
    return repr([*versions, *map(hash_file, sources)])


def _path(key: object) -> Path:
    digest = hashlib.sha256(f"{_code_version()}{key!r}".encode()).hexdigest()
    return cache_folder() / "ecg" / digest[:2] / f"{digest[2:]}.npy"


def _cached_npy(path: Path, build: Callable[[], np.ndarray]) -> bytes:
    if content := read_sealed(path):
        return content
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(build()))
    with writing_to_cache():
        write_sealed(path, buffer.getvalue())
    return buffer.getvalue()


def cached_array(key: object, build: Callable[[], np.ndarray]) -> np.ndarray:
    """The array stored under the text of `key`, built afresh when it is absent or damaged."""
    return np.load(io.BytesIO(_cached_npy(_path(key), build)))


class CachedRows:
    """A cached array that is checked once and then read a few rows at a time, as batches need."""

    def __init__(self, key: object, build: Callable[[], np.ndarray]) -> None:
        self._path = _path(key)
        content = _cached_npy(self._path, build)
        array = np.load(io.BytesIO(content))
        self.shape, self._dtype = array.shape, array.dtype
        self._header_bytes = len(content) - array.nbytes

    def read(self, first: int, count: int) -> np.ndarray:
        rows = np.empty((count, *self.shape[1:]), self._dtype)
        with self._path.open("rb") as file:
            file.seek(self._header_bytes + first * rows[0].nbytes)
            file.readinto(rows.data)
        return rows

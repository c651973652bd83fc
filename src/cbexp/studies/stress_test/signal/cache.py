"""What has been computed from a record stays on disk, so that memory holds one record at a time."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import scipy

from cbexp.errors import ConfigError
from cbexp.files.atomic import atomic_path
from cbexp.files.cache import cache_folder
from cbexp.files.checksums import hash_file


@cache
def _code_version() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return repr([np.__version__, scipy.__version__, *map(hash_file, sources)])


def cached_array(key: object, build: Callable[[], np.ndarray]) -> np.ndarray:
    """The array stored under the text of `key`, mapped read-only from the user's cache."""
    digest = hashlib.sha256(f"{_code_version()}{key!r}".encode()).hexdigest()
    path = cache_folder() / "ecg" / digest[:2] / f"{digest[2:]}.npy"
    try:
        return np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        array = build()
    try:
        with atomic_path(path) as partial:
            np.save(partial, array)
    except OSError as error:
        raise ConfigError(
            f"Cannot keep preprocessed ECGs in {path.parents[1]}: {error.strerror}. "
            "Set CBEXP_CACHE to a folder that can be written and has room."
        ) from error
    return array

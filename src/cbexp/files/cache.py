"""The user's cache of downloaded and parsed data. Anything in it can be rebuilt."""

from __future__ import annotations

import io
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import platformdirs

from cbexp.errors import WriteError
from cbexp.files.checksums import read_sealed, write_sealed

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("CBEXP_CACHE") or platformdirs.user_cache_dir("cbexp")).expanduser()


@contextmanager
def writing_to_cache() -> Iterator[None]:
    """Adds the way out to a failed write."""
    try:
        yield
    except WriteError as error:
        raise WriteError(f"{error} CBEXP_CACHE moves the cache.") from error


def cached_table(key: str, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table stored under `key`, built afresh when it is absent or damaged.

    The key must change whenever the table's sources or the code that builds it do.
    """
    path = cache_folder() / "tables" / f"{key}.table"
    # Parquet's own checksums leave out its column names, its types and its pages' headers.
    if content := read_sealed(path):
        return pd.read_parquet(io.BytesIO(content))
    table = build()
    try:
        with writing_to_cache():
            write_sealed(path, table.to_parquet())
    except WriteError as error:
        logger.warning(
            "The cache cannot be written, so each command reads the data files again, which is "
            "slower. %s",
            error,
        )
    return table

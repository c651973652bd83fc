"""The user's cache of downloaded and parsed data. Anything in it can be rebuilt."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import platformdirs

from cbexp.files.atomic import atomic_path

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("CBEXP_CACHE") or platformdirs.user_cache_dir("cbexp"))


def cached_table(key: str, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table stored under `key`, built afresh when it is absent or damaged.

    The key must change whenever the table's sources or the code that builds it do.
    """
    path = cache_folder() / "tables" / f"{key}.parquet"
    try:
        return pd.read_parquet(path, page_checksum_verification=True)
    except (OSError, ValueError):
        table = build()
    try:
        with atomic_path(path) as partial:
            table.to_parquet(partial, write_page_checksum=True)
    except OSError as error:
        logger.warning("Cannot cache %s, so it will be built again next time: %s", path, error)
    return table

"""Get the authors' data ready for work without a network."""

from __future__ import annotations

import logging
import os
from pathlib import Path

from cbexp.studies.variants.sources import download, manifest

logger = logging.getLogger(__name__)


def fetch_data() -> Path:
    """Download every file that the cache lacks, check each by its hash, and return the folder."""
    if os.environ.get("CBEXP_DATA"):
        logger.warning("CBEXP_DATA is set, so other commands read that folder and not this one.")
    for name in manifest.SHA256:
        download.fetch(name)
    for name in manifest.GIT_BLOB_IDS:
        try:
            download.fetch(name)
        except download.NotOfferedError as error:  # Training needs none, so a mirror may lack it.
            logger.warning("Without %s, fewer variants can be scored. %s", name, error)
    return download.download_folder()

"""Checksums of a finished run, since neither SQLite nor MLflow notices a changed figure.

A tag holds the checksum of the run's params, metrics and tags, and an artifact holds a copy of
them. The copy is read only when the checksum fails, as it also does once a user adds a tag.
"""

from __future__ import annotations

import json
import logging
import zlib
from array import array
from dataclasses import replace
from pathlib import Path
from typing import Any

from cbexp.errors import StoreError
from cbexp.files.checksums import hash_file
from cbexp.tracking.artifacts import Artifacts, MissingArtifactError
from cbexp.tracking.location import Location
from cbexp.tracking.records import FINISHED, RunRecord

logger = logging.getLogger(__name__)

CHECKSUM, FILES = "cbexp.checksum", "cbexp.files"
_COPY = "logged.json"
_HASH_LENGTH = 12


def files_tag(folder: Path) -> dict[str, str]:
    """Covers the files directly in the folder. A model has checksums of its own."""
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return {FILES: json.dumps({path.name: hash_file(path)[:_HASH_LENGTH] for path in files})}


def seal(location: Location, record: RunRecord) -> dict[str, str]:
    """Store the copy of what the run holds, and return the tag that vouches for it."""
    values = _values(record)
    checksum = _checksum(values)
    copy = json.dumps({"checksum": checksum, **values}, indent=1)
    Artifacts(location, record.artifact_uri).add_text(_COPY, copy)
    return {CHECKSUM: checksum}


def verified(location: Location, record: RunRecord) -> RunRecord:
    """The run as it was logged. One that has not finished has no metrics to go by."""
    if record.status != FINISHED:
        return replace(record, metrics={})
    if CHECKSUM not in record.tags or record.tags[CHECKSUM] == checksum_of(record):
        return record
    logged, found = _read_copy(location, record), _values(record)
    if any(repr(found[kind].get(k)) != repr(v) for kind in logged for k, v in logged[kind].items()):
        logger.warning("Run %s is changed or damaged, so its %s is used.", record.run_id, _COPY)
    return replace(record, **{kind: getattr(record, kind) | logged[kind] for kind in logged})


def checksum_of(record: RunRecord) -> str:
    return _checksum(_values(record))


def file_hashes(record: RunRecord) -> dict[str, str]:
    return json.loads(record.tags.get(FILES, "{}"))


def check_file(record: RunRecord, name: str, path: Path) -> None:
    expected = file_hashes(record).get(name)
    if expected and not hash_file(path).startswith(expected):
        raise damaged(record, name)


def damaged(record: RunRecord, what: str) -> StoreError:
    return StoreError(
        f"Run {record.run_id} is damaged: its {what} is not as it was logged. Restore the store "
        "from a backup, or run the sweep again."
    )


def _values(record: RunRecord) -> dict[str, dict[str, Any]]:
    tags = {key: tag for key, tag in record.tags.items() if key != CHECKSUM}
    return {"params": record.params, "metrics": record.metrics, "tags": tags}


def _checksum(values: dict[str, dict[str, Any]]) -> str:
    # Without JSON, which would take a second to write the metrics of a large store.
    names = sorted(values["metrics"])
    texts = [*names, *(f"{k}={v}" for kind in ("params", "tags") for k, v in values[kind].items())]
    figures = array("d", map(values["metrics"].__getitem__, names))
    return f"{zlib.crc32(figures, zlib.crc32(chr(0).join(sorted(texts)).encode())):08x}"


def _read_copy(location: Location, record: RunRecord) -> dict[str, dict[str, Any]]:
    try:
        with Artifacts(location, record.artifact_uri).open(_COPY) as path:
            values = json.loads(path.read_bytes())
        if values.pop("checksum") == _checksum(values):
            return values
    except (MissingArtifactError, ValueError, KeyError):
        pass
    raise damaged(record, "record")

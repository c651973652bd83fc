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
from cbexp.tracking.records import FINISHED, KIND, RUN, STORED_MODEL, RunRecord

logger = logging.getLogger(__name__)

CHECKSUM, FILES = "cbexp.checksum", "cbexp.files"
REMEDY = "Restore the store from a backup, or run the sweep again."
_COPY = "logged.json"
_UNSEALED = (CHECKSUM, "mlflow.runName")  # A user may rename a run.
_USERS_TAG = "tracking.tags."  # They may also edit the tags that this setting gave.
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
    if record.tags.get(CHECKSUM) == checksum_of(record):
        return record
    if record.tags.get(KIND) != RUN and CHECKSUM not in record.tags:
        return record  # Only the runs of cells are sealed, and not their sweep.
    logged = _read_copy(Artifacts(location, record.artifact_uri), record)
    values: dict[str, Any] = {kind: _restored(record, kind, logged[kind]) for kind in logged}
    restored = replace(record, **values)
    if checksum_of(restored) != checksum_of(record):
        logger.warning(
            "MLflow's record of run %s was changed or damaged, so its copy in %s is used.",
            record.run_id,
            _COPY,
        )
    return restored


def _restored(record: RunRecord, kind: str, logged: dict[str, Any]) -> dict[str, Any]:
    """The logged params, metrics or tags, and those that the user added.

    Where a logged name is missing, what looks like an addition may be that name, damaged.
    """
    found = getattr(record, kind)
    if logged.keys() <= found.keys():
        return found | logged
    sealed = _values(record)[kind]
    return {name: value for name, value in found.items() if name not in sealed} | logged


def checksum_of(record: RunRecord) -> str:
    return _checksum(_values(record))


def has_logged(record: RunRecord, name: str) -> bool:
    return name in _file_hashes(record) or (name == STORED_MODEL and record.status == FINISHED)


def _file_hashes(record: RunRecord) -> dict[str, str]:
    return json.loads(record.tags.get(FILES, "{}"))


def check_file(record: RunRecord, name: str, path: Path) -> None:
    expected = _file_hashes(record).get(name)
    if expected and not hash_file(path).startswith(expected):
        raise damaged(record, name)


def damaged(record: RunRecord, what: str) -> StoreError:
    return StoreError(
        f"Run {record.run_id} is damaged: its {what} is not as it was logged. {REMEDY}"
    )


def _values(record: RunRecord) -> dict[str, dict[str, Any]]:
    tags = {
        key: tag
        for key, tag in record.tags.items()
        if key not in _UNSEALED and _USERS_TAG + key not in record.params
    }
    return {"params": record.params, "metrics": record.metrics, "tags": tags}


def _checksum(values: dict[str, dict[str, Any]]) -> str:
    # Without JSON, which would take a second to write the metrics of a large store.
    metrics = values["metrics"]
    names = sorted(metrics)
    settings = [
        f"{key}={text}" for kind in ("params", "tags") for key, text in values[kind].items()
    ]
    of_texts = zlib.crc32("\0".join(sorted(names + settings)).encode())
    figures = array("d", [metrics[name] for name in names])
    return f"{zlib.crc32(figures, of_texts):08x}"


def _read_copy(files: Artifacts, record: RunRecord) -> dict[str, dict[str, Any]]:
    try:
        with files.open(_COPY) as path:
            values = json.loads(path.read_bytes())
        if values.pop("checksum") == _checksum(values):
            return values
    except (MissingArtifactError, ValueError, KeyError):
        pass
    raise damaged(record, "record")

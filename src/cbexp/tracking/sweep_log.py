"""Writes a sweep and its runs."""

from __future__ import annotations

import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from cbexp.tracking import liveness, records
from cbexp.tracking.records import RunRecord
from cbexp.tracking.store import Store


@dataclass
class Entry:
    """What to write to a run. Files put in `folder` become its artifacts."""

    run_id: str
    folder: Path
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, Any] = field(default_factory=dict)


def legal_key(key: str) -> str:
    """MLflow refuses most punctuation, which users' column names may hold."""
    return re.sub(r"[^\w .-]", "_", key)[:250]


def _text(value: Any) -> str:
    return (str(value).lower() if isinstance(value, bool) else str(value))[:5000]


@contextmanager
def writing(store: Store, run_id: str) -> Iterator[Entry]:
    with tempfile.TemporaryDirectory() as scratch:
        entry = Entry(run_id, Path(scratch))
        yield entry
        if any(entry.folder.iterdir()):
            store.client.log_artifacts(run_id, scratch)
    now = int(time.time() * 1000)
    store.client.log_batch(
        run_id,
        metrics=[Metric(legal_key(key), value, now, 0) for key, value in entry.metrics.items()],
        params=[Param(legal_key(key), _text(value)) for key, value in entry.params.items()],
        tags=[RunTag(legal_key(key), _text(value)) for key, value in entry.tags.items()],
    )


@dataclass
class SweepLog:
    """An open sweep. `earlier` holds the runs of an interrupted launch, by their fingerprint."""

    store: Store
    run_id: str
    experiment_id: str
    earlier: dict[str, RunRecord]
    failed: bool = False
    _unclosed: set[str] = field(default_factory=set)

    def has_finished(self, fingerprint: str) -> bool:
        return fingerprint in self.earlier and self.earlier[fingerprint].status == records.FINISHED

    @contextmanager
    def cell(self, name: str, fingerprint: str, position: int) -> Iterator[Entry]:
        """Write one cell's run. It ends only once all is stored, and an `error` tag fails it."""
        client = self.store.client
        if fingerprint in self.earlier:
            run_id = self.earlier[fingerprint].run_id
            client.update_run(run_id, status=records.RUNNING)
            if "error" in self.earlier[fingerprint].tags:
                client.delete_tag(run_id, "error")
        else:
            tags = {
                records.KIND: records.RUN,
                records.PARENT: self.run_id,
                records.FINGERPRINT: fingerprint,
                records.POSITION: str(position),
            }
            run_id = client.create_run(self.experiment_id, tags=tags, run_name=name).info.run_id
        self._unclosed.add(run_id)
        with writing(self.store, run_id) as entry:
            yield entry
        failed = "error" in entry.tags
        client.set_terminated(run_id, records.FAILED if failed else records.FINISHED)
        self._unclosed.remove(run_id)
        self.failed |= failed

    def close(self, status: str) -> None:
        for run_id in [*self._unclosed, self.run_id]:
            self.store.client.set_terminated(run_id, status)


@contextmanager
def open_sweep(
    store: Store, name: str, fingerprint: str, *, simulated: bool, tags: Mapping[str, Any]
) -> Iterator[SweepLog]:
    """Continue the unfinished sweep that has this fingerprint, or else begin one."""
    with store.lock():
        log = _claim(store, name, fingerprint, simulated, tags)
    try:
        with liveness.heartbeat(store, log.run_id):
            yield log
    except BaseException as error:
        # The store itself may be what failed; the next sweep then closes these runs.
        with suppress(MlflowException):
            log.close(records.FAILED if isinstance(error, Exception) else records.KILLED)
        raise
    log.close(records.FAILED if log.failed else records.FINISHED)


def _claim(
    store: Store, name: str, fingerprint: str, simulated: bool, tags: Mapping[str, Any]
) -> SweepLog:
    experiment_id = store.experiment_id(simulated)
    liveness.close_abandoned_runs(store)
    identity = {records.KIND: records.SWEEP, records.FINGERPRINT: fingerprint}
    owned = {**identity, **liveness.owner_tags(), "simulated": simulated, **tags}
    owned[records.LAUNCHED] = datetime.now(UTC).isoformat(timespec="microseconds")
    same = store.having(identity)
    unfinished = [sweep for sweep in same if sweep.status in (records.KILLED, records.FAILED)]
    if not unfinished:
        texts = {key: _text(value) for key, value in owned.items()}
        run = store.client.create_run(experiment_id, tags=texts, run_name=name)
        return SweepLog(store, run.info.run_id, experiment_id, {})
    sweep = unfinished[0]
    with writing(store, sweep.run_id) as entry:
        entry.tags = owned
    store.client.update_run(sweep.run_id, status=records.RUNNING)
    earlier = {run.tags[records.FINGERPRINT]: run for run in store.cells(sweep)}
    return SweepLog(store, sweep.run_id, experiment_id, earlier)

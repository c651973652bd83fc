"""Writes a sweep and its runs."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from mlflow.entities import DatasetInput, Metric, Param, RunTag
from mlflow.utils.autologging_utils import disable_autologging

from cbexp.files.atomic import scratch_folder
from cbexp.tracking import lineage, liveness, records, seal
from cbexp.tracking.artifacts import Artifacts
from cbexp.tracking.embedded import locked
from cbexp.tracking.experiments import in_experiment
from cbexp.tracking.failures import STORE_FAILURES, is_outage
from cbexp.tracking.location import ensure_project_id, project_tags
from cbexp.tracking.names import as_texts, checksum, legal_key, shortened
from cbexp.tracking.origin import USER, origin_tags
from cbexp.tracking.records import RunRecord
from cbexp.tracking.store import Store

# What the experiment's list of models shows of each.
_MODEL_PARAMS = ("grouping", "algorithm", "features", "seed")
_MODEL_METRICS = ("cv.pr_auc", "cv.roc_auc", "cv.brier", "cv.mcc")


@dataclass
class Entry:
    """What to write to a run. Files put in `folder` become its artifacts.

    Attributes:
        folds: The metrics of each outer fold, which are logged as steps.
    """

    run_id: str
    folder: Path
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, Any] = field(default_factory=dict)
    folds: list[dict[str, float]] = field(default_factory=list)
    dataset: DatasetInput | None = None


def _now_ms() -> int:
    return int(time.time() * 1000)


def _log(
    store: Store,
    run_id: str,
    tags: Mapping[str, Any],
    metrics: Sequence[Metric] = (),
    params: Mapping[str, str] | None = None,
) -> None:
    store.client.log_batch(
        run_id,
        metrics=metrics,
        params=[Param(*param) for param in (params or {}).items()],
        tags=[RunTag(*tag) for tag in as_texts(tags).items()],
    )


def _metrics(values: Mapping[str, float], model_id: str | None = None) -> list[Metric]:
    now = _now_ms()
    return [
        Metric(legal_key(key), value, now, 0, model_id=model_id if key in _MODEL_METRICS else None)
        for key, value in values.items()
    ]


def _steps(run: RunRecord, folds: list[dict[str, float]]) -> list[Metric]:
    """They all bear the run's own time, so that a retry adds no second copy."""
    return [
        Metric(records.PER_FOLD + name, value, run.started_ms, step)
        for step, fold in enumerate(folds, start=1)
        for name, value in fold.items()
    ]


@contextmanager
def writing(store: Store, run: RunRecord, *, is_retry: bool = False) -> Iterator[Entry]:
    with scratch_folder(store.location.folder) as scratch:
        entry, model_id = Entry(run.run_id, scratch), None
        yield entry
        Artifacts(store.location, run.artifact_uri).add(scratch)
        # A param cannot change, so a retry on other workers keeps the first attempt's `compute`.
        params = as_texts(entry.params) | run.params
        if (model := scratch / records.MODEL_ARTIFACT).is_dir() and "error" not in entry.tags:
            shown = {name: params[name] for name in _MODEL_PARAMS}
            model_id = lineage.log_model(store, run, model, shown, is_retry=is_retry)
    if entry.dataset:
        lineage.log_dataset(store, run, entry.dataset)
    metrics = _metrics(entry.metrics, model_id) + _steps(run, entry.folds)
    _log(store, run.run_id, entry.tags, metrics, params)


def amend(
    store: Store, run: RunRecord, tags: Mapping[str, Any], metrics: Mapping[str, float]
) -> None:
    """Add to a finished run, in the store and in `run`, and renew its seal."""
    run.tags.update(as_texts(tags))
    run.metrics.update({legal_key(key): value for key, value in metrics.items()})
    _log(store, run.run_id, {**tags, **seal.seal(store.location, run)}, _metrics(metrics))


@dataclass
class SweepLog:
    """An open sweep. `earlier` holds the runs of an interrupted launch, by their fingerprint."""

    store: Store
    sweep: RunRecord
    origin: dict[str, str]
    earlier: dict[str, RunRecord]
    failed: bool = False
    _unclosed: set[str] = field(default_factory=set)

    def has_finished(self, fingerprint: str) -> bool:
        return fingerprint in self.earlier and self.earlier[fingerprint].status == records.FINISHED

    @contextmanager
    def cell(self, name: str, fingerprint: str, position: int, began: float) -> Iterator[Entry]:
        """Write one cell's run. It ends only once all is stored, and an `error` tag fails it.

        Args:
            began: When its first fold began, in seconds since the epoch.
        """
        client, began_ms = self.store.client, int(began * 1000)
        run = self._reopen(fingerprint) or self._begin(name, fingerprint, position, began_ms)
        self._unclosed.add(run.run_id)
        with writing(self.store, run, is_retry=fingerprint in self.earlier) as entry:
            entry.tags |= self.origin
            yield entry
            entry.tags |= seal.files_tag(entry.folder)
        if "error" in entry.tags:
            self.failed = True
        else:
            # Read back, because a store may round or cut what it is given.
            amend(self.store, RunRecord.of(client.get_run(run.run_id)), {}, {})
        status = records.FAILED if "error" in entry.tags else records.FINISHED
        # A run's start cannot be moved, and the wait for a retry is no part of its duration.
        client.set_terminated(run.run_id, status, run.started_ms + _now_ms() - began_ms)
        self._unclosed.remove(run.run_id)

    def close(self, status: str) -> None:
        for run_id in [*self._unclosed, self.sweep.run_id]:
            self.store.client.set_terminated(run_id, status)

    def _begin(self, name: str, fingerprint: str, position: int, began_ms: int) -> RunRecord:
        tags = {
            records.KIND: records.RUN,
            records.PARENT: self.sweep.run_id,
            records.FINGERPRINT: fingerprint,
            records.POSITION: str(position),
            USER: self.origin[USER],
            **project_tags(self.store.location),
        }
        client, experiment_id = self.store.client, self.sweep.experiment_id
        return RunRecord.of(client.create_run(experiment_id, began_ms, tags, shortened(name)))

    def _reopen(self, fingerprint: str) -> RunRecord | None:
        """The cell's run of an earlier launch, rid of what that attempt left."""
        if run := self.earlier.get(fingerprint):
            self.store.client.update_run(run.run_id, status=records.RUNNING)
            Artifacts(self.store.location, run.artifact_uri).clear()
            if "error" in run.tags:
                self.store.client.delete_tag(run.run_id, "error")
        return run


@contextmanager
def open_sweep(
    store: Store,
    name: str,
    fingerprint: str,
    *,
    experiment: str | None,
    simulated: bool,
    tags: Mapping[str, Any],
) -> Iterator[SweepLog]:
    """Continue the unfinished sweep that has this fingerprint, or else begin one.

    It ends as FINISHED or, if a cell failed, as FAILED. If it is cut short, it is KILLED.
    """
    origin = origin_tags()
    # A sweep cannot move to another experiment, and one user may not write to another's.
    fingerprint += checksum(f"{experiment} {origin[USER]}")
    with liveness.ownership() as owner:
        launched = datetime.now(UTC).isoformat(timespec="microseconds")
        tags = {**owner, **origin, **tags, "simulated": simulated, records.LAUNCHED: launched}
        tags[records.LAUNCH_CHECKSUM] = checksum(launched)
        with locked(store.location.folder):
            liveness.close_abandoned_runs(store)
            ensure_project_id(store.location)
            claim = partial(_claim, store, name, fingerprint, tags)
            sweep, earlier = in_experiment(store, experiment, simulated, claim)
        log = SweepLog(store, sweep, origin, earlier)
        try:
            # A notebook's `mlflow.autolog()` would make a run of every inner fit.
            with liveness.heartbeat(store, log.sweep.run_id), disable_autologging():
                yield log
        except BaseException as error:
            # The store itself may be what failed; the next sweep then closes these runs.
            if not is_outage(error):
                with suppress(*STORE_FAILURES):
                    log.close(records.KILLED)
            raise
        log.close(records.FAILED if log.failed else records.FINISHED)


def _claim(
    store: Store, name: str, fingerprint: str, tags: Mapping[str, Any], experiment_id: str
) -> tuple[RunRecord, dict[str, RunRecord]]:
    """The sweep, and the runs that an earlier launch of it left."""
    identity = {records.KIND: records.SWEEP, records.FINGERPRINT: fingerprint}
    identity |= project_tags(store.location)
    same = store.having(identity)
    sweep = next((each for each in same if each.status in (records.KILLED, records.FAILED)), None)
    if sweep is None:
        tags = as_texts({**identity, **tags})
        return RunRecord.of(store.client.create_run(experiment_id, None, tags, shortened(name))), {}
    _log(store, sweep.run_id, tags)
    store.client.update_run(sweep.run_id, status=records.RUNNING)
    # A request that was repeated may have begun a cell twice. The run that ended counts.
    cells = sorted(store.cells(sweep), key=lambda run: run.has_ended)
    return sweep, {run.tags[records.FINGERPRINT]: run for run in cells}

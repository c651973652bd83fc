"""Tells a running sweep from one whose process died without closing it."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import psutil
from mlflow.exceptions import MlflowException

from cbexp.tracking.records import KILLED, KIND, PARENT, SWEEP
from cbexp.tracking.store import Store

_HOST, _PID, _BORN, _HEARTBEAT = "cbexp.host", "cbexp.pid", "cbexp.born", "cbexp.heartbeat"
_BEAT_SECONDS, _SILENCE_SECONDS = 60, 600


def owner_tags() -> dict[str, str]:
    process = psutil.Process()
    return {
        _HOST: socket.gethostname(),
        _PID: str(process.pid),
        _BORN: str(process.create_time()),
        _HEARTBEAT: str(time.time()),
    }


def is_alive(owner: Mapping[str, str]) -> bool:
    """On another machine, only its heartbeat can tell."""
    if owner[_HOST] != socket.gethostname():
        return time.time() - float(owner[_HEARTBEAT]) < _SILENCE_SECONDS
    try:
        process = psutil.Process(int(owner[_PID]))
        # The birth time tells the owner from a later process that was given its number.
        same = abs(process.create_time() - float(owner[_BORN])) < 2
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def close_abandoned_runs(store: Store) -> None:
    running = [run for run in store.search("attributes.status = 'RUNNING'") if KIND in run.tags]
    alive = {run.run_id for run in running if run.tags[KIND] == SWEEP and is_alive(run.tags)}
    for run in running:
        if run.tags.get(PARENT, run.run_id) not in alive:
            store.client.set_terminated(run.run_id, KILLED)


@contextmanager
def heartbeat(store: Store, run_id: str) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(_BEAT_SECONDS):
            with suppress(MlflowException):
                store.client.set_tag(run_id, _HEARTBEAT, time.time())

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()

"""Tells what a living command holds from what a dead one left behind."""

from __future__ import annotations

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import psutil

from cbexp.tracking.conditions import Condition
from cbexp.tracking.failures import DENIED, STORE_FAILURES, ignoring
from cbexp.tracking.records import KILLED, KIND, PARENT, RUNNING, SWEEP
from cbexp.tracking.store import Store

_HOST, _PID, _BORN, _HEARTBEAT = "cbexp.host", "cbexp.pid", "cbexp.born", "cbexp.heartbeat"
CLAIM = "cbexp.claim"
_BEAT_SECONDS, _SILENCE_SECONDS = 60, 600

_open_claims: set[str] = set()


@contextmanager
def ownership() -> Iterator[dict[str, str]]:
    """Tags that name this process as an owner, for as long as the context lasts."""
    process, claim = psutil.Process(), uuid.uuid4().hex
    _open_claims.add(claim)
    try:
        yield {
            _HOST: socket.gethostname(),
            _PID: str(process.pid),
            _BORN: str(process.create_time()),
            CLAIM: claim,
            **pulse(),
        }
    finally:
        _open_claims.remove(claim)


def pulse() -> dict[str, str]:
    return {_HEARTBEAT: str(time.time())}


def describe(owner: Mapping[str, str]) -> str:
    return f"process {owner[_PID]} on {owner[_HOST]}"


def is_silent(owner: Mapping[str, str]) -> bool:
    return time.time() - float(owner[_HEARTBEAT]) > _SILENCE_SECONDS


def is_alive(owner: Mapping[str, str]) -> bool:
    """On another machine, only its heartbeat can tell."""
    if owner[_HOST] != socket.gethostname():
        return not is_silent(owner)
    # A notebook outlives a call that could not reach the store to close what it had opened.
    if int(owner[_PID]) == os.getpid():
        return owner.get(CLAIM) in _open_claims
    try:
        process = psutil.Process(int(owner[_PID]))
        # The birth time tells the owner from a later process that was given its number.
        same = abs(process.create_time() - float(owner[_BORN])) < 2
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def close_abandoned_runs(store: Store) -> None:
    unfinished = store.meeting([Condition("attributes", "status", RUNNING)])
    running = [run for run in unfinished if KIND in run.tags]
    alive = {run.run_id for run in running if run.tags[KIND] == SWEEP and is_alive(run.tags)}
    for run in running:
        if run.tags.get(PARENT, run.run_id) not in alive:
            with ignoring(DENIED):  # It is another user's, whose next sweep will close it.
                store.client.set_terminated(run.run_id, KILLED)


@contextmanager
def heartbeat(store: Store, run_id: str) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(_BEAT_SECONDS):
            with suppress(*STORE_FAILURES):
                store.client.set_tag(run_id, _HEARTBEAT, time.time())

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()

"""A lock on a server. Its users share no file, but only one can register a given name."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from cbexp.tracking import liveness
from cbexp.tracking.failures import is_outage

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_TRIES = 0.2


@contextmanager
def lease(client: MlflowClient, name: str) -> Iterator[None]:
    """Hold the name. It lapses when its holder dies, and in any case after ten minutes."""
    with liveness.ownership() as owner:
        _acquire(client, name, owner)
        can_release = True
        try:
            yield
        except Exception as error:
            can_release = not is_outage(error)
            raise
        finally:
            # A lease that has lapsed may be another's by now.
            if can_release and _is_held_by(owner, _holder(client, name)):
                client.delete_registered_model(name)


def _acquire(client: MlflowClient, name: str, owner: dict[str, str]) -> None:
    announced = None
    while True:
        try:
            client.create_registered_model(name, owner | liveness.pulse())
            return
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        if not (holder := _holder(client, name)):
            continue
        if _is_held_by(owner, holder):
            return  # The server's answer was lost, and the request repeated.
        if liveness.is_silent(holder) or not liveness.is_alive(holder):
            _evict(client, name, holder)
        elif holder != announced:
            logger.info("Waiting for %s to finish its promotion.", liveness.describe(holder))
            announced = holder
        time.sleep(_SECONDS_BETWEEN_TRIES)


def _holder(client: MlflowClient, name: str) -> dict[str, str] | None:
    found = client.search_registered_models(f"name = '{name}'")
    return found[0].tags if found else None


def _is_held_by(owner: dict[str, str], holder: dict[str, str] | None) -> bool:
    return holder is not None and holder.get(liveness.CLAIM) == owner[liveness.CLAIM]


def _evict(client: MlflowClient, name: str, holder: dict[str, str]) -> None:
    """One at a time, or the slower of two would evict the quicker."""
    with lease(client, f"{name}-eviction"):
        if _holder(client, name) == holder:
            client.delete_registered_model(name)

"""A queue on a Dask cluster, whose workers may come and go."""

from __future__ import annotations

import logging
import operator
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import dask
from distributed import Client, KilledWorker, as_completed
from distributed.client import ClosedClientError

from cbexp.errors import CbexpError, ConfigError
from cbexp.training.workers import Task, WorkerDiedError

logger = logging.getLogger(__name__)

_FEWEST_QUEUED, _QUEUED_A_THREAD = 32, 2

# A client that is closed while it reconnects prints the traceback of its own cancellation.
logging.getLogger("distributed.client").addFilter(lambda record: not record.exc_info)


@dataclass(frozen=True)
class Cluster:
    """Not joblib's Dask backend, which counts workers once: it fails on none and ignores one."""

    client: Client
    address: str

    def results(self, tasks: Iterator[Task]) -> Iterator[Any]:
        futures, queue = self._submitted(tasks), as_completed(loop=self.client.loop)
        try:
            while True:
                wanted = _QUEUED_A_THREAD * sum(self.client.nthreads().values())
                queue.update(islice(futures, max(max(wanted, _FEWEST_QUEUED) - queue.count(), 0)))
                if queue.is_empty():
                    return
                yield next(queue).result()
        except KilledWorker as error:
            raise WorkerDiedError from error
        except (CancelledError, ClosedClientError, OSError) as error:
            raise CbexpError(
                f"The Dask scheduler at {self.address} is lost. Check that it is running, and "
                "repeat the command."
            ) from error

    def _submitted(self, tasks: Iterator[Task]) -> Iterator[Any]:
        """A function holds its cell's tables, so it travels once for all the cell's tasks."""
        last, sent = None, None
        for function, arguments in tasks:
            if function is not last:
                last, sent = function, self.client.submit(_unchanged, function, pure=False)
            yield self.client.submit(operator.call, sent, *arguments, pure=False)


def _unchanged(value: Any) -> Any:
    return value


@contextmanager
def open_cluster(address: str) -> Iterator[Cluster]:
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConfigError(f"No Dask scheduler answers at {address}: {error}") from error
    # Scattered tables would draw no warning, but would be lost with the worker that holds them.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}):
        if not client.nthreads():
            logger.info("The cluster has no worker yet. Training starts when one joins.")
        yield Cluster(client, address)

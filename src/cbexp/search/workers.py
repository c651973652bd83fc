"""One joblib queue, on this machine's cores or on a Dask cluster."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import joblib
from joblib.externals.loky import BrokenProcessPool

from cbexp.errors import ConfigError
from cbexp.search.settings import Compute


@dataclass(frozen=True)
class Workers:
    """An open queue. `deaths` are the errors with which it reports that a worker died."""

    count: int
    deaths: tuple[type[BaseException], ...]

    def results(self, tasks: Iterator[Any]) -> Iterator[Any]:
        """The results of `joblib.delayed` calls, as they finish."""
        queue = joblib.Parallel(
            self.count, return_as="generator_unordered", batch_size=1, max_nbytes=None
        )
        return queue(tasks)


def local_worker_count(compute: Compute) -> int:
    return compute.workers or joblib.cpu_count()


@contextmanager
def open_workers(compute: Compute) -> Iterator[Workers]:
    if compute.address:
        with _dask_workers(compute.address) as workers:
            yield workers
        return
    with joblib.parallel_config(
        "loky", inner_max_num_threads=1, initializer=_exit_with_driver, initargs=(os.getpid(),)
    ):
        yield Workers(local_worker_count(compute), (BrokenProcessPool,))


@contextmanager
def _dask_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise ConfigError("compute=dask needs the extra: pip install '.[dask]'.") from error
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise ConfigError(f"No Dask scheduler answers at {address}: {error}") from error
    # A batch system may take long to start the first worker, and add more later.
    with client, joblib.parallel_config("dask", wait_for_workers_timeout=0):
        yield Workers(max(32, sum(client.nthreads().values())), (KilledWorker,))


def _exit_with_driver(driver: int) -> None:
    """After `kill -9` of the driver, a worker would go on computing for nobody."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

"""One queue of tasks, on this machine's cores or on a Dask cluster."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Protocol

import joblib
from joblib.externals.loky import BrokenProcessPool

from cbexp.config.settings import Compute
from cbexp.errors import ConfigError
from cbexp.files.streams import outlive_readers
from cbexp.training.own_code import import_state

# A sweep that is cut short has its own message.
warnings.filterwarnings("ignore", r".*You could benefit from adjusting the input task iterator")
# joblib replaces a worker that has grown by 300 MB since its first task, which loses no work.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")

_ALGORITHMS = "cbexp.algorithms."
_FOR_ANY_SWEEP = ("cbexp.training.schedule", "cbexp.algorithms.kernels.walk")

Task = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function and its arguments."""


class WorkerDiedError(Exception):
    """A worker died, and the tasks in progress are lost."""


class Workers(Protocol):
    def results(self, tasks: Iterator[Task]) -> Iterator[Any]:
        """Each task's result, as it finishes."""


@dataclass(frozen=True)
class _Cores:
    count: int

    def results(self, tasks: Iterator[Task]) -> Iterator[Any]:
        try:
            yield from self.started(tasks)
        except BrokenProcessPool as error:
            raise WorkerDiedError from error

    def started(self, tasks: Iterable[Task]) -> Iterator[Any]:
        """The tasks begin at once, before any result is asked for."""
        # joblib keeps an earlier sweep's workers for as long as these arguments stay the same.
        arguments = (os.getpid(), import_state())
        with joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=_start_worker, initargs=arguments
        ):
            queue = joblib.Parallel(
                self.count, return_as="generator_unordered", batch_size=1, max_nbytes=None
            )
        return queue(joblib.delayed(function)(*arguments) for function, arguments in tasks)


def local_worker_count(compute: Compute) -> int:
    return compute.workers or joblib.cpu_count()


def warm_up(compute: Compute, estimators: Iterable[str]) -> None:
    """Let this machine's workers load their libraries while the caller plans the sweep.

    Args:
        estimators: Their classes' dotted names. A user's own code is left until it is checked.
    """
    count = local_worker_count(compute)
    if compute.address or count == 1:
        return
    built_in = {name.rpartition(".")[0] for name in estimators if name.startswith(_ALGORITHMS)}
    results = _Cores(count).started([(_import_all, ([*_FOR_ANY_SWEEP, *built_in],))] * count)

    def wait() -> None:
        # The caller meets Ctrl-C too, and a sweep replaces any workers that were lost.
        with suppress(Exception, KeyboardInterrupt):
            list(results)

    # Not a daemon, or it and the exit would both remove joblib's folder, and one would complain.
    threading.Thread(target=wait).start()


def _import_all(modules: Sequence[str]) -> None:
    """Libraries make many lasting objects. Scanning them for garbage would slow start and exit."""
    if missing := [name for name in modules if name not in sys.modules]:
        gc.disable()
        on_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Half an import spoils a worker.
        for name in missing:
            with suppress(Exception):  # The sweep meets the same fault, and explains it.
                import_module(name)
        signal.signal(signal.SIGINT, on_ctrl_c)
        gc.freeze()
        gc.enable()


def open_workers(compute: Compute) -> AbstractContextManager[Workers]:
    if not compute.address:
        return nullcontext(_Cores(local_worker_count(compute)))
    if not find_spec("distributed"):
        raise ConfigError("compute=dask needs Dask: pip install 'dask[distributed]'")
    from cbexp.training.cluster import open_cluster

    return open_cluster(compute.address)


def _start_worker(driver: int, _import_state: object) -> None:
    outlive_readers()  # An estimator may print.
    _exit_with_driver(driver)


def _exit_with_driver(driver: int) -> None:
    """After `kill -9` of the driver, a worker would go on computing for nobody."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

"""Wall time, CPU time and peak memory of a whole process tree."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import psutil
from jobs import measured

_SECONDS_BETWEEN_SAMPLES = 0.02


@dataclass
class Usage:
    """Seconds, and the megabytes held beyond those that this process began with."""

    wall: float = 0.0
    cpu: float = 0.0
    megabytes: float = 0.0


def _family() -> dict[int, tuple[int, float]]:
    """The resident bytes and CPU seconds of this process and its descendants."""
    found, root = {}, psutil.Process()
    for process in [root, *root.children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            found[process.pid] = process.memory_info().rss, sum(process.cpu_times()[:2])
    return found


@contextlib.contextmanager
def metered() -> Iterator[Usage]:
    """Memory is sampled, since the system's own peak is of one process and includes its parent."""
    usage, stop, before = Usage(), threading.Event(), _family()
    seconds: dict[int, float] = {}
    sampling = 0.0

    def sample() -> None:
        nonlocal sampling
        while not stop.wait(_SECONDS_BETWEEN_SAMPLES):
            added = 0
            for pid, (size, cpu) in _family().items():
                first_size, first_cpu = before.get(pid, (0, 0))
                added += size - first_size
                seconds[pid] = cpu - first_cpu
            usage.megabytes = max(usage.megabytes, added / 2**20)
        sampling = time.thread_time()

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        with measured() as cost:
            yield usage
    finally:
        stop.set()
        sampler.join()
    # The system counts only the children that were waited for; sampling misses their last moment.
    usage.wall, usage.cpu = cost.wall, max(max(cost.cpu, sum(seconds.values())) - sampling, 0)

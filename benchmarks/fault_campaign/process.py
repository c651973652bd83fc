"""Run a command in a fork that has its imports done, and strike it as it writes."""

import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import psutil
from sqlalchemy import Engine, event

# A write belongs to the stage of the outermost of these functions that it happens in.
_STAGES = {
    "create_database": "creating the store",
    "open_sweep": "opening or closing",
    "UnitCache.write": "caching a fold",
    "_log_cell": "logging a cell",
    "_conclude": "selecting",
    "Registry.register": "registering",
    "Registry.record": "moving the alias",
}
_WRITES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "http.client.send"}
_LONGEST_DELAY, _PATIENCE = 0.003, 150
_HUNG = 124  # Not the status of a kill, which would pass for the fault itself.


@dataclass(frozen=True)
class Moment:
    """So many seconds after the start of a stage's `nth` write."""

    stage: str
    nth: int
    delay: float


@dataclass(frozen=True)
class Result:
    """What a command did.

    Attributes:
        status: Negative after a signal.
        seconds: From the fault, or else from its start, to its end.
        writes: The stage of each write.
    """

    status: int
    out: str
    err: str
    seconds: float
    writes: list[str]

    @property
    def last_line(self) -> str:
        return (self.err.strip().splitlines() or [""])[-1]

    def moments(self, count: int, rng: random.Random) -> Iterator[Moment]:
        """Each stage in turn, since a few would otherwise get nearly all."""
        for stage, writes in islice(cycle(Counter(self.writes).items()), count):
            nth = rng.randrange(writes)
            # After its last write, a command might end before the delay does.
            yield Moment(stage, nth, rng.uniform(0, _LONGEST_DELAY) * (nth < writes - 1))


def kill() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def fork(work: Callable[[], int | None]) -> psutil.Process:
    sys.stdout.flush()
    if child := os.fork():
        return psutil.Process(child)
    status = 70
    try:
        status = work() or 0
        sys.stdout.flush()
    except BaseException:
        traceback.print_exc()
    os._exit(status)


def run(
    work: Callable[[], int | None],
    folder: Path,
    environment: dict[str, str],
    moment: Moment | None = None,
    strike: Callable[[], None] = kill,
) -> Result:
    with (
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
        tempfile.TemporaryFile("w+") as writes,
    ):
        since = multiprocessing.RawValue("d", time.monotonic())

        def timed_strike() -> None:
            since.value = time.monotonic()
            strike()

        def watched() -> int | None:
            os.chdir(folder)
            os.environ.update(environment)
            tempfile.tempdir = None
            os.dup2(out.fileno(), 1)
            os.dup2(err.fileno(), 2)
            _watch_writes(writes.fileno(), moment, timed_strike)
            return work()

        child = fork(watched)
        try:
            status = child.wait(_PATIENCE)
        except psutil.TimeoutExpired:
            child.kill()
            child.wait()
            status = _HUNG
        for file in (out, err, writes):
            file.seek(0)
        seconds = time.monotonic() - since.value
        return Result(int(status), out.read(), err.read(), seconds, writes.read().splitlines())


def _watch_writes(log: int, moment: Moment | None, strike: Callable[[], None]) -> None:
    counts: Counter[str] = Counter()

    def wrote(*_: object) -> None:
        names = [frame.f_code.co_qualname for frame, _ in traceback.walk_stack(sys._getframe())]
        stage = next((_STAGES[name] for name in reversed(names) if name in _STAGES), "elsewhere")
        os.write(log, f"{stage}\n".encode())
        counts[stage] += 1
        if moment and (stage, counts[stage] - 1) == (moment.stage, moment.nth):
            threading.Timer(moment.delay, strike).start() if moment.delay else strike()

    def audited(name: str, details: tuple) -> None:
        if name in _WRITES or (name == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            wrote()

    def executed(_connection: object, _cursor: object, statement: str, *_: object) -> None:
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")):
            wrote()

    sys.addaudithook(audited)
    event.listen(Engine, "before_cursor_execute", executed)

"""Runs the units of many cells through one queue, and hands back each cell as it completes."""

from __future__ import annotations

import logging
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from cbexp.training.cell import Cell
from cbexp.training.estimate import Pace, guessed_seconds
from cbexp.training.fingerprint import code_hash, library_versions
from cbexp.training.folds import Fold
from cbexp.training.inner_loop import describe_error
from cbexp.training.own_code import OwnCode
from cbexp.training.recipe import Recipe
from cbexp.training.unit import UnitCache, UnitResult, run_unit
from cbexp.training.workers import Task, WorkerDiedError, Workers

logger = logging.getLogger(__name__)

Software = dict[str, str]
_SECONDS_TO_LOG = 1.0
"""A cell that trains in less keeps the launcher, which logs it, about as busy as the workers."""


@dataclass(frozen=True)
class Failure:
    cause: str
    trace: str = ""

    @classmethod
    def of(cls, error: Exception) -> Failure:
        return cls(describe_error(error), "".join(traceback.format_exception(error)))


@dataclass(frozen=True)
class Outcome:
    """A cell's results, in the order of its folds, or why it has none.

    Attributes:
        began: When the first of its units that were not cached began, in seconds since the epoch.
    """

    cell: Cell
    results: list[UnitResult]
    began: float
    failure: Failure | None = None


def _software() -> Software:
    return {"cbexp code": code_hash()[:12], **library_versions()}


def _mismatch(expected: Software, own_code: OwnCode) -> Failure | None:
    """A result is cached under the driver's fingerprint, so it must come from the same code."""
    for name, version in _software().items():
        if name != "python" and expected.get(name, version) != version:
            return Failure(f"a worker has {name} {version}, but this machine has {expected[name]}")
    if module := own_code.differing_module():
        return Failure(
            f"a worker has another version of {module} than the sweep began with. Repeat the "
            "command; on a cluster, first restart the workers with the present files"
        )
    return None


def _work(
    expected: Software,
    own_code: OwnCode,
    recipe: Recipe,
    tag: tuple[int, int],
    fold: Fold,
    *final_rows: pd.DataFrame | None,
) -> tuple[tuple[int, int], UnitResult | Failure]:
    if failure := _mismatch(expected, own_code):
        return tag, failure
    try:
        with threadpool_limits(1):
            result = run_unit(recipe, fold, *final_rows)
    except Exception as error:  # One cell's fault must not stop the others.
        return tag, Failure.of(error)
    # Fitting may have imported more modules.
    return tag, _mismatch(expected, own_code) or result


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """The seconds that it took, since a worker's clock may not agree with ours, and its result."""
    started = time.monotonic()
    result = function(*arguments)
    return time.monotonic() - started, result


def _turn(cell: Cell) -> tuple[bool, float]:
    """Brief cells go first, and are logged while the others train. Then the longest go first."""
    seconds = guessed_seconds(cell)
    return (False, seconds) if seconds < _SECONDS_TO_LOG else (True, -seconds)


@dataclass
class Schedule:
    """Every finished unit goes to the cache before anything else happens to it."""

    cells: Sequence[Cell]
    cache: UnitCache
    workers: Workers
    pace: Pace
    _open: dict[int, dict[int, UnitResult]] = field(default_factory=dict)
    _began: dict[int, float] = field(default_factory=dict)

    def outcomes(self) -> Iterator[Outcome]:
        for index, cell in sorted(enumerate(self.cells), key=lambda pair: _turn(pair[1])):
            found = {unit: self.cache.read(key) for unit, key in enumerate(cell.unit_keys)}
            self._open[index] = {unit: result for unit, result in found.items() if result}
            yield from self._close_if_complete(index)
        try:
            yield from self._run(list(self._open))
        except WorkerDiedError:
            logger.warning(
                "A worker process died. cbexp continues with one run at a time, in case one of "
                "them caused it."
            )
            for index in list(self._open):
                yield from self._run_alone(index)

    def _run_alone(self, index: int) -> Iterator[Outcome]:
        """Give up on a cell only when workers die twice in a row without finishing a unit."""
        fruitless = 0
        while index in self._open:
            before = len(self._open[index])
            try:
                yield from self._run([index])
            except WorkerDiedError:
                fruitless = fruitless + 1 if len(self._open.get(index, ())) == before else 0
                if fruitless == 2:
                    yield self._fail(
                        index, Failure("its worker died twice, perhaps for lack of memory")
                    )

    def _run(self, indices: list[int]) -> Iterator[Outcome]:
        if not indices:
            return
        for seconds, ((index, unit), result) in self.workers.results(self._tasks(indices)):
            if index not in self._open:
                continue
            self._began[index] = min(self._began_at(index), time.time() - seconds)
            if isinstance(result, Failure):
                yield self._fail(index, result)
                continue
            cell = self.cells[index]
            self.cache.write(cell.unit_keys[unit], result)
            self._open[index][unit] = result
            self.pace.finish(cell, result.seconds)
            yield from self._close_if_complete(index)

    def _tasks(self, indices: list[int]) -> Iterator[Task]:
        for index in indices:
            cell = self.cells[index]
            work = partial(_timed, _work, _software(), cell.own_code, cell.recipe)
            for unit, fold in enumerate(cell.folds):
                # A cell may fail, and so close, while its units are being handed out.
                if unit not in self._open.get(index, [unit]):
                    yield work, ((index, unit), fold, *(cell.final_rows if fold.is_final else ()))

    def _close_if_complete(self, index: int) -> Iterator[Outcome]:
        cell = self.cells[index]
        if len(self._open[index]) == len(cell.folds):
            results = self._open.pop(index)
            yield Outcome(cell, [results[unit] for unit in sorted(results)], self._began_at(index))

    def _fail(self, index: int, failure: Failure) -> Outcome:
        cell = self.cells[index]
        self.pace.drop(cell, len(cell.folds) - len(self._open.pop(index)))
        return Outcome(cell, [], self._began_at(index), failure)

    def _began_at(self, index: int) -> float:
        return self._began.get(index, time.time())

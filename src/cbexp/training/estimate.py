"""How long training takes: guessed before a sweep, and corrected by each unit that finishes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from cbexp.progress import Advance
from cbexp.training.cell import Cell

_REFERENCE_VALUES = 350 * 72
_MOST_ROWS, _MOST_FEATURES = 1000, 150
_SECONDS_PER_UNKNOWN_FIT = 0.02
_SECONDS_PER_TPE_TRIAL = 0.002
_SECONDS_PER_PREPARED_FOLD = 0.005
_FOLDS_PER_PRUNED_TRIAL = 1.8


def guessed_seconds(cell: Cell) -> float:
    """The CPU time of all of a cell's units, if cost were proportional to the table's size."""
    size = len(cell.folds[0].fit) * len(cell.dataset.feature_names) / _REFERENCE_VALUES
    fitting = cell.fits * (cell.recipe.algorithm.seconds_per_fit or _SECONDS_PER_UNKNOWN_FIT)
    if cell.recipe.algorithm.pruner:
        fitting *= _FOLDS_PER_PRUNED_TRIAL / len(cell.folds[0].inner)
    preparing = _SECONDS_PER_PREPARED_FOLD * sum(1 + len(fold.inner) for fold in cell.folds)
    suggesting = _SECONDS_PER_TPE_TRIAL * cell.fits / len(cell.folds[0].inner)
    is_tpe = cell.recipe.search.sampler not in ("grid", "random")
    return (fitting + preparing) * max(size, 0.3) + is_tpe * suggesting


def is_predictable(cell: Cell) -> bool:
    """Whether the cell is like those on which `seconds_per_fit` is measured.

    On larger tables, true times run from a fifth of the guess to forty times it. An algorithm that
    sets the transformer, as to read signals, is not given the table at all.
    """
    algorithm = cell.recipe.algorithm
    return (
        algorithm.seconds_per_fit is not None
        and not algorithm.transformer
        and len(cell.folds[0].fit) <= _MOST_ROWS
        and len(cell.dataset.feature_names) <= _MOST_FEATURES
    )


class Pace:
    """Reports the share of a sweep's time that has passed, out of a total of 1.

    Each algorithm's guess for the work left is scaled by how its finished units compared with
    theirs, so the share can fall. Until one has finished, an unpredictable unit counts as no
    shorter than the mean unit so far.

    Args:
        left: The guessed seconds of each cell's units that are still to run.
    """

    def __init__(self, left: Mapping[Cell, float], advance: Advance) -> None:
        self._advance, self._share = advance, 0.0
        self._left: defaultdict[str, float] = defaultdict(float)
        self._guessed: defaultdict[str, float] = defaultdict(float)
        self._measured: defaultdict[str, float] = defaultdict(float)
        self._unpredictable_units: defaultdict[str, float] = defaultdict(float)
        self._n_finished = 0
        for cell, seconds in left.items():
            self._add(cell, seconds)

    def _add(self, cell: Cell, seconds: float) -> None:
        name = cell.recipe.algorithm.name
        self._left[name] += seconds
        if not is_predictable(cell):
            self._unpredictable_units[name] += len(cell.folds) * seconds / guessed_seconds(cell)

    def finish(self, cell: Cell, seconds: float) -> None:
        """One of the cell's units took this long."""
        name = cell.recipe.algorithm.name
        self._guessed[name] += guessed_seconds(cell) / len(cell.folds)
        self._measured[name] += seconds
        self._n_finished += 1
        self.drop(cell, 1)

    def drop(self, cell: Cell, n_units: int) -> None:
        """So many of the cell's units are no longer to run."""
        self._add(cell, -guessed_seconds(cell) * n_units / len(cell.folds))
        if spent := sum(self._measured.values()):
            ahead = sum(self._ahead(name, spent / self._n_finished) for name in self._left)
            share = spent / (spent + max(ahead, 0))
            self._advance(share - self._share)
            self._share = share

    def _ahead(self, name: str, mean_unit: float) -> float:
        if name in self._guessed:
            return self._left[name] * self._measured[name] / self._guessed[name]
        return max(self._left[name], self._unpredictable_units[name] * mean_unit)

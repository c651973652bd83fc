"""Which rows each fit sees, and which it is scored on."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.config.settings import Search, Split, Training
from cbexp.dataset import POOL, TRAIN, Dataset
from cbexp.errors import ConfigError, InputError
from cbexp.stats.partition import deal, linked_rows, value_codes
from cbexp.training.given_folds import given_folds

_OUTER, _INNER, _SUBSAMPLE, _MODEL = range(4)


class TooFewRowsError(InputError):
    """Some fit would have too few rows of one class."""


@dataclass(frozen=True)
class Fold:
    """Row numbers into `development_rows`, for one unit of work.

    Attributes:
        number: From 1. The final fit, which has no test rows, is 0.
        inner: Pairs of fitted and validation rows, for tuning.
        seed: The root of every random stream in the unit.
    """

    repeat: int
    number: int
    fit: np.ndarray
    test: np.ndarray
    inner: list[tuple[np.ndarray, np.ndarray]]
    seed: int

    @property
    def is_final(self) -> bool:
        return self.number == 0


def development_rows(dataset: Dataset) -> pd.DataFrame:
    """The training rows, then the pooled ones."""
    return pd.concat([dataset.part(TRAIN), dataset.part(POOL)], ignore_index=True)


def split_column(dataset: Dataset, split: Split) -> str | None:
    if split.group and split.group not in dataset.groups:
        raise ConfigError(
            f"{dataset.name} cannot be split by {split.group}. It can be split by: "
            f"{', '.join(dataset.groups) or 'none'}."
        )
    return dataset.groups[split.group] if split.group else None


class FoldPlanner:
    """Plans a nested cross-validation. Test rows depend on the data, split and seed alone."""

    def __init__(
        self, dataset: Dataset, search: Search, split: Split, training: Training, seed: int
    ) -> None:
        self.name, self.search, self.split, self.seed = dataset.name, search, split, seed
        self.fraction = training.fraction
        self.rows = development_rows(dataset)
        self.labels = self.rows["label"].to_numpy(dtype=int)
        self.train = np.flatnonzero(self.rows["part"] == TRAIN)
        self.pool = np.flatnonzero(self.rows["part"] == POOL)
        self.allowed = self._allowed_rows(dataset, training.leave_out)
        self._require_each_class(self.train, 2, "its training set")
        together = filter(None, ["id", *dataset.keep_together, split_column(dataset, split)])
        self.keys = [value_codes(self.rows[column]) for column in together]
        self.groups = linked_rows([value_codes(pd.Series(key[self.train])) for key in self.keys])

    def plan(self) -> list[Fold]:
        """Every outer fold of every repeat, then the final fit."""
        folds = []
        for repeat in range(1, self.search.repeats + 1):
            outer = self._outer_folds(repeat)
            for number in np.unique(outer).tolist():
                folds.append(self._fold(repeat, number, self.train[outer == number]))
        return [*folds, self._fold(0, 0, self.train[:0])]

    def _rng(self, *identity: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *identity])

    def _allowed_rows(self, dataset: Dataset, leave_out: str | None) -> np.ndarray:
        if leave_out is None:
            return np.ones(len(self.rows), dtype=bool)
        levels = self.rows[dataset.confounder].astype("str") if dataset.confounder else pd.Series()
        if not (levels == str(leave_out)).any():
            raise ConfigError(
                f"training.leave_out={leave_out}: {self.name} has no such rows to leave out."
            )
        return (levels != str(leave_out)).to_numpy()

    def _outer_folds(self, repeat: int) -> np.ndarray:
        if self.split.given:
            path = Path(self.split.path).expanduser() if self.split.path else None
            return given_folds(self.rows.iloc[self.train], self.groups, path)
        if len(np.unique(self.groups)) < 3:
            raise ConfigError(
                f"{self.name} has only {len(np.unique(self.groups))} "
                f"{self.split.group or 'group'}(s) to split by. Nested folds need at least 3."
            )
        wanted = self.search.outer_folds
        if not self.split.group:
            self._require_each_class(self.train, wanted, f"{wanted} outer folds")
        return 1 + deal(self.labels[self.train], self.groups, wanted, self._rng(_OUTER, repeat))

    def _fold(self, repeat: int, number: int, test: np.ndarray) -> Fold:
        own = np.setdiff1d(self.train[self.allowed[self.train]], test)
        own = self._subsample(own, self._rng(_SUBSAMPLE, repeat, number))
        wanted = self.search.inner_folds
        self._require_each_class(own, wanted, f"{wanted} inner folds")
        dealt = deal(self.labels[own], self.groups[own], wanted, self._rng(_INNER, repeat, number))
        inner = []
        for fold in np.unique(dealt):
            validation = own[dealt == fold]
            fit = self._with_pool(own[dealt != fold], np.r_[test, validation])
            self._require_each_class(fit, 1, "each inner training set")
            inner.append((fit, validation))
        seed = int(self._rng(_MODEL, repeat, number).integers(2**30))
        return Fold(repeat, number, self._with_pool(own, test), test, inner, seed)

    def _subsample(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A share of each class. Smaller shares are subsets of larger ones."""
        classes = [rng.permutation(rows[self.labels[rows] == label]) for label in (0, 1)]
        return np.sort(np.concatenate([c[: round(len(c) * self.fraction)] for c in classes]))

    def _with_pool(self, own: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        pool = self.pool[self.allowed[self.pool]]
        for key in self.keys:
            pool = pool[~np.isin(key[pool], key[held_out])]
        ids = self.keys[0]
        return np.r_[own[~np.isin(ids[own], ids[pool])], pool]

    def _require_each_class(self, rows: np.ndarray, least: int, purpose: str) -> None:
        counts = np.bincount(self.labels[rows], minlength=2)
        if counts.min() < least:
            fewer = ", or lower search.outer_folds and search.inner_folds" if least > 2 else ""
            raise TooFewRowsError(
                f"{self.name} has too few {('negative', 'positive')[counts.argmin()]} training "
                f"rows for {purpose}: {counts.min()}, where at least {least} are needed. Use more "
                f"data{fewer}."
            )

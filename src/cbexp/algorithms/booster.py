"""The base of the XGBoost and LightGBM classifiers, which take their library's own parameters."""

from __future__ import annotations

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from cbexp.algorithms.base import COUNT, ProbabilityClassifier, Range


class Booster(ProbabilityClassifier):
    """Any keyword among `known_options` goes to the library unchanged."""

    ranges: ClassVar[dict[str, Range]] = {"n_estimators": COUNT}
    path = "n_estimators"
    known_options: ClassVar[list[str]]
    """The libraries ignore a mistyped name, and some options would break reading off prefixes."""

    def __init__(
        self, n_estimators: int = 100, random_state: int | None = None, **options: Any
    ) -> None:
        if unknown := sorted(set(options) - set(self.known_options)):
            raise ValueError(
                f"{type(self).__name__} has no parameter {unknown[0]!r}. It takes n_estimators, "
                f"{', '.join(self.known_options)}."
            )
        self.n_estimators = n_estimators
        self.random_state = random_state
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = {"n_estimators": self.n_estimators, "random_state": self.random_state}
        return own | self._options

    def set_params(self, **params: Any) -> Self:
        Booster.__init__(self, **self.get_params() | params)
        return self

    def _seed(self) -> int:
        return int(np.random.default_rng(self.random_state).integers(2**31))

    def _check_tree(self, columns: ArrayLike, children: ArrayLike, lowest_leaf: int) -> None:
        """Neither library checks a stored tree's indices before it follows them.

        Args:
            columns: The column that each node splits on.
            children: The left and the right children. A negative one ends the walk.
            lowest_leaf: The most negative child allowed.
        """
        columns, children = np.asarray(columns, np.int64), np.asarray(children, np.int64)
        follows = (children > np.arange(len(columns))) & (children < len(columns))
        if not (follows | ((children < 0) & (children >= lowest_leaf))).all():
            raise ValueError("A stored node's children do not follow it within its tree.")
        if ((columns < 0) | (columns >= self.n_features_in_)).any():
            raise ValueError("A stored tree splits on a column that the model does not have.")

"""What the columns of `predict` mean, for any study. A `*` stands for the rest of a name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from cbexp.model.explanation import BASE_MARGIN, CONTRIBUTION, MARGIN

MEANINGS = {
    "row": "The row in your file",
    "score": "The model's probability of the positive class",
    "call": "Low, indeterminate or high, by the model's thresholds or your own",
    "reason": "Why there is no score",
    "note": "Why a call was withheld, or how the row was read",
    "imputed": "How many features were missing",
    "in_training": "Whether the model was trained on this row. If so, use out_of_fold_score",
    "out_of_fold_score": "A training row's score from a model that had not seen it",
    "posterior": "The probability in your setting, from the prior that you gave",
    MARGIN: "The score in log odds, before any calibration",
    BASE_MARGIN: "The margin with every feature at its training median",
    f"{CONTRIBUTION}*": "What this feature adds to the margin",
    "model": "The model's name and version, marked if it was trained on simulated data",
}


def meaning_of(column: str, meanings: Mapping[str, str]) -> str | None:
    fitting = (text for pattern, text in meanings.items() if fnmatchcase(column, pattern))
    return meanings.get(column) or next(fitting, None)


class ColumnGuide(NamedTuple):
    """A study's account of its output.

    Attributes:
        main: The columns that a workbook starts with.
        meanings: Of the columns from `row` on.
        given: The meanings of any before `row` that are more than a copy of the user's own.
    """

    main: Sequence[str] = ("score", "call", "posterior", "reason", "note")
    meanings: Mapping[str, str] = MEANINGS
    given: Mapping[str, str] = {}

    def explain(self, columns: Sequence[str]) -> dict[str, str]:
        """Each one's meaning, the main ones first. The user's first leads, as it names the row."""
        theirs = columns[: columns.index("row")]
        said = {name: self.given.get(name, "From your input") for name in theirs}
        for name in columns[len(theirs) :]:
            said[name] = meaning_of(name, self.meanings) or "Added by the model's study"
        main = [name for name in self.main if name in said]
        leading = [name for name in theirs[:1] if name not in main]
        return {name: said[name] for name in [*leading, *main, *columns]}

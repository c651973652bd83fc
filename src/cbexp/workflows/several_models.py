"""Put several models' results for one piece of input into one table."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cbexp.dataset import Batch

_BETWEEN_MODELS = "; "


def reported(batches: Sequence[Batch], labels: Sequence[str]) -> list[pd.Series]:
    """For each model, the cell `model` of those of its results that get a row.

    A model that does not cover a result is silent on it, unless none does. Models that give the
    same reason share one row.
    """
    index = batches[0].given.index
    is_outside = np.array([index.isin(batch.outside) for batch in batches])
    speaks = ~is_outside | is_outside.all(axis=0)
    reasons = [batch.reasons.astype("str").reindex(index) for batch in batches]
    cells = []
    for first, label in enumerate(labels):
        names = pd.Series(label, index=index, dtype="str")
        for later in range(first + 1, len(labels)):
            agrees = speaks[first] & speaks[later] & (reasons[first] == reasons[later]).to_numpy()
            names = names.mask(agrees, names + _BETWEEN_MODELS + labels[later])
            speaks[later] &= ~agrees
        cells.append(names[speaks[first]])
    return cells


def one_table(given: pd.DataFrame, results: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The user's columns, then the results in order. A name that both have gains `input_`."""
    ours = pd.concat(results).sort_index(kind="stable")
    ours = ours[[*ours.columns.drop("model"), "model"]]
    given = _without_clashes(given, ours.columns)
    if not ours.index.equals(given.index):
        given = given.take(ours.index).reset_index(drop=True)
    return pd.concat([given, ours.reset_index(drop=True)], axis=1)


def _without_clashes(given: pd.DataFrame, taken: pd.Index) -> pd.DataFrame:
    for name in given.columns.intersection(taken):
        renamed = f"input_{name}"
        while renamed in given.columns:
            renamed = f"input_{renamed}"
        given = given.rename(columns={name: renamed})
    return given

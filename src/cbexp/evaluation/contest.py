"""Rival models' cross-validated figures, on all rows and on resamples of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cbexp.dataset import CLASS_WEIGHT, class_weights_of, clusters_of
from cbexp.evaluation.predictions import MCC_THRESHOLD, repeats_of
from cbexp.stats import metrics, within
from cbexp.stats.bootstrap import resampled

Figures = dict[str, np.ndarray]

_RESAMPLES, _FEWEST_RESAMPLES, _RESAMPLED_ROWS = 300, 30, 2_000_000


@dataclass(frozen=True)
class RivalFigures:
    """Each figure has a row for each rival, which is the mean of its seeds and repeats.

    Attributes:
        observed: By metric, the figures on all rows.
        drawn: The same on the rows that each resample drew, one resample a column.
        left_out: The same on the rows that it did not draw.
    """

    observed: Figures
    drawn: Figures
    left_out: Figures

    @classmethod
    def of(
        cls,
        rivals: Iterable[Sequence[pd.DataFrame]],
        comparators: Sequence[str] = (),
        within_column: str | None = None,
        resample: bool = True,
    ) -> Self:
        """From each rival's predictions, one table for each seed. All have the same rows.

        Args:
            resample: A lone candidate needs only its observed figures.
        """
        weights, measured = None, []
        for seeds in rivals:
            repeats = [rows for predictions in seeds for rows in repeats_of(predictions)]
            if weights is None:
                once = np.ones((1, len(repeats[0])), dtype=np.int32)
                weights = _weights(repeats[0]) if resample else once
            each = [_measure(rows, weights, comparators, within_column) for rows in repeats]
            measured.append({name: np.mean([one[name] for one in each], 0) for name in each[0]})
        stacked = {name: np.stack([rival[name] for rival in measured]) for name in measured[0]}
        return cls(
            {name: values[:, 0] for name, values in stacked.items()},
            {name: values[:, 1::2] for name, values in stacked.items()},
            {name: values[:, 2::2] for name, values in stacked.items()},
        )

    def resamples(self) -> Iterator[Figures]:
        for column in range(self.drawn["brier"].shape[1]):
            yield {name: values[:, column] for name, values in self.drawn.items()}

    def errors(self, metric: str, rival: int) -> np.ndarray:
        """The standard error of each rival's difference from this one."""
        differences = np.ma.masked_invalid(self.drawn[metric] - self.drawn[metric][rival])
        return differences.std(axis=1).filled(1.0)

    def corrected(self, winner: int, choices: Sequence[int]) -> dict[str, float]:
        """The winner's figures, less the bias of choosing it (Tsamardinos et al. 2018).

        Whichever rival a resample chose is measured on the rows that the resample left out. Fewer
        rows shift some metrics by themselves, so each rival's figures are first centred on its own.
        """
        figures = {}
        for name, observed in self.observed.items():
            left_out = np.ma.masked_invalid(self.left_out[name])
            centred = left_out - left_out.mean(axis=1, keepdims=True) + observed[:, None]
            mean = centred[choices, np.arange(len(choices))].mean()
            if mean is not np.ma.masked:
                # A rival that other resamples chose must not improve the winner's own figure.
                worse = max if name in metrics.LOSSES else min
                figures[name] = float(worse(mean, observed[winner]))
        return figures


def lead_over(comparator: str) -> str:
    return f"{comparator}.pr_auc_lead"


def _weights(rows: pd.DataFrame) -> np.ndarray:
    """All rows once; then in turn the rows that a resample drew, and those that it left out."""
    count = int(np.clip(_RESAMPLED_ROWS // len(rows), _FEWEST_RESAMPLES, _RESAMPLES))
    drawn = resampled(np.asarray, rows["label"].to_numpy(), clusters_of(rows), resamples=count)
    weights = np.ones((1 + 2 * count, len(rows)), dtype=np.int32)
    weights[1::2], weights[2::2] = drawn, drawn == 0
    return weights


def _measure(
    rows: pd.DataFrame, weights: np.ndarray, comparators: Sequence[str], within_column: str | None
) -> Mapping[str, np.ndarray]:
    labels, scores = rows["label"].to_numpy(dtype=int), rows["score"].to_numpy(dtype=float)
    groups = pd.factorize(rows[within_column])[0] if within_column else np.zeros(len(rows))
    members = within.mixed_groups(labels, groups)
    by_class = weights * class_weights_of(rows) if CLASS_WEIGHT in rows else weights
    figures = {
        "pr_auc": within.pr_auc(labels, scores, members, weights),
        "roc_auc": within.roc_auc(labels, scores, members, weights),
        "brier": metrics.brier(labels, scores, by_class),
        "log_loss": metrics.log_loss(labels, scores, by_class),
    }
    for name, threshold in {"mcc": "threshold_high", "tuned_mcc": MCC_THRESHOLD}.items():
        called = scores >= np.asarray(rows.get(threshold, np.inf))
        # If all rows get the same call, MCC is undefined and counts as 0.
        figures[name] = np.nan_to_num(within.mcc(labels, called, members, by_class))
    for comparator in comparators:
        theirs = rows[comparator].to_numpy(dtype=float, na_value=np.nan)
        known = np.flatnonzero(~np.isnan(theirs))
        both = [known[inside] for inside in within.mixed_groups(labels[known], groups[known])]
        ours, their = (within.pr_auc(labels, side, both, weights) for side in (scores, theirs))
        figures[lead_over(comparator)] = ours - their
    return {name: np.broadcast_to(values, len(weights)) for name, values in figures.items()}

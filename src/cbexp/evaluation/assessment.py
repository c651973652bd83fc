"""Stored models on a labelled file: every figure follows from the rows' labels and scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cbexp.dataset import CLUSTER
from cbexp.stats import intervals, metrics, within
from cbexp.stats.paired import delong_test, paired_interval

STRATUM = "stratum"
OUTSIDE = "outside the model's scope"
CALL, LEFT_OUT = "call: ", "left out: "
"""With a model's name, these are columns of `Assessment.rows`."""
CALL_SHARES = ("confident_share", "confident_accuracy", "tpr", "tnr", "ppv", "npv")
WITHIN = "within_roc_auc"
_RESAMPLES, _FEWEST_RESAMPLES, _RESAMPLED_ROWS = 1000, 200, 5_000_000
_FIGURES = ["model", "against", "metric", "n", "n_positive", "value", "low", "high"]
_LEADS = ["other", "lead", "lead_low", "lead_high", "p"]


@dataclass(frozen=True, eq=False)
class Assessment:
    """What `evaluate` found. Intervals are at 95%, and are NaN where the rows are too few.

    Attributes:
        rows: The file's rows that lie within some model's scope, with `row`, `id`, `label`,
            `cluster`, any `stratum`, and a column for each model and comparator. A model's score
            is missing where the row was left out, and `left out: MODEL` says why.
        about: The `file`, the `models` with their thresholds, the `comparators`, and notes.
        run_id: Of the logged run, if there is one.

    Example:
        >>> new = table.assign(id=table["id"] + 1000, bmi=table["bmi"] + 1)
        >>> found: cbexp.Assessment = cbexp.evaluate(new, "clinic", label="outcome", log=False)
        >>> found.figures["metric"].tolist(), found.cautions
        (['roc_auc', 'pr_auc', 'brier'], [])
    """

    rows: pd.DataFrame
    about: Mapping[str, Any]
    run_id: str | None = None

    @property
    def models(self) -> list[str]:
        """The models that could be judged, because they have rows of both classes."""
        return [name for name in self.about["models"] if self.shared(name)["label"].nunique() == 2]

    @property
    def cautions(self) -> list[str]:
        """Why the figures may be too high, such as training rows that could not be recognised."""
        return list(self.about["cautions"])

    def shared(self, *scores: str) -> pd.DataFrame:
        """The rows on which all of these models and comparators are judged."""
        return self.rows.dropna(subset=list(scores))

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """`model`, `reason` and the number of `rows`. Each row counts under its first reason."""
        records = []
        for model in self.about["models"]:
            counts = Counter(self.rows[LEFT_OUT + model].value_counts().to_dict())
            counts[OUTSIDE] += self.about["outside"]
            records += [(model, reason, rows) for reason, rows in counts.most_common() if rows]
        return pd.DataFrame(records, columns=["model", "reason", "rows"])

    @cached_property
    def figures(self) -> pd.DataFrame:
        """A row for each `model` and `metric`: `n`, `n_positive`, `value`, `low` and `high`.

        Further rows set it `against` each other score, on the rows that both have. They give the
        `other`'s value, the model's `lead` from `lead_low` to `lead_high`, and DeLong's `p`.
        """
        records = [record for model in self.models for record in self._own_figures(model)]
        for place, model in enumerate(self.models):
            for other in [*self.models[place + 1 :], *self.about["comparators"]]:
                records += self._leads(model, other)
        return pd.DataFrame(records, columns=[*_FIGURES, *_LEADS]).astype({"against": "str"})

    @cached_property
    def calls(self) -> pd.DataFrame:
        """Each model's calls, and on shared rows those of a comparator with published thresholds.

        Each share has an interval, such as `tpr_low` and `tpr_high`.
        """
        records = []
        for model in self.models:
            for other in [None, *self.about["cutoffs"]]:
                rows = self.shared(model, other or model)
                if rows["label"].nunique() < 2:
                    continue
                # A low, a middling and a high call are 0, 1 and 2.
                called: list[Any] = [(model, self.about["models"][model], rows[CALL + model], 0, 2)]
                for title, low, high in self.about["cutoffs"].get(other, ()):
                    called.append((other, title, rows[other], low, high))
                records += [
                    {"model": model, "against": other, "score": name, "thresholds": title}
                    | _call_shares(_Sample(rows), scores.to_numpy(float), low, high)
                    for name, title, scores, low, high in called
                ]
        return pd.DataFrame(records)

    @cached_property
    def strata(self) -> pd.DataFrame:
        """Each model's ROC-AUC in each stratum, such as a gene. It is empty without strata."""
        records = []
        for model in self.models if STRATUM in self.rows else ():
            for level, rows in self.shared(model).groupby(STRATUM):
                sample = _Sample(rows)
                figure = sample.figure("roc_auc", model) if rows["label"].nunique() == 2 else {}
                records.append({"model": model, STRATUM: level, **sample.counts, **figure})
        columns = ["model", STRATUM, "n", "n_positive", "value", "low", "high"]
        return pd.DataFrame(records, columns=columns)

    def _own_figures(self, model: str) -> Iterator[dict[str, Any]]:
        sample = _Sample(self.shared(model))
        for name in sample.measures:
            yield {"model": model, "metric": name, **sample.counts, **sample.figure(name, model)}

    def _leads(self, model: str, other: str) -> Iterator[dict[str, Any]]:
        rows = self.shared(model, other)
        if rows["label"].nunique() < 2:
            return
        sample, is_probability = _Sample(rows), self.about["comparators"].get(other, True)
        for name in sample.measures:
            if is_probability or name not in metrics.LOSSES:
                pair = {"model": model, "against": other, "metric": name}
                yield pair | sample.counts | sample.lead(name, model, other)


class _Sample:
    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows, self.labels = rows, rows["label"].to_numpy(dtype=int)
        self.clusters = None if rows[CLUSTER].is_unique else rows[CLUSTER].to_numpy()
        self.counts = {"n": len(rows), "n_positive": int(self.labels.sum())}
        measures: dict[str, metrics.Metric] = {
            "roc_auc": metrics.roc_auc,
            "pr_auc": metrics.pr_auc,
            "brier": metrics.brier,
        }
        strata = pd.factorize(rows[STRATUM])[0] if STRATUM in rows else np.arange(0)
        if members := within.mixed_groups(self.labels, strata):
            measures[WITHIN] = lambda y, scores, w: within.roc_auc(y, scores, members, w)
        self.measures = measures

    def value(self, name: str, column: str) -> float:
        scores = self.rows[column].to_numpy(float)
        return float(self.measures[name](self.labels, scores, np.ones(len(scores))))

    def figure(self, name: str, column: str) -> dict[str, float]:
        scores = self.rows[column].to_numpy(float)

        def statistic(weights: np.ndarray) -> np.ndarray:
            return self.measures[name](self.labels, scores, weights)

        if name == "pr_auc":
            low, high = intervals.pr_auc_interval(statistic, self.labels, self.clusters)
        elif self._has_enough(name):
            ((low, high),) = intervals.share_intervals(
                lambda weights: np.asarray(statistic(weights))[..., None],
                self.labels,
                self.clusters,
            )
        else:
            low, high = intervals.NO_INTERVAL
        return {"value": self.value(name, column), "low": low, "high": high}

    def lead(self, name: str, ours: str, theirs: str) -> dict[str, float]:
        scores, p = self.rows[[ours, theirs]].to_numpy(float).T, np.nan
        count = int(np.clip(_RESAMPLED_ROWS // len(self.labels), _FEWEST_RESAMPLES, _RESAMPLES))
        if name == "roc_auc" and self.clusters is None:
            lead, p = delong_test(self.labels, *scores)
        else:
            lead = paired_interval(
                self.measures[name],
                self.labels,
                scores[0],
                scores[1],
                self.clusters,
                resamples=count,
            )
        low, high = intervals.if_supported(lead.low, lead.high, self._sizes(name))
        value, other = self.value(name, ours), self.value(name, theirs)
        figures = (other, value - other, low, high, np.nan if np.isnan(low) else p)
        return {"value": value, **dict(zip(_LEADS, figures, strict=True))}

    def _has_enough(self, name: str) -> bool:
        return intervals.has_enough(self._sizes(name))

    def _sizes(self, name: str) -> tuple[int, int]:
        """Within strata, only those with both classes are measured."""
        rows = self.rows
        if name == WITHIN:
            rows = rows[rows.groupby(STRATUM)["label"].transform("nunique") == 2]
        return intervals.class_sizes(rows["label"].to_numpy(), rows[CLUSTER].to_numpy())


def _call_shares(sample: _Sample, scores: np.ndarray, low: float, high: float) -> dict[str, float]:
    def shares(weights: np.ndarray) -> np.ndarray:
        found = metrics.call_metrics(sample.labels, scores, low, high, weights)
        return np.stack([found[name] for name in CALL_SHARES], axis=-1)

    values = shares(np.ones(len(scores)))
    bounds = intervals.share_intervals(shares, sample.labels, sample.clusters)
    record: dict[str, float] = dict(sample.counts)
    for name, value, (lowest, highest) in zip(CALL_SHARES, values, bounds, strict=True):
        record |= {name: value, f"{name}_low": lowest, f"{name}_high": highest}
    return record

"""Turn a study's batches into the rows of `predict`'s output."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cbexp.dataset import Batch, Request, Source
from cbexp.errors import ConfigError
from cbexp.model.chain import Model
from cbexp.model.explanation import BASE_MARGIN, CONTRIBUTION, MARGIN, contributions
from cbexp.model.own_features import OwnFeatures
from cbexp.model.storage import StoredModel
from cbexp.model.thresholds import NO_HIGH_BAND, NO_LOW_BAND, Thresholds
from cbexp.studies.base import Explainer, Study
from cbexp.studies.lookup import known_studies, stored_study
from cbexp.tables.features import levels_by_column
from cbexp.workflows.models import load_model, members

logger = logging.getLogger(__name__)

SIMULATED_MARK = "SIMULATED DATA, not for real use"

ModelName: TypeAlias = str | Path | StoredModel
ExtraColumns = Callable[[Batch, pd.Series], pd.DataFrame]
"""Gives further output columns from a batch and its scores, on the index of the scores."""

MAX_EXPLAINED = 1000


@dataclass(frozen=True)
class Scorer:
    """A stored model, or a study's reference model where `stored` is None.

    Attributes:
        label: What the output calls it.
        name: One word for it, without its version.
        request: What its `study` needs to know of it. It has no input yet.
    """

    label: str
    name: str
    study: Study
    request: Request
    score: Callable[[pd.DataFrame], pd.Series]
    thresholds: Thresholds
    call_names: Sequence[str]
    stored: StoredModel | None = None
    extras: Sequence[ExtraColumns] = ()
    explainer: Explainer | None = None

    def with_thresholds(self, low: float | None, high: float | None) -> Scorer:
        if low is None and high is None:
            return self
        own = Thresholds(
            self.thresholds.low if low is None else low,
            self.thresholds.high if high is None else high,
        )
        valid = (0 <= own.low <= 1 or (low is None and own.low == NO_LOW_BAND)) and (
            0 <= own.high <= 1 or (high is None and own.high == NO_HIGH_BAND)
        )
        if not (valid and own.low < own.high):
            raise ConfigError(
                f"Thresholds need 0 <= low < high <= 1, got {own.low} and {own.high}."
            )
        return replace(self, thresholds=own)

    def results(self, batch: Batch, index: pd.Index) -> pd.DataFrame:
        """`row` and all that is said of it, for the batch's results in `index`."""
        verdicts = self.verdicts(batch)
        scores = verdicts["score"][batch.rows.index]
        parts = [
            verdicts,
            batch.details,
            *([_about_rows(self.stored, batch)] if self.stored else []),
            *(extra(batch, scores) for extra in self.extras),
        ]
        ours = pd.concat([part.reindex(index) for part in parts if part is not None], axis=1)
        if batch.numbers is None:
            ours.insert(0, "row", pd.Series(index=index, dtype="Int64"))
        else:
            ours.insert(0, "row", np.asarray(batch.numbers, dtype=np.int64)[index])
        return ours

    def verdicts(self, batch: Batch) -> pd.DataFrame:
        """`score`, `call`, `reason` and `note` for every result."""
        scores = self.score(batch.rows)
        calls, withheld = self._calls(scores, batch.no_low_call)
        columns = {"score": scores, "call": calls, "reason": batch.reasons.astype("str")}
        notes = _joined([batch.notes, withheld])
        return pd.DataFrame(columns | {"note": notes}, index=batch.given.index)

    def _calls(self, scores: pd.Series, no_low: pd.Series | None) -> tuple[pd.Series, pd.Series]:
        bands = self.thresholds.bands(scores.to_numpy())
        why = pd.Series(no_low, dtype="str").reindex(scores.index)
        withheld = (bands == 0) & why.notna().to_numpy()
        calls = pd.array(self.call_names, dtype="str").take(bands + withheld)
        notes = f"not called {self.call_names[0]}, because " + why[withheld]
        return pd.Series(calls, index=scores.index), notes


def open_scorers(models: Sequence[ModelName], *, apart: bool = False) -> list[Scorer]:
    """Each model once. With `apart`, a name that stands for several never gives them as one."""
    scorers = [
        scorer
        for model in models
        for scorer in _reference_models(model, apart or len(models) > 1) or _stored_models(model)
    ]
    return list({(each.label, each.request.about.get("run_id")): each for each in scorers}.values())


def _stored_models(model: ModelName) -> list[Scorer]:
    if isinstance(model, StoredModel):
        return [open_scorer(model)]
    return [open_scorer(member) for member in members(model)]


def _reference_models(model: ModelName, beside_others: bool) -> list[Scorer]:
    if not isinstance(model, str) or Path(model).exists():
        return []
    studies = known_studies().values()
    return [scorer for study in studies for scorer in study.reference_models(model, beside_others)]


def open_scorer(model: ModelName) -> Scorer:
    stored = model if isinstance(model, StoredModel) else load_model(model)
    chain, label, name = stored.model, stored.version, stored.version.partition("/")[0]
    if stored.version == f"run {stored.about['run_id']}":  # It is not named through the registry.
        name = stored.about["grouping"]
        label = f"{name}, {label}"
    if stored.about["simulated"]:
        label = f"{label} ({SIMULATED_MARK})"
        logger.warning("This model was trained on simulated data. Its scores mean nothing real.")
    return Scorer(
        label=label,
        name=name,
        study=stored_study(stored.about["study"]),
        request=request_to(stored),
        score=lambda rows: chain.predict(rows)["score"],
        thresholds=chain.thresholds,
        call_names=chain.call_names,
        stored=stored,
    )


def read_for(
    scorers: Sequence[Scorer], source: Source | None, options: Mapping[str, Any]
) -> Iterator[Sequence[Batch]]:
    """The input in pieces, each with a batch for every scorer."""
    study = shared_study(scorers)
    return study.read_inputs(requests_for(scorers, source, options, study.predict_options))


def requests_for(
    scorers: Sequence[Scorer],
    source: Source | None,
    options: Mapping[str, Any],
    offered: Collection[str],
) -> list[Request]:
    """Refuses any option but the `offered` ones."""
    for name, value in options.items():
        if value and name not in offered:
            raise ConfigError(
                f"The model {scorers[0].label} has no use for the option '{name}'. Leave it out."
            )
    return [replace(each.request, source=source, options=options) for each in scorers]


def shared_study(scorers: Sequence[Scorer]) -> Study:
    first = scorers[0]
    if other := next((each for each in scorers if not _read_alike(each.study, first.study)), None):
        raise ConfigError(
            f"{first.label} and {other.label} score different kinds of input. Give one at a time."
        )
    return first.study


def _read_alike(one: Study, other: Study) -> bool:
    return isinstance(one, type(other)) or isinstance(other, type(one))


def request_to(stored: StoredModel) -> Request:
    chain = stored.model
    request = Request(
        None, chain.inputs, stored.about, stored.training, {}, chain.study_transformer
    )
    if not isinstance(own := chain.transformer, OwnFeatures):
        return request
    places = set(own.places.columns.values()) - set(own.columns)
    return replace(request, own_features=own.features, places=places)


def _about_rows(stored: StoredModel, batch: Batch) -> pd.DataFrame:
    """How many features each row lacks, and whether the model has seen its label."""
    rows, features, inputs = batch.rows, set(request_to(stored).features), stored.model.inputs
    categorical = levels_by_column(inputs, features)
    read = [name for name in inputs if name in features or name in categorical]
    ids = rows["id"] if "id" in rows else pd.Series(index=rows.index, dtype="str")
    out_of_fold = stored.training.groupby("id")["score"].first()
    # An export does not say who its patients were.
    seen = ids.isin(out_of_fold.index).astype("boolean").mask(ids.isna() | out_of_fold.empty)
    if batch.seen is not None:
        seen = batch.seen[rows.index].fillna(seen)
    return pd.DataFrame(
        {
            "imputed": pd.Series(rows[read].isna().to_numpy().sum(axis=1), rows.index, "Int64"),
            "in_training": seen,
            "out_of_fold_score": out_of_fold.reindex(ids).to_numpy(dtype="float64"),
        }
    )


def _joined(notes: Sequence[pd.Series | None]) -> pd.Series:
    """Each row's notes, in order."""
    every = pd.concat([note for note in notes if note is not None]).dropna().astype("str")
    is_shared = every.index.duplicated(keep=False)
    return pd.concat([every[~is_shared], every[is_shared].groupby(level=0).agg("; ".join)])


def with_explanations(scorer: Scorer) -> Scorer:
    if scorer.stored is None:
        raise ConfigError("--explain needs a model, and the published scores come without one.")
    extras: list[ExtraColumns] = [*scorer.extras, _Explanations(scorer.stored.model)]
    if explainer := scorer.study.explainer(scorer.stored):
        extras.append(explainer.columns)
    return replace(scorer, extras=extras, explainer=explainer)


@dataclass
class _Explanations:
    """The margin, and the base and the contributions that add up to it."""

    model: Model
    explained: int = 0

    def __call__(self, batch: Batch, scores: pd.Series) -> pd.DataFrame:
        self.explained += len(scores)
        if self.explained > MAX_EXPLAINED:
            raise ConfigError(f"--explain takes at most {MAX_EXPLAINED:,} scored rows. Give fewer.")
        parts = contributions(self.model, batch.rows)
        named = parts.rename(
            columns=lambda name: name if name == BASE_MARGIN else CONTRIBUTION + name
        )
        return pd.concat([parts.sum(axis="columns").rename(MARGIN), named], axis="columns")

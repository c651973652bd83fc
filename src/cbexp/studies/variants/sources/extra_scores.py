"""A user's further scores, joined by variant or by gene and protein change."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cbexp.dataset import TRAIN, Dataset, Transformer
from cbexp.errors import ConfigError, InputError
from cbexp.files.numbers import parse_numbers
from cbexp.studies.variants.features.columns import CONTEXT, EXTENDED_FEATURES, FEATURES
from cbexp.studies.variants.features.joined import JoinedScores
from cbexp.studies.variants.inputs.feature_columns import (
    holds,
    list_items,
    read_features,
    with_semicolons,
)
from cbexp.studies.variants.panels import WIDEST, Panel, built_in_panel
from cbexp.studies.variants.settings import ScoreFile, VariantsGrouping
from cbexp.studies.variants.sources import alphamissense
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.own_files import Matched, existing_file, match_file
from cbexp.studies.variants.table_roles import describes_variant
from cbexp.tables.identifiers import is_identifier
from cbexp.tables.leaks import leak
from cbexp.tables.roles import (
    ENGINE_COLUMNS,
    logged_names,
    matching_columns,
)
from cbexp.tables.rows import comparator

logger = logging.getLogger(__name__)

SCORED = "has_extra_score"
_RESERVED = (*ENGINE_COLUMNS, *FEATURES, *EXTENDED_FEATURES, "seen", "ultra_rare", "source", SCORED)


def with_extra_scores(dataset: Dataset, grouping: VariantsGrouping) -> Dataset:
    """Each score becomes a comparator and, unless it is only to be one, a feature.

    A feature is not a column of the frame: the model carries it, so `predict` needs no file.
    """
    settings = grouping.scores
    if not settings.path:
        return dataset
    scores, doubts = read_scores(settings, grouping.chosen_panel, GeneSet.for_training(grouping))
    joined = scores.reindex(dataset.frame["id"]).set_axis(dataset.frame.index)
    training = dataset.frame["part"] == TRAIN
    if empty := [name for name in joined if joined.loc[training, name].isna().all()]:
        raise InputError(
            f"{settings.path} has no {empty[0]} for any training variant of {dataset.name}. "
            f"{doubts}"
        )
    scored = joined.notna().any(axis=1)
    note = (
        f"{', '.join(scores)} from {Path(settings.path).name} covers {scored[training].sum():,} "
        f"of {training.sum():,} training variants. {doubts}"
    ).strip()
    logger.log(logging.WARNING if doubts else logging.INFO, "%s", note)
    is_feature = settings.use == "feature"
    columns = {name: f"{name}_alone" if is_feature else name for name in scores}
    comparators = {column: comparator(name, scores[name]) for name, column in columns.items()}
    # The user's score replaces one of the same name that came with the labels.
    frame = dataset.frame.drop(columns=list(scores), errors="ignore")
    kept = {name: tool for name, tool in dataset.comparators.items() if name not in scores}
    dataset = replace(
        dataset,
        frame=frame.join(joined.rename(columns=columns)).assign(**{SCORED: scored}),
        strata=(*dataset.strata, SCORED),
        subsets={**dataset.subsets, SCORED: (SCORED, True)},
        comparators={**kept, **comparators},
        notes={**dataset.notes, "scores": note},
    )
    return _as_features(dataset, joined[training], settings) if is_feature else dataset


def joining_scores(
    transformer: Transformer, dataset: Dataset, grouping: VariantsGrouping
) -> Transformer:
    """The transformer behind a look-up of the scores that are features of the dataset."""
    settings = grouping.scores
    names = list(dataset.features.get(settings.group, ())) if settings.path else []
    if settings.use != "feature" or not names:
        return transformer
    genes = GeneSet.for_training(grouping)
    scores = read_scores(settings, grouping.chosen_panel, genes)[0][names]
    return JoinedScores.of(transformer, genes.catalogue.join(scores, on="id", how="inner"), names)


def _as_features(dataset: Dataset, training: pd.DataFrame, settings: ScoreFile) -> Dataset:
    if settings.group in dataset.features:
        raise ConfigError(f"grouping.scores.group: {settings.group} is taken. Give another name.")
    labels = dataset.frame.loc[training.index, "label"].to_numpy(dtype=int)
    for name, column in training.items():
        if how := leak(column, labels):
            raise InputError(
                f"{settings.path}: {name} gives the label away ({how}). Leave it out of "
                "grouping.scores.columns, or set grouping.scores.use=comparator."
            )
    return replace(
        dataset,
        features={**dataset.features, settings.group: tuple(training.columns)},
        context=tuple(dict.fromkeys([*dataset.context, *CONTEXT])),
    )


def read_scores(
    settings: ScoreFile, panel: Panel, genes: GeneSet, key: str = "grouping.scores"
) -> tuple[pd.DataFrame, str]:
    """The scores by variant id, under names that the study does not use, and any doubts."""
    path = existing_file(settings.path, key)
    if native := alphamissense.native_columns(path, settings.columns):
        uniprot = built_in_panel(WIDEST).uniprot | panel.uniprot
        found, doubts = alphamissense.read_alphamissense(
            path, native, genes, uniprot, settings.build
        )
        return found.to_frame(alphamissense.ALPHAMISSENSE), doubts
    matched = match_file(settings, key, tuple(settings.columns), known=genes.known)
    table = matched.given
    columns = matching_columns(table, settings.columns, matched.path) or _score_columns(matched)
    scores = read_features(table, {column: column for column in columns}, str(matched.path))
    scores.columns = list(logged_names(columns, _RESERVED))
    by_variant = scores.groupby(matched.variants["id"].to_numpy())
    clashing = (by_variant.nunique() > 1).any(axis=1)
    if clashing.any():
        rows = matched.variants.index[matched.variants["id"] == clashing.idxmax()]
        raise InputError(
            f"{matched.path}, rows {', '.join(map(str, rows[:5]))}: {clashing.idxmax()} has "
            "different scores. Keep one row for each variant."
        )
    return by_variant.first(), matched.doubts()


def _score_columns(matched: Matched) -> list[str]:
    columns, table = [], matched.given.reset_index(drop=True)
    for name, column in with_semicolons(table, table).items():
        cells = list_items(column) if holds(column, ";") else column
        values, faults = parse_numbers(cells)
        if values.count() > len(faults) and not (describes_variant(name) or is_identifier(values)):
            columns.append(str(name))
    if not columns:
        raise InputError(
            f"{matched.path} has no score for a variant in the panel's genes. Name its column or "
            "INFO key with grouping.scores.columns."
        )
    return columns

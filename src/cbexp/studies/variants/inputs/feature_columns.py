"""Read features from a user's own columns, as dbNSFP and ANNOVAR name and write them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain

import pandas as pd

from cbexp.errors import InputError
from cbexp.files.columns import column_key, find_column, find_columns
from cbexp.files.numbers import numbers
from cbexp.studies.variants.features.columns import TABLE_COLUMNS
from cbexp.studies.variants.inputs.score_lists import (
    holds,
    list_items,
    one_value_each,
    with_semicolons,
)

# Letter case, hyphens and underscores are ignored anyway. A new version of a tool is no alias.
ALIASES = {
    "Eigen_raw": ("Eigen-raw_coding",),
    "Eigen_PC_raw": ("Eigen-PC-raw_coding",),
    "GERP": ("GERP++_RS",),
    "MCAP": ("M-CAP_score",),
    "MPC": ("MPC_score",),
    "REVEL": ("REVEL_score",),
}
_FEATURE_KEYS = {column_key(name) for name in chain(TABLE_COLUMNS, *ALIASES.values())}
# The genes in which the authors' own tables mostly lack a feature.
_UNANNOTATED = {
    "SIFT_score": {"ACTC1", "CALM1", "CALM3"},
    "Polyphen2_HDIV_score": {"CALM2", "CALM3"},
    "Polyphen2_HVAR_score": {"CALM2", "CALM3"},
    "LRT_score": {"MYBPC3", "MYH7"},
    "MutationAssessor_score": {"CALM1", "CALM2", "PLN"},
    "integrated_fitCons_score": {"GLA", "LAMP2"},
    "Eigen_raw": {"GLA", "LAMP2"},
    "Eigen_PC_raw": {"GLA", "LAMP2"},
    "PARASCOREzSCORE": {"GLA", "KCNQ1", "PLN", "TNNT2"},
}
_CHANCE_GAPS = 4
"""So many cells may be empty by chance in the columns of a short file that have no value at all."""
NEVER_IMPUTED = (
    "Whole columns are never imputed: add them, or train a model on the columns that you have, "
    "with features=available."
)


def is_score(column: str) -> bool:
    return column.lower().endswith("_score") or column_key(column) in _FEATURE_KEYS


def find_features(table: pd.DataFrame, names: Iterable[str], source: str) -> dict[str, str]:
    """The column of each of the features that the table has."""
    return find_columns(table, {name: (name, *ALIASES.get(name, ())) for name in names}, source)


def read_features(table: pd.DataFrame, columns: Mapping[str, str], source: str) -> pd.DataFrame:
    """The features as numbers, by their own names. The table's index holds its row numbers."""
    cells = with_semicolons(table, columns.values())
    listed = find_column(table, "Ensembl_transcriptid", source=source)
    transcripts = list_items(table[listed], r"[;&,]|\\x3b") if listed and columns else None
    features = {}
    for name, column in columns.items():
        if holds(cells[column], ";"):
            items = list_items(cells[column])
            features[name] = one_value_each(items, transcripts, table.index, name, source)
        else:
            features[name] = numbers(cells[column], source).to_numpy()
    return pd.DataFrame(features, index=table.index)


def refuse_empty_columns(features: pd.DataFrame, genes: pd.Series, source: str) -> None:
    """A column without a value is as absent as one that is not there."""
    present = set(genes.unique())
    empty = [
        name
        for name in features.columns[features.isna().all()]
        if not present <= _UNANNOTATED.get(name, set())
    ]
    if len(empty) * len(features) > _CHANCE_GAPS:
        raise InputError(f"{source} has no value of {', '.join(empty)}. {NEVER_IMPUTED}")

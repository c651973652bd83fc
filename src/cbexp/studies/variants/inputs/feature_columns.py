"""Read features from a user's own columns, as dbNSFP and ANNOVAR name and write them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import pandas as pd

from cbexp.errors import InputError
from cbexp.files.columns import find_column
from cbexp.files.numbers import numbers
from cbexp.studies.variants.genes import GENES

# Letter case, hyphens and underscores are ignored anyway. A new version of a tool is no alias.
ALIASES = {
    "Eigen_raw": ("Eigen-raw_coding",),
    "Eigen_PC_raw": ("Eigen-PC-raw_coding",),
    "GERP": ("GERP++_RS",),
    "MCAP": ("M-CAP_score",),
    "MPC": ("MPC_score",),
    "REVEL": ("REVEL_score",),
}
_LOW_IS_DAMAGING = ("SIFT_score", "SIFT4G_score", "FATHMM_score", "PROVEAN_score", "LRT_score")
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


def find_features(table: pd.DataFrame, names: Iterable[str], source: str) -> dict[str, str]:
    """The column of each of the features that the table has."""
    found = {n: find_column(table, n, *ALIASES.get(n, ()), source=source) for n in names}
    return {name: column for name, column in found.items() if column}


def read_features(table: pd.DataFrame, columns: Mapping[str, str], source: str) -> pd.DataFrame:
    """The features as numbers, by their own names. The table's index holds its row numbers."""
    listed = find_column(table, "Ensembl_transcriptid", source=source)
    features = {}
    for name, column in columns.items():
        cells = table[column]
        if cells.dtype.kind == "O" and cells.astype("str").str.contains(";", regex=False).any():
            transcripts = table[listed] if listed else None
            features[name] = _one_value_each(cells, transcripts, name in _LOW_IS_DAMAGING, source)
        else:
            features[name] = numbers(cells, source).to_numpy()
    return pd.DataFrame(features, index=table.index)


def _one_value_each(
    cells: pd.Series, transcripts: pd.Series | None, low_is_damaging: bool, source: str
) -> Iterable[float]:
    """From lists by transcript, the value on the paper's transcript or else the most damaging."""
    parts = _items(cells)
    rows = parts.index.get_level_values(0)
    values = numbers(parts.set_axis(cells.index[rows]), source).set_axis(parts.index)
    chosen = values.groupby(level=0).agg("min" if low_is_damaging else "max")
    if transcripts is not None:
        names = _items(transcripts).str.replace(r"\.\d+$", "", regex=True)
        aligned = names.groupby(level=0).size() == parts.groupby(level=0).size()
        ours = names[names.isin([gene.transcript for gene in GENES.values()])]
        ours = ours[aligned.to_numpy()[ours.index.get_level_values(0)]]
        on_ours = values[ours.index].groupby(level=0).first()
        chosen[on_ours.index] = on_ours
    return chosen.to_numpy()


def _items(cells: pd.Series) -> pd.Series:
    """Each list's items, by the position of the cell and of the item."""
    items = cells.astype("str").reset_index(drop=True).str.split(";").explode().astype("str")
    return items.set_axis([items.index, items.groupby(level=0).cumcount()]).str.strip()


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

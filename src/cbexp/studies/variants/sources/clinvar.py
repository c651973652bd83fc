"""Choose among ClinVar's records by review stars and condition."""

from __future__ import annotations

import re

import pandas as pd

from cbexp.dataset import Config
from cbexp.errors import ConfigError
from cbexp.files.columns import find_column
from cbexp.studies.tabular.roles import listed

# Each by its name in the VCF, then in variant_summary.txt.
_SIGNIFICANCE = ("CLNSIG", "ClinicalSignificance")
_REVIEW = ("CLNREVSTAT", "ReviewStatus")
_CONDITION = ("CLNDN", "PhenotypeList")
INFO_KEYS = (_SIGNIFICANCE[0], _REVIEW[0], _CONDITION[0])

_STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": 3,
    "criteria provided multiple submitters": 2,
    "criteria provided": 1,
}
# The panels count a syndrome as cardiomyopathy where that is part of it.
_SYNDROMIC_HCM = ("Fabry", "Danon", "Noonan", "LEOPARD", "glycogen storage")
_CONDITIONS = {
    "cm": ("cardiomyopathy", "desmin-related", *_SYNDROMIC_HCM),
    "HCM": ("hypertrophic", *_SYNDROMIC_HCM),
    "DCM": ("dilated", "desmin-related"),
    "arrhythmia": ("long QT", "Brugada", "Timothy", "Jervell", "arrhythmia"),
}
ANY = "any"


def significance_column(table: pd.DataFrame) -> str | None:
    return find_column(table, *_SIGNIFICANCE)


def stars(review_status: pd.Series) -> pd.Series:
    words = _words(review_status)
    ranks = [(words.str.startswith(start), count) for start, count in _STARS.items()]
    return pd.Series(0, index=words.index).case_when(ranks)


def rejections(table: pd.DataFrame, labels: pd.Series, grouping: Config) -> dict[str, pd.Series]:
    """For each filter that the table has a column for, the rows that fail it.

    The condition is asked of pathogenic records only. Benign ones are mostly filed under none.
    """
    settings, failing = grouping["labels"], {}
    if settings["stars"] not in range(5):
        raise ConfigError(f"grouping.labels.stars must be 0 to 4, got {settings['stars']!r}.")
    if review := find_column(table, *_REVIEW):
        least = settings["stars"]
        failing[f"with review stars below {least}"] = stars(table[review]) < least
    wanted = listed(settings["condition"]) or _CONDITIONS[grouping["syndrome"] or grouping["panel"]]
    if (condition := find_column(table, *_CONDITION)) and ANY not in wanted:
        pattern = "|".join(map(re.escape, _words(pd.Series(wanted))))
        fitting = _words(table[condition]).str.contains(pattern)
        failing["pathogenic for another condition"] = (labels == 1) & ~fitting
    return failing


def _words(column: pd.Series) -> pd.Series:
    text = column.astype("str").fillna("").str.casefold()
    return text.str.replace(r"(?:\\x2c|[\s_,-])+", " ", regex=True)

"""Every possible rare missense variant of a panel, with its names and frequencies."""

from __future__ import annotations

import pandas as pd

from cbexp.studies.variants.sources.authors import read_authors_table

POSSIBLE_FILES = {
    "cm": "cardiomyopathy/prediction/cm_prediction.RData",
    "arrhythmia": "arrhythmia/prediction/arm_prediction.RData",
}


def possible_variants(panel: str) -> pd.DataFrame:
    """These tables have no features. `pathogenicity` is the published CardioBoost score."""
    return read_authors_table(POSSIBLE_FILES[panel], ("id", "gene", "HGVSc", "HGVSp", "gnomAD_AF"))

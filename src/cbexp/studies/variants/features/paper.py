"""The paper's features as a matrix."""

from __future__ import annotations

import numpy as np
import pandas as pd

from cbexp.model.scaling import Standardiser
from cbexp.studies.variants.features.columns import FEATURES, Feature


class PaperFeatures(Standardiser):
    """Builds the presence flags and applies the paper's fixed fills before standardising."""

    def matrix(self, rows: pd.DataFrame) -> np.ndarray:
        return paper_matrix(rows, list(self.features))


def paper_matrix(rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    """A name that the paper does not declare is read from its column as it stands."""
    features = [FEATURES.get(name) or Feature(name, "", "") for name in names]
    sources = [feature.presence_of or feature.name for feature in features]
    matrix = rows[sources].to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    for column, feature in zip(matrix.T, features, strict=True):
        if feature.presence_of:
            column[:] = ~np.isnan(column)
        elif feature.fill is not None:
            column[np.isnan(column)] = feature.fill
    return matrix

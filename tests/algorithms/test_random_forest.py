import numpy as np
import pytest

from cbexp.algorithms import random_forest
from cbexp.algorithms.kernels.table import NEVER


@pytest.mark.parametrize("n_rows", [25, 300, 3000])
@pytest.mark.parametrize(("bootstrap", "min_leaf"), [(True, 1), (False, 1), (True, 7)])
def test_screening_the_columns_changes_no_tree(n_rows, bootstrap, min_leaf, monkeypatch):
    random = np.random.default_rng(n_rows)
    smooth = random.normal(size=(n_rows, 6))
    # Ties within a column, copies of a column and constant ones.
    features = np.c_[smooth, smooth.round(), smooth > 1, -smooth[:, :3], np.ones((n_rows, 6))]
    labels = (smooth[:, 0] + random.normal(size=n_rows) > 0.5).astype(int)

    def nodes(screen_from):
        monkeypatch.setattr(random_forest, "_rows_worth_screening", lambda *_: screen_from)
        forests = [
            random_forest.RandomForest(10, tried, min_leaf, bootstrap, random_state=0)
            for tried in (1, 9, 1.0)
        ]
        return np.hstack([forest.fit(features, labels).trees_.nodes for forest in forests])

    plain = nodes(NEVER)
    np.testing.assert_array_equal(nodes(0), plain)
    np.testing.assert_array_equal(nodes(20), plain)

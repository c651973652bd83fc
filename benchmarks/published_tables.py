"""Tables S7 and S8 on the authors' outer folds, beside the published PR-AUCs.

Runs go to the store of the working directory. A folds file has the columns `key` and `fold`.
"""

import argparse
from pathlib import Path

import pandas as pd

import cbexp

PUBLISHED = pd.DataFrame(
    {
        "elastic_net": (0.90, 0.91),
        "cart": (0.83, 0.82),
        "random_forest": (0.90, 0.93),
        "bart": (0.91, 0.93),
        "xgboost": (0.90, 0.88),
        "gbm": (0.87, 0.87),
        "adaboost": (0.90, 0.90),
        "knn": (0.89, 0.92),
        "svm": (0.89, 0.92),
    },
    index=["cm", "arrhythmia"],
)
CUTS = {
    "elastic_net,cart,xgboost,gbm,adaboost,knn,svm": [],
    "random_forest": ["search.trials=10", "algorithm.paper.space.n_estimators.high=500"],
    "bart": [
        "search.trials=2",
        "algorithm.paper.space.n_trees.high=150",
        "algorithm.paper.estimator.thinning=5",
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grouping", choices=list(PUBLISHED.index))
    parser.add_argument("folds", type=Path)
    parser.add_argument("overrides", nargs="*")
    given = parser.parse_args()
    shared = {"grouping": given.grouping, "split": "file", "split.path": given.folds}
    runs = pd.concat(
        cbexp.sweep("search=paper", cuts, given.overrides, algorithm=algorithms, **shared)
        for algorithms, cuts in CUTS.items()
    )
    table = runs.set_index("algorithm")[["cv.pr_auc", "cv.roc_auc", "cv.brier", "cv.mcc"]]
    table.insert(1, "published", PUBLISHED.loc[given.grouping])
    table.insert(2, "difference", table["cv.pr_auc"] - table["published"])
    print(table.loc[PUBLISHED.columns].round(3).to_string())


if __name__ == "__main__":
    main()

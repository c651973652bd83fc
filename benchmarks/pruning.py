"""What the default pruner does to XGBoost's and LightGBM's outer-fold results.

    python pruning.py [--seeds N] DATA ...

DATA is `cm`, `arrhythmia`, or a CSV file with labels in `outcome`, as `tables_data.py` writes.
Each pair is `search=standard` on three outer folds, with and without the pruner.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cbexp.stats.metrics import pr_auc
from cbexp.training.cell import Cell
from cbexp.training.unit import run_unit
from cbexp.workflows.sweep import prepare

CHANGES = ["PR-AUC change", "Brier change"]


def rows_of(data: str) -> list[str]:
    if not data.endswith(".csv"):
        return [f"grouping={data}", "evaluate.published=false"]
    table = [f"grouping.path={data}", "grouping.label=outcome", "grouping.holdout=0"]
    return ["grouping=custom", *table]


def outer_results(cell: Cell) -> np.ndarray:
    """The PR-AUC and Brier score of the calibrated scores, and the CPU time."""
    folds = cell.folds[:-1]
    results = [run_unit(cell.recipe, fold) for fold in folds]
    labels = np.hstack([cell.recipe.labels[fold.test] for fold in folds])
    scores = np.hstack([result.scores for result in results])
    seconds = sum(result.seconds for result in results)
    return np.array([pr_auc(labels, scores), np.mean((scores - labels) ** 2), seconds])


def pairs(data: str, n_seeds: int) -> pd.DataFrame:
    sweep = [*rows_of(data), "algorithm=xgboost,lightgbm", f"seed=range({n_seeds})"]
    pruned, whole = (
        np.array([outer_results(cell) for cell in prepare("sweep", [*sweep, *more], ()).cells])
        for more in (["search.outer_folds=3"], ["search.outer_folds=3", "search.pruner=none"])
    )
    changes = pd.DataFrame((pruned - whole)[:, :2], columns=CHANGES)
    return changes.assign(data=Path(data).stem, speed_up=whole[:, 2] / pruned[:, 2])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        table = pd.concat(pairs(data, arguments.seeds) for data in arguments.data)
    by_data = pd.concat([table, table.assign(data="all")]).groupby("data", sort=False)
    print(by_data.agg(["mean", "sem"]).round(4).to_string())

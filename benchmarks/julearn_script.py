"""julearn's side of `against_julearn.py`. It runs in an environment of its own."""

import json
import sys
import time
import warnings

import pandas as pd
from julearn import PipelineCreator, run_cross_validation
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold

warnings.simplefilter("ignore")
table, grid = pd.read_csv(sys.argv[1]), json.loads(sys.argv[2])
features = list(table.columns.drop("label"))
steps = PipelineCreator(problem_type="classification")
steps.add(SimpleImputer().set_output(transform="pandas")).add("zscore").add("svm", **grid)
start = time.process_time()
scores, _ = run_cross_validation(
    X=features,
    y="label",
    data=table,
    X_types={"continuous": features},
    model=steps,
    cv=StratifiedKFold(int(sys.argv[3]), shuffle=True, random_state=0),
    search_params={"kind": "grid", "cv": 5, "scoring": "average_precision"},
    scoring="average_precision",
    return_estimator="final",
)
print(time.process_time() - start, scores["test_score"].mean())

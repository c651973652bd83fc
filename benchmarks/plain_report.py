"""The peer: a sweep's report, by hand, with MLflow, scikit-learn and matplotlib.

    python plain_report.py SWEEP_ID

It has the table of runs and, for each winner, the same PR, ROC and calibration curves and score
distributions as cbexp's. It has no intervals, no tests and none of the other plots.
"""

import base64
import io
import json
import os
import sys
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import mlflow
import pandas as pd
from matplotlib.figure import Figure
from sklearn.calibration import CalibrationDisplay
from sklearn.metrics import PrecisionRecallDisplay, RocCurveDisplay


def picture(predictions: pd.DataFrame, baselines: list[str]) -> str:
    parts = [pair for pair in predictions.groupby("part") if pair[1]["label"].nunique() == 2]
    figure = Figure(figsize=(14, 3.5 * len(parts)))
    grid = figure.subplots(len(parts), 4, squeeze=False)
    for (part, rows), (pr, roc, calibration, scores) in zip(parts, grid, strict=True):
        for name in ["score", *baselines]:
            if rows[name].notna().all():
                PrecisionRecallDisplay.from_predictions(rows["label"], rows[name], name=name, ax=pr)
                RocCurveDisplay.from_predictions(rows["label"], rows[name], name=name, ax=roc)
        CalibrationDisplay.from_predictions(rows["label"], rows["score"], n_bins=10, ax=calibration)
        scores.hist([own for _, own in rows.groupby("label")["score"]], bins=20, histtype="step")
        pr.set_title(str(part))
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return f'<img src="data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}">'


def write_report(sweep: str) -> None:
    mlflow.set_tracking_uri(f"sqlite:///{Path('mlruns/mlflow.db').resolve()}")
    children = f"tags.mlflow.parentRunId = '{sweep}'"
    runs = mlflow.search_runs(filter_string=children, search_all_experiments=True)
    figures = [f"metrics.{part}.{name}_auc" for part in ("cv", "holdout") for name in ("pr", "roc")]
    page = [runs[["params.grouping", "params.algorithm", *figures]].to_html()]
    for _, rivals in runs.groupby("params.grouping"):
        best = rivals.sort_values(["tags.selected", "metrics.cv.pr_auc"]).iloc[-1]
        file = mlflow.artifacts.download_artifacts(f"{best['artifact_uri']}/predictions.csv")
        page.append(picture(pd.read_csv(file), list(json.loads(best["tags.comparators"]))))
    Path("plain.html").write_text("\n".join(page), encoding="utf-8")
    mlflow.MlflowClient().log_artifact(sweep, "plain.html")


if __name__ == "__main__":
    write_report(sys.argv[1])

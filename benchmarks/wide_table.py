"""Scoring 500 rows of 2,000 columns, beside pandas and a scikit-learn pipeline.

Both sides use a logistic regression. Times are CPU seconds, each the median of three runs.
"""

import logging
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import inputs
import pandas as pd
from jobs import CBEXP, command, measured, scratch_folder
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import cbexp

ROWS, COLUMNS = 500, 2000
SETTINGS = ["algorithm=logistic", "search=quick", "search.trials=1", "compute.workers=1"]


def seconds(job: Callable[[], object]) -> float:
    costs = []
    for _ in range(3):
        with measured() as cost:
            job()
        costs.append(cost.cpu)
    return statistics.median(costs)


def trained(table: pd.DataFrame) -> str:
    path = inputs.saved(table, "train.csv")
    source = ["grouping=custom", f"grouping.path={path}", "grouping.label=label"]
    return cbexp.run([*source, *SETTINGS])["run_id"][0]


def peer_of(table: pd.DataFrame) -> Pipeline:
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number")),
    )
    pipeline = make_pipeline(columns, LogisticRegression())
    return pipeline.fit(table.drop(columns="label"), table["label"])


def predict_command(path: Path, run: str) -> None:
    command(*CBEXP, "predict", path, "--model", run, "-o", "scored.csv")


def start_up() -> float:
    """The same command, on five rows of twenty columns."""
    table = inputs.labelled_table(ROWS, 20)
    return seconds(partial(predict_command, inputs.saved(table[:5], "few.csv"), trained(table)))


def compare(kind: str, make: Callable[[int, int, int], pd.DataFrame], starting: float) -> None:
    import mlflow

    table = make(ROWS, COLUMNS, 0)
    run, peer = trained(table), peer_of(table)
    path = inputs.saved(make(ROWS, COLUMNS, 1).drop(columns="label"), "new.csv")
    frame, model = pd.read_csv(path), cbexp.load_run(run).model
    mlflow.set_tracking_uri(f"sqlite:///{Path.cwd()}/mlruns/mlflow.db")
    pyfunc = mlflow.pyfunc.load_model(f"runs:/{run}/model")

    def peer_writes() -> None:
        rows = pd.read_csv(path)
        scores = pd.Series(peer.predict_proba(rows)[:, 1], name="score")
        pd.concat([rows, scores], axis="columns").to_csv("peer.csv", index=False)

    in_memory = seconds(partial(peer.predict_proba, frame))
    rows = {
        "`cbexp predict`, CSV to CSV, less start-up": (
            seconds(partial(predict_command, path, run)) - starting,
            seconds(peer_writes),
        ),
        "`cbexp.predict` of the CSV": (
            seconds(partial(cbexp.predict, path, model)),
            seconds(lambda: peer.predict_proba(pd.read_csv(path))),
        ),
        "`cbexp.predict` of a frame": (seconds(partial(cbexp.predict, frame, model)), in_memory),
        "`run.model.predict_proba`": (seconds(partial(model.predict_proba, frame)), in_memory),
        "MLflow's pyfunc model": (seconds(partial(pyfunc.predict, frame)), in_memory),
    }
    for title, (ours, theirs) in rows.items():
        print(f"| {kind} | {title} | {ours:.2f} | {theirs:.2f} |", flush=True)


def main() -> None:
    logging.getLogger("cbexp").setLevel(logging.ERROR)
    with scratch_folder():
        starting = start_up()
        print(f"Start-up takes {starting:.2f} s.\n")
        print("| Columns | Call | cbexp, s | pandas and scikit-learn, s |")
        print("| --- | --- | ---: | ---: |")
        compare("numbers", inputs.labelled_table, starting)
        compare("mixed", inputs.mixed_table, starting)


if __name__ == "__main__":
    main()

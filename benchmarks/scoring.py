"""Scoring: a cold start beside opening the store, and all variants in memory.

The comparison with R needs `Rscript` with `ada` on the PATH.
"""

import shutil
import statistics
import sys

import numpy as np
from jobs import CBEXP, command, measured, scratch_folder

import cbexp
from cbexp.studies.variants.sources.catalogue import catalogue_features

OPEN_STORE = "import mlflow; mlflow.MlflowClient('sqlite:///mlruns/mlflow.db').search_experiments()"
ONE_VARIANT = [*CBEXP, "predict", "KCNQ1:c.947G>C", "--model", "arrhythmia"]
REPEATS = 3
R_SCRIPT = """
suppressMessages(library(ada))
train <- read.csv("train.csv", header = FALSE); all <- read.csv("all.csv", header = FALSE)
model <- ada(factor(V1) ~ ., train, nu = 0.435)
cat(sum(system.time(predict(model, all, type = "probs"))[1:2]))
"""


def cold_start() -> None:
    jobs = {"open the store": [sys.executable, "-c", OPEN_STORE], "one variant": ONE_VARIANT}
    command(*ONE_VARIANT)  # Fills the table cache, as any earlier use does.
    seconds: dict[str, list[float]] = {title: [] for title in jobs}
    for _ in range(REPEATS):
        for title, words in jobs.items():
            with measured() as cost:
                command(*words)
            seconds[title].append(cost.cpu)
    for title, costs in seconds.items():
        print(f"Cold start, {title}: {statistics.median(costs):.1f} s")


def in_memory() -> None:
    stored, features = cbexp.load_model("arrhythmia"), catalogue_features("arrhythmia")
    model = stored.model
    matrix = model.transformer.transform(features)
    peer = float("nan")
    if shutil.which("Rscript"):
        train = model.transformer.transform(features.loc[stored.training["id"]])
        np.savetxt("train.csv", np.c_[stored.training["label"], train], delimiter=",")
        np.savetxt("all.csv", np.c_[np.zeros(len(matrix)), matrix], delimiter=",", fmt="%.6g")
        peer = float(command("Rscript", "-e", R_SCRIPT.strip()))
    print(f"{len(features):,} variants, R's predict on the scaled matrix: {peer * 1e3:.0f} ms")
    jobs = {
        "on the scaled matrix": lambda: model.estimator.predict_proba(matrix),
        "from raw features to calls": lambda: model.predict(features),
        "with every output column": lambda: cbexp.predict(None, stored),
    }
    for title, job in jobs.items():
        job()
        with measured() as cost:
            for _ in range(REPEATS):
                job()
        ours = cost.cpu / REPEATS
        print(f"  cbexp {title}: {ours * 1e3:.0f} ms, {peer / ours:.0f}x")


def main() -> None:
    with scratch_folder():
        quick = ["search=quick", "+algorithm.estimator.nu=0.435", "evaluate.holdout=false"]
        cbexp.sweep("grouping=arrhythmia", "compute.workers=1", *quick)
        cbexp.promote(force=True, reason="a benchmark")
        cold_start()
        in_memory()


if __name__ == "__main__":
    main()

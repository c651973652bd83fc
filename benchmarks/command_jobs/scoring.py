"""Jobs that use a stored model."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import inputs

import cbexp
from command_jobs.setting import N_FEATURES, Job, fresh, small_project

BOTH = ["arrhythmia", "cm"]


def _predicting(size: str, path: Path, models: list[str], **options: Any) -> Job:
    flags = [f"--model={model}" for model in models]
    flags += ["--scored-only"] if options.get("scored_only") else []
    call = partial(cbexp.predict, path, models, **options)
    return Job(size, ["predict", path, *flags, "-o", "scored.csv"], call)


def predict(name: str, size: int) -> Job:
    os.chdir(small_project())
    if name == "predict names":
        names = inputs.variant_names(10 * size)
        call = partial(cbexp.predict, names, "arrhythmia")
        return Job(f"{len(names)} names", ["predict", *names, "--model", "arrhythmia"], call)
    if name == "predict table":
        path = inputs.saved(inputs.labelled_table(10_000 * size, N_FEATURES), "new.csv")
        return _predicting(f"{10_000 * size:,} rows", path, ["own"])
    if name == "predict coordinates and names":
        path = inputs.saved(inputs.described_variants(4000 * size), "variants.csv")
        return _predicting(f"{4000 * size:,} rows", path, ["arrhythmia"])
    rows, path = f"{50_000 * size:,} rows", inputs.genome(50_000 * size, 100 * size)
    if name == "predict VCF, scored only":
        return _predicting(rows, path, ["arrhythmia"], scored_only=True)
    return _predicting(rows, path, BOTH if name == "predict VCF, two models" else BOTH[:1])


def pyfunc(name: str, size: int) -> Job:
    import mlflow

    mlflow.set_tracking_uri(f"sqlite:///{small_project()}/mlruns/mlflow.db")
    load = partial(mlflow.pyfunc.load_model, "models:/own@champion")
    if name == "pyfunc load":
        return Job("", None, load)
    rows = inputs.labelled_table(10_000 * size, N_FEATURES).drop(columns="label")
    return Job(f"{len(rows):,} rows", None, partial(load().predict, rows))


def evaluate(name: str, size: int) -> Job:
    os.chdir(small_project())
    if name == "evaluate table":
        model, table = "own", inputs.labelled_table(2000 * size, N_FEATURES, seed=1000)
    else:
        model, table = "arrhythmia", inputs.labelled_variants(500 * size)
    path = inputs.saved(table, "labelled.csv")
    words = ["evaluate", path, "--model", model, "--label", "label"]
    return Job(f"{len(table):,} rows", words, partial(cbexp.evaluate, path, model, label="label"))


def export(name: str, size: int) -> Job:
    os.chdir(small_project())
    models, target = BOTH if name == "export two models" else BOTH[:1], f"exported_{fresh()}"
    return Job("", ["export", *models, "-o", target], partial(cbexp.export, models, target))

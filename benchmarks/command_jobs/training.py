"""Jobs that train, or load the rows to train on."""

import os
from functools import partial

import inputs

import cbexp
from command_jobs.setting import N_FEATURES, QUICK, Job, fresh, own_table, small_project


def training(name: str, size: int) -> Job:
    os.chdir(small_project())
    if name == "sweep":
        first = 100 * fresh()
        seeds = f"seed=range({first},{first + size})"
        overrides = ["grouping=cm,arrhythmia", "search=quick", seeds]
        return Job(
            f"{2 * size} cells, all cores", [name, *overrides], partial(cbexp.sweep, overrides)
        )
    rows = {"run": 1000, "ablate": 200}[name] * size
    overrides = own_table(rows)
    if name == "ablate":
        overrides += ["ablation=learning_curve", "search.trials=2"]
    return Job(f"{rows:,} rows", [name, *overrides], partial(getattr(cbexp, name), overrides))


def of_a_table(name: str, size: int) -> Job:
    os.chdir(small_project())
    if name == "portfolio":
        path = inputs.saved(inputs.labelled_table(200 * size, N_FEATURES, fresh()), "own.csv")
        table = [f"grouping.path={path}", "grouping.label=label"]
        overrides = ["experiment=portfolio", *table, "compute.workers=1"]
        return Job(f"{200 * size:,} rows", ["sweep", *overrides], partial(cbexp.sweep, overrides))
    if name == "load_dataset":
        rows = 10_000 * size
        return Job(f"{rows:,} rows", None, partial(cbexp.load_dataset, own_table(rows)))
    frame = inputs.labelled_table(1000 * size, N_FEATURES, fresh())
    return Job(f"{len(frame):,} rows", None, partial(cbexp.sweep, QUICK, data=frame, label="label"))

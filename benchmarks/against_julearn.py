"""A nested grid search of an SVM on cm, beside julearn, by CPU time without imports.

    python against_julearn.py PYTHON_OF_AN_ENVIRONMENT_WITH_JULEARN

Both solve with LIBSVM and end with a final fit. Only cbexp also calibrates, logs and stores it.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from jobs import HERE, PAPER, command, cut_down, measured, plain_jobs, scratch_folder

import cbexp

python = Path(sys.argv[1]).absolute()
with scratch_folder():
    overrides = [*PAPER, f"algorithm={cut_down('svm', 25)}", "compute.workers=1"]
    [job] = plain_jobs(overrides)
    table = pd.DataFrame(job["features"]).add_prefix("x").assign(label=job["labels"])
    table.to_csv("rows.csv", index=False)
    cbexp.run(overrides, "seed=1", "search.trials=1", config_dir=".")
    with measured() as ours:
        precision = cbexp.run(overrides, config_dir=".")["cv.average_precision"][0]
    grid = json.dumps({name: axis.choices for name, axis in job["space"].items()})
    n_folds = str(len(job["folds"]) - 1)
    printed = command(python, HERE / "julearn_script.py", "rows.csv", grid, n_folds)
seconds, their_precision = map(float, printed.split())
print(f"julearn {seconds:.1f} s, average precision {their_precision:.3f}")
print(f"cbexp   {ours.cpu:.1f} s, average precision {precision:.3f}, {seconds / ours.cpu:.1f}x")

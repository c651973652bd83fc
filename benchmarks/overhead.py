"""The share of `select_algorithm`'s CPU time that is not spent tuning, fitting or scoring.

That is start-up, config, data loading, scheduling, metrics with their intervals, and tracking.
Arguments are further overrides.
"""

import sys

from jobs import CBEXP, command, measured, scratch_folder

import cbexp

with scratch_folder():
    with measured() as whole:
        command(*CBEXP, "sweep", "experiment=select_algorithm", "compute.workers=1", *sys.argv[1:])
    runs = cbexp.compare()
print(runs[["grouping", "algorithm", "cv.pr_auc", "cv.mcc", "cpu_seconds"]].round(3).to_string())
rest = whole.cpu - runs["cpu_seconds"].sum()
print(f"{whole.cpu:.0f} s in all, {rest:.1f} s ({rest / whole.cpu:.1%}) outside the folds")

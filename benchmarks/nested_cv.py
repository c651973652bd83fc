"""Each tuned algorithm's nested CV on cm, beside the plain script, by CPU time.

Both sides tune, refit, score and log on the same folds and trials. Imports, compilation and
creating the store are left out of both.
"""

import sys

import plain_script
from jobs import PAPER, cut_down, measured, plain_jobs, scratch_folder

import cbexp

CUTS = {
    "adaboost": {"trials": 6},
    "elastic_net": {"trials": 1},
    "random_forest": {"trials": 8, "trees": 0.1},
    "bart": {
        "trials": 5,
        "trees": 0.1,
        "fixed": {"burn_in": 50, "n_draws": 20, "thinning": 10},
    },
    "xgboost": {"trials": 50},
    "gbm": {"trials": 12, "trees": 0.1},
    "knn": {"trials": 100},
    "svm": {"trials": 121},
}


def main(names: list[str]) -> None:
    print(f"{'':14} {'plain s':>8} {'cbexp s':>8} {'ratio':>6}   average precision")
    with scratch_folder():
        for name in names:
            overrides = [*PAPER, f"algorithm={cut_down(name, **CUTS[name])}", "compute.workers=1"]
            [job] = plain_jobs(overrides)
            tiny = ["seed=1", "search.trials=1", "search.outer_folds=2", "search.inner_folds=2"]
            cbexp.run(overrides, tiny, config_dir=".")
            plain_script.run(plain_jobs([*overrides, *tiny, "algorithm=cart"])[0])
            with measured() as ours:
                precision = cbexp.run(overrides, config_dir=".")["cv.average_precision"][0]
            with measured() as plain:
                plain_precision = plain_script.run(job)
            print(
                f"{name:14} {plain.cpu:8.1f} {ours.cpu:8.2f} {plain.cpu / ours.cpu:6.1f}"
                f"   {plain_precision:.3f} plain, {precision:.3f} cbexp",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:] or list(CUTS))

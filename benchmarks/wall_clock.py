"""Two comparisons by wall time. They need two idle cores."""

import sys

import joblib
from jobs import CBEXP, HERE, PAPER, command, cut_down, measured, plain_jobs, scratch_folder

import cbexp

# About a fiftieth of each published budget, and a fifth of the trees.
TRIALS = {
    "elastic_net": 2,
    "cart": 1,
    "random_forest": 10,
    "xgboost": 4,
    "gbm": 4,
    "adaboost": 4,
    "knn": 2,
    "svm": 9,
}
TREES = 0.2
FIXED = {"elastic_net": {"n_folds": 3}}
SHARED_WORK = ["algorithm=adaboost,lightgbm,random_forest"]


def compile_kernels() -> None:
    with scratch_folder():
        kernels = "algorithm=adaboost,cart,elastic_net,gbm,random_forest"
        cbexp.sweep(kernels, "search=quick", "search.trials=1", "compute.workers=1")


def together() -> None:
    """Whole commands, from start-up to exit, each with a new store and two workers."""
    with scratch_folder():
        names = [cut_down(name, n, TREES, FIXED.get(name)) for name, n in TRIALS.items()]
        overrides = [*PAPER, f"algorithm={','.join(names)}"]
        joblib.dump(plain_jobs(overrides), "jobs.joblib")
        with measured() as ours:
            command(*CBEXP, "sweep", *overrides, "compute.workers=2", "--config-dir=.")
        with measured() as plain:
            command(sys.executable, HERE / "plain_script.py", "jobs.joblib", "2")
    print(f"Eight algorithms: plain script {plain.wall:.0f} s, cbexp {ours.wall:.1f} s, ", end="")
    print(f"{plain.wall / ours.wall:.1f}x", flush=True)


def workers() -> None:
    """Calls of `cbexp.sweep`, each with a new store. Starting the workers is included."""
    seconds = []
    for count in (1, 2):
        with scratch_folder(), measured() as cost:
            cbexp.sweep(SHARED_WORK, f"compute.workers={count}")
        seconds.append(cost.wall)
    one, two = seconds
    print(f"One worker {one:.1f} s, two {two:.1f} s, {one / two:.2f}x", flush=True)


if __name__ == "__main__":
    compile_kernels()
    for row in sys.argv[1:] or ["together", "workers"]:
        {"together": together, "workers": workers}[row]()

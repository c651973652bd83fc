"""Comparisons by wall time. They need two idle cores.

    python wall_clock.py [together] [longer] [workers] [cbexp_alone]

`longer` is `together` with four times the trials, so that start-up counts for less.
`cbexp_alone` times cbexp's side of `together` three times, without the slow plain script.
"""

import statistics
import sys
from functools import partial

import joblib
from jobs import CBEXP, HERE, PAPER, Cost, command, cut_down, measured, plain_jobs, scratch_folder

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


def eight_algorithms(budget: int) -> list[str]:
    names = [cut_down(name, budget * n, TREES, FIXED.get(name)) for name, n in TRIALS.items()]
    return [*PAPER, f"algorithm={','.join(names)}"]


def time_cbexp(budget: int = 1) -> Cost:
    with scratch_folder():
        overrides = eight_algorithms(budget)
        with measured() as cost:
            command(*CBEXP, "sweep", *overrides, "compute.workers=2", "--config-dir=.")
    return cost


def cbexp_alone() -> None:
    for _ in range(3):
        cost = time_cbexp()
        print(f"Eight algorithms: cbexp {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU", flush=True)


def together(budget: int = 1) -> None:
    """Whole commands, from start-up to exit, each with a new store and two workers.

    cbexp's time is the median of three, as a short time varies more.
    """
    ours = statistics.median(time_cbexp(budget).wall for _ in range(3))
    with scratch_folder():
        joblib.dump(plain_jobs(eight_algorithms(budget)), "jobs.joblib")
        with measured() as plain:
            command(sys.executable, HERE / "plain_script.py", "jobs.joblib", "2")
    print(f"Eight algorithms: plain script {plain.wall:.0f} s, cbexp {ours:.1f} s, ", end="")
    print(f"{plain.wall / ours:.1f}x", flush=True)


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
    rows = {job.__name__: job for job in (together, workers, cbexp_alone)}
    rows["longer"] = partial(together, budget=4)
    for row in sys.argv[1:] or ["together", "longer", "workers"]:
        rows[row]()

"""Each tuned algorithm's nested CV on cm, beside the plain script, by CPU time.

    python nested_cv.py [ROW ...] [--repeats N] [--peer-pruner MedianPruner ...]

Both sides tune, refit, score and log on the same folds and with as many trials. Imports,
compilation and creating the store are left out of both. With repeats, the sides take turns and
each one's median counts.
"""

import argparse
from pathlib import Path
from statistics import median

import plain_script
from jobs import PAPER, as_own_search, cut_down, measured, plain_jobs, scratch_folder

import cbexp

# Published searches, which cbexp never prunes.
CUTS = {
    "adaboost": {"trials": 6},
    "elastic_net": {"trials": 1},
    "random_forest": {"trials": 8, "trees": 0.1},
    "bart": {
        "trials": 5,
        "trees": 0.1,
        "fixed": {"burn_in": 50, "n_draws": 20, "thinning": 10},
    },
    "xgboost_paper": {"trials": 50},
    "gbm": {"trials": 12, "trees": 0.1},
    "knn": {"trials": 100},
    "svm": {"trials": 121},
}
# The space of `search=paper`, with the default pruner. The paper gave XGBoost 200 trials.
RANDOM_TRIALS = {"xgboost": 50, "lightgbm": 30, "xgboost_200": 200, "lightgbm_200": 200}
# `search=standard` as it is: 30 trials by TPE, with the default pruner.
STANDARD = ["xgboost_standard", "lightgbm_standard"]


def search_of(row: str) -> list[str]:
    name = row.removesuffix("_paper").removesuffix("_standard").removesuffix("_200")
    if row in CUTS:
        return [*PAPER, f"algorithm={cut_down(name, **CUTS[row])}"]
    if row in RANDOM_TRIALS:
        budget = ["search.sampler=random", f"search.trials={RANDOM_TRIALS[row]}"]
        return ["search.outer_folds=3", f"algorithm={as_own_search(name)}", *budget]
    return ["search.outer_folds=3", f"algorithm={name}"]


def times(row: str, peer_pruners: list[str]) -> dict[str, tuple[float, float]]:
    """The CPU seconds and average precision of cbexp, and of each peer."""
    overrides, configs = [*search_of(row), "compute.workers=1"], Path.cwd()
    [job] = plain_jobs(overrides)
    tiny = ["seed=1", "search.trials=1", "search.outer_folds=2", "search.inner_folds=2"]
    plain_script.run(plain_jobs([*overrides, *tiny, "algorithm=cart"])[0])
    with scratch_folder():  # Or a repeat would find its folds in the cache.
        cbexp.run(overrides, tiny, config_dir=configs)
        with measured() as cost:
            precision = cbexp.run(overrides, config_dir=configs)["cv.average_precision"][0]
    found = {"cbexp": (cost.cpu, precision)}
    peers = {row: job} | {f"  {name}": job | {"pruner": name} for name in peer_pruners}
    for title, peer in peers.items():
        with measured() as cost:
            precision = plain_script.run(peer)
        found[title] = cost.cpu, precision
    return found


def compare(row: str, peer_pruners: list[str], repeats: int) -> None:
    rounds = [times(row, peer_pruners) for _ in range(repeats)]
    seconds = {title: median(each[title][0] for each in rounds) for title in rounds[0]}
    ours = seconds.pop("cbexp")
    for title, plain in seconds.items():
        print(
            f"{title:26} {plain:8.1f} {ours:8.2f} {plain / ours:6.1f}"
            f"   {rounds[0][title][1]:.3f} plain, {rounds[0]['cbexp'][1]:.3f} cbexp",
            flush=True,
        )


def main() -> None:
    rows = [*CUTS, *RANDOM_TRIALS, *STANDARD]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=", ".join(rows))
    parser.add_argument("--peer-pruner", nargs="+", default=[], help="classes of optuna.pruners")
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    print(f"{'':26} {'plain s':>8} {'cbexp s':>8} {'ratio':>6}   average precision")
    with scratch_folder():
        for row in arguments.rows or rows:
            compare(row, arguments.peer_pruner, arguments.repeats)


if __name__ == "__main__":
    main()

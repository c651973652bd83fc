"""What the sweep benchmarks share: cut-down published searches, scratch folders and clocks."""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml

from cbexp.training.space import count_trials, distributions
from cbexp.workflows.sweep import prepare

HERE = Path(__file__).resolve().parent
CBEXP = [sys.executable, "-m", "cbexp"]
PAPER = ["search=paper", "search.outer_folds=3"]

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
os.environ.pop("MLFLOW_TRACKING_URI", None)


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    """Work in an empty folder, so that no store or cached unit is found."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def cut_down(
    name: str, trials: int, trees: float = 1.0, fixed: dict[str, Any] | None = None
) -> str:
    """Write a copy of an algorithm with a smaller published search, and return the copy's name.

    Args:
        trees: The share of the published range of trees to keep.
        fixed: Parameters of the estimator to replace.
    """
    spec = _built_in(name)
    space = spec["paper"].get("space", {})
    for size in {"n_estimators", "n_trees"} & set(space):
        axis = space[size]
        axis["low"] = max(round(axis["low"] * trees), axis.get("step", 1))
        axis["high"] = round(axis["high"] * trees)
    if name == "svm":  # A grid is cut by thinning both axes, from end to end.
        for axis in space.values():
            axis["choices"] = axis["choices"][:: 20 // (round(trials**0.5) - 1)]
    estimator = spec["paper"].get("estimator", {}) | (fixed or {})
    spec["paper"] |= {"trials": trials, "estimator": estimator}
    return _save_copy(name, spec)


def as_own_search(name: str) -> str:
    """Write a copy whose own space is the published one, which `search=standard` may prune."""
    spec = _built_in(name)
    paper = spec.pop("paper", {})
    estimator = spec["estimator"] | paper.get("estimator", {})
    return _save_copy(name, spec | paper | {"estimator": estimator})


def _built_in(name: str) -> dict[str, Any]:
    return yaml.safe_load((HERE.parent / "conf" / "algorithm" / f"{name}.yaml").read_text("utf-8"))


def _save_copy(name: str, spec: dict[str, Any]) -> str:
    Path("algorithm").mkdir(exist_ok=True)
    Path("algorithm", f"cut_{name}.yaml").write_text(yaml.safe_dump(spec), "utf-8")
    return f"cut_{name}"


def plain_jobs(overrides: Sequence[str]) -> list[dict[str, Any]]:
    """The cells of a sweep, as the plain script takes them."""
    jobs = []
    for cell in prepare("sweep", overrides, ".").cells:
        recipe, holdout = cell.recipe, cell.dataset.part("holdout")
        jobs.append(
            {
                "name": recipe.algorithm.name.removeprefix("cut_"),
                "features": recipe.transformer.matrix(recipe.rows),
                "labels": recipe.labels,
                "holdout": recipe.transformer.matrix(holdout),
                "holdout_labels": holdout["label"].to_numpy(int),
                "folds": [asdict(fold) for fold in cell.folds],
                "fixed": recipe.algorithm.estimator.get_params(),
                "space": distributions(recipe.algorithm),
                "sampler": recipe.search.sampler,
                "trials": count_trials(recipe.algorithm, recipe.search),
            }
        )
    return jobs


@dataclass
class Cost:
    cpu: float = 0.0
    wall: float = 0.0


@contextlib.contextmanager
def measured() -> Iterator[Cost]:
    """Seconds spent by this process and by the children that it waits for."""

    def cpu() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cost, start = Cost(), Cost(cpu(), time.perf_counter())
    yield cost
    cost.cpu, cost.wall = cpu() - start.cpu, time.perf_counter() - start.wall


def command(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{words} failed:\n{done.stderr}")
    return done.stdout

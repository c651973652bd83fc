from pathlib import Path

import pytest
from support import TINY

import cbexp

EXPERIMENTS = sorted(
    path.stem for path in (Path(__file__).parents[1] / "experiments").glob("*.yaml")
)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_shipped_experiment_passes_all_checks(experiment):
    if experiment.startswith("carpe"):
        pytest.importorskip("torch")
        pytest.importorskip("wfdb")
    plan = cbexp.sweep(*TINY, experiment=experiment, data="simulated", dry_run=True)
    assert (plan["fits"] > 0).all()


def test_every_algorithm_can_be_swept_by_a_wildcard():
    plan = cbexp.sweep(*TINY, "algorithm=glob(*)", data="simulated", dry_run=True)
    assert len(plan) == 11

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from cbexp.config import expand
from cbexp.search.gates import Evidence, Gates

GATES = Gates(**expand([])[0].values["gates"])


def evidence(scores, labels, first_id=0, repeats=1, group=None, part="cv"):
    ids = np.arange(len(scores)) + first_id
    rows = pd.DataFrame({"id": ids, "part": part, "label": labels, "score": scores})
    table = pd.concat([rows.assign(repeat=i + 1, threshold_high=0.9) for i in range(repeats)])
    return Evidence(table, group, None)


def model(gap, size=400, **where):
    labels = np.arange(size) % 2
    noise = np.random.default_rng(0).normal(size=size)
    return evidence(expit(noise + gap * labels), labels, **where)


@pytest.mark.parametrize(("right", "calls"), [(28, 30), (27, 30), (29, 29), (170, 200)])
def test_the_precision_bound_is_the_exact_binomial_one_whatever_the_repeats(right, calls):
    exact = binomtest(right, calls, alternative="greater").proportion_ci().low
    count, precision = GATES.calls(evidence(np.ones(calls), np.arange(calls) < right, repeats=3))
    assert count.passed == (calls >= 30)
    assert precision.figure.startswith(f"{exact:.3f}")
    assert precision.passed == (exact >= 0.8)


def test_calls_on_the_holdout_count_for_nothing():
    parts = ["cv"] * 5 + ["holdout"] * 95
    assert [v.passed for v in GATES.calls(evidence(np.ones(100), 1, part=parts))] == [False, False]


@pytest.mark.parametrize(("gap", "passes"), [(2.5, True), (2.0, True), (1.3, False)])
def test_a_worse_model_does_not_replace_the_champion(gap, passes):
    assert GATES.against_champion(model(gap), model(2.0, repeats=2))[-1].passed == passes


@pytest.mark.parametrize(("first_id", "shared", "passes"), [(200, "200", True), (320, "80", False)])
def test_changed_data_is_compared_on_the_rows_that_both_scored(first_id, shared, passes):
    verdict = GATES.against_champion(model(3.0, first_id=first_id), model(2.0))[0]
    assert (verdict.figure, verdict.passed) == (shared, passes)


def test_an_easier_kind_of_split_is_no_evidence_against_the_champion():
    (verdict,) = GATES.against_champion(model(3.0), model(2.0, group="residue"))
    assert not verdict.passed


@pytest.mark.parametrize(("size", "passes"), [(400, True), (398, False)])
def test_row_numbers_pair_only_an_unchanged_table(size, passes):
    ours, champion = model(3.0, size), model(2.0)
    for side in (ours, champion):
        side.predictions["id"] = "row-" + side.predictions["id"].astype("str")
    assert GATES.against_champion(ours, champion)[0].passed == passes


def test_copies_of_a_row_are_no_further_calls():
    copied = evidence(np.ones(60), 1, repeats=2)
    copied.predictions["cluster"] = copied.predictions["id"] // 3
    count, precision = GATES.calls(copied)
    assert (count.figure, count.passed) == ("20", False)
    assert precision.figure.startswith(f"{0.05 ** (1 / 20):.3f}")

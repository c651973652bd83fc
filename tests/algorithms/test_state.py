"""Stored models that were tampered with, and what scoring and compiling may depend on."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from cbexp.algorithms.adaboost import AdaBoost
from cbexp.algorithms.bart import Bart
from cbexp.algorithms.elastic_net import ElasticNet
from cbexp.algorithms.kernels.jit import kernel
from cbexp.algorithms.knn import NearestNeighbours
from cbexp.algorithms.lightgbm import LightGBM
from cbexp.algorithms.random_forest import RandomForest
from cbexp.algorithms.svm import Svm
from cbexp.algorithms.xgboost import XGBoost
from cbexp.model.archive import pack


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("column", 0, 9),
        ("column", 0, -2),
        ("column", -1, 0),
        ("left", 0, 0),
        ("left", 0, 2**31 - 1),
        ("roots", 1, 0),
        ("roots", -1, 10**6),
        ("threshold", 0, np.nan),
        ("value", 0, np.inf),
    ],
)
def test_a_tree_that_leads_nowhere_is_refused(problem, name, index, value):
    state = AdaBoost(n_estimators=3, random_state=0).fit(*problem[:2]).to_state()
    state["fitted"][name][index] = value
    with pytest.raises(ValueError, match="stored"):
        AdaBoost.from_state(state)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (AdaBoost(), "left"),
        (ElasticNet(), "coefficients"),
        (NearestNeighbours(), "labels"),
        (Svm(), "weights"),
        (Bart(5, burn_in=1, n_draws=2), "draws"),
    ],
)
def test_a_short_array_is_refused(problem, estimator, name):
    if isinstance(estimator, Bart):
        pytest.importorskip("stochtree")
    state = estimator.fit(*problem[:2]).to_state()
    state["fitted"][name] = state["fitted"][name][:-1]
    with pytest.raises(ValueError, match="stored"):
        type(estimator).from_state(state)


@pytest.mark.parametrize(
    ("name", "value"),
    [("left_children", 0), ("right_children", 9999), ("split_indices", 9), ("split_type", 1)],
)
def test_a_changed_xgboost_tree_is_refused(problem, name, value):
    state = XGBoost(2).fit(*problem[:2]).to_state()
    document = json.loads(state["fitted"]["booster"])
    document["learner"]["gradient_booster"]["model"]["trees"][1][name][0] = value
    state["fitted"]["booster"] = json.dumps(document).encode()
    with pytest.raises(ValueError, match="stored"):
        XGBoost.from_state(state)


@pytest.mark.parametrize(
    "line",
    ["left_child=0", "right_child=-99", "split_feature=9", "decision_type=1", "num_leaves=9"],
)
def test_a_changed_lightgbm_tree_is_refused(problem, line):
    state = LightGBM(2, num_leaves=4).fit(*problem[:2]).to_state()
    text = re.sub(rf"{line.partition('=')[0]}=-?\d+", line, state["fitted"]["booster"].decode())
    state["fitted"]["booster"] = text.encode()
    with pytest.raises(ValueError, match="stored"):
        LightGBM.from_state(state)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (AdaBoost(nu=0), "nu must be a number above 0 and at most 10, not 0"),
        (AdaBoost(min_leaf=0), "min_leaf must be a whole number at least 1"),
        (AdaBoost(subsample=1.5), "subsample must be a number above 0 and at most 1"),
        (RandomForest(n_estimators=2.5), "n_estimators must be a whole number"),
        (RandomForest(max_features="sqrt"), "max_features must be a number"),
    ],
)
def test_a_parameter_out_of_range_never_reaches_a_kernel(problem, estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*problem[:2])
    with pytest.raises(ValueError, match=message):
        estimator.prepare_fold(*problem[:3]).score_trials([{}])


def test_scoring_a_row_imports_no_compiler_or_sampler(problem):
    pytest.importorskip("stochtree")
    models = [AdaBoost(), RandomForest(), ElasticNet(), Bart(5, burn_in=1, n_draws=2)]
    script = """
import sys
from cbexp.model.archive import unpack
from cbexp.workflows.parts import stored_parts
for model in unpack(sys.stdin.buffer.read(), stored_parts()):
    model.predict_proba([[0.0] * 9])
print(sorted({"numba", "stochtree", "xgboost", "lightgbm"} & set(sys.modules)))
"""
    stored = pack([model.fit(*problem[:2]) for model in models])
    done = subprocess.run([sys.executable, "-c", script], input=stored, capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr


def test_a_kernel_compiles_where_numba_can_place_no_cache():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # No source file, so no cache folder either.
    assert kernel(namespace["double"])(4) == 8

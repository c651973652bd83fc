"""Estimator objects as algorithms."""

import sys
import types
from pathlib import Path

import mlflow.sklearn
import numpy as np
import pytest
from optuna.distributions import FloatDistribution
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from support import TINY, clinic

import cbexp

FRAME = {"data": clinic(240).set_index("patient"), "label": "outcome"}
CELL = """
from sklearn.linear_model import LogisticRegression

SHARE = 0.5

def shrunk(scores):
    return 0.5 + (scores - 0.5) * SHARE

class Cautious(LogisticRegression):
    def predict_proba(self, X):
        return shrunk(super().predict_proba(X))
"""


def is_cached(algorithm):
    return cbexp.run(TINY, algorithm=algorithm, dry_run=True, **FRAME)["cpu_seconds"].item() == 0


@pytest.fixture
def session(monkeypatch):
    """Starts an empty `__main__`, as a new kernel has, and runs a cell in it."""

    def start(cell):
        monkeypatch.setitem(sys.modules, "__main__", main := types.ModuleType("__main__"))
        exec(compile(cell, f"<cell {id(main)}>", "exec"), vars(main))
        return main

    return start


def test_objects_stand_beside_names_each_under_a_name_of_its_own(project):
    tuned = {"estimator": LogisticRegression(), "space": {"C": FloatDistribution(1, 9, log=True)}}
    listed = {"estimator": LogisticRegression(), "space": {"C": [0.5, 2.0]}}
    algorithms = ["logistic", LogisticRegression(max_iter=1000), LogisticRegression(C=1e-4)]
    runs = cbexp.sweep(TINY, algorithm=[*algorithms, tuned, listed], **FRAME)
    assert list(runs["algorithm"][:3]) == ["logistic", *map(repr, algorithms[1:])]
    assert runs["algorithm"].is_unique and runs["selected"].sum() == 1
    loaded = [cbexp.load_run(each) for each in runs["run_id"]]
    scores = [run.predictions["raw_score"] for run in loaded]
    assert scores[0].equals(scores[1]) and scores[2].std() < scores[1].std() / 10
    assert 1 <= float(loaded[3].params["C"]) <= 9 and loaded[4].params["C"] in ("0.5", "2.0")
    assert loaded[3].studies[-1].best_params["C"] == pytest.approx(float(loaded[3].params["C"]))
    assert is_cached(LogisticRegression(C=1e-4)) and not is_cached(LogisticRegression(C=2e-4))
    assert not hasattr(algorithms[1], "coef_")


def test_a_class_of_the_session_is_cached_until_it_or_what_it_reads_changes(project, session):
    cbexp.run(TINY, algorithm=session(CELL).Cautious(), **FRAME)
    assert cbexp.load_run().predictions["raw_score"].between(0.25, 0.75).all()
    assert set(cbexp.promote()["outcome"]) == {"promoted"}
    assert is_cached(session("\n\n" + CELL).Cautious())
    for old, new in [("= 0.5\n", "= 0.6\n"), ("(scores -", "(scores +"), ("(X))", "(-X))")]:
        assert not is_cached(session(CELL.replace(old, new)).Cautious()), new
    with pytest.raises(cbexp.ModelError, match="scores differ"):
        cbexp.load_model("outcome")
    session("")
    with pytest.raises(cbexp.ModelError, match="needs Cautious"):
        cbexp.load_model("outcome")


def test_an_object_of_an_edited_module_runs_the_new_code(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    Path("edited_lab.py").write_text(CELL)
    import edited_lab

    cbexp.run(TINY, algorithm=edited_lab.Cautious(), **FRAME)
    before = cbexp.load_run()
    assert is_cached(edited_lab.Cautious())
    Path("edited_lab.py").write_text(CELL.replace("return shrunk(", "return 0.1 * shrunk("))
    cbexp.run(TINY, algorithm=edited_lab.Cautious(), **FRAME)
    after = cbexp.load_run()
    assert after.predictions["raw_score"].max() < 0.1
    assert before.params["own_code.hash"] != after.params["own_code.hash"]
    assert before.record.tags["config_hash"] != after.record.tags["config_hash"]


def test_lambdas_are_told_apart_and_warned_of(project, session, caplog):
    def pipeline(power):
        raised = session("def raising(power): return lambda x: x**power").raising(power)
        return make_pipeline(FunctionTransformer(raised), LogisticRegression())

    cbexp.run(TINY, algorithm=pipeline(1), **FRAME)
    assert "may not load" in caplog.text
    assert is_cached(pipeline(1)) and not is_cached(pipeline(3))


def test_autologging_makes_no_run_of_a_fit(project):
    mlflow.sklearn.autolog(log_models=False, silent=True)
    try:
        cbexp.run(TINY, algorithm=LogisticRegression(), **FRAME)
    finally:
        mlflow.sklearn.autolog(disable=True)
    assert mlflow.last_active_run() is None


def picking(encoder, columns):
    return make_pipeline(make_column_transformer((encoder, columns)), LogisticRegression())


def test_a_pipeline_that_picks_columns_gets_them_raw_and_by_name(project):
    levels = make_column_selector(dtype_exclude="number")
    columns = make_column_transformer((OneHotEncoder(), levels), (StandardScaler(), ["LVEF %"]))
    pipeline = make_pipeline(columns, LogisticRegression())
    cbexp.run(TINY, algorithm=pipeline, **FRAME)
    run, data = cbexp.load_run(), cbexp.load_dataset(TINY, algorithm="logistic", **FRAME)
    raw = FRAME["data"].loc[data.X.index].drop(columns="outcome")
    scores = cross_val_predict(pipeline, raw, data.y, cv=data.folds, method="predict_proba")
    logged = run.predictions.set_index("id").loc[raw.index, "raw_score"]
    np.testing.assert_allclose(scores[:, 1], logged, atol=1e-9)
    assert run.model.predict_proba(raw).shape == (len(raw), 2)


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        (LogisticRegression, "such as SVC"),
        ({"a": LogisticRegression()}, "such as SVC"),
        (LinearRegression(), "not a classifier that gives scores"),
        (LogisticRegression(C=-1), "'C' parameter"),
        ({"estimator": LogisticRegression(), "spce": {}}, "spce"),
        ({"estimator": LogisticRegression(), "space": {"c": [1, 2]}}, "algorithm.space.c"),
        ({"estimator": LogisticRegression(), "space": {"C": [object()]}}, "only numbers"),
        (["cart", {"estimator": LogisticRegression(), "name": "cart"}], "named cart"),
        (make_pipeline(FrozenEstimator(StandardScaler()), LogisticRegression()), "fitted on"),
        (picking(StandardScaler(), [0, 1]), "by position"),
        (picking(StandardScaler(), slice(2)), "by position"),
        (picking(OneHotEncoder(), make_column_selector(dtype_include="category")), "by a type"),
        (picking(OneHotEncoder(categories=[["M"]], handle_unknown="ignore"), ["sex"]), "write 'm'"),
    ],
)
def test_a_mistaken_algorithm_is_refused_before_training(algorithm, message):
    with pytest.raises(cbexp.ConfigError, match=message):
        cbexp.sweep(TINY, algorithm=algorithm, dry_run=True, **FRAME)

"""A loaded run, and its model as scikit-learn sees it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import is_classifier
from sklearn.calibration import CalibrationDisplay
from sklearn.inspection import PartialDependenceDisplay, partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay, RocCurveDisplay, roc_auc_score
from sklearn.model_selection import cross_val_score
from support import TINY, clinic

import cbexp

TABLE = clinic(300).assign(noise=np.random.default_rng(5).normal(size=300))
FRAME = {"data": TABLE.set_index("patient"), "label": "outcome", "algorithm": "logistic"}
X, Y = TABLE.drop(columns=["patient", "outcome"]), TABLE["outcome"] == "yes"


@pytest.fixture(scope="module")
def trained(new_project):
    with new_project() as folder:
        return folder, cbexp.run(TINY, "training.final=train", **FRAME)["run_id"].item()


@pytest.fixture
def run(trained, monkeypatch):
    monkeypatch.chdir(trained[0])
    return cbexp.load_run(trained[1])


def test_a_model_gives_the_scores_of_predict_whatever_the_order_of_columns(run):
    model, rows = run.model, TABLE.sample(50, random_state=0)
    scores = cbexp.predict(rows, run.run_id)["score"].to_numpy()
    assert is_classifier(model) and list(model.classes_) == [0, 1]
    for same in (rows, rows.iloc[:, ::-1], rows[model.feature_names_in_].to_numpy()):
        np.testing.assert_allclose(model.predict_proba(same), np.c_[1 - scores, scores])
    copy = pickle.loads(pickle.dumps(model))
    assert copy.predict(rows).tolist() == (scores > 0.5).tolist()
    assert "P1" not in str(model._repr_mimebundle_())


def test_of_two_columns_with_one_name_neither_is_picked_unless_they_agree(run):
    twice = run.model.predict_proba(pd.concat([X, X["risk"]], axis=1))
    np.testing.assert_array_equal(twice, run.model.predict_proba(X))
    with pytest.raises(cbexp.InputError, match="several columns that could be risk"):
        run.model.predict_proba(pd.concat([X, -X["risk"]], axis=1))


def test_inspection_finds_what_was_planted(run):
    found = permutation_importance(run.model, X, Y, scoring="roc_auc", n_repeats=2, random_state=0)
    ranked = X.columns[np.argsort(found.importances_mean)]
    assert ranked[-1] == "QTc (ms)" and "noise" in ranked[:2]
    by_sex = partial_dependence(run.model, X, ["sex"], categorical_features=["sex"])
    by_hand = [run.model.predict_proba(X.assign(sex=sex))[:, 1].mean() for sex in "FM"]
    np.testing.assert_allclose(by_sex["average"][0], by_hand)
    assert by_hand[0] < by_hand[1]
    settings = {"categorical_features": ["sex"], "grid_resolution": 3, "ax": Figure().subplots()}
    shown = PartialDependenceDisplay.from_estimator(run.model, X, ["LVEF %", "sex"], **settings)
    assert (np.diff(shown.pd_results[0]["average"][0]) < 0).all()


def test_scikit_learns_displays_agree_with_the_logged_metrics(run):
    holdout = cbexp.load_dataset(TINY, **FRAME).holdout
    roc, matrix, _ = (
        display.from_estimator(run.model, *holdout, ax=Figure().subplots())
        for display in (RocCurveDisplay, ConfusionMatrixDisplay, CalibrationDisplay)
    )
    assert roc.roc_auc == pytest.approx(run.metrics["holdout.roc_auc"])
    assert matrix.confusion_matrix[1].sum() == run.metrics["holdout.n_positive"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.assign(sex=["F", "M", "X"] * 9), "9 of 27 rows.*index 102: sex 'x'"),
        (lambda rows: rows.assign(**{"LVEF %": rows["LVEF %"] / 100}), "27 of 27.*median"),
        (lambda rows: rows.assign(risk=np.nan), "no value in columns.*risk"),
        (lambda rows: rows.drop(columns="risk"), "lacks columns.*risk"),
        (lambda rows: rows.to_numpy()[:, :2], "feature_names_in_"),
    ],
)
def test_what_predict_would_refuse_is_an_error(run, change, message):
    for method in (run.model.predict_proba, run.model.predict):
        with pytest.raises(cbexp.InputError, match=message):
            method(change(X.iloc[100:127]))


def test_a_loaded_model_cannot_be_cross_validated_on_its_own_rows(run):
    with pytest.raises(cbexp.ModelError, match="cannot be fitted"):
        cross_val_score(run.model, X, Y, error_score="raise")


def test_plots_show_the_part_that_is_asked_for(run):
    for part, rows in run.predictions.groupby("part"):
        (panel,) = run.plot("roc", part).axes
        area = roc_auc_score(rows["label"], rows["score"])
        assert panel.get_legend().get_texts()[0].get_text() == f"Logistic regression: {area:.3f}"
    assert run.plot("pr").axes[0].get_xlabel() == "Recall"
    for kind in ("calibration", "scores", "decision_curve"):
        assert isinstance(run.plot(kind), Figure)
    for kind, message in {"tuning": "search space", "prc": "Choose from 'pr'"}.items():
        with pytest.raises(cbexp.ConfigError, match=message):
            run.plot(kind)


def test_results_keep_their_columns_where_metrics_are_undefined(run):
    timid = LogisticRegression(C=1e-9)
    overrides = ("calibration=none", "grouping.holdout=0")
    table = cbexp.run(TINY, overrides, **FRAME | {"algorithm": timid})
    assert list(table.columns) == list(cbexp.compare(run.run_id).columns)
    assert table[["cv.ppv", "cv.mcc", "holdout.pr_auc"]].isna().all(axis=None)
    assert run.metrics.index.equals(cbexp.load_run().metrics.index)
    logged = {name: value for name, value in run.record.metrics.items() if "cv_fold." not in name}
    assert run.metrics.dropna().to_dict() == logged


def test_a_variant_model_takes_features_or_names(project, published_data, caplog):
    overrides = (*TINY, "algorithm=logistic", "grouping=arrhythmia")
    cbexp.run(overrides)
    run, data = cbexp.load_run(), cbexp.load_dataset(overrides)
    logged = run.predictions.query("part == 'holdout'")["score"]
    np.testing.assert_allclose(run.model.predict_proba(data.holdout.X)[:, 1], logged, atol=1e-9)
    assert len(run.model.predict_proba(data.X)) == len(data.X)
    caplog.clear()
    rows = data.holdout.X.set_index(data.X.columns[-1])  # A column may stand in the index.
    found = partial_dependence(run.model, rows, ["grantham_score"], grid_resolution=3)
    assert np.ptp(found["average"]) > 0 and not caplog.text
    names = pd.DataFrame({"gene": ["KCNQ1", "TTN"], "HGVSc": ["c.947G>C", "c.100A>G"]})
    expected = cbexp.predict(names, run.run_id)["score"][0]
    assert run.model.predict_proba(names.head(1))[0, 1] == expected
    with pytest.raises(cbexp.InputError, match="index 1"):
        run.model.predict_proba(names)

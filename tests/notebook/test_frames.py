"""A DataFrame in the place of a file."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from support import TINY, clinic

import cbexp

LOGISTIC = (*TINY, "algorithm=logistic")


def typed_clinic():
    table, rng = clinic(120), np.random.default_rng(1)
    gaps = rng.random(120) < 0.1
    return table.assign(
        outcome=table["outcome"].astype("category"),
        sex=table["sex"].astype("category"),
        grade=pd.Categorical(rng.integers(1, 5, 120)),
        band=pd.cut(rng.random(120), [0, 0.5, 1]),
        visits=pd.Series(rng.integers(0, 9, 120), dtype="Int64").mask(gaps),
        smoker=pd.Series(rng.random(120) < 0.4, dtype="boolean").mask(gaps),
        weight=pd.Series(rng.normal(80, 9, 120).round(1), dtype="Float64").mask(gaps),
        mixed=pd.Series([1, "2", 3.5, None] * 30, dtype=object),
        ward=pd.Series([" a", "B ", ""] * 40, dtype="string"),
        seen=pd.date_range("2020-01-01", periods=120, freq="D"),
        local=pd.date_range("2020-01-01", periods=120, freq="7h", tz="Europe/London"),
    ).rename(columns={"risk": 7})


def of_file(table, *overrides, index=False):
    table.to_csv("table.csv", index=index)
    file = ["grouping=custom", "grouping.path=table.csv", "grouping.label=outcome"]
    return cbexp.load_dataset(LOGISTIC, file, overrides)


def assert_same(ours, theirs):
    pd.testing.assert_frame_equal(ours.X, theirs.X)
    pd.testing.assert_frame_equal(ours.holdout.X, theirs.holdout.X)
    pd.testing.assert_series_equal(ours.y, theirs.y)
    assert [test.tolist() for _, test in ours.folds] == [test.tolist() for _, test in theirs.folds]


@pytest.mark.parametrize("overrides", [(), ("grouping.date=seen",)])
def test_a_frame_of_any_types_is_read_as_its_file_is(overrides):
    table = typed_clinic().sample(frac=1, random_state=0)
    before = table.copy()
    data = cbexp.load_dataset(LOGISTIC, overrides, data=table, label="outcome")
    assert_same(data, of_file(table, *overrides))
    assert {"7", "smoker", "band", "mixed"} <= set(data.X)
    assert not {"patient", "seen", "local"} & set(data.X)
    pd.testing.assert_frame_equal(table, before)


def test_arrow_s_text_and_sparse_columns_are_scored_and_written_as_usual_ones():
    table = clinic(120)
    (run_id,) = cbexp.run(LOGISTIC, data=table, label="outcome")["run_id"]
    usual = table.assign(remark=["a,b", "=1+1"] * 60, flag=[0, 1] * 60)
    odd = usual.astype({"remark": pd.ArrowDtype(pa.string()), "flag": "Sparse[int]"})
    for name, frame in {"usual.csv": usual, "odd.csv": odd}.items():
        cbexp.Prediction(frame, run_id).write(name)
    assert Path("odd.csv").read_text() == Path("usual.csv").read_text()


@pytest.mark.parametrize("index", ["named", "unnamed", "numbers", "kept"])
def test_an_index_of_ids_names_the_rows_and_is_no_feature(index):
    table = clinic(120)
    if index == "numbers":
        table["patient"] = np.random.default_rng(0).permutation(900)[:120]
    indexed = table.set_index("patient", drop=index != "kept")
    indexed = indexed.rename_axis(None) if index == "unnamed" else indexed
    data = cbexp.load_dataset(LOGISTIC, data=indexed, label="outcome")
    assert_same(data, of_file(table, "grouping.id=patient"))


def test_row_numbers_that_repeat_are_no_ids():
    table = pd.concat([clinic(60), clinic(60, seed=1)]).drop(columns="patient")
    assert_same(cbexp.load_dataset(LOGISTIC, data=table, label="outcome"), of_file(table))


@pytest.mark.parametrize("label", [0, "died (1 y), 'any'"])
def test_a_label_may_have_any_name(label):
    table = clinic(60).rename(columns={"outcome": label})
    data = cbexp.load_dataset(LOGISTIC, data=table, label=label)
    assert data.y.sum() + data.holdout.y.sum() == (table[label] == "yes").sum()
    assert data.dataset.name == ("0" if label == 0 else "died_1_y_any_")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": clinic(60)}, "column of labels"),
        ({"data": clinic(60), "label": "death"}, "no column death"),
        ({"data": clinic(0), "label": "outcome"}, "empty"),
        ({"data": clinic(60).to_numpy(), "label": "outcome"}, "one pandas DataFrame"),
        ({"data": clinic(60).assign(bad=[*range(59), np.inf]), "label": "outcome"}, "row 60: bad"),
        ({"data": clinic(60), "grouping": "cm"}, "grouping.path|other data"),
    ],
)
def test_a_faulty_frame_is_refused(arguments, message):
    with pytest.raises(cbexp.CbexpError, match=message):
        cbexp.load_dataset(LOGISTIC, **arguments)


def test_only_an_unchanged_frame_is_cached_and_no_copy_of_it_stays(project, monkeypatch):
    (project / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(project / "temporary"))
    table = clinic(120).assign(age=np.arange(120) % 50 + 30, surname="Quixote")

    def is_cached(frame):
        plan = cbexp.run(LOGISTIC, data=frame, label="outcome", dry_run=True)
        return plan["cpu_seconds"].item() == 0

    cbexp.run(LOGISTIC, data=table, label="outcome")
    assert is_cached(table.copy())
    assert not is_cached(table.astype({"age": "float64"}))
    assert "cbexp.run(" in cbexp.write_report().read_text(encoding="utf-8")
    stored = b"".join(path.read_bytes() for path in project.rglob("*") if path.is_file())
    assert b"Quixote" not in stored
    assert not list((project / "temporary").iterdir())
    table.loc[5, "risk"] += 0.001
    assert not is_cached(table)


def test_an_unrelated_frame_does_not_displace_a_champion(project):
    for seed, outcome in enumerate(["promoted", "refused"]):
        cbexp.run(LOGISTIC, data=clinic(300, seed).drop(columns="patient"), label="outcome")
        assert set(cbexp.promote()["outcome"]) == {outcome}
    assert cbexp.load_model("outcome").version == "outcome/1"


@pytest.mark.parametrize(
    "source", [{"data": "simulated"}, {"data": clinic(150), "label": "outcome"}]
)
def test_scikit_learn_gets_a_runs_scores_from_its_folds(project, source):
    estimator = LogisticRegression(C=0.1)
    cbexp.run(TINY, algorithm=estimator, seed=3, **source)
    data = cbexp.load_dataset(LOGISTIC, seed=3, **source)
    pipeline = make_pipeline(data.transformer, estimator)
    scores = cross_val_predict(pipeline, data.X, data.y, cv=data.folds, method="predict_proba")
    logged = cbexp.load_run().predictions.set_index("id")
    np.testing.assert_allclose(scores[:, 1], logged.loc[data.X.index, "raw_score"], atol=1e-9)
    assert set(data.holdout.X.index) == set(logged.index[logged["part"] == "holdout"])


def test_a_frame_may_list_variants_whose_features_are_looked_up(published_data):
    known = cbexp.load_dataset(LOGISTIC, grouping="arrhythmia").dataset.part("train")
    listed = known[["gene", "HGVSc"]].assign(outcome=known["label"])
    data = cbexp.load_dataset(LOGISTIC, data=listed, label="outcome")
    assert_same(data, of_file(listed))
    assert data.X.shape[1] > 50

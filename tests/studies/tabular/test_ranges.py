from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import TINY, mlflow_model

import cbexp
from cbexp.errors import InputError
from cbexp.tables.ranges import ColumnRange, Guard, learn_ranges
from cbexp.workflows.predict import Prediction


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, rows)
    return pd.DataFrame(
        {
            "y": y,
            "qtc": rng.normal(420 + 30 * y, 25).round(2),
            "creatinine": rng.lognormal(0, 0.3, rows).round(3),
            "bnp": rng.lognormal(6, 1.4, rows).round(1),
            "weight": rng.normal(80, 12, rows).round(2),
            "male": rng.integers(0, 2, rows),
            "rare": np.where(rng.random(rows) < 0.1, rng.normal(5, 1, rows), np.nan),
            "CD4-": rng.normal(50, 5, rows),
            "a_b": rng.normal(size=rows),
            "ab": rng.normal(size=rows),
            "mr": np.where(y & (rng.random(rows) < 0.7), "Mild", "None"),
        }
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A stored model, and the same as MLflow serves it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("ranges"))
        patients(400, 0).to_csv("clinic.csv", index=False)
        custom = ("grouping=custom", "grouping.path=clinic.csv", "grouping.label=y", *TINY)
        (run,) = cbexp.run(*custom, "algorithm=elastic_net")["run_id"]
        return cbexp.load_model(run), mlflow_model(run)


@pytest.fixture
def model(trained):
    return trained[0]


@pytest.fixture
def new():
    return patients(40, 1).drop(columns="y")


def test_a_far_value_gets_a_reason_and_a_high_real_one_a_score(trained, new):
    wrong = [("qtc", -999), ("qtc", 999), ("qtc", 0.44), ("creatinine", 70), ("bnp", -1)]
    wrong += [("male", 2), ("weight", 0)]
    real = [("qtc", 650), ("creatinine", 11), ("bnp", 70_000), ("bnp", 999), ("weight", 210)]
    for row, (name, value) in enumerate([*wrong, *real]):
        new.loc[row, name] = value
    model, served = trained
    results = cbexp.predict(new, model)
    assert np.flatnonzero(results["score"].isna()).tolist() == list(range(len(wrong)))
    assert results["reason"][5] == "implausible value: male is 2, and the training range is 0 to 1"
    assert served.predict(new)["reason"].dropna().tolist() == results["reason"].dropna().tolist()
    assert cbexp.predict(new.iloc[[3]], model)["reason"][0] == results["reason"][3]


@pytest.mark.parametrize(
    ("name", "factor"), [("creatinine", 88.4), ("bnp", 1e-3), ("bnp", 1e3), ("weight", 2.2046)]
)
def test_a_column_in_other_units_leaves_no_row_a_score(model, new, name, factor):
    results = cbexp.predict(new.assign(**{name: new[name] * factor}), model)
    assert results["reason"].str.match(f"other units: {name} .* the training range is").all()


def test_one_patient_in_pounds_is_scored_with_a_note(model, new):
    results = cbexp.predict(new.head(2).assign(weight=[80, 176]), model)
    assert results["score"].notna().all()
    assert results["note"].str.startswith("check weight: the training").tolist() == [False, True]


def test_totals_count_reasons_by_their_kind(model, new):
    new.loc[:1, "qtc"], new.loc[2:4, "mr"] = [-999, -9], ["a", "b", "c"]
    prediction = Prediction(new, model)
    list(prediction.results())
    assert prediction.reasons == {"implausible value": 2, "unknown category": 3}


def test_each_row_gets_the_fault_of_its_first_faulty_column(model, new):
    rows = new.head(4).astype("str")
    rows.loc[0, ["bnp", "weight", "mr"]] = ["<5", "heavy", "odd"]
    rows.loc[1, ["qtc", "mr"]] = ["-999", "odd"]
    rows.loc[2, ["creatinine", "weight"]] = ["-9", "-9"]
    reasons = cbexp.predict(rows, model)["reason"]
    starts = ["bnp '<5' is not", "mr 'odd' is none", "implausible value: creatinine is -9,"]
    assert [reason[: len(start)] for reason, start in zip(reasons, starts, strict=False)] == starts
    assert reasons.isna()[3]


def test_sicker_patients_are_not_other_units(model, new):
    sicker = new.assign(creatinine=new["creatinine"] * 3, bnp=new["bnp"] * 20, qtc=new["qtc"] + 90)
    assert cbexp.predict(sicker, model)["score"].notna().all()


@pytest.mark.parametrize("name", ["qtc", "mr"])
def test_an_empty_column_is_refused_but_one_patients_gap_is_imputed(model, new, name):
    gaps = new.assign(**{name: None, "rare": 5.0})
    with pytest.raises(InputError, match=f"no value in columns .* trained on: {name}\\."):
        cbexp.predict(gaps.head(2), model)
    assert cbexp.predict(gaps.head(1), model)["imputed"].tolist() == [1]


def test_a_column_that_was_mostly_empty_may_be_empty(model, new):
    assert cbexp.predict(new.assign(rare=None), model)["score"].notna().all()


def test_a_file_in_pieces_is_judged_whole(model, monkeypatch):
    monkeypatch.setattr("cbexp.files.limits.BATCH_BYTES", 1)
    large, file = patients(3000, 2), Path("large.csv")
    large.loc[:1200, "qtc"] = None
    large.to_csv(file, index=False)
    assert cbexp.predict(file, model)["score"].notna().all()
    large.assign(qtc=large["qtc"] * 2.5).to_csv(file, index=False)
    assert cbexp.predict(file, model)["reason"][1201:].str.startswith("other units").all()
    large.assign(qtc=None).to_csv(file, index=False)
    with pytest.raises(InputError, match="no value in columns"):
        cbexp.predict(file, model)


def test_the_level_none_is_no_gap(model, new):
    rows = new.iloc[[0, 0, 0]].assign(mr=["None", None, "-"], rare=5.0)
    results = cbexp.predict(rows, model)
    assert results["imputed"].tolist() == [0, 1, 1]
    assert results["score"][0] < results["score"][1] == results["score"][2]


@pytest.mark.parametrize(("lacking", "other"), [("CD4-", "CD4"), ("CD4-", "CD4+"), ("ab", "x")])
def test_no_heading_stands_in_for_one_with_other_punctuation(model, new, lacking, other):
    with pytest.raises(InputError, match=f"lacks columns .* trained on: {lacking}\\."):
        cbexp.predict(new.rename(columns={lacking: other}), model)


def test_a_model_without_ranges_scores_everything(model, new, monkeypatch):
    monkeypatch.delitem(vars(model.model.transformer), "ranges_")
    assert cbexp.predict(new.assign(qtc=None, creatinine=-999), model)["score"].notna().all()


def test_ranges_hold_the_training_rows_but_none_of_their_values():
    rng = np.random.default_rng(0)
    shapes = rng.lognormal(0, rng.uniform(0.01, 3, 200), (60, 200)) - rng.integers(0, 3, 200)
    table = pd.DataFrame(shapes * 10.0 ** rng.integers(-6, 7, 200)).add_prefix("x")
    stored = learn_ranges(table, list(table))
    assert Guard(stored).row_faults(table, {}) == []
    for name, own in stored.items():
        assert (
            ColumnRange(*own).low < table[name].min() < table[name].max() < ColumnRange(*own).high
        )
        assert not table[name].isin(own).any()


@pytest.mark.parametrize("name", ["framingham.csv", "stroke.csv"])
def test_real_patients_are_scored(shared_data, name):
    table = pd.read_csv(shared_data / "tables" / name).select_dtypes("number")
    table = table.drop(columns="id", errors="ignore").sample(frac=1, random_state=0)
    refused = Guard(learn_ranges(table[:500], list(table))).row_faults(table[500:], {})
    assert refused == []

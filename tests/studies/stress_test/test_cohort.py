import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cbexp
from cbexp.config.compose import expand
from cbexp.errors import ConfigError, InputError
from cbexp.studies.stress_test.cohort import dataset as cohort_dataset
from cbexp.studies.stress_test.cohort.columns import CLINICAL
from cbexp.studies.stress_test.cohort.simulated import simulate_cohort
from cbexp.studies.stress_test.features import PatientFeatures, patient_identities
from cbexp.studies.stress_test.signal.simulated import SimulatedRecord
from cbexp.studies.stress_test.study import StressTestStudy

TABLE = """\
patient,label,age,sex,height,cardiologist_percent,symptoms,date
a,1,71,1,180,80,typical,2011-03-01
b,0,48,2,165,15,none,2012-03-01
c,0,55,2,,1,atypical,2013-03-01
d,1,66,1,172,60,dyspnoea,2014-03-01
"""


def load(tmp_path, table=TABLE, *overrides):
    (tmp_path / "cohort.csv").write_text(table, encoding="utf-8")
    (cell,) = expand(["grouping=stress_test", "grouping.path=cohort.csv", *overrides])
    return StressTestStudy().load(cell.typed)


def trained_on(table, *overrides):
    table.to_csv("cohort.csv", index=False)
    quick = ("algorithm=carpe/logistic", "search.trials=1", "compute.workers=1", *overrides)
    (run,) = cbexp.run("experiment=carpe_clinical", "grouping.path=cohort.csv", *quick)["run_id"]
    return run


def edited(**columns):
    return pd.read_csv(io.StringIO(TABLE)).assign(**columns).to_csv(index=False)


def test_columns_get_their_roles(tmp_path):
    dataset = load(tmp_path)
    assert (dataset.name, dataset.simulated) == ("cohort", False)
    assert dataset.feature_names == ["age", "male", "height"]
    assert dataset.frame["male"].tolist() == [1, 0, 0, 1]
    assert dataset.frame["cardiologist"].tolist() == [0.8, 0.15, 0.01, 0.6]
    assert dataset.frame["esc_2019"].tolist() == [0.52, 0.02, 0.06, 0.27]


def test_table_as_a_spreadsheet_saves_it(tmp_path):
    saved = """\
Stress tests 2011-2014;;;;;;;

Patient;fCAD;Age;SEX;Height;Cardiologist percent;Symptoms;Date
a;Yes;71;Male;180,0;80%;Typical;2011/03/01
;;;;;;;
b;no;48;F;165,0;15 %;Asymptomatic;2012/03/01
c;NO;55;female;n/a;1%;atypical;2013/03/01
d;yes;66;m;172,0;60%;dyspnea;2014/03/01
"""
    frame = load(tmp_path, saved, "+grouping.columns.label=fCAD").frame
    pd.testing.assert_frame_equal(frame, load(tmp_path).frame)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"height": [180, 1.65, 170, 172]}, "row 3: height '1.65' is outside 90 to 250 cm"),
        ({"age": [71, 48, "old", 66]}, "row 4: age 'old' is not a finite number"),
        ({"sex": [1, 0, 0, 1]}, "row 3: sex '0' is not one of .* call the column 'male'"),
        ({"label": [1, 0, 2, 1]}, "row 4: label '2' is not a label"),
        ({"patient": ["a", "b", None, "d"]}, "row 4: patient is empty"),
        ({"cardiologist_percent": [0.8, 0.1, 0, 1]}, "row 2: .* is a fraction, not percent"),
        ({"date": "01/02/2012"}, "row 2: date '01/02/2012' could have its day or its month first"),
    ],
)
def test_faulty_row_is_named(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, edited(**columns))


def test_patients_must_be_identified(tmp_path):
    with pytest.raises(InputError, match=r"no column 'patient'.*not recognised are: case"):
        load(tmp_path, TABLE.replace("patient", "case"))


def test_patient_saved_once_as_a_decimal_is_still_one_patient(tmp_path):
    table = "patient,id,label,age\n7,a,1,71\n7.0,b,0,48\n8,c,0,55\n9,d,1,66\n"
    assert load(tmp_path, table).frame["patient"].tolist() == ["7", "7", "8", "9"]


def test_unknown_column_is_a_feature_only_when_asked_for(tmp_path, caplog):
    table = edited(troponin=[1, 2, 3, 4], stenosis=[90, 0, 0, 70])
    assert "troponin" not in load(tmp_path, table).frame
    assert "not read: troponin, stenosis" in caplog.text
    dataset = load(tmp_path, table, "features=available", "grouping.ignore=[stenosis]")
    assert dataset.features["other"] == ("troponin",)


def test_column_that_gives_the_label_away_is_no_feature(tmp_path, caplog):
    labels = np.arange(60) % 2
    table = pd.DataFrame({"patient": range(60), "label": labels, "age": 60, "vessels": 3 * labels})
    assert load(tmp_path, table.to_csv(index=False), "features=available").feature_names == ["age"]
    assert "vessels is not trained on" in caplog.text


def test_comparator_cannot_take_the_place_of_a_feature(tmp_path):
    with pytest.raises(InputError, match="'cardiologist' is the name of a comparator"):
        load(tmp_path, edited(cardiologist=[7, 7, 3, 3]), "features=available")


def test_unlabelled_patient_is_left_out_and_counted(tmp_path):
    dataset = load(tmp_path, edited(label=[1, 0, None, 1]))
    assert dataset.tables["excluded"]["id"].tolist() == ["c"]


def test_latest_dates_are_held_out_without_returning_patients(tmp_path):
    assert load(tmp_path).frame["part"].tolist() == ["train"] * 3 + ["holdout"]
    dataset = load(tmp_path, edited(patient=list("abca")), "grouping.holdout_from=2013-01-01")
    assert dataset.frame["part"].tolist() == ["train", "train", "holdout"]
    assert dataset.tables["excluded"]["id"].tolist() == ["a#2"]


def test_external_cohort_may_reuse_patient_numbers(tmp_path):
    (tmp_path / "other.csv").write_text(edited(age=40))
    external = load(tmp_path, TABLE, "grouping.external=other.csv").part("external")
    assert external["id"].tolist() == [f"external/{name}" for name in "abcd"]


def test_external_rows_that_repeat_training_rows_are_left_out(tmp_path):
    (tmp_path / "other.csv").write_text(edited(age=[71, 30, 55, 66]))
    dataset = load(tmp_path, TABLE, "grouping.external=other.csv")
    assert dataset.tables["excluded"]["id"].tolist() == ["external/a", "external/c"]

    full = simulate_cohort(scale=0.02)[["patient", "label", *CLINICAL]]
    full[:3].assign(patient=list("xyz"), age=[30, *full["age"][1:3]]).to_csv(tmp_path / "other.csv")
    dataset = load(tmp_path, full.to_csv(index=False), "grouping.external=other.csv")
    assert dataset.part("external")["id"].tolist() == ["external/x"]


def test_external_cohort_needs_every_trained_variable(tmp_path):
    (tmp_path / "other.csv").write_text(TABLE.replace(",age,", ",age_years,"))
    with pytest.raises(InputError, match=r"other.csv has no column 'age'.*age_years"):
        load(tmp_path, TABLE, "grouping.external=other.csv")


def test_external_cohort_keeps_phase_marks_of_its_own(tmp_path):
    (tmp_path / "other.csv").write_text(edited(age=40, stress_end=400))
    dataset = load(tmp_path, TABLE, "grouping.external=other.csv")
    assert dataset.part("external")["stress_end"].tolist() == [400] * 4
    assert "stress_end" in dataset.input_columns


def test_collaborative_model_needs_estimates_in_every_part(tmp_path):
    (tmp_path / "other.csv").write_text(edited(age=40, cardiologist_percent=None))
    (cell,) = expand(["experiment=carpe_collaborative"])
    with pytest.raises(InputError, match="no patient in the part 'external'"):
        StressTestStudy().transformer(
            load(tmp_path, TABLE, "grouping.external=other.csv"), cell.typed
        )


@pytest.mark.parametrize("setting", ["matched_prevalence=24.5", "resamples=0"])
def test_evaluation_setting_out_of_range_is_refused(tmp_path, setting):
    with pytest.raises(ConfigError, match=r"must be a .*number from"):
        load(tmp_path, TABLE, f"grouping.evaluation.{setting}")


def test_predict_knows_a_training_patient_by_patient_and_not_by_anothers_test(project):
    number = np.arange(40)
    table = pd.DataFrame({"id": number, "patient": 20 + number, "label": number % 2})
    run = trained_on(table.assign(age=30 + number))

    by_patient = cbexp.predict(pd.DataFrame({"patient": [5, 25], "age": 50}), run)
    assert by_patient["in_training"].tolist() == [False, True]
    assert by_patient["out_of_fold_score"].isna().all()
    by_test = cbexp.predict(pd.DataFrame({"id": [5, 99], "patient": 25, "age": 50}), run)
    assert by_test["in_training"].tolist() == [True, True]
    assert by_test["out_of_fold_score"].notna().tolist() == [True, False]


def test_a_patient_with_two_unnamed_tests_gets_no_out_of_fold_score(project):
    number = np.arange(40)
    table = pd.DataFrame({"patient": number.clip(1), "label": number % 2, "age": 30 + number})
    run = trained_on(table)
    scored = cbexp.predict(table[1:3], run)
    assert scored["in_training"].all()
    assert scored["out_of_fold_score"].notna().tolist() == [False, True]


def test_planted_probability_is_calibrated():
    rows = simulate_cohort(scale=30).query("planted < 0.15")
    assert rows["label"].mean() == pytest.approx(rows["planted"].mean(), abs=0.01)


def test_ecg_algorithm_needs_records(tmp_path):
    dataset = load(tmp_path)
    transformer = StressTestStudy().transformer(dataset, expand(["grouping=stress_test"])[0].typed)
    with pytest.raises(ConfigError, match=r"reads ECGs|needs the extra"):
        transformer.set_params(view="sequences")


def test_served_model_refuses_impossible_values_too():
    rows = pd.DataFrame({"height": [180, 1.65, 170, np.nan], "male": [1.0, 0.0, 2.0, 0.0]})
    batch = StressTestStudy().read_rows(
        SimpleNamespace(transformer=PatientFeatures(list(rows))), rows
    )
    assert batch.rows.index.tolist() == [0, 3]
    assert "height '1.65' is outside 90 to 250 cm" in batch.reasons[1]


class TestRecords:
    AT_REST = ("grouping.leads=[V6]", "grouping.resting=true")

    @pytest.fixture(autouse=True)
    def _records(self, write_record):
        pytest.importorskip("wfdb")
        lead = SimulatedRecord(0, 70, 0).render(["V6"])[0]
        for number in range(3):
            write_record({"V6": lead[5000 * number :][:5000]}, name=f"r{number}")
        write_record({"V6": lead[:5000]}, name="copy_of_r0")
        write_record({"V6": np.zeros(5000)}, name="flat")

    def test_unusable_ecgs_are_left_out_and_reported(self, tmp_path, caplog):
        dataset = load(tmp_path, edited(record=["r0.hea", "flat", None, "r1"]), *self.AT_REST)
        assert dataset.frame["id"].tolist() == ["a", "d"]
        assert dataset.tables["excluded"].iloc[1].tolist() == ["c", "no record is named"]
        assert "row 3 (b): lead V6 is flat" in caplog.text

    def test_inverted_lead_is_kept_and_reported(self, tmp_path, write_record, caplog):
        write_record({"V6": -SimulatedRecord(1, 70, 0).render(["V6"])[0, :5000]}, name="inverted")
        dataset = load(tmp_path, edited(record=["r0", "inverted", "r1", "r2"]), *self.AT_REST)
        assert dataset.frame["id"].tolist() == ["a", "b", "c", "d"]
        assert dataset.tables["inverted_leads"].to_numpy().tolist() == [["b", "V6"]]
        assert "1 of 4 ECGs have a lead that looks inverted (V6 in 1)" in caplog.text

    def test_one_ecg_under_two_names_cannot_cross_the_split(self, tmp_path):
        with pytest.raises(InputError, match="share their record_hash"):
            load(tmp_path, edited(record=["r0", "r1", "r2", "copy_of_r0"]), *self.AT_REST)

    def test_patients_who_share_a_record_stay_together_inside_a_model(self, tmp_path):
        table = edited(record=["r0", "r1", "copy_of_r0", "r2"], part="train")
        dataset = load(tmp_path, table, *self.AT_REST)
        assert patient_identities(dataset.frame).tolist() == [0, 1, 0, 2]

    def test_unusable_simulated_record_is_left_out(self, monkeypatch, caplog):
        rows = simulate_cohort(scale=0.01)
        rows.loc[2, "record"] = SimulatedRecord(0, 5, 0).reference
        monkeypatch.setattr(cohort_dataset, "simulate_cohort", lambda *_, shuffled: rows)
        dataset = StressTestStudy().load(expand(["experiment=carpe_collaborative"])[0].typed)
        assert dataset.tables["excluded"]["id"].tolist() == ["simulated-0003"]
        assert "1 of 10 rows are left out" in caplog.text

    def test_wrong_settings_are_told_apart_from_bad_records(self, tmp_path):
        with pytest.raises(
            InputError, match=r"no patient can be used.*too short.*grouping.resting"
        ):
            load(tmp_path, edited(record="r0"), "grouping.leads=[V6]")


def test_a_familys_tests_stay_on_one_side_and_a_date_is_no_feature(tmp_path):
    rng, rows = np.random.default_rng(0), 80
    table = pd.DataFrame({"patient": range(rows), "label": rng.integers(0, 2, rows)})
    table["date"] = pd.date_range("2020-01-13", periods=rows).strftime("%d/%m/%Y 14:30")
    table["family_id"] = [*range(rows - 1), 0]
    table["referred"] = 20190101 + rng.integers(0, 28, rows)
    table["diabetes"] = np.resize(["+", "-"], rows)
    dataset = load(tmp_path, table.to_csv(index=False), "features=available")
    assert dataset.feature_names == ["diabetes"]
    assert dataset.frame["diabetes"].head(2).tolist() == [1, 0]
    assert dataset.tables["excluded"]["id"].tolist() == ["79"]


def test_new_patients_are_judged_by_the_cohorts_ranges(project):
    rng, rows = np.random.default_rng(0), 120
    table = pd.DataFrame({"patient": range(rows), "label": rng.integers(0, 2, rows)})
    table["weight"], table["LYM#"] = rng.normal(75, 10, rows), rng.normal(2, 0.3, rows)
    run, new = trained_on(table, "features=available"), table.head(30)

    def reasons(patients):
        return cbexp.predict(patients, run)["reason"].fillna("").str.partition(":")[0].tolist()

    assert reasons(new.head(2).assign(**{"LYM#": [-999, 5]})) == ["implausible value", ""]
    assert set(reasons(new.assign(weight=new["weight"] * 2.2046))) == {"other units"}
    with pytest.raises(InputError, match=r"no value in columns .* trained on: weight"):
        reasons(new.assign(weight=None))
    with pytest.raises(InputError, match="no column 'LYM#'"):
        reasons(new.rename(columns={"LYM#": "LYM"}))

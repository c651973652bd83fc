"""What a release stored still opens, whole. `make_store.py`, run by that release, made the zip."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import all_text, logged_table, mlflow_model

import cbexp

REGISTERED = {"variants": "cm", "tabular": "clinic", "stress_test": "cohort"}
SWEEPS = [
    ("variants", "125e66a7", 1),
    ("variants", "666d8981", 11),
    ("tabular", "89ba2c13", 2),
    ("tabular", "d72fa904", 5),
    ("stress_test", "d965e748", 1),
    ("stress_test", "cd79a663", 2),
]
ABLATION = "d72fa904"


@pytest.fixture(autouse=True)
def released_project(own_folder):
    shutil.unpack_archive(Path(__file__).parent / "stores" / "format_1.zip")


@pytest.fixture
def libraries(study):
    if study == "stress_test":
        for name in ("sleepecg", "torch", "wfdb"):
            pytest.importorskip(name, reason="needs the ecg extra")


def assert_recorded_scores(study, model, columns=("score", "call", "reason", "imputed")):
    cbexp.predict(f"new_{study}.csv", model).to_csv("scores.csv", index=False)
    recorded = pd.read_csv(f"scores_{study}.csv")[list(columns)]
    assert recorded["score"].notna().all()
    scores = pd.read_csv("scores.csv")[recorded.columns]
    pd.testing.assert_frame_equal(scores, recorded, rtol=1e-9, atol=0)


@pytest.mark.parametrize("study", REGISTERED)
def test_a_registered_model_and_its_export_give_the_recorded_scores(study, libraries):
    name = REGISTERED[study]
    assert_recorded_scores(study, f"{name}/1")
    assert_recorded_scores(study, f"{name}/1", ["in_training", "out_of_fold_score", "score"])
    assert_recorded_scores(study, f"exports/{study}")
    # A model of simulated data never becomes champion.
    assert cbexp.models(name)["alias"].item() == ("challenger" if name == "cm" else "champion")
    assert "research use" in cbexp.model_card(f"{name}/1")


@pytest.mark.parametrize("study", ["tabular", "stress_test"])
def test_no_file_of_an_export_names_a_patient(study, libraries):
    version, patient = f"{REGISTERED[study]}/1", r"(?m)(?:^|[ ,\"(])P\d\d\b"
    assert re.search(patient, all_text(cbexp.export(version, "all", with_training_rows=True)))
    assert not re.search(patient, all_text(cbexp.export(version, "plain")))


@pytest.mark.slow
@pytest.mark.parametrize("study", REGISTERED)
def test_a_registered_model_is_exported_again_and_served_by_mlflow(study, libraries):
    version = f"{REGISTERED[study]}/1"
    assert_recorded_scores(study, cbexp.export(version, "again"))
    served = mlflow_model(cbexp.load_model(version).about["run_id"])
    recorded = pd.read_csv(f"scores_{study}.csv")
    rows = pd.read_csv(f"new_{study}.csv")
    if study == "stress_test":  # MLflow takes the model's own input columns.
        rows["male"] = (rows["sex"] == "M").astype(float)
    scores = served.predict(rows)
    assert scores["score"].tolist() == pytest.approx(recorded["score"].tolist(), rel=1e-9)
    assert scores["call"].tolist() == recorded["call"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(("study", "sweep", "count"), SWEEPS)
def test_every_run_is_compared_loaded_reported_and_judged(study, sweep, count, libraries):
    runs = cbexp.compare(sweep)
    assert len(runs) == count
    for run in runs.to_dict("records"):
        assert logged_table(run["run_id"]).query("part == 'cv'")["id"].nunique() == run["n_train"]
        # Loading checks the model against the scores that it gave when it was stored.
        about = cbexp.load_model(run["run_id"]).about
        assert (about["study"], about["algorithm"]) == (study, run["algorithm"])
    if count > 1:
        assert cbexp.compare(sweep, paired=True)["run_id"].nunique() == count - 1
    if sweep == ABLATION:
        assert {"age", "sex"} <= set(cbexp.importance(sweep)["name"])

    page = cbexp.write_report(sweep).read_text(encoding="utf-8")
    assert sweep in page
    assert "<svg" in page

    last = runs["run_id"].iloc[-1]
    assert "research use" in cbexp.model_card(last)
    verdicts = cbexp.promote(last, force=True, reason="A test")
    assert set(verdicts["run_id"]) == {last}
    assert last in set(cbexp.models(REGISTERED[study])["run_id"])


@pytest.mark.parametrize("study", REGISTERED)
def test_a_model_is_evaluated_with_a_caution_that_it_cannot_tell_copies(study, libraries):
    rows = pd.read_csv(f"new_{study}.csv")
    rows["truth"] = rows.index % 2
    found = cbexp.evaluate(rows, f"{REGISTERED[study]}/1", label="truth", own_ids=True, log=False)
    assert found.figures["n"].iloc[0] + found.left_out["rows"].sum() == len(rows)
    assert "Train it again" in found.cautions[-1]

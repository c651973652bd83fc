"""The three experiments as a user runs them, on short resting ECGs to keep them quick."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import logged_table

import cbexp
from cbexp.studies.stress_test.signal.simulated import SimulatedRecord

pytestmark = pytest.mark.slow
pytest.importorskip("torch")

SIZE = 60
COHORT = (
    *("grouping.path=cohort.csv", "grouping.leads=[V1,V6]", "grouping.resting=true"),
    *("search.outer_folds=2", "search.inner_folds=2", "compute.workers=1"),
)


@pytest.fixture
def cohort(project, write_record):
    """Patients with the disease have a depressed ST segment in V6. The last 12 are external."""
    rng, labels = np.random.default_rng(0), np.arange(SIZE) % 2
    tests = [SimulatedRecord(0, 70, change).render(["V1", "V6"]) for change in (0, -0.3)]
    for number, label in enumerate(labels):
        v1, v6 = tests[label][:, 500 * (320 + number // 2) :][:, :5000]
        write_record({"V1": v1 + rng.normal(0, 0.01, 5000), "V6": v6}, name=f"r{number}")
    table = pd.DataFrame(
        {
            "patient": [f"p{number}" for number in range(SIZE)],
            "label": labels,
            "record": [f"r{number}" for number in range(SIZE)],
            "age": rng.integers(40, 65, SIZE),
            "cardiologist_percent": 30 * labels + rng.integers(0, 60, SIZE),
            "summed_stress_score": 8 * labels,
            "part": np.repeat(["train", "holdout", "external"], [36, 12, 12]),
        }
    )
    table.to_csv("cohort.csv", index=False)
    return table


def test_ecg_model_goes_from_a_sweep_to_scoring_new_patients(cohort, write_record, cli):
    network = ("search.trials=2", "grouping.explain.patients=4", "grouping.explain.draws=2")
    runs = cbexp.sweep("experiment=carpe_ecg", *COHORT, *network).set_index("algorithm")
    assert runs.loc["carpe/median_beat", "cv.roc_auc"] > 0.95
    assert logged_table(runs.loc["carpe/compact", "run_id"], "trials.csv")["stage"].max() == 2

    assert cli("report", "-o", "report.html")[0] == 0
    page = Path("report.html").read_text(encoding="utf-8")
    for title in (
        "Subgroups",
        "Rule-out",
        "External validation",
        "Loss weights",
        "Training against",
    ):
        assert title in page

    run_id = runs.loc["carpe/median_beat", "run_id"]
    stored = logged_table(run_id).query("part == 'holdout'")
    write_record({"V1": np.zeros(5000), "V6": np.zeros(5000)}, name="r37")
    for number in range(36):  # A stored model needs none of its training records.
        Path(f"r{number}.dat").unlink()
    new = (
        cohort[36:39]
        .drop(columns=["label", "cardiologist_percent"])
        .assign(age=[*cohort["age"][36:38], 300])
    )
    new.to_csv("new.csv", index=False)
    scored = cbexp.predict("new.csv", run_id)
    assert scored["score"][0] == pytest.approx(stored["score"].iloc[0])
    assert scored["score"][1:].isna().all()
    assert "lead V1 is flat" in scored["reason"][1]
    assert "age '300' is outside" in scored["reason"][2]


def test_inverted_lead_gets_a_note_and_is_never_ruled_out(cohort, write_record):
    (run_id,) = cbexp.run("experiment=carpe_ecg", "algorithm=carpe/median_beat", *COHORT)["run_id"]
    v1, v6 = SimulatedRecord(0, 70, 0).render(["V1", "V6"])[:, 160_000:165_000]
    write_record({"V1": v1, "V6": -v6}, name="inverted")
    new = cohort[:3].assign(record=["absent", "inverted", "r0"])
    scored = cbexp.predict(new, run_id, low=0.98, high=0.99)
    assert scored["call"].tolist()[1:] == ["not ruled out", "ruled out"]
    assert scored["note"].notna().tolist() == [False, True, False]
    assert scored["note"][1].startswith("the ECG looks inverted in V6; not called ruled out")


def test_without_a_holdout_a_network_explains_patients_it_has_not_seen(cohort, monkeypatch):
    from cbexp.studies.stress_test.network import attribution
    from cbexp.studies.stress_test.network.classifier import NetworkClassifier

    def records(patients):
        return {ecg.source.reference for ecg in patients.ecgs}

    def fit(network, patients, labels, fit=NetworkClassifier.fit):
        network.seen_ = records(patients)
        return fit(network, patients, labels)

    def explain(network, patients, *rest, explain=attribution.explain):
        overlaps.append(network.seen_ & records(patients))
        return explain(network, patients, *rest)

    overlaps = []
    monkeypatch.setattr(NetworkClassifier, "fit", fit)
    monkeypatch.setattr(attribution, "explain", explain)
    cohort.drop(columns="part").to_csv("cohort.csv", index=False)
    quick = ("search.trials=1", "algorithm.estimator.epochs=1", "grouping.explain.draws=2")
    runs = cbexp.run("experiment=carpe_ecg", "algorithm=carpe/compact", *COHORT, *quick)
    assert overlaps == [set()]
    assert logged_table(runs["run_id"][0], "shap.csv")["patient"].nunique() == SIZE / 5


def test_real_ecgs_go_through_promote_and_predict(project, shared_data, write_record, cli):
    folder = shared_data / "stress_test" / "ptbxl"
    data = np.load(folder / "signals_500hz.npz")
    table = pd.read_csv(folder / "labels.csv").set_index("ecg_id").loc[data["ecg_id"]]
    for number, lead in zip(data["ecg_id"], data["signal_uv"][:, -1] / 1000, strict=True):
        write_record({"V6": lead}, name=f"r{number}")
    table = table.assign(record=[f"r{number}" for number in table.index])
    table = table[["patient_id", "ischaemia", "record"]].set_axis(
        ["patient", "label", "record"], axis=1
    )
    is_new = table["patient"] % 3 == 0
    table[~is_new].to_csv("ptbxl.csv", index=False)
    table[is_new].drop(columns="label").to_csv("new.csv", index=False)
    cbexp.run(
        *("experiment=carpe_ecg", "algorithm=carpe/median_beat", "search.trials=1", *COHORT[2:]),
        *("grouping.path=ptbxl.csv", "grouping.leads=[V6]"),
    )
    assert cli("promote")[0] == 0
    assert cli("predict", "new.csv", "--model", "ptbxl", "-o", "scores.csv")[0] == 0
    scored, labels = pd.read_csv("scores.csv"), table["label"][is_new].to_numpy()
    assert roc_auc_score(labels, scored["score"]) > 0.85
    assert labels[scored["call"] == "ruled out"].mean() < 0.05


def test_collaborative_model_reports_its_parts_and_needs_the_estimate(cohort):
    quick = ("+algorithm.estimator.splits=2", "algorithm.estimator.network.epochs=2")
    (run_id,) = cbexp.run("experiment=carpe_collaborative", *COHORT, *quick)["run_id"]
    compared = logged_table(run_id, "subgroups.csv")["method"].unique().tolist()
    assert compared == ["score", "cardiologist", "network", "forest"]
    scored = cbexp.predict(cohort[36:38].assign(cardiologist_percent=[50, None]), run_id)
    assert scored["reason"].fillna("").tolist() == ["", "no cardiologist's estimate"]


def test_ablation_finds_the_lead_that_holds_the_signal(cohort):
    settings = ("algorithm=carpe/st_depression", "ablation=features", "search.repeats=2")
    table = cbexp.ablate(
        "grouping=stress_test",
        *COHORT,
        *settings,
        "+algorithm.transformer.lead=all",
        "search.trials=1",
    )
    change = table[table["metric"] == "pr_auc"].set_index("arm")["change"]
    assert change["without V6"] < -0.2
    assert change["without V1"] == pytest.approx(0, abs=0.05)


def test_clinical_grids_on_the_uci_sites(project, shared_data):
    table = pd.read_csv(shared_data / "stress_test" / "uci_heart" / "heart76.csv")
    table = table.replace({"trestbps": {0: None}, "trestbpd": {0: None}}).assign(id=table.index)
    table[["id", "site", "cad", "age", "sex", "thalrest", "trestbps", "trestbpd"]].to_csv(
        "uci.csv", index=False
    )
    columns = "patient:id,label:cad,male:sex,resting_heart_rate:thalrest,"
    columns += "systolic_pressure:trestbps,diastolic_pressure:trestbpd"
    runs = cbexp.sweep(
        *("experiment=carpe_clinical", "grouping.path=uci.csv", f"+grouping.columns={{{columns}}}"),
        *("split=by_site", "search.trials=2", "compute.workers=1"),
    ).set_index("algorithm")
    assert len(runs) == 4
    sites = logged_table(runs.loc["carpe/logistic", "run_id"], "sites.csv")
    assert sites["roc_auc"].mean() == pytest.approx(0.635, abs=0.02)
    everyone = logged_table(runs.loc["carpe/logistic", "run_id"], "subgroups.csv").iloc[0]
    assert everyone["value"] == pytest.approx(runs.loc["carpe/logistic", "cv.roc_auc"])

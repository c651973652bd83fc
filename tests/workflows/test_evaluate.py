"""`cbexp evaluate` on tables, checked against scikit-learn and on noise."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, precision_score, recall_score, roc_auc_score
from support import TINY, clinic

import cbexp
from cbexp.evaluation.assessment import Assessment
from cbexp.tracking.store import open_store

TRAINING = clinic(200).assign(family=lambda rows: [f"F{n // 2}" for n in range(len(rows))])
NEW = clinic(300, seed=1).assign(
    patient=lambda rows: "new" + rows["patient"], family=[f"G{n}" for n in range(300)]
)


def train(table, *words, algorithm="elastic_net"):
    table.to_csv("clinic.csv", index=False)
    own = ["grouping=custom", "grouping.path=clinic.csv", "grouping.label=outcome"]
    return cbexp.run([*own, *TINY, f"algorithm={algorithm}", *words])["run_id"].iloc[0]


@pytest.fixture(scope="module")
def trained(new_project):
    with new_project() as folder:
        roles = ("grouping.group=family", "grouping.comparators=risk")
        return folder, train(TRAINING, *roles), train(TRAINING, *roles, algorithm="cart")


@pytest.fixture
def runs(trained, tmp_path):
    shutil.copytree(trained[0], tmp_path, dirs_exist_ok=True)
    return trained[1:]


def judged(table, model, **options):
    return cbexp.evaluate(table, model, log=False, **options)


def counts(found):
    return dict(zip(found.left_out["reason"], found.left_out["rows"], strict=True))


def test_the_figures_are_scikit_learns_on_the_rows_that_each_pair_shares(runs):
    table = NEW.assign(risk=NEW["risk"].mask(NEW.index % 3 == 0))
    found = judged(table, list(runs), scores="QTc*")
    first, second = (cbexp.predict(table, run) for run in runs)
    truth, has_risk = NEW["outcome"] == "yes", table["risk"].notna()
    figures = found.figures[found.figures["model"] == found.models[0]]
    own = figures[figures["against"].isna()].set_index("metric")
    assert own.loc["roc_auc", "value"] == pytest.approx(roc_auc_score(truth, first["score"]))
    assert own.loc["brier", "value"] == pytest.approx(brier_score_loss(truth, first["score"]))
    assert ((own["low"] < own["value"]) & (own["value"] < own["high"])).all()
    areas = figures[figures["metric"] == "roc_auc"].set_index("against")
    for name, scores, rows in [
        (found.models[1], second["score"], truth.notna()),
        ("risk", table["risk"], has_risk),
        ("QTc (ms)", table["QTc (ms)"], truth.notna()),
    ]:
        expected = [roc_auc_score(truth[rows], each[rows]) for each in (first["score"], scores)]
        assert areas.loc[name, ["n", "value", "other"]].tolist() == pytest.approx(
            [rows.sum(), *expected]
        )
    assert areas.loc["risk", "lead_low"] > 0
    assert "brier" not in set(figures.loc[figures["against"] == "risk", "metric"])
    calls, is_high = found.calls.iloc[0], first["call"] == "positive"
    assert calls["tpr"] == pytest.approx(recall_score(truth, is_high))
    assert calls["ppv"] == pytest.approx(precision_score(truth, is_high))
    assert not found.cautions


def test_every_row_is_judged_or_counted_under_one_reason(runs):
    other = clinic(10, seed=2).assign(patient=list("abcdefghij"), family=list("ABCDEFGHIJ"))
    table = pd.concat(
        [
            NEW,
            TRAINING[:4].assign(patient=list("klmn"), family=list("KLMN")),
            other[:3].assign(patient=["p7", "P8", "P9"]),
            other[3:5].assign(family=["F3", "H"]),
            other[5:6].assign(family="A"),
            other[6:8].assign(outcome=["unknown", None]),
            other[8:9].assign(**{"QTc (ms)": -999}),
            NEW[:5],
            NEW[5:6].assign(outcome=NEW["outcome"].map({"yes": "no", "no": "yes"})),
        ]
    )
    found = judged(table, runs[0])
    reasons = counts(found)
    (unscored,) = (reason for reason in reasons if reason.startswith("without a score"))
    assert reasons == {
        "with the values of a training row": 4,
        "with the patient of a training row": 3,
        "with the family of a training row": 1,
        "related to a training row": 1,
        "with an uncertain or missing label": 2,
        unscored: 1,
        "repeating an earlier row": 5,
        "with conflicting labels": 2,
    }
    assert found.figures["n"].iloc[0] + sum(reasons.values()) == len(table)


def test_a_model_that_learned_noise_by_heart_stays_at_chance(project):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(400, 4)), columns=list("abcd"))
    people = people.assign(mrn=[f"M{n}" for n in range(400)], outcome=rng.integers(0, 2, 400))
    run = train(people[:250], "calibration=none", algorithm="random_forest")
    again = people.assign(a=people["a"] + 0.001)
    assert roc_auc_score(again["outcome"], cbexp.predict(again, run)["score"]) > 0.7
    for table in (again, people.drop(columns="mrn")):
        area = judged(table, run).figures.iloc[0]
        assert area["n"] == 150
        assert area["low"] < 0.5 < area["high"]
    assert "lacks mrn" in judged(again.drop(columns="mrn"), run).cautions[0]


def test_it_says_when_training_rows_cannot_be_recognised(runs, cli):
    pd.concat([TRAINING, NEW]).to_csv("both.csv", index=False)
    cbexp.export(runs[0], "handed")
    status, out, _ = cli("evaluate", "both.csv", "--model", "./handed", "--no-log")
    assert status == 0
    assert "CAUTION: This export does not say" in out
    _, out, _ = cli("evaluate", "both.csv", "--model", "./handed", "--no-log", "--format", "csv")
    assert "This export does not say" in out
    stored = cbexp.load_model(runs[0])
    older = replace(stored, training=stored.training[["id", "label", "part", "score"]])
    assert "Train it again" in judged("both.csv", older).cautions[0]
    complete = cbexp.export(runs[0], "whole", with_training_rows=True)
    assert sum(counts(judged("both.csv", complete)).values()) == len(TRAINING)


def test_another_hospitals_ids_may_equal_ours(runs):
    table = pd.concat([NEW[:200].assign(patient=TRAINING["patient"]), TRAINING[:1]])
    with pytest.raises(cbexp.InputError, match=r"with the patient of a training row.*--own-ids"):
        judged(table, runs[0])
    found = judged(table, runs[0], own_ids=True)
    assert counts(found) == {"with the values of a training row": 1, "related to a training row": 1}


def test_equal_rows_of_coarse_features_are_separate_patients(project):
    def people(seed):
        flags = np.random.default_rng(seed).integers(0, 2, (300, 4))
        table = pd.DataFrame(flags, columns=["smokes", "male", "diabetic", "outcome"])
        return table.assign(id=[f"K{seed}-{n}" for n in range(300)])

    run = train(people(0))
    for table in (people(1), people(1).drop(columns="id")):
        found = judged(table, run)
        assert found.figures["n"].iloc[0] == 300
        assert "so few values" in found.cautions[0]


def test_labels_are_read_as_in_training(project):
    grades = {"yes": "Severe", "no": "None"}
    run = train(TRAINING.replace({"outcome": grades}), "grouping.positive=Severe")
    table = NEW.replace({"outcome": grades})
    area = judged(table, run).figures["value"].iloc[0]
    assert area > 0.9
    assert judged(table, run, positive="None").figures["value"].iloc[0] == pytest.approx(1 - area)
    with pytest.raises(cbexp.InputError, match=r"row 2: grade .* --positive=VALUE"):
        judged(table.rename(columns={"outcome": "grade"}), run, label="grade")


def test_the_run_has_a_report_and_is_never_taken_for_a_sweep(runs, cli):
    NEW.to_csv("new.csv", index=False)
    found = cbexp.evaluate("new.csv", runs[0], report="first.html")
    with open_store() as store, store.artifact(run := store.get(found.run_id), "report.html") as at:
        assert "Evaluation on new.csv" in at.read_text(encoding="utf-8")
    assert run.metrics["evaluation.roc_auc"] == pytest.approx(found.figures["value"].iloc[0])
    assert run.metrics["evaluation.risk.roc_auc_lead_low"] > 0
    assert cbexp.write_report(found.run_id[:8]).read_bytes() == Path("first.html").read_bytes()
    assert cbexp.compare()["run_id"].tolist() == [runs[1]]
    for words in (["compare"], ["promote"], ["predict", "new.csv", "--model"]):
        status, _, err = cli(*words, found.run_id)
        assert status == 2
        assert "is an evaluation" in err


def invented(labels, clusters, **scores):
    rows = pd.DataFrame({"label": labels, "cluster": clusters, **scores})
    about = {"models": {"model": ""}, "comparators": {"other": False}}
    return Assessment(rows, about).figures


def test_equally_good_scores_are_rarely_told_apart_even_with_six_rows_a_patient():
    rng, told_apart = np.random.default_rng(0), []
    for _ in range(20):
        labels = rng.integers(0, 2, 50)
        ours, theirs = rng.normal(labels, 1, (2, 50)).repeat(6, axis=1)
        figures = invented(labels.repeat(6), np.arange(50).repeat(6), model=ours, other=theirs)
        lead = figures.dropna(subset="against").iloc[0]
        told_apart.append(not lead["lead_low"] < 0 < lead["lead_high"])
    assert sum(told_apart) <= 3  # Rows taken as independent would give about 8.


def test_a_stress_test_model_knows_its_patients_and_meets_the_cardiologist(project):
    def cohort(rows):
        estimate = (50 + 10 * rows["risk"]).round()
        table = rows[["patient", "sex"]].assign(age=rows["LVEF %"], cardiologist_percent=estimate)
        return table.assign(stenosis=rows["outcome"].map({"yes": "severe", "no": "mild"}))

    cohort(TRAINING).to_csv("cohort.csv", index=False)
    own = [
        "grouping.path=cohort.csv",
        "+grouping.columns.label=stenosis",
        "grouping.positive=severe",
    ]
    run = cbexp.run(["grouping=stress_test", "algorithm=cart", *own, *TINY])["run_id"].iloc[0]
    found = judged(pd.concat([cohort(NEW), cohort(TRAINING[:9]).assign(age=99)]), run)
    assert counts(found) == {"trained on": 9}
    areas = found.figures[found.figures["metric"] == "roc_auc"].set_index("against")
    expected = roc_auc_score(NEW["outcome"] == "yes", cohort(NEW)["cardiologist_percent"])
    assert areas.loc["Cardiologist", "other"] == pytest.approx(expected)


def test_a_table_of_variants_is_known_by_protein_change_and_filtered_by_stars(project):
    def variants(rows, first):
        changes = [f"p.Arg{number}Gln" for number in range(first, first + len(rows))]
        table = rows[["risk"]].assign(gene="RYR2", protein_change=changes)
        return table.assign(outcome=rows["outcome"], REVEL=rows["LVEF %"] / 100)

    run = train(variants(TRAINING, 1))
    table = variants(NEW, 181).rename(columns={"outcome": "CLNSIG"})
    table = table.assign(CLNREVSTAT=["criteria provided"] * 290 + ["no assertion"] * 10)
    found = judged(table, run)
    assert counts(found) == {
        "with the gene & protein_change of a training row": 20,
        "with review stars below 1": 10,
    }
    assert "within_roc_auc" in set(found.figures["metric"])
    assert "REVEL" in set(found.calls["score"])

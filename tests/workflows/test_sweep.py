import json
from dataclasses import replace
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef, roc_auc_score
from support import SIMULATED, TINY, logged_table

import cbexp
from cbexp.studies.variants import dataset as variants_dataset
from cbexp.tracking.store import open_store

pytestmark = pytest.mark.usefixtures("project")
METRICS = [
    "pr_auc", "roc_auc", "brier", "mcc", "overall_accuracy", "confident_share",
    "confident_accuracy", "tpr", "tnr", "ppv", "npv",
]  # fmt: skip


def own_algorithm(name, text):
    path = Path("own/algorithm") / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_a_run_logs_the_whole_record():
    (row,) = cbexp.run(*SIMULATED, "search.repeats=2", seed=3).to_dict("records")
    with open_store() as store:
        run = store.client.get_run(row["run_id"])
        assert store.client.get_experiment(run.info.experiment_id).name == "cbexp-simulated"
        assert store.read_config(store.get(row["run_id"]))["seed"] == 3
        assert len(store.read_table(store.find(None), "comparison.csv")) == 1
    params, metrics = run.data.params, run.data.metrics
    named = [params[key] for key in ("grouping", "algorithm", "features", "seed", "n_train")]
    assert named == ["cm", "adaboost", "paper", "3", "440"]
    parts = ("cv", "holdout", "holdout.seen", "holdout.unseen", "holdout.residue_unseen")
    assert {f"{part}.{name}" for part in parts for name in METRICS} <= set(metrics)
    assert {"data_hash", "code_hash", "version.scikit-learn"} <= set(run.data.tags)

    trials = logged_table(row["run_id"], "trials.csv")
    final = trials[trials["fold"] == 0]
    assert len(trials) == 7 * len(final)
    assert float(params["nu"]) == final["nu"][final["pr_auc"].idxmax()]

    predictions = logged_table(row["run_id"])
    assert predictions.groupby("part").size().to_dict() == {"cv": 880, "holdout": 218}
    repeats = [rows for _, rows in predictions.groupby("repeat")]
    mccs = [matthews_corrcoef(rows["label"], rows["call"] == "disease-causing") for rows in repeats]
    assert metrics["cv.mcc"] == pytest.approx(np.mean(mccs))
    scored = predictions.query("part == 'holdout'").dropna(subset="MCAP")
    assert len(scored) < 218
    assert metrics["holdout.MCAP.roc_auc"] == pytest.approx(
        roc_auc_score(scored["label"], scored["MCAP"])
    )
    assert (
        metrics["holdout.pr_auc_low"] < metrics["holdout.pr_auc"] < metrics["holdout.pr_auc_high"]
    )


def test_shuffled_holdout_labels_change_no_tuned_value_score_or_selection(monkeypatch):
    def outcome():
        table = cbexp.sweep(*SIMULATED, "calibration=sigmoid", algorithm=["adaboost", "cart"])
        records = [logged_table(run) for run in table["run_id"]]
        trials = logged_table(table["run_id"][0], "trials.csv")
        return table, pd.concat(records)[["id", "score", "call", "gene_prior"]], trials

    def load_shuffled(config, load=variants_dataset.load):
        frame = load(config).frame.copy()
        held = frame["part"] == "holdout"
        frame.loc[held, "label"] = np.random.default_rng(0).permutation(frame.loc[held, "label"])
        return replace(load(config), frame=frame)

    table, scores, trials = outcome()
    for unit in Path("mlruns/units").iterdir():
        unit.unlink()
    monkeypatch.setattr(variants_dataset, "load", load_shuffled)
    shuffled_table, shuffled_scores, shuffled_trials = outcome()

    assert scores.equals(shuffled_scores)
    assert trials.equals(shuffled_trials)
    assert table[["selected", "selection"]].equals(shuffled_table[["selected", "selection"]])
    assert table["selected"].sum() == 1
    assert (shuffled_table["holdout.roc_auc"] < 0.6).all()


def test_an_unscored_holdout_leaves_no_trace():
    table = cbexp.run(*SIMULATED, "evaluate.holdout=false", algorithm="cart")
    assert table.filter(regex="^holdout").isna().all(axis=None)
    assert set(logged_table(table["run_id"][0])["part"]) == {"cv"}


def test_by_gene_reports_within_genes():
    (run,) = cbexp.run(*SIMULATED, algorithm="cart", split="by_gene").to_dict("records")
    assert run["cv.roc_auc"] == run["cv.within_gene_roc_auc"]
    assert run["cv.gene_prior.roc_auc"] == 0.5
    assert run["cv.gene_prior.pr_auc"] == pytest.approx(run["cv.chance"])


def test_a_users_classifier_is_one_yaml_file_and_a_failed_cell_stops_no_other(cli):
    own_algorithm(
        "ridge",
        "estimator: {_target_: sklearn.linear_model.RidgeClassifier}\n"
        "space: {alpha: {low: 1.0, high: 1000.0, log: true}}",
    )
    own_algorithm("broken", "estimator: {_target_: sklearn.naive_bayes.MultinomialNB}")
    words = [*SIMULATED, "algorithm=broken,ridge", "--config-dir", "own", "--format", "json"]
    status, out, _ = cli("sweep", *words)
    broken, ridge = json.loads(out)
    assert status == 1
    assert (broken["status"], ridge["status"]) == ("FAILED", "FINISHED")
    assert "Negative values" in broken["error"]
    assert ridge["selected"]
    assert ridge["cv.brier"] < 0.2

    assert [run["run_id"] for run in json.loads(cli("sweep", *words)[1])] == [
        broken["run_id"],
        ridge["run_id"],
    ]
    assert "Failed (SIMULATED data)" in cli("compare")[1]


def test_a_dry_run_counts_the_fits_and_writes_nothing():
    plan = cbexp.sweep(*SIMULATED, "search.trials=2,5", dry_run=True)
    assert plan["fits"].tolist() == [4 * (2 * 2 + 1), 4 * (5 * 2 + 1)]
    assert not Path("mlruns/units").exists()


def test_compare_shows_what_the_sweep_showed_in_every_format(cli):
    _, shown, _ = cli("sweep", *SIMULATED, "algorithm=cart", "seed=1,2")
    table = cbexp.compare()
    results = [line for line in shown.splitlines() if "`cbexp compare`" not in line]
    assert cli("compare", table["sweep_id"][0][:6])[1].splitlines() == results
    answer, *tables = shown.split("\n\n")
    assert answer.startswith("The data is SIMULATED")
    assert shown.count("(SIMULATED data)") == len(tables) == 3
    assert cli("compare", "--format", "markdown")[1].count("| cm | CART | 2 |") == 2
    assert cli("compare", "--format", "csv")[1].count("simulated") == 2
    assert cbexp.compare(table["run_id"][1][:10])["seed"].tolist() == [2]
    assert "No sweep or run" in cli("compare", "x' OR '1")[2]


def test_quickstart_alone_falls_back_to_simulated_data(cli):
    status, out, err = cli("sweep", "experiment=quickstart", "--dry-run")
    assert status == 0
    assert "Using SIMULATED data" in err
    assert "SIMULATED" in out
    assert cli("sweep", "experiment=table_s17", "--dry-run")[0] == 2


def test_the_mlflow_model_gives_the_logged_scores():
    run_id = cbexp.run(*SIMULATED)["run_id"][0]
    config = cbexp.config.compose.expand(SIMULATED)[0].typed
    rows = variants_dataset.load(config).part("holdout")
    with open_store() as store:
        uri = store.client.get_run(run_id).info.artifact_uri
    model = mlflow.pyfunc.load_model(f"{uri}/model")
    scores = model.predict(rows[model.metadata.get_input_schema().input_names()])["score"]
    assert scores.tolist() == logged_table(run_id).query("part == 'holdout'")["score"].tolist()


def test_table_s17_on_the_real_data(published_data, cli):
    status, out, _ = cli("sweep", "experiment=table_s17", *TINY)
    table = cbexp.compare().set_index("grouping")
    assert status == 0
    assert table["n_train"].tolist() == [440, 347, 309, 152, 152, 71]
    assert table["holdout.pr_auc"]["cm"] == pytest.approx(0.913, abs=0.04)
    assert table["holdout.REVEL.pr_auc"]["cm"] == pytest.approx(0.752954, abs=1e-6)
    assert table["holdout.gene_prior.roc_auc"]["cm"] == pytest.approx(0.82, abs=0.01)
    assert table["holdout.chance"]["myh7_dcm"] == pytest.approx(9 / 75)
    assert out.count("†") == 6
    assert "benign" not in set(logged_table(table["run_id"]["dcm"])["call"])


def test_copies_of_rows_do_not_narrow_the_holdout_interval():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=240), "part": ["train", "test"] * 120})
    table["y"] = (table["x"] + rng.normal(size=240) > 0).astype(int)
    widths = []
    for copies in (1, 9):
        pd.concat([table] * copies).to_csv("rows.csv", index=False)
        own = ["grouping.path=rows.csv", "grouping.label=y", "grouping.split=part"]
        run = cbexp.run(*TINY, *own, grouping="custom", algorithm="elastic_net").iloc[0]
        widths.append(run["holdout.pr_auc_high"] - run["holdout.pr_auc_low"])
    assert widths[1] == pytest.approx(widths[0], rel=0.15)

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score
from support import SIMULATED, TINY, logged_table

import cbexp
from cbexp.config.compose import expand
from cbexp.errors import ConfigError, InputError
from cbexp.studies.variants import dataset as variants_dataset
from cbexp.studies.variants.sources import additional


def load(*overrides):
    return variants_dataset.load(expand(list(overrides))[0].typed)


def test_the_tables_follow_from_the_predictions(project):
    run = cbexp.run(*SIMULATED, "algorithm=cart", "search.repeats=2").iloc[0]
    predictions = logged_table(run["run_id"])
    rows = predictions[predictions["part"] == "holdout"]
    right = np.where(rows["label"], rows["score"] >= 0.9, rows["score"] <= 0.1)

    tools = logged_table(run["run_id"], "tools.csv").query("set == 'holdout'")
    rare = rows[rows["ultra_rare"] & rows["Eigen_raw"].notna()]
    eigen = tools.query("tool == 'Eigen' and subset == 'ultra_rare'").squeeze()
    assert eigen["roc_auc"] == pytest.approx(roc_auc_score(rare["label"], rare["Eigen_raw"]))
    assert eigen[["brier", "tpr"]].isna().all()
    positives = rows.loc[rows["label"] == 1, "score"]
    assert run["holdout.at_95.tpr"] == pytest.approx((positives >= 0.95).mean())

    expected = stats.fisher_exact(pd.crosstab(rows["seen"], right)).pvalue
    assert run["holdout.seen_against_unseen_p"] == pytest.approx(expected)

    genes = logged_table(run["run_id"], "genes.csv").set_index(["part", "gene"])
    myh7 = (rows["gene"] == "MYH7") & (rows["call"] != "indeterminate")
    interval = stats.binomtest(right[myh7].sum(), myh7.sum()).proportion_ci(0.9)
    assert tuple(genes.loc[("holdout", "MYH7"), ["low", "high"]]) == pytest.approx(tuple(interval))
    assert genes.loc["cv", "n"].sum() == run["n_train"]

    account = logged_table(run["run_id"], "additional_sets.csv")
    assert account["left_out"].tolist() == ["not available: the data is simulated"]


def test_a_real_run_stands_beside_the_published_scores(published_data, shared_data, project):
    scan = shared_data / "extras/calmodulin_dms.csv"
    overrides = {"grouping": "arrhythmia", "algorithm": "cart", "evaluate.calmodulin": scan}
    run = cbexp.run(*TINY, **overrides).iloc[0]
    parts = dict(list(logged_table(run["run_id"]).groupby("part")))

    external = parts["external"]
    assert external["source"].value_counts().to_dict() == {"gnomAD": 1237, "HGMD": 138, "OMGL": 77}
    expected = average_precision_score(external["label"], external["score"])
    assert run["external.average_precision"] == pytest.approx(expected)
    assert run["external.CardioBoost.average_precision"] == pytest.approx(0.49, abs=0.005)
    assert run["holdout.CardioBoost.pr_auc"] == pytest.approx(0.963027, abs=1e-6)
    assert run["holdout.ultra_rare.n"] == 134
    assert parts["cv"]["CardioBoost"].isna().all()

    calmodulin = parts["calmodulin"]
    assert (calmodulin["label"] == (calmodulin["fitness"] < 0.5)).all()
    expected = stats.spearmanr(calmodulin["score"], -calmodulin["fitness"]).statistic
    assert run["calmodulin.spearman"] == pytest.approx(expected)


def test_a_published_score_is_given_only_where_it_is_out_of_sample(published_data):
    cm_training = load("evaluate.published=false").part("train")["id"]
    holdout = load("grouping=hcm").part("holdout")
    trained_on = holdout["id"].isin(cm_training)
    assert 0 < trained_on.sum() < len(holdout)
    assert (holdout["CardioBoost"].isna() == trained_on).all()


def test_sets_without_features_or_labels_say_why(published_data):
    account = load("grouping=dcm").tables["additional_sets"].set_index("set")
    assert account.loc["HGMD", "left_out"].endswith("not labelled for this syndrome")
    assert 0 < account.loc["gnomAD", "scored"] < account.loc["gnomAD", "listed"]
    assert "without features" in account.loc["gnomAD", "left_out"]


def test_an_external_variant_that_is_trained_on_is_left_out_and_counted(published_data):
    config = expand(["grouping=arrhythmia"])[0].typed
    frame = variants_dataset.load(config).frame
    moved = frame[frame["source"] == "OMGL"].head(3).assign(part="train", source=None)
    variants = pd.concat([frame[frame["source"].isna()], moved])
    joined, account = additional.with_additions(variants, config)
    assert joined["id"].is_unique
    assert account.set_index("set").loc["OMGL"].tolist() == [77, 74, "3 in the training set"]


@pytest.mark.parametrize("switch", ["evaluate.holdout=false", "evaluate.published=false"])
def test_switched_off_nothing_external_is_read(
    published_data, tmp_path, monkeypatch, caplog, switch
):
    (tmp_path / "arrhythmia").mkdir()
    for name in ("arrhythmia/arm_train.RData", "arrhythmia/arm_holdout_test.RData"):
        (tmp_path / name).write_bytes((published_data / name).read_bytes())
    monkeypatch.setenv("CBEXP_DATA", str(tmp_path))
    assert set(load("grouping=arrhythmia", switch).frame["part"]) == {"train", "holdout"}
    assert not caplog.text
    assert "CardioBoost" not in load("grouping=arrhythmia").comparators
    assert "additional test sets are left out" in caplog.text


def test_the_published_score_cannot_select():
    with pytest.raises(ConfigError, match="no fair baseline"):
        load("data=simulated", "grouping.selection.beat=[CardioBoost]")


def test_a_change_that_was_trained_on_in_another_calmodulin_gene_is_left_out(
    published_data, tmp_path
):
    training = load("grouping=arrhythmia").part("train")
    trained = training.loc[training["gene"] == "CALM2", "HGVSp"].iloc[0]
    (tmp_path / "scan.csv").write_text(f"Variant;Fitness\n{trained};0,1\nA2S;0,9\nA2*;0\n")
    scan = load("grouping=arrhythmia", "evaluate.calmodulin=scan.csv").part("calmodulin")
    assert [name.partition(":")[2] for name in scan["HGVSp"]] == ["p.Ala2Ser"]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("D2S,0.5", "does not fit calmodulin"),
        ("A2S,0.1", "another fitness"),
        ("x,1", "not a protein"),
    ],
)
def test_a_faulty_scan_is_refused_by_row(published_data, tmp_path, line, fault):
    (tmp_path / "scan.csv").write_text(f"aa,fitness\nA2S,0.9\n{line}\n")
    with pytest.raises(InputError, match=f"scan.csv, row 3: .*{fault}"):
        load("grouping=arrhythmia", "evaluate.calmodulin=scan.csv")

from pathlib import Path

import pytest
from scipy.special import logit
from support import SIMULATED, TINY, logged_table

import cbexp
from cbexp.tracking.store import open_store

pytestmark = pytest.mark.usefixtures("project")


def test_ablation_finds_the_planted_group_and_no_other(cli):
    status, out, _ = cli(
        "ablate", *SIMULATED, "algorithm=elastic_net", "search.outer_folds=5", "search.trials=1",
        "data.signal=[unsupervised]", "features.groups=[substitution,unsupervised,conservation]",
        "ablation.alone=false", "--plot", "forest.png",
    )  # fmt: skip
    changes = cbexp.compare(paired=True).query("metric == 'pr_auc'").set_index("arm")
    assert status == 0
    assert changes.index[changes["p_holm"] < 0.05].tolist() == ["without unsupervised"]
    assert changes["high"]["without unsupervised"] < -0.05
    assert "Paired change from cm elastic_net paper seed=0 (SIMULATED data)" in out
    assert cbexp.importance()["name"][0] == "unsupervised"
    assert Path("forest.png").read_bytes().startswith(b"\x89PNG")
    table = cbexp.compare()
    assert not table["selected"].any()
    assert "holdout.pr_auc" not in table.columns
    with open_store() as store:
        assert len(store.read_table(store.find(None), "ablation.csv")) == 9


def test_the_other_modes_vary_single_features_genes_and_rows():
    def arms(*words):
        plan = cbexp.ablate(*SIMULATED, "algorithm=cart", *words, dry_run=True)[1:]
        return dict(zip(plan["cell"].str.partition("seed=0 ")[2], plan["n_train"], strict=True))

    assert len(arms()) == 12
    assert arms("ablation=features", "ablation.only=[REVEL]") == {"without REVEL": 440}
    assert len(arms("ablation=genes")) == 16
    assert arms("ablation=learning_curve", "ablation.fractions=[0.5]") == {"50% of rows": 220}


def test_a_gene_left_out_is_also_judged_on_its_own_rows():
    changes = cbexp.ablate(*SIMULATED, "algorithm=cart", "ablation=genes", "ablation.only=[MYH7]")
    assert changes["rows"].tolist() == ["all"] * 3 + ["MYH7"] * 3


def test_pooling_tests_both_arms_on_the_same_rows():
    table = cbexp.sweep(*SIMULATED, experiment="pooling", grouping="myh7_hcm", algorithm="cart")
    own, pooled = (logged_table(run)[["id", "repeat", "fold", "label"]] for run in table["run_id"])
    assert own.equals(pooled)
    assert table["n_train"][1] > 3 * table["n_train"][0]


def test_compare_pairs_runs_that_share_folds_and_refuses_others(cli):
    table = cbexp.sweep(*SIMULATED, algorithm="cart", features=["paper", "alignment"], seed=[1, 2])
    paper, other_seed, alignment, _ = table["run_id"]
    changes = cbexp.compare(paper, alignment, paired=True).set_index("metric")
    assert changes["change"]["pr_auc"] == pytest.approx(
        table["cv.pr_auc"][2] - table["cv.pr_auc"][0]
    )
    assert "Paired change" in cli("compare", paper, alignment)[1]
    status, _, err = cli("compare", paper, other_seed, "--paired")
    assert status == 2
    assert "cannot be paired" in err


def test_explain_gives_contributions_that_add_up_to_the_margin(published_data, cli):
    run = cbexp.run(*TINY, "evaluate.holdout=false", grouping="arrhythmia")["run_id"][0]
    scored, refused = cbexp.predict(["KCNQ1:G316A", "TTN:c.5A>G"], run, explain=True).iloc
    parts = scored.filter(regex="^contribution_|^base_margin")
    assert len(parts) == 1 + 70
    assert parts.sum() == pytest.approx(logit(scored["score"])) == scored["margin"]
    assert refused.filter(regex="margin|contribution").isna().all()
    assert "why it scores" in cli("predict", "KCNQ1:G316A", "--model", run, "--explain")[1]

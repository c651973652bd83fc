from pathlib import Path

import numpy as np
import pytest
from scipy.special import logit
from support import SIMULATED, TINY, clinic, loaded, logged_table

import cbexp
from cbexp.errors import ConfigError, InputError
from cbexp.studies.variants.sources.catalogue import catalogue
from cbexp.tracking.store import open_store
from cbexp.workflows.sweep import prepare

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
    assert out.startswith("Elastic net on cm: unsupervised matters most") and "SIMULATED" in out
    assert cbexp.importance()["name"][0] == "unsupervised"
    assert Path("forest.png").read_bytes().startswith(b"\x89PNG")
    table = cbexp.compare()
    assert not table["selected"].any()
    assert table["holdout.pr_auc"].isna().all()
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


def test_an_arm_with_too_few_rows_is_left_out_unless_none_remains(caplog):
    words = [*SIMULATED, "algorithm=cart", "ablation=learning_curve"]
    plan = cbexp.ablate(*words, "ablation.fractions=[0.005,0.5]", dry_run=True)
    assert plan["n_train"].tolist() == [440, 220]
    assert "run '0.5% of rows' cannot be trained" in caplog.text
    with pytest.raises(InputError, match="cannot be trained"):
        cbexp.ablate(*words, "ablation.fractions=[0.005]", dry_run=True)


def test_a_gene_left_out_is_also_judged_on_its_own_rows():
    changes = cbexp.ablate(*SIMULATED, "algorithm=cart", "ablation=genes", "ablation.only=[MYH7]")
    assert changes["rows"].tolist() == ["all"] * 3 + ["MYH7"] * 3


def test_pooling_tests_both_arms_on_the_same_rows():
    table = cbexp.sweep(*SIMULATED, experiment="pooling", grouping="myh7_hcm", algorithm="cart")
    own, pooled = (logged_table(run)[["id", "repeat", "fold", "label"]] for run in table["run_id"])
    assert own.equals(pooled)
    assert table["n_train"][1] > 3 * table["n_train"][0]


def arm_with(patch, *words):
    arms = f"+ablation.arms={{mine:{patch}}}"
    return cbexp.ablate(*SIMULATED, "ablation=arms", arms, *words, dry_run=True)


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ("{}", []),
        ("{search:{trials:2}}", []),
        ("{grouping:{pooled:true}}", ["grouping=cm"]),
        ("{training:{fraction:0.9999}}", []),
        ("{training:{drop:[REVEL,supervised]}}", ["training.drop=[supervised]"]),
        ("{search:{trials:9}}", ["algorithm=knn", "+algorithm.estimator.k=5"]),
        ("{gates:{margin:0.1},algorithm:{title:Other},importance:{permutations:2}}", []),
    ],
)
def test_an_arm_that_would_train_as_its_reference_does_is_refused(patch, words):
    with pytest.raises(ConfigError, match="run 'mine' changes nothing"):
        arm_with(patch, *words)


@pytest.mark.parametrize(
    "patch",
    [
        "{search:{trials:3}}",
        "{search:{inner_folds:3}}",
        "{training:{fraction:0.99}}",
        "{training:{class_weight:2}}",
        "{training:{drop:[REVEL]}}",
        "{thresholds:{high:0.8}}",
    ],
)
def test_a_small_but_real_change_is_an_arm(patch):
    assert len(arm_with(patch)) == 2


def test_a_feature_that_is_constant_in_a_gene_gets_no_arm(published_data, caplog):
    words = [*TINY, "grouping=myh7_hcm", "ablation=features", "features.groups=[alignment]"]
    assert loaded(*words).part("train")["ratio_ortho_all"].nunique(dropna=False) == 1
    arms = cbexp.ablate(*words, dry_run=True)["cell"]
    assert len(arms) > 10
    assert not arms.str.endswith("without ratio_ortho_all").any()
    assert "'without ratio_ortho_all' changes nothing" in caplog.text
    with pytest.raises(ConfigError, match="changes nothing"):
        cbexp.ablate(*words, "ablation.only=[ratio_ortho_all]", dry_run=True)


def test_a_list_of_variants_is_pooled_with_the_papers_but_never_with_its_own(published_data):
    known = catalogue("arrhythmia").set_index("id")
    change = known["gene"] + known["HGVSp"]
    paper = loaded("grouping=arrhythmia").part("train").set_index("id")["label"]
    twins = change[change.isin(change[paper.index]) & ~change.index.isin(paper.index)].index
    mine = known.loc[[*paper.index[::4], *twins], ["CHROM", "POS", "REF", "ALT"]]
    mine["call"] = np.resize([0, 1], len(mine))
    mine.to_csv("mine.csv", index=False)
    words = ["grouping=custom", "grouping.path=mine.csv", "grouping.label=call", *TINY]

    alone, pooled = prepare("sweep", ["experiment=pooling", *words], ()).cells
    others = set(paper.index[~change[paper.index].isin(change[mine.index])])
    assert len(twins) > 5
    for own, both in zip(alone.folds, pooled.folds, strict=True):
        before, after = (
            cell.development.iloc[fold.fit].set_index("id")["label"].to_dict()
            for cell, fold in ((alone, own), (pooled, both))
        )
        assert after == before | paper[list(others)].to_dict()
    table = cbexp.sweep("experiment=pooling", *words, "algorithm=knn", "search.repeats=1")
    assert table["cv.brier"].nunique() == 2


def test_a_plain_table_cannot_be_pooled():
    clinic(100).to_csv("clinic.csv", index=False)
    words = ["grouping=custom", "grouping.path=clinic.csv", "grouping.label=outcome"]
    for asked in ("experiment=pooling", "grouping.pooled=true"):
        with pytest.raises(ConfigError, match=r"grouping\.pooled has no use here"):
            cbexp.sweep(asked, *words, dry_run=True)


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

"""`experiment=modern` on the real labels."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss
from sklearn.utils.class_weight import compute_sample_weight
from support import TINY, loaded

import cbexp
from cbexp.config.compose import expand
from cbexp.errors import ConfigError, DataUnavailableError, InputError
from cbexp.studies.variants.dataset import load
from cbexp.studies.variants.sources.additional import additional_sets
from cbexp.studies.variants.sources.catalogue import catalogue
from cbexp.studies.variants.sources.labelled import panel_variants

PINNED = "science.adg7492_data_s5.csv.gz"
CHANNELS = ("grouping=arrhythmia", "grouping.genes=[KCNQ1,KCNH2,CALM1]", "grouping.pooled=false")


@pytest.fixture
def pinned(published_data, shared_data, monkeypatch):
    monkeypatch.setenv("CBEXP_SOURCES", str(shared_data / "sources"))
    return pd.read_csv(shared_data / "sources" / PINNED)


def dataset(*overrides):
    return load(expand(["experiment=modern", *overrides])[0].typed)


def changes(rows):
    return rows["gene"].str.replace(r"CALM\d", "CALM", regex=True) + rows["HGVSp"].str.extract(
        r"(p\..*)", expand=False
    )


def test_the_hold_out_is_the_papers_and_nothing_tested_is_trained_on(pinned):
    data = dataset("grouping=arrhythmia")
    fitted, papers = data.part("train", "pool"), panel_variants("arrhythmia")
    assert list(data.part("holdout")["id"]) == list(papers.loc[papers["part"] == "holdout", "id"])
    for panel in ("cm", "arrhythmia"):
        known, rows = catalogue(panel), panel_variants(panel)
        tested = {*rows.loc[rows["part"] == "holdout", "id"], *additional_sets(panel)["id"]}
        assert not changes(fitted).isin(changes(known[known["id"].isin(tested)])).any()
    assert fitted["id"].is_unique and len(fitted) > 1400
    assert "MYH7" in set(data.part("pool")["gene"]) - set(data.part("train")["gene"])
    assert fitted.loc[fitted["gene"] == "CALM3", "residue"].str.startswith("CALM1:").all()

    # The pinned table names each protein change itself, so it checks the join by position.
    theirs = pinned.merge(fitted[fitted["gene"] == "KCNQ1"], on="AlphaMissense")
    assert len(theirs) > 100 and (theirs["label_x"] == theirs["label_y"]).all()
    assert (theirs["protein_variant"].str[8:-1] == theirs["residue"].str[6:]).all()
    assert "AlphaMissense" in data.comparators and "AlphaMissense" not in data.input_columns
    assert "September 2023" in data.notes["label_sources"]


def test_the_papers_features_get_only_variants_that_have_them(pinned):
    rows = dataset("grouping=cm", "features=paper", "grouping.pooled=false").part("train")
    assert len(rows) > 440 and rows["REVEL"].notna().all()


def test_a_users_test_set_is_not_trained_on_under_clinvars_label(pinned, tmp_path):
    rows = dataset(*CHANNELS).part("train")
    newer = rows[~rows["id"].isin(panel_variants("arrhythmia")["id"])].groupby("label").head(3)
    newer[["gene", "HGVSc", "label"]].to_csv("own.csv", index=False)
    own = ("grouping.labels.path=own.csv", "grouping.labels.label=label")
    data = dataset(*CHANNELS, *own, "grouping.labels.use=external")
    assert set(data.part("own")["id"]) == set(newer["id"])
    assert not changes(data.part("train")).isin(changes(newer)).any()


def own_labels(rows, section="grouping.labels"):
    rows[["gene", "HGVSc", "label"]].to_csv("own.csv", index=False)
    return f"{section}.path=own.csv", f"{section}.label=label"


def twins(rows):
    """Other variants with the same protein changes."""
    known = catalogue("arrhythmia")
    return known[changes(known).isin(changes(rows)) & ~known["id"].isin(rows["id"])]


def test_a_users_labels_overrule_clinvars_but_bring_no_tested_change_into_training(pinned):
    before = dataset(*CHANNELS)
    both = before.part("train").dropna(subset="AlphaMissense")
    both = both[both["id"].isin(panel_variants("arrhythmia")["id"])].head(3)
    copies = twins(before.part("holdout")).assign(label=1)
    new = catalogue("arrhythmia").query("gene == 'KCNQ1'").head(1).assign(label=0)
    own = own_labels(pd.concat([both.assign(label=1 - both["label"]), copies, new]))
    fitted = dataset(*CHANNELS, *own).part("train")
    assert len(both) == 3 and len(copies) > 5
    assert set(fitted["id"]) == {*before.part("train")["id"], *new["id"]} - set(both["id"])


def test_a_users_test_set_is_not_trained_on_by_another_base(pinned):
    own = own_labels(twins(dataset(*CHANNELS).part("train")).assign(label=1))
    data = dataset(*CHANNELS, *own, "grouping.labels.use=external")
    assert len(data.part("own")) > 5
    assert not changes(data.part("train")).isin(changes(data.part("own"))).any()


def test_a_users_own_hold_out_is_not_in_the_pool_under_another_name(pinned):
    papers = panel_variants("arrhythmia").query("part == 'train'")
    own = own_labels(papers, "grouping")
    data = loaded("experiment=modern", "grouping=custom", *own, "grouping.holdout=0.5")
    assert len(data.part("train", "holdout")) == len(papers)
    assert not changes(data.part("pool")).isin(changes(papers)).any()


def test_the_current_release_gives_its_reviewed_labels_and_its_date(
    published_data, tmp_path, monkeypatch
):
    monkeypatch.setenv("CBEXP_SOURCES", str(tmp_path))
    with pytest.raises(DataUnavailableError, match="cbexp data fetch clinvar"):
        dataset(*CHANNELS, "grouping.clinvar=current")
    known = (
        catalogue("arrhythmia").query("gene == 'KCNQ1' and gnomAD_AF.isna()").iloc[[9, 29, 49, 69]]
    )
    reviewed = "criteria_provided,_single_submitter"
    records = [
        ("Likely_pathogenic", reviewed),
        ("Benign", reviewed),
        ("Uncertain_significance", reviewed),
        ("Pathogenic", "no_assertion_criteria_provided"),
    ]
    lines = ["##fileformat=VCFv4.1", "##fileDate=2026-02-26", "##reference=GRCh38"]
    lines.append("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO")
    for row, (label, review) in zip(known.itertuples(), records, strict=True):
        info = f"CLNSIG={label};CLNREVSTAT={review}"
        lines.append(f"11\t{row.POS38}\t1\t{row.REF}\t{row.ALT}\t.\t.\t{info}")
    lines.append("1\t69134\t2\tA\tG\t.\t.\tALLELEID=1")
    pd.Series(lines).to_csv("clinvar.vcf.gz", index=False, header=False, sep="|")
    data = dataset(*CHANNELS, "grouping.clinvar=current")
    labels = data.part("train").set_index("id")["label"].reindex(known["id"])
    np.testing.assert_array_equal(labels.astype(float), [1, 0, np.nan, np.nan])
    assert "release of 2026-02-26" in data.notes["label_sources"]


def test_an_absent_or_altered_pinned_table_is_named(published_data, tmp_path, monkeypatch):
    monkeypatch.setenv("CBEXP_SOURCES", str(tmp_path))
    with pytest.raises(DataUnavailableError, match=f"set CBEXP_SOURCES .* {PINNED}"):
        dataset(*CHANNELS)
    (tmp_path / PINNED).write_bytes(b"cut short")
    with pytest.raises(InputError, match="truncated or another file"):
        dataset(*CHANNELS)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["grouping=hcm"], "name no syndrome"),
        (["grouping=cardiac", "features=paper"], "cardiac needs protein features"),
        (["data=simulated"], "need data=published"),
        (["features.groups=[protein_position,neighbours]"], "combined with neighbours"),
        (["features.model=null"], "need features.model"),
    ],
)
def test_settings_that_do_not_fit_are_refused(overrides, message):
    with pytest.raises(ConfigError, match=message):
        dataset(*overrides)


@pytest.mark.slow
def test_the_smallest_esm_trains_a_model_that_scores_every_snv_without_torch(project, pinned):
    pytest.importorskip("transformers")
    smallest = "features.model=facebook/esm2_t6_8M_UR50D"
    run = cbexp.sweep("experiment=modern", *CHANNELS, smallest, *TINY).iloc[0]
    assert run["cv.within_gene_roc_auc"] > 0.85

    rows = pd.read_csv(next(project.rglob("predictions.csv"))).query("part == 'cv'")
    weights = compute_sample_weight("balanced", rows["label"])
    assert rows["label"].mean() > 0.75
    assert np.average(rows["score"], weights=weights) == pytest.approx(0.5, abs=0.07)
    expected = brier_score_loss(rows["label"], rows["score"], sample_weight=weights)
    assert run["cv.brier"] == pytest.approx(expected, abs=1e-5)

    script = (
        "import sys; from cbexp.cli.main import main; "
        "sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    )
    words = ["predict", "--all", "--model", run["run_id"], "--prior", "0.5", "-o", "all.csv"]
    subprocess.run([sys.executable, "-c", script, *words], check=True)
    scored, known = pd.read_csv("all.csv"), catalogue("arrhythmia")
    assert scored["score"].count() == known["gene"].isin(["KCNQ1", "KCNH2", "CALM1"]).sum()
    np.testing.assert_allclose(scored["posterior"], scored["score"], atol=1e-3)

"""`cbexp evaluate` on variants."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import TINY

import cbexp
from cbexp.errors import InputError
from cbexp.studies.variants.sources.catalogue import catalogue, catalogue_features
from cbexp.studies.variants.sources.labelled import panel_variants

PUBLISHED = "published/arrhythmia"
pytestmark = pytest.mark.usefixtures("published_data")


@pytest.fixture
def known():
    return catalogue("arrhythmia").set_index("id")


@pytest.fixture
def paper(known):
    """The paper's labelled variants, by their names."""
    labelled = panel_variants("arrhythmia").set_index("id")[["label", "part"]]
    return labelled.join(known, how="inner")


def judged(source, model=PUBLISHED, **options):
    return cbexp.evaluate(source, model, log=False, **options)


def counts(found):
    return dict(zip(found.left_out["reason"], found.left_out["rows"], strict=True))


def unseen(paper):
    changes = (
        paper["gene"].replace("CALM.", "CALM", regex=True) + paper["HGVSp"].str.split(":").str[1]
    )
    return paper[~changes.isin(changes[paper["part"] == "train"])]


def test_a_tools_score_on_another_scale_is_refused_by_its_row():
    Path("own.csv").write_text("variant,label,REVEL\nKCNQ1:V205L,0,0.2\nKCNQ1:G316A,1,25\n")
    with pytest.raises(InputError, match="row 3: REVEL is outside 0 to 1"):
        judged("own.csv", label="label")


def test_the_papers_variants_give_its_holdout_figures_overall_and_within_genes(paper):
    found, rest = judged(paper[["HGVSc", "label"]]), unseen(paper)
    assert counts(found)["trained on"] == (paper["part"] == "train").sum()
    figures = found.figures.fillna({"against": ""}).set_index(["against", "metric"])
    area = roc_auc_score(rest["label"], rest["published_score"])
    assert figures.loc[("", "roc_auc"), ["n", "value"]].tolist() == pytest.approx([len(rest), area])
    wins = [
        (np.sign(positive - negative) + 1) / 2
        for _, gene in rest.groupby("gene")
        for positive, negative in product(
            *(gene.loc[gene["label"] == label, "published_score"] for label in (1, 0))
        )
    ]
    assert figures.loc[("", "within_roc_auc"), "value"] == pytest.approx(np.mean(wins))
    revel = catalogue_features("arrhythmia")["REVEL"].reindex(rest.index).dropna()
    labels = rest.loc[revel.index, "label"]
    assert figures.loc[("REVEL", "roc_auc"), "other"] == pytest.approx(roc_auc_score(labels, revel))
    supporting = found.calls[found.calls["score"] == "REVEL"].iloc[0]
    assert supporting["tpr"] == pytest.approx((revel[labels == 1] >= 0.644).mean())
    assert supporting["tnr"] == pytest.approx((revel[labels == 0] <= 0.29).mean())


def test_a_stored_model_is_not_tested_on_a_protein_change_that_it_learned(known, paper, project):
    run = cbexp.run(["grouping=arrhythmia", "algorithm=cart", *TINY])["run_id"].iloc[0]
    trained = paper[paper["part"] == "train"]
    twins = known[known["HGVSp"].isin(trained["HGVSp"]) & ~known.index.isin(paper.index)]
    table = pd.concat([unseen(paper), twins.assign(label=1)])[["HGVSc", "label"]]
    found = judged(table, [run, PUBLISHED])
    assert len(twins) > 20
    assert found.left_out["rows"].tolist() == [len(twins)] * 2
    assert set(found.figures["n"][found.figures["against"].isna()]) == {len(unseen(paper))}
    by_change = judged(paper[["HGVSp", "label"]], run)
    assert "CardioBoost" in set(by_change.figures["against"]) - set(found.figures["against"])
    assert by_change.figures["n"].iloc[0] + sum(counts(by_change).values()) == len(paper)
    assert by_change.figures["n"].iloc[0] <= len(unseen(paper))


def test_a_clinvar_vcf_is_filtered_as_in_training_and_its_alphamissense_is_found(paper):
    rest = unseen(paper).sort_values(["CHROM", "POS"])
    stars = ["criteria_provided,_single_submitter", "reviewed_by_expert_panel"]
    review = np.resize(stars, len(rest))
    disease = np.where(rest["gene"] == "SCN5A", "Dilated_cardiomyopathy", "Long_QT_syndrome")
    scores = np.resize([0.3399, 0.34, 0.564, 0.5641, 0.99], len(rest))
    lines = [
        f"{row.CHROM}\t{row.POS38}\t.\t{row.REF}\t{row.ALT}\t.\t.\tam_pathogenicity={score};"
        f"CLNSIG={'Likely_pathogenic' if row.label else 'Benign'};CLNREVSTAT={status};CLNDN={name}"
        for row, status, name, score in zip(rest.itertuples(), review, disease, scores, strict=True)
    ]
    header = [
        "##fileformat=VCFv4.2",
        '##INFO=<ID=am_pathogenicity,Number=A,Type=Float,Description="">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO",
    ]
    several = "11\t2583460\t.\tG\tC,T\t.\t.\tCLNSIG=Benign;CLNREVSTAT=practice_guideline"
    elsewhere = "20\t5\t.\tA\tC\t.\t.\tCLNSIG=nonsense"
    Path("clinvar.vcf").write_text("\n".join([*header, *lines, several, elsewhere]), "utf-8")

    is_other = ((rest["gene"] == "SCN5A") & (rest["label"] == 1)).to_numpy()
    assert counts(judged("clinvar.vcf")) == {
        "pathogenic for another condition": is_other.sum(),
        "with one label for several alleles": 1,
        "outside the model's scope": 1,
    }
    found = judged("clinvar.vcf", stars=2, condition="any")
    kept = review == stars[1]
    assert found.figures["n"].iloc[0] == kept.sum()
    classes = found.calls[found.calls["score"] == "AlphaMissense"].iloc[0]
    assert classes["confident_share"] == pytest.approx(
        np.mean(~np.isin(scores, [0.34, 0.564])[kept])
    )
    with pytest.raises(cbexp.InputError, match="--stars=0"):
        judged(rest[["HGVSc", "label"]], stars=2)


def test_labels_that_follow_only_the_gene_are_chance_within_genes(known):
    rng = np.random.default_rng(0)
    rows = (
        known[known["gene"].isin(["KCNQ1", "CACNA1C"])].groupby("gene").sample(300, random_state=0)
    )
    rows = rows.assign(label=rng.random(600) < np.where(rows["gene"] == "KCNQ1", 0.9, 0.1))
    own = judged(rows[["HGVSc", "label"]]).figures.query("against.isna()").set_index("metric")
    assert own.loc["roc_auc", "low"] > 0.5
    assert own.loc["within_roc_auc", "low"] < 0.5 < own.loc["within_roc_auc", "high"]

"""A model of genes beyond the paper's, from the panel's file to another lab."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from invented_genes import FORWARD, transcript_of, write, write_files
from support import TINY

import cbexp

pytestmark = pytest.mark.slow


def test_a_new_gene_is_trained_on_scored_and_handed_on(
    cli, project, published_data, shared_data, monkeypatch
):
    pytest.importorskip("transformers")
    monkeypatch.setenv("CBEXP_SOURCES", str(shared_data / "sources"))
    folder = shared_data / "genes"
    gtfs = [word for build in "78" for word in ("--gtf", folder / f"cardiac.GRCh3{build}.gtf")]
    assert cli("genes", "add", "TTR", "BAG3", *gtfs, "--fasta", folder / "cardiac.cds.fa")[0] == 0
    assert cli("genes", "add", "ALPHA1", *write_files([FORWARD]))[0] == 0
    Path("conf/panel").mkdir(parents=True)
    write("conf/panel/mine.yaml", ["genes: {TTR: amyloidosis, BAG3: DCM, ALPHA1: x, CALM3: LQTS}"])
    smallest = ("features.model=facebook/esm2_t6_8M_UR50D", "grouping.pooled=false")
    words = (
        "sweep",
        "experiment=modern",
        "grouping=mine",
        *smallest,
        *TINY,
        "--config-dir",
        "conf",
    )
    assert cli(*words)[0] == 0
    assert cli("report", "-o", "report.html")[0] == 0
    assert cli("export", cbexp.compare()["run_id"][0], "-o", "export")[0] == 0
    invented = transcript_of("ALPHA1").missense_snvs()

    for gone in ("cache/genes", "conf", "mlruns"):
        shutil.rmtree(gone)
    every = pd.read_csv("export/scores.tsv.gz", sep="\t")
    assert every["score"].notna().all() and (every["gene"] == "ALPHA1").sum() == len(invented)
    notes = every.groupby("gene")["note"].first().fillna("")
    assert set(notes.index[notes.str.contains("presumes a rare")]) == {"TTR", "BAG3", "ALPHA1"}
    assert "ALPHA1 has no training variant" in notes["ALPHA1"] and "label" not in notes["TTR"]
    assert "benign" not in set(every.loc[every["exon_edge"], "call"])

    # ClinVar has TTR Val50Met, the commonest cause of its amyloidosis, under these names.
    names = ["TTR:V50M", "NM_000371.4:c.148G>A", "GRCh37:18-29172937-G-A", "GRCh38:18-31592974-G-A"]
    scored = cbexp.predict(names, "export", explain=True)
    exported = every[every["grch38"] == "18-31592974-G-A"].iloc[0]
    assert scored["score"].tolist() == pytest.approx([exported["score"]] * 4)
    assert set(scored["phenotype"]) == {"amyloidosis"} and set(scored["overlaps"]) == {
        "do not count PM1 or PM5 again"
    }
    parts = scored.filter(like="contribution_").sum(axis="columns") + scored["base_margin"]
    assert parts.tolist() == pytest.approx(scored["margin"].tolist())

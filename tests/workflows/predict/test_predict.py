import csv
import gzip
import json
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from support import TINY, logged_table

import cbexp
from cbexp.errors import ConfigError, InputError
from cbexp.files.tables import read_table
from cbexp.model.calibration import fit_sigmoid
from cbexp.model.meanings import meaning_of
from cbexp.report.card import _limits
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.meanings import MEANINGS
from cbexp.studies.variants.sources.authors import read_authors_table
from cbexp.tracking.location import store_location
from cbexp.tracking.plain_sql import quick_model_folder

pytestmark = pytest.mark.usefixtures("published_data")

G316A = "KCNQ1:c.947G>C"
PINNED = (*TINY, "+algorithm.estimator.nu=0.3", "evaluate.published=false")
BCFTOOLS = pytest.mark.skipif(not shutil.which("bcftools"), reason="bcftools is not installed")


@pytest.fixture(scope="module")
def lab(real_project):
    """A project whose arrhythmia champion is exported, beside a poor run and a syndrome's."""
    with real_project() as folder:
        runs = {
            "poor": cbexp.run(*PINNED, "grouping=arrhythmia", "training.keep=[substitution]"),
            "dcm": cbexp.run(*PINNED, "grouping=myh7_dcm"),
            "good": cbexp.sweep(*PINNED, "grouping=arrhythmia", "search.repeats=2"),
        }
        cbexp.promote()
        cbexp.export("arrhythmia", "exported")
    return folder, {name: table["run_id"][0] for name, table in runs.items()}


@pytest.fixture
def runs(lab, tmp_path):
    shutil.copytree(lab[0] / "mlruns", tmp_path / "mlruns")
    return lab[1]


@pytest.fixture(scope="module")
def model(lab):
    return cbexp.load_model(lab[0] / "exported")


@pytest.fixture
def holdout():
    return read_authors_table("arrhythmia/arm_holdout_test.RData")


def score(name, model):
    return cbexp.predict(name, model)["score"].item()


def test_sweep_promote_refuse_roll_back_and_predict(runs, cli, holdout):
    def live_scores():
        assert cli("predict", "in.csv", "--model", "arrhythmia", "-o", "out.csv")[0] == 0
        return pd.read_csv("out.csv").set_index("id")

    def logged(run):
        table = logged_table(runs[run]).query("part == 'holdout'")
        return table.set_index("id")["score"][holdout["id"]]

    holdout[["id"]].to_csv("in.csv", index=False)
    assert cli("promote", runs["poor"])[0] == 1
    np.testing.assert_allclose(live_scores()["score"], logged("good"), rtol=1e-12)
    assert cli("promote", runs["poor"], "--force", "--reason", "a drill")[0] == 0
    np.testing.assert_allclose(live_scores()["score"], logged("poor"), rtol=1e-12)
    assert cli("rollback", "arrhythmia")[0] == 0
    restored = live_scores()
    np.testing.assert_allclose(restored["score"], logged("good"), rtol=1e-12)
    assert set(restored["model"]) == {"arrhythmia/1"}


def test_the_shortcut_past_mlflow_finds_the_same_models_and_no_others(runs):
    assert quick_model_folder("arrhythmia") is None  # The copied store still points at its origin.
    cbexp.promote(runs["poor"])
    names = {"arrhythmia": "good", "arrhythmia@challenger": "poor", "arrhythmia/2": "poor"}
    for spec, run in {**names, runs["dcm"][:8]: "dcm"}.items():
        folder, _ = quick_model_folder(spec)
        assert folder.is_relative_to(Path.cwd())
        assert json.loads((folder / "about.json").read_text())["run_id"] == runs[run]
    for spec in ["arrhythmia/3", "arrhythmia@none", "arr%", "cm", "%%%%"]:
        assert quick_model_folder(spec) is None


def test_a_training_variant_is_marked_with_its_out_of_fold_score(runs, model, holdout):
    cv = logged_table(runs["good"]).query("part == 'cv'").groupby("id")["score"].mean()
    results = cbexp.predict([cv.index[0], holdout["id"][0]], model)
    assert list(results["in_training"]) == [True, False]
    assert results["out_of_fold_score"][0] == pytest.approx(cv.iloc[0])
    assert np.isnan(results["out_of_fold_score"][1])


def test_a_result_describes_its_variant(model):
    row = cbexp.predict(G316A, model).iloc[0]
    labels = read_authors_table("arrhythmia/arm_train.RData").query("gene == 'KCNQ1'")["pathogenic"]
    features = read_authors_table("arrhythmia/arm_all_rare_mutation.RData").set_index("id")
    features = features.loc[["11_2604690_G_C"], list(model.model.inputs)]
    assert row["score"] == model.model.predict(features)["score"].item()
    assert row["imputed"] == features.isna().sum().sum() == 1
    assert (row["grch37"], row["grch38"]) == ("11-2604690-G-C", "11-2583460-G-C")
    assert (row["phenotype"], row["hgvs_p"][-11:]) == ("long QT syndrome", "p.Gly316Ala")
    assert (row["gene_positives"], row["gene_negatives"]) == (labels.sum(), (labels == 0).sum())


def test_rows_come_back_in_order_with_their_own_columns_and_totals(lab, cli):
    names = [G316A, "MYH7:R403Q", "KCNH2:F29L", "=1+1", G316A]
    pd.DataFrame({"variant": names, "score": range(5)}).to_csv("in.csv", index=False)
    status, out, err = cli("predict", "in.csv", "--model", lab[0] / "exported", "--format", "json")
    results = pd.DataFrame(json.loads(out))
    assert list(results["input_score"]) == list("0122234")
    assert list(results["row"]) == [2, 3, 4, 4, 4, 5, 6]
    assert (results["score"].isna() == results["reason"].notna()).all()
    assert results["hgvs_c"][2:5].nunique() == 3
    assert (status, results["reason"][1]) == (0, reasons.OUTSIDE)
    assert "Scored: 5" in err and "Not scored: 2" in err
    assert not Path("mlruns").exists()


@pytest.mark.parametrize("form", ["csv", "tsv", "xlsx", "parquet"])
def test_every_table_format_holds_the_scores(lab, model, cli, form):
    assert cli("predict", G316A, "rs1", "--model", lab[0] / "exported", "-o", f"o.{form}")[0] == 0
    table = read_table(Path(f"o.{form}"))
    assert float(table["score"].iloc[0]) == pytest.approx(score(G316A, model), rel=1e-14)
    assert table["reason"].iloc[1].startswith(reasons.RSID)


def test_own_thresholds_change_the_calls(model):
    value = score(G316A, model)
    assert cbexp.predict(G316A, model, high=value)["call"].item() == "disease-causing"
    assert cbexp.predict(G316A, model, high=1)["call"].item() == "indeterminate"
    assert cbexp.predict(G316A, model, low=value, high=1)["call"].item() == "benign"
    for wrong in [{"low": 0.95}, {"high": 90}, {"low": -1}, {"low": float("nan")}]:
        with pytest.raises(ConfigError, match="low < high"):
            cbexp.predict(G316A, model, **wrong)


def test_published_scores_are_one_for_each_disease_and_never_benign_at_an_exon_edge():
    results = cbexp.predict(["SCN5A:p.Glu540Gly", "MYBPC3:c.1090G>A"], "published")
    assert list(results["score"].round(2)) == [0.02, 0.98, 0.02]
    assert list(results["call"]) == ["benign", "disease-causing", "indeterminate"]
    assert list(results["phenotype"]) == ["DCM", "long QT or Brugada syndrome", "HCM"]
    assert "splice junction" in results["note"][2]


def test_a_syndrome_model_never_says_benign_and_keeps_to_its_gene(runs):
    results = cbexp.predict(["MYH7:R403Q", "MYH7:R403P", "MYL3:M149V"], runs["dcm"], low=0.8)
    assert results["call"][0] == "not DCM-causing"
    assert list(results["reason"][1:]) == [reasons.NO_FEATURES, reasons.OUTSIDE]
    assert "never means benign" in cbexp.model_card(runs["dcm"])


def test_a_file_with_all_features_is_scored_from_them_by_name(model, holdout):
    edited = holdout.assign(REVEL=1 - holdout["REVEL"], MCAP=1 - holdout["MCAP"])
    expected = model.model.predict(edited)["score"]
    assert not np.allclose(expected, model.model.predict(holdout)["score"])
    spelled = edited.rename(columns={"MCAP": "M-CAP_score", "GERP": "gerp++_rs"}).iloc[:, ::-1]
    spelled.to_csv("in.tsv", sep="\t", na_rep=".", index=False)
    np.testing.assert_allclose(cbexp.predict("in.tsv", model)["score"], expected, rtol=1e-12)
    alone = edited[list(model.model.inputs)].reindex([*edited.index, -1])
    results = cbexp.predict(alone, model)
    np.testing.assert_allclose(results["score"][:-1], expected, rtol=1e-12)
    assert results["reason"].iloc[-1] == reasons.NO_FEATURES


def test_a_list_of_scores_gives_the_papers_transcript_or_else_the_most_damaging(model, holdout):
    rows = holdout.assign(REVEL=0.9, SIFT_score=0.01)
    expected = model.model.predict(rows)["score"]
    lists = rows.assign(REVEL="0.1;.;0.9", SIFT_score="0.8;0.01;.")
    np.testing.assert_allclose(cbexp.predict(lists, model)["score"], expected)
    lists = rows.assign(REVEL="0.99;0.9", Ensembl_transcriptid="ENST1;ENST00000155840.5")
    np.testing.assert_allclose(cbexp.predict(lists, model)["score"], expected)


def test_whole_columns_are_never_imputed(model, holdout):
    with pytest.raises(InputError, match=r"lacks VEST3_score\..*features=available"):
        cbexp.predict(holdout[list(model.model.inputs)].drop(columns="VEST3_score"), model)
    with pytest.raises(InputError, match=r"no value of VEST3_score\..*features=available"):
        cbexp.predict(holdout.assign(VEST3_score="."), model)
    with pytest.raises(InputError, match="row 1: REVEL 'high' is not a finite number"):
        cbexp.predict(holdout.assign(REVEL="high"), model)
    partial = holdout.drop(columns="VEST3_score").assign(REVEL=0)
    np.testing.assert_allclose(
        cbexp.predict(partial, model)["score"], model.model.predict(holdout)["score"]
    )


# For each annotation tool's file: its build, and the first cells of a row for KCNQ1 Gly316Ala.
VCF_37, VCF_38 = "11 2604690 . G C", "11 2583460 . G C"
FORMATS = {
    "annovar_hg19_multianno.csv": "11 2604690 2604690 G C",
    "annovar_hg19_multianno.txt": "11 2604690 2604690 G C",
    "annovar_hg19_multianno.vcf": f"chr{VCF_37}",
    "annovar_hg38_multianno_dbnsfp4.txt": "chr11 2583460 2583460 G C",
    "clinvar_grch38_slice.vcf": VCF_38,
    "dbnsfp4_slice.tsv": "11 2583460 G C",
    "exac_grch37_multiallelic_csq.vcf": VCF_37,
    "freebayes_multisample.vcf": f"chr{VCF_37}",
    "vep104_grch37_csq_revel.vcf": VCF_37,
    "vep113_grch38_csq_revel.vcf": f"chr{VCF_38}",
    "vep75_grch37_tab.txt": "11_2604690_G/C 11:2604690 C",
}


def with_cardiac_row(shared_data, name):
    lines = (shared_data / "formats" / name).read_text(encoding="utf-8").splitlines()
    separator, cells = "," if name.endswith(".csv") else "\t", FORMATS[name].split()
    rest = next(csv.reader(lines[-1:], delimiter=separator))[len(cells) :]
    if not name.endswith(".vcf"):  # Another variant's gene and names would conflict.
        rest = ["." if re.search("[A-Za-z,]", cell) else cell for cell in rest]
    added = separator.join([*cells, *rest])
    Path(name).write_text("\n".join([*lines, added, ""]), encoding="utf-8")
    return [line for line in [*lines, added] if not line.startswith("#")]


@pytest.mark.parametrize("name", FORMATS)
def test_files_of_annotation_tools_come_back_whole(shared_data, model, name):
    lines = with_cardiac_row(shared_data, name)
    results = cbexp.predict(name, model)
    if name.endswith(".vcf"):
        assert list(results["ALT"]) == ",".join(line.split("\t")[4] for line in lines).split(",")
    else:
        assert len(results) == len(lines) - name.startswith("annovar")
    assert results["score"].iloc[-1] == score(G316A, model)
    assert results["reason"][:-1].notna().all()


def bcftools(*words):
    return subprocess.run(["bcftools", *words], capture_output=True, text=True, check=True).stdout


@BCFTOOLS
@pytest.mark.parametrize("name", [name for name in FORMATS if name.endswith(".vcf")])
def test_bcftools_reads_an_annotated_vcf_whose_records_are_otherwise_unchanged(
    shared_data, lab, model, cli, name
):
    lines = with_cardiac_row(shared_data, name)
    assert cli("predict", name, "--model", lab[0] / "exported", "-o", "once.vcf")[0] == 0
    assert cli("predict", "once.vcf", "--model", lab[0] / "exported", "-o", "twice.vcf.gz")[0] == 0
    text = gzip.decompress(Path("twice.vcf.gz").read_bytes()).decode()
    assert text == Path("once.vcf").read_text(encoding="utf-8")
    for before, after in zip(lines, text.splitlines()[-len(lines) :], strict=True):
        old, new = before.split("\t"), after.split("\t")
        assert new[:7] + new[8:] == old[:7] + old[8:]
        assert new[7].startswith(old[7] + ";CBEXP_")
    read = bcftools("query", "-f", r"%ALT %CBEXP_REASON %CBEXP_SCORE\n", "twice.vcf.gz")
    *others, (_, _, ours) = map(str.split, read.splitlines())
    assert float(ours) == pytest.approx(score(G316A, model), rel=1e-5)
    assert all(alts.count(",") == why.count(",") for alts, why, _ in others)


@BCFTOOLS
def test_names_become_an_indexable_vcf_unless_one_has_no_place(lab, cli):
    to_vcf = ["--model", lab[0] / "exported", "--build", "38", "-o", "out.vcf.gz"]
    assert cli("predict", G316A, "11-2583470-GA-G", *to_vcf)[0] == 0
    bcftools("index", "out.vcf.gz")
    assert (
        bcftools("query", "-r", "11:2583460", "-f", "%CBEXP_GENE", "out.vcf.gz").strip() == "KCNQ1"
    )
    status, _, err = cli("predict", G316A, "rs1", *to_vcf)
    assert status == 2 and "Row 2 has no known place" in err


def test_an_export_has_checksums_a_card_and_every_variant_on_both_builds(lab, model):
    folder = lab[0] / "exported"
    listed = subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=folder, capture_output=True)
    assert listed.stdout.count(b": OK") == len(list(folder.iterdir())) - 1 == 10
    card = (folder / "MODEL_CARD.md").read_text(encoding="utf-8")
    assert "research use" in card and "/1 (promoted)" in card and "| data | real |" in card
    scores = pd.read_csv(folder / "scores.tsv.gz", sep="\t")
    assert len(scores.dropna(subset=["score", "grch37", "grch38"])) == 42_411
    sample = scores[::20]
    for column in ("grch37", "grch38", "hgvs_c"):
        again = cbexp.predict(list(sample[column]), model)
        np.testing.assert_allclose(again["score"], sample["score"], rtol=1e-12)
    with pytest.raises(ConfigError, match="not an empty folder"):
        cbexp.export("arrhythmia", folder)


def test_an_export_does_not_stand_in_for_the_champion_whose_name_it_has(lab, runs, cli):
    cbexp.models()
    shutil.copytree(lab[0] / "exported", "arrhythmia")
    status, _, err = cli("predict", G316A, "--model", "arrhythmia")
    assert status == 2 and "both a folder and a model" in err
    assert cbexp.load_model("./arrhythmia").version == f"run {runs['good']}"
    assert cbexp.load_model("arrhythmia@champion").version == "arrhythmia/1"
    assert "arrhythmia has no version 9." in cli("predict", G316A, "--model", "arrhythmia/9")[2]


def test_mlflow_scores_a_table_as_pandas_reads_it(runs, model, holdout):
    cbexp.models()
    holdout.astype({"grantham_score": int, "blosum62": int}).to_csv("in.csv", index=False)
    mlflow.set_tracking_uri(store_location().uri)
    try:
        champion = mlflow.pyfunc.load_model("models:/arrhythmia@champion")
    finally:
        mlflow.set_tracking_uri(None)
    np.testing.assert_allclose(
        champion.predict(pd.read_csv("in.csv"))["score"], model.model.predict(holdout)["score"]
    )


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_a_tampered_export_runs_no_code_and_gives_one_message(lab, cli):
    shutil.copytree(lab[0] / "exported", "copy")
    Path("copy/chain.zip").write_bytes(pickle.dumps(Payload()))
    status, out, err = cli("predict", G316A, "--model", "copy")
    assert (status, out) == (2, "")
    assert "chain.zip does not match its checksum" in err
    assert not Path("ran").exists()


def test_mistakes_give_a_message_and_keep_the_input(cli):
    Path("in.csv").write_text(f"variant\n{G316A}\n")
    for words, message in {
        ("in.csv", "-o", "in.csv"): "is an input",
        ("in.csv", "-o", "out.pdf"): "end its name with",
        ("absent.vcf",): "There is no file absent.vcf",
        ("in.csv", G316A): "Give one file",
        (G316A, "--all"): "a file, or variant names, or --all",
        (G316A, "--transcript", "NM_000364"): "The transcript must be",
    }.items():
        status, _, err = cli("predict", *words, "--model", "published/arrhythmia")
        assert status == 2 and message in err
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.slow
def test_a_registered_model_scores_without_importing_mlflow(lab):
    code = (
        f"import cbexp, sys; cbexp.predict({G316A!r}, 'arrhythmia'); print('mlflow' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=lab[0], capture_output=True, text=True)
    assert done.stdout == "False\n"


@pytest.mark.parametrize("form", ["csv", "json", "xlsx", "parquet", "vcf"])
def test_a_vcf_without_records_gives_an_output_without_rows(lab, cli, form):
    Path("in.vcf").write_text("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n")
    status, _, err = cli("predict", "in.vcf", "--model", lab[0] / "exported", "-o", f"out.{form}")
    assert status == 0 and "Results: 0" in err
    assert Path(f"out.{form}").exists()


def test_a_chunk_without_scores_has_the_types_of_one_with_them(lab, model, cli, monkeypatch):
    monkeypatch.setattr("cbexp.files.limits.BATCH_BYTES", 1)
    names = ["rs1", G316A, "KCNH2:F29L", "1-5-A-C"]
    assert cli("predict", *names, "--model", lab[0] / "exported", "-o", "out.parquet")[0] == 0
    monkeypatch.setattr("cbexp.files.limits.BATCH_BYTES", 100)
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), cbexp.predict(names, model))


@BCFTOOLS
@pytest.mark.parametrize(("build", "prefix"), [("GRCh37", ""), ("GRCh38", "chr")])
def test_bcftools_annotates_from_an_export_as_predict_scores(lab, model, build, prefix):
    def bcftools(*words):
        return subprocess.run(["bcftools", *words], check=True, capture_output=True, text=True)

    exported = lab[0] / "exported"
    places = pd.read_csv(exported / "scores.tsv.gz", sep="\t")[build.lower()]
    sites = places.sample(500, random_state=0).sort_index().str.split("-", expand=True)
    lines = ["##fileformat=VCFv4.2", *(f"##contig=<ID={prefix}{c}>" for c in sites[0].unique())]
    lines.append("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO")
    lines += [f"{prefix}{c}\t{at}\t.\t{ref}\t{alt}\t.\t.\t." for c, at, ref, alt in sites.values]
    Path("in.vcf").write_text("\n".join(lines) + "\n")
    bcftools("view", "in.vcf", "-Oz", "-o", "in.vcf.gz")
    bcftools("index", "in.vcf.gz")
    scores = ["-a", exported / f"scores.{build}.vcf.gz", "-c", "CBEXP_SCORE,CBEXP_CALL"]
    assert not bcftools("annotate", *scores, "in.vcf.gz", "-o", "out.vcf").stderr
    found = bcftools("query", "-f", "%CBEXP_SCORE %CBEXP_CALL\n", "out.vcf").stdout.split()
    ours = cbexp.predict("in.vcf", model, build=build)
    assert list(map(float, found[::2])) == pytest.approx(ours["score"].tolist(), rel=1e-5)
    assert found[1::2] == ours["call"].tolist()


def test_every_column_has_a_meaning_and_the_card_names_transcripts_and_sources(lab, model):
    columns = cbexp.predict(G316A, model, explain=True, prior=0.5).loc[:, "row":]
    assert [name for name in columns if not meaning_of(name, MEANINGS)] == []
    card = (lab[0] / "exported" / "MODEL_CARD.md").read_text(encoding="utf-8")
    assert re.search(r"KCNQ1 .*ENST00000155840", card)
    assert "commit 5871de3f" in card


def test_the_card_gives_the_share_of_positives_that_the_scores_presume(lab, model):
    calibrated = replace(
        model.model, calibrator=fit_sigmoid(np.array([0.2, 0.8]), np.array([0, 1]))
    )
    for balanced, share in {False: model.training["label"].mean(), True: 0.5}.items():
        stored = replace(model, model=calibrated, about=model.about | {"balanced": balanced})
        assert f"only where about {share:.0%} of cases" in _limits(stored, None)[0]

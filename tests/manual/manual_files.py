"""The files that the manual's examples suppose the reader to have, for each page."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import clinic, write_wfdb

from cbexp.studies.stress_test.signal.simulated import SimulatedRecord
from cbexp.studies.variants.sources.catalogue import catalogue, catalogue_features
from cbexp.studies.variants.sources.labelled import panel_variants

COORDINATES = ["CHROM", "POS", "REF", "ALT"]
LEADS = ["I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6"]


def variants(count=120):
    """SCN5A variants, which both panels have, with no label in the paper and one from REVEL."""
    labelled = pd.concat([panel_variants(panel)["id"] for panel in ("cm", "arrhythmia")])
    known = catalogue("arrhythmia").join(catalogue_features("arrhythmia")["REVEL"], on="id")
    rows = known[(known["gene"] == "SCN5A") & ~known["id"].isin(labelled)]
    rows = rows.sample(count, random_state=0).sort_values("POS")
    harmful = rows["REVEL"] > rows["REVEL"].median()
    return rows.assign(verdict=np.where(harmful, "Pathogenic", "Benign"))


def write_vcf(name, rows):
    header = (
        "##fileformat=VCFv4.2\n##reference=GRCh37\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    )
    review = "CLNREVSTAT=criteria_provided,_multiple_submitters,_no_conflicts"
    records = "".join(
        f"{row.CHROM}\t{row.POS}\t.\t{row.REF}\t{row.ALT}\t.\t.\t"
        f"CLNSIG={row.verdict};{review};CLNDN=Long_QT_syndrome|Cardiomyopathy\n"
        for row in rows.itertuples()
    )
    with (gzip.open if name.endswith(".gz") else open)(name, "wt") as file:
        file.write(header + records)


def on_grch38(rows):
    return rows.assign(POS=rows["POS38"])[COORDINATES]


def scoring(request):
    rows = variants()
    for name in ("exome.vcf.gz", "genome.vcf.gz"):
        write_vcf(name, rows)
    on_grch38(rows).to_excel("clinic.xlsx", index=False)
    rows[COORDINATES].assign(ratio=2).to_csv("families.csv", index=False)


def own_data(request):
    rows = variants()
    clinic(300).to_excel("clinic.xlsx", index=False)
    clinic(20, seed=1).to_csv("new.csv", index=False)
    for name in ("clinvar.vcf.gz", "hgmd_2015.vcf"):
        write_vcf(name, rows)
    labelled = rows[COORDINATES].assign(classification=rows["verdict"])
    labelled.to_excel("our_variants.xlsx", index=False)
    labelled.rename(columns={"classification": "class"}).to_csv("lab.csv", index=False)
    on_grch38(rows).to_excel("other.xlsx", index=False)
    shared_data = request.getfixturevalue("shared_data")
    for name in ("alphamissense_kcnq1_kcnh2.csv", "alphamissense_Q12809.tsv.gz"):
        shutil.copy(shared_data / "extras" / name, ".")


def evaluate(request):
    own_data(request)
    clinic(100, seed=1).assign(patient=range(100)).to_csv("later.csv", index=False)


def panels(request):
    """The page adds a gene, so it gets a cache of its own."""
    pytest.importorskip("transformers")
    shared_data, patch = map(request.getfixturevalue, ("shared_data", "monkeypatch"))
    request.getfixturevalue("no_added_genes")
    patch.setenv("CBEXP_SOURCES", str(shared_data / "sources"))
    for name in ("GRCh37.gtf", "GRCh38.gtf"):
        shutil.copy(shared_data / "genes" / f"cardiac.{name}", f"genes.{name}")
    shutil.copy(shared_data / "genes" / "cardiac.cds.fa", "cds.fa")
    Path("exome.GRCh38.vcf").write_text(
        "##fileformat=VCFv4.2\n##reference=GRCh38\nchr1\t237377386\t.\tG\tA\t.\t.\t.\n"
    )


def cohort(request):
    rng, rows = np.random.default_rng(0), variants()[COORDINATES]
    cases, controls, events = rng.integers(0, 2, (3, len(rows)))
    rows.assign(cases=cases, controls=1 + controls).to_csv("variants.csv", index=False)
    ages = rng.integers(20, 80, len(rows))
    rows.assign(age=ages, event=events).to_csv("patients.csv", index=False)


def annotate(request):
    """A gene of arginines. Mouse has glutamine at the benign half of its sites."""
    sites = np.arange(2, 122)
    benign = sites % 2 == 0
    for name, start, usual, changed in [("aa", "M", "R", "Q"), ("nt", "ATG", "CGG", "CAG")]:
        mouse = "".join(np.where(benign, changed, usual))
        sequences = {"hg19": usual * len(sites), "mm10": mouse, "rn5": usual * len(sites)}
        records = [f">NM_001035_{key}\n{start}{text}\n" for key, text in sequences.items()]
        Path(f"ryr2_{name}.fa").write_text("".join(records))
    harmless = benign ^ (sites % 7 == 0)
    table = pd.DataFrame({"Chr": 1, "Start": 3 * sites, "End": 3 * sites, "Ref": "G", "Alt": "A"})
    table["AAChange.refGene"] = [f"RYR2:NM_001035:exon1:c.G{3 * n - 1}A:p.R{n}Q" for n in sites]
    table["REVEL_score"] = np.random.default_rng(0).random(len(sites)).round(3)
    table["CLNSIG"] = np.where(harmless, "Benign", "Pathogenic")
    for name in ("ryr2", "new"):
        table.to_csv(f"{name}.hg19_multianno.txt", sep="\t", index=False)


def stress_test(request):
    """Ten-second ECGs, in which the disease lowers the ST segment."""
    rng, size = np.random.default_rng(0), 40
    labels = np.arange(size) % 2
    tests = [SimulatedRecord(0, 70, change).render(LEADS) for change in (0, -0.3)]
    for number, label in enumerate(labels):
        leads = tests[label][:, 500 * (320 + number // 2) :][:, :5000]
        write_wfdb(Path(f"r{number}"), dict(zip(LEADS, leads, strict=True)))
    table = pd.DataFrame(
        {"patient": range(size), "label": labels, "fold": np.arange(size) // 2 % 2}
    )
    table["record"], table["age"] = "r" + table["patient"].astype(str), rng.integers(40, 80, size)
    for name in ("cohort.csv", "new_patients.csv", "ptbxl.csv"):
        table.to_csv(name, index=False)


FILES = {
    "README.md": scoring,
    "acmg.md": scoring,
    "annotate.md": annotate,
    "beyond_paper.md": scoring,
    "cohort.md": cohort,
    "evaluate.md": evaluate,
    "export.md": scoring,
    "extra_scores.md": own_data,
    "own_data.md": own_data,
    "own_variants.md": own_data,
    "panels.md": panels,
    "portfolio.md": own_data,
    "scoring.md": scoring,
    "stress_test.md": stress_test,
}

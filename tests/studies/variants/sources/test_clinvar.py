"""The same invented records give the same labels in every layout and on every route."""

import re
import shlex
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from support import loaded

from cbexp.errors import ConfigError, InputError
from cbexp.studies.variants.sources.catalogue import catalogue
from cbexp.studies.variants.sources.labelled import panel_variants

pytestmark = pytest.mark.usefixtures("published_data")

ONE = "criteria provided, single submitter"
TWO = "criteria provided, multiple submitters, no conflicts"
LOW_PENETRANCE = "Pathogenic/Likely pathogenic/Pathogenic, low penetrance"
# Each with the label that it has at two stars on the arrhythmia panel.
KINDS = [
    ("Pathogenic", TWO, "not provided|Long QT syndrome 3", 1),
    (LOW_PENETRANCE, "reviewed by expert panel", "Brugada syndrome, type 1", 1),
    ("Benign/Likely benign", TWO, "not specified", 0),
    ("Likely benign", "practice guideline", "Atrial fibrillation, familial, 10", 0),
    ("Pathogenic", ONE, "Long QT syndrome", None),
    ("Benign", "no assertion criteria provided", "not provided", None),
    ("Pathogenic", TWO, "Atrial fibrillation, familial, 10", None),
    ("Uncertain significance", TWO, "Long QT syndrome", None),
]
FIELDS = ["significance", "review", "condition"]
VCF_KEYS = ["CLNSIG", "CLNREVSTAT", "CLNDN"]
VEP_KEYS = [f"ClinVar_{key}" for key in VCF_KEYS]
ESCAPES = {
    "none": lambda text: text,
    "dated": lambda text: re.sub(
        "(?i)(genic|benign|ance)$", r"\1(Last reviewed: May 1, 2020)", text
    ),
    "vcf": lambda text: text.replace(" ", "_"),
    "annovar": lambda text: text.replace(" ", "_").replace(",", r"\x2c"),
    "vep": lambda text: re.sub("[,|]", "&", text.replace(" ", "_")),
    "percent": quote,
}
TABLES = {
    "summary": (["ClinicalSignificance", "ReviewStatus", "PhenotypeList"], "none"),
    "website": (["Germline classification", "Germline review status", "Condition(s)"], "none"),
    "older": (["Clinical significance (Last reviewed)", "Review status", "Condition(s)"], "dated"),
    "through_r": (["Germline.classification", "Germline.review.status", "Condition.s."], "none"),
    "annovar": (VCF_KEYS, "annovar"),
    "dbnsfp": (["clinvar_clnsig", "clinvar_review", "clinvar_trait"], "vcf"),
    "vep": (VEP_KEYS, "vep"),
    "vep_extra": (VEP_KEYS, "percent"),
}
VCFS = {"clinvar.vcf": "vcf", "annovar.vcf": "annovar", "percent.vcf": "percent", "csq.vcf": "vep"}
QUICK = "evaluate.published=false"


def records(kinds=KINDS, gene="KCNQ1", copies=3):
    known = catalogue("arrhythmia").query("gene == @gene")
    labelled = pd.concat(map(panel_variants, ["cm", "arrhythmia"]))["id"]
    novel = known[~known["id"].isin(labelled)].sample(len(kinds) * copies, random_state=0)
    said = pd.DataFrame(kinds * copies, columns=[*FIELDS, "label"])
    return novel.reset_index(drop=True).join(said)


def written(rows, layout, features=False):
    headings, escape = TABLES.get(layout) or (VCF_KEYS, VCFS[layout])
    fields = rows[FIELDS].map(ESCAPES[escape]).set_axis(headings, axis=1)
    packed = fields.apply(lambda row: ";".join(map("=".join, row.items())), axis=1)
    table = rows[["CHROM", "POS", "REF", "ALT"]]
    if layout in TABLES:
        table = table.assign(build="GRCh37", VariationID=np.arange(len(rows)) ** 3 % 9973)
        table = table.assign(Extra=packed) if layout == "vep_extra" else table.join(fields)
        if features:
            table = table.assign(id=rows["id"], own=np.random.default_rng(0).random(len(rows)))
        table.to_csv(f"{layout}.txt", sep="\t", index=False)
        return f"{layout}.txt"
    header = "##fileformat=VCFv4.2\n##reference=GRCh37\n"
    if layout == "csq.vcf":
        header += f'##INFO=<ID=CSQ,Description="Format: Allele|{"|".join(VEP_KEYS)}">\n'
        entry = rows["ALT"] + "|" + fields.agg("|".join, axis=1)
        packed = "CSQ=" + entry + "," + entry
    elif layout == "annovar.vcf":
        packed = "ANNOVAR_DATE=2020-06-08;" + packed + ";ALLELE_END"
    table = table.assign(QUAL=".", FILTER=".", INFO=packed)
    table.insert(2, "ID", ".")
    Path(layout).write_text(header + "#" + table.to_csv(sep="\t", index=False))
    return layout


def on_route(route, path):
    if route == "beside":
        return ["grouping=arrhythmia", f"grouping.labels.path={path}", QUICK]
    return ["grouping=custom", f"grouping.path={path}", QUICK]


def labels_of(dataset, rows):
    return dataset.frame[dataset.frame["id"].isin(rows["id"])].set_index("id")["label"].to_dict()


def expected(rows):
    return rows.set_index("id")["label"].dropna().to_dict()


@pytest.mark.parametrize(
    ("route", "layout"),
    [
        *(("beside", layout) for layout in ["summary", "older", "vep_extra", *VCFS]),
        *(("list", layout) for layout in ["website", "dbnsfp", "vep", "vep_extra", "csq.vcf"]),
        *(("table", layout) for layout in ["older", "through_r", "annovar", "vep_extra"]),
    ],
)
def test_stars_conditions_and_escapes_work_alike(route, layout):
    rows = records()
    path = written(rows, layout, features=route == "table")
    dataset = loaded(*on_route(route, path), "grouping.labels.stars=2")
    assert labels_of(dataset, rows) == expected(rows)
    assert ("own" in dataset.feature_names) == (route == "table")
    assert "VariationID" not in dataset.feature_names
    assert dataset.tables["excluded"]["reason"].value_counts().to_dict() == {
        "with review stars below 2": 6,
        "pathogenic for another condition": 3,
        "with an uncertain or missing label": 3,
    }


@pytest.mark.parametrize("route", ["list", "table"])
@pytest.mark.parametrize("syndrome", ["HCM", "DCM", "null"])
def test_a_record_of_both_syndromes_labels_neither(route, syndrome):
    hcm, dcm = "Hypertrophic cardiomyopathy 1", "Primary dilated cardiomyopathy"
    kinds = [
        ("Pathogenic", TWO, hcm, None if syndrome == "DCM" else 1),
        ("Pathogenic", TWO, dcm, None if syndrome == "HCM" else 1),
        ("Pathogenic", TWO, f"{hcm}|{dcm}", 1 if syndrome == "null" else None),
        ("Benign", TWO, f"{hcm}|{dcm}", 0),
    ]
    rows = records(kinds, "SCN5A")
    if route == "list":  # A syndrome's genes are those in which the paper has variants of it.
        rows = (
            panel_variants("cm")
            .query("gene == 'MYH7'")
            .reset_index(drop=True)[:12]
            .assign(**rows[[*FIELDS, "label"]])
        )
    path = written(rows, "annovar", features=route == "table")
    dataset = loaded(*on_route(route, path), "grouping.panel=cm", f"grouping.syndrome={syndrome}")
    assert labels_of(dataset, rows) == expected(rows)
    counted = "3 pathogenic for both HCM and DCM" in dataset.notes.get("rows", "")
    assert counted == (syndrome != "null")


def test_a_merge_goes_on_when_the_filters_leave_no_record(shared_data):
    path = shared_data.parent / "cases" / "labels" / "both_syndromes.vcf"
    dataset = loaded("grouping=dcm", f"grouping.labels.path={path}")
    assert "4 pathogenic for both HCM and DCM" in dataset.notes["rows"]
    paper = loaded("grouping=dcm")
    assert dataset.frame["label"].tolist() == paper.frame["label"].tolist()
    assert dataset.frame.dtypes.equals(paper.frame.dtypes)


def test_a_table_in_other_genes_keeps_every_condition_and_says_so(caplog):
    rows = records()
    table = pd.read_csv(written(rows, "annovar", features=True), sep="\t")
    table.assign(gene=np.where(rows.index < 8, "KCNQ1;KCNQ1OT1", "RYR2")).to_csv(
        "t.csv", index=False
    )
    kept = labels_of(loaded(*on_route("table", "t.csv")), rows)
    assert [rows["id"][row] in kept for row in (6, 14, 22)] == [False, True, True]
    assert "8 pathogenic records lie in no panel's genes" in caplog.text


def follow(overrides, **values):
    """Fail, then add the first override that the message advises, with its placeholder filled."""
    with pytest.raises((InputError, ConfigError)) as raised:
        loaded(*overrides)
    advice = re.search(r"'grouping\.\S+'|grouping\.[\w.]+=\w+", str(raised.value))[0]
    (advice,) = shlex.split(advice)
    key, _, value = advice.partition("=")
    kept = [override for override in overrides if not override.startswith(f"{key}=")]
    return [*kept, f"{key}={values.get(value, value)}"]


@pytest.mark.parametrize("route", ["beside", "list", "table"])
@pytest.mark.slow
def test_advice_on_labels_works_when_followed(route):
    rows = records().dropna(subset="label")
    table = rows[["gene", "HGVSc"]].assign(call=rows["label"].map({1: "ill", 0: "well"}))
    if route == "table":
        table = table.assign(id=rows["id"], own=np.random.default_rng(0).random(len(rows)))
    table.to_csv("t.csv", index=False)
    overrides = follow(on_route(route, "t.csv"), NAME="call", COLUMN="call")
    overrides = follow(overrides, VALUE="ill")
    assert labels_of(loaded(*overrides), rows) == expected(rows)
    for unusable in ("grouping.labels.stars=2", "grouping.labels.condition=dilated"):
        assert labels_of(loaded(*follow([*overrides, unusable])), rows) == expected(rows)


@pytest.mark.parametrize("route", ["beside", "list"])
@pytest.mark.slow
def test_an_unknown_review_status_is_not_taken_for_no_stars(route):
    rows = records([("Pathogenic", "two stars", "Long QT", 1), ("Benign", TWO, ".", 0)])
    overrides = follow(on_route(route, written(rows, "summary")))
    assert labels_of(loaded(*overrides), rows) == expected(rows)


@pytest.mark.parametrize(
    "given",
    [
        ["grouping=arrhythmia", "grouping.labels.path=t.csv", "grouping.labels.label=y"],
        ["grouping=arrhythmia", "grouping.scores.path=t.csv", "grouping.scores.use=comparator"],
        ["grouping=arrhythmia", "grouping.seen=[t.csv,t.csv]"],
        ["grouping=custom", "grouping.path=t.csv", "grouping.label=y"],
    ],
)
@pytest.mark.slow
def test_advice_on_the_build_works_when_followed(given):
    """Half of the rows are on each build."""
    rows = panel_variants("arrhythmia").query("gene == 'KCNQ1'")[["id", "label"]]
    rows = rows.merge(catalogue("arrhythmia")).rename(columns={"label": "y"})
    rows["POS"] = rows["POS"].where(rows.index % 2 == 0, rows["POS38"])
    novel = records()[:2].assign(y=[0, 1])
    pd.concat([rows, novel])[["CHROM", "POS", "REF", "ALT", "y"]].to_csv("t.csv", index=False)
    overrides = follow([*given, QUICK])
    if "seen" in given[1]:
        overrides = follow(overrides)
    assert len(loaded(*overrides).frame)


@pytest.mark.parametrize(("in_file", "in_setting"), [("\u00a0", " "), (" ", "\u00a0")])
def test_a_no_break_space_in_a_condition_is_a_space(in_file, in_setting):
    kinds = [("Pathogenic", TWO, f"Long{in_file}QT syndrome", 1), ("Pathogenic", TWO, "QT", None)]
    rows = records(kinds)
    condition = f"grouping.labels.condition='long{in_setting}QT'"
    dataset = loaded(*on_route("beside", written(rows, "website")), condition)
    assert labels_of(dataset, rows) == expected(rows)

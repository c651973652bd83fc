"""The facts behind a score, in `predict --explain` and on an export's page in a browser."""

import base64
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from support import TINY, chromium

import cbexp
from cbexp.studies.variants.hgvs import residue_numbers
from cbexp.studies.variants.sources.labelled import panel_variants
from cbexp.workflows.models import load_model

pytestmark = pytest.mark.usefixtures("published_data")

QUICK = ("features=extended", "algorithm=logistic", "evaluate.published=false", *TINY)
G314A = "KCNQ1:p.Gly314Ala"
AUTHORS_VALUES = {
    "fact_revel",
    "fact_cadd",
    "fact_gerp",
    "fact_gnomad_frequency",
    "published_score",
}


@pytest.fixture(scope="module")
def arrhythmia(real_project):
    with real_project() as project:
        return project, load_model(
            cbexp.run(*QUICK, "grouping.genes=[KCNQ1,SCN5A,CALM1]", grouping="arrhythmia")[
                "run_id"
            ][0]
        )


@pytest.fixture(scope="module")
def exports(arrhythmia, authors_folder):
    project, model = arrhythmia
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        patch.setenv("CBEXP_DATA", str(authors_folder))
        cm = cbexp.run(*QUICK, "grouping.genes=[TNNT2,MYBPC3]", grouping="cm")["run_id"][0]
        cbexp.export([model.about["run_id"], cm], "both", with_source_values=True)
        cbexp.export(cm, "plain")
    return project


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield chromium(playwright)


@pytest.fixture
def page(browser, exports):
    """The page of both panels. No test may make it fail, or ask for anything but itself."""
    page, address = browser.new_page(), (exports / "both" / "lookup.html").as_uri()
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
    page.set_default_timeout(120_000)
    page.goto(f"{address}#{G314A}")
    page.wait_for_selector(".sheet")
    yield page
    page.close()
    assert not faults


def look_up(page, names, build="", numbering=""):
    """The table that the page downloads."""
    # `fill` takes minutes over thousands of lines. Choosing from a menu starts the search.
    page.eval_on_selector("#names", "(box, text) => { box.value = text }", "\n".join(names))
    page.select_option("#build", build)
    page.select_option("#numbering", numbering)
    page.wait_for_timeout(150)  # Chromium drops downloads beyond ten a second.
    with page.expect_download() as download:
        page.click("#download")
    return pd.read_csv(download.value.path(), encoding="utf-8-sig")


def embedded(path):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)', path.read_text(encoding="utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def test_explain_gives_themes_that_add_up_and_the_facts_behind_them(arrhythmia):
    scored, refused = cbexp.predict([G314A, "TTN:c.5A>G"], arrhythmia[1], explain=True).iloc
    themes = scored.filter(regex="^theme_")
    assert themes.sum() + scored["base_margin"] == pytest.approx(logit(scored["score"]))
    assert {"theme_conservation", "theme_hot_spot", "theme_chemistry"} < set(themes.index)
    assert (scored["fact_grantham"], scored["fact_blosum62"]) == (60, 0)
    assert 0.9 < scored["fact_revel"] <= 1
    known = panel_variants("arrhythmia").query("part == 'train' and gene == 'KCNQ1' and label == 1")
    near = known[(residue_numbers(known["HGVSp"]).astype(int) - 314).abs() <= 10]
    assert scored["fact_pathogenic_nearby"] == len(near)
    listed = scored["known_at_residue"] + scored["known_nearby"]
    assert sorted(re.findall(r"p\.\w+", listed)) == sorted(near["HGVSp"].str.split(":").str[1])
    assert scored["known_at_residue"].startswith("pathogenic in CardioBoost")
    assert refused.filter(regex="^theme_|^fact_|^known_").isna().all()


def test_a_tool_that_the_model_does_not_read_is_marked(arrhythmia, cli, monkeypatch):
    monkeypatch.chdir(arrhythmia[0])
    run = cbexp.run(*QUICK, "grouping.genes=[KCNQ1]", "training.drop=REVEL", grouping="arrhythmia")
    out = cli("predict", G314A, "--model", run["run_id"][0], "--explain")[1]
    assert re.search(r"REVEL: [\d.]+ \(not used by this model\)", out)
    assert re.search(r"PHRED\): [\d.]+\n", out)


def test_a_position_beyond_the_stop_codon_is_told_what_counts_as_a_gene(
    arrhythmia, cli, monkeypatch
):
    monkeypatch.chdir(arrhythmia[0])
    Path("utr.csv").write_text("chrom,pos,ref,alt,gene\n11,2870000,G,A,KCNQ1\n11,2870000,G,A,\n")
    run = arrhythmia[1].about["run_id"]
    out = cli("predict", "utr.csv", "--model", run, "--build", "GRCh37", "--format", "table")[1]
    assert "genes: it is not between the start and stop codons of KCNQ1" in out
    assert "genes, which count from start codon to stop codon" in out


def test_the_terminal_flags_an_exon_edge_and_draws_the_protein(arrhythmia, cli, monkeypatch):
    monkeypatch.chdir(arrhythmia[0])
    run = arrhythmia[1].about["run_id"]
    out = cli("predict", "KCNQ1:c.1030G>A", "CALM1:N98K", "--model", run, "--explain")[1]
    assert "Row 1: exon edge" in out and "Row 2: exon edge" not in out
    assert "Row 2: ACMG evidence is withheld, because CALM1 has no benign training" in out
    assert "Hot spot" in out and "theme_" not in out
    track = re.search(r"this variant +(\S+)", out)[1]
    assert track.index("V") / len(track) == pytest.approx(344 / 676, abs=0.02)


@pytest.mark.slow
def test_the_authors_values_enter_a_page_only_on_request(exports):
    for folder, expected in {"plain": set(), "both": AUTHORS_VALUES}.items():
        path = exports / folder / "lookup.html"
        data = embedded(path)
        assert AUTHORS_VALUES & set(data["models"][0]["results"]) == expected
        assert path.stat().st_size < 100 * len(
            pd.read_csv(path.with_name("scores.tsv.gz"), sep="\t", usecols=[0])
        )
    columns = embedded(exports / "plain" / "lookup.html")["models"][0]["results"]
    columns.pop("fact_predictors_missing", None)
    assert [name for name in columns if name.startswith("fact_")] == [
        "fact_pathogenic_nearby", "fact_benign_nearby", "fact_grantham", "fact_blosum62",
        "fact_charge_change", "fact_hydropathy_change",
    ]  # fmt: skip


@pytest.mark.slow
def test_page_and_predict_agree_on_1000_random_variants(page, exports):
    scores = pd.read_csv(exports / "both" / "scores.tsv.gz", sep="\t", low_memory=False)
    drawn = scores.dropna(subset="score").drop_duplicates("hgvs_c").sample(1000, random_state=0)
    # Together with the gene alone, a number may mean either transcript's. Then neither may score.
    spellings = [
        drawn["hgvs_c"],
        drawn["hgvs_p"],
        "GRCh37:" + drawn["grch37"],
        "hg38 chr" + drawn["grch38"].str.replace("-", ":"),
        *(
            drawn["gene"] + drawn[name].str.replace(".*:", " ", regex=True)
            for name in ("hgvs_c", "hgvs_p")
        ),
    ]
    shifted = drawn[drawn["gene"].isin(["SCN5A", "TNNT2"])]
    mane = shifted["gene"].map({"SCN5A": "NM_000335.5", "TNNT2": "NM_001276345.2"})
    spellings += [
        mane + shifted[name].str.replace(".*:", ":", regex=True) for name in ("hgvs_c", "hgvs_p")
    ]
    names = list(pd.concat(each[place % 3 :: 3] for place, each in enumerate(spellings)).unique())
    ours = look_up(page, names).rename(columns={"input": "variant"})
    theirs = cbexp.predict(names, exports / "both")
    texts = [
        "variant",
        "hgvs_c",
        "hgvs_p",
        "grch37",
        "grch38",
        "phenotype",
        "call",
        "evidence",
        "evidence_note",
        "overlaps",
    ]
    ours, theirs = (
        table.dropna(subset="score").sort_values(
            ["variant", "hgvs_c", "phenotype"], ignore_index=True
        )
        for table in (ours, theirs)
    )
    assert len(theirs) > 2000
    assert (
        ours[texts].fillna("").to_numpy().tolist() == theirs[texts].fillna("").to_numpy().tolist()
    )
    np.testing.assert_allclose(ours["score"], theirs["score"], atol=1e-6)

    names = list(drawn["hgvs_c"][:20])
    ours, theirs = look_up(page, names), cbexp.predict(names, exports / "both", explain=True)
    for column in ours.filter(regex="^theme_|^fact_|^base_margin"):
        np.testing.assert_allclose(ours[column], theirs[column], atol=0.0051, rtol=0.0051)
    for column in ("known_at_residue", "known_nearby"):
        assert ours[column].fillna("").tolist() == theirs[column].fillna("").tolist()


@pytest.mark.slow
def test_a_name_never_gets_another_variants_score(page):
    same = [
        "KCNQ1 G316A", "kvlqt1-g316a", "NP_000209.2:p.(Gly316Ala)", "KCNQ1\u200b:c.947G\u2192C",
        "NM_000218.3(KCNQ1):c.947G>C (p.Gly316Ala)", "KCNQ1 c.947 G > C het", "11-2604690-G-C",
        "chr11:2,604,690 G>C", "11\t2604690\t.\tG\tC", "NC_000011.10:g.2583460G>C",
        "chr11(GRCh37):g.2604690G>C", "LRG_287t1:c.947G>C",
    ]  # fmt: skip
    assert look_up(page, same)["grch37"].tolist() == ["11-2604690-G-C"] * len(same)
    refused = [
        "G316A", "chr11 G316A", "KCNQ1", "KCNQ2 G316A", "KCNQ1 SCN5A G316A", "KCNQ1 A316G",
        "KCNQ1 G316A R190Q", "KCNQ1:c.947G>C p.Gly316Val", "KCNQ1:p.Gly316AlafsTer5",
        "KCNQ1:c.-947G>C", "KCNQ1:c.12+947G>C", "KCNQ1:c.G316A", "KCNQ1:c.947G>CA",
        "NM_181798.1(KCNQ1):c.947G>C", "11-2604690-G-CA", "11-2604690-G-C,A", "7-2604690-G-C",
        "GRCh38:11-2604690-G-C", "hg18:11-2604690-G-C", "NC_000011.10:2583460:G:C",
        "3-38603983-T-C", "TNNT2:c.275G>A", "NP_001263274:c.305G>A", "__proto__ constructor",
    ]  # fmt: skip
    found = look_up(page, refused)
    assert found["hgvs_c"].isna().all() and found["reason"].notna().all()

    def change(name, **chosen):
        return look_up(page, [name], **chosen)["hgvs_p"][0].partition(":")[2]

    assert change("3-38603983-T-C", build="GRCh38") == "p.Glu540Gly"
    assert change("3-38603983-T-C", build="GRCh37") == "p.Met1296Val"
    assert change("hg19 3-38603983-T-C", build="GRCh38") == "p.Met1296Val"
    assert change("TNNT2 R92Q") == change("TNNT2:c.305G>A", numbering="mane") == "p.Arg92Gln"
    assert change("NM_001001430:c.275G>A", numbering="mane") == "p.Arg92Gln"
    on_each_build = ["11-2604690-G-C", "11-2583460-G-C"]
    assert [change(name) for name in on_each_build] == ["p.Gly316Ala"] * 2
    assert look_up(page, on_each_build)["score"].isna().all()


@pytest.mark.slow
def test_typed_text_becomes_neither_markup_nor_a_formula(page):
    typed = ["<img src=x onerror=alert(1)>", "=1+1", "@SUM(A1)", '-"a",b']
    assert look_up(page, typed)["input"].tolist() == [typed[0], *(f"'{text}" for text in typed[1:])]
    assert page.locator("td:first-child").all_inner_texts() == typed
    assert page.locator("img").count() == 0
    policy = page.get_attribute("[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_a_list_fits_the_screen_and_each_variant_prints_on_one_page(page, exports, width):
    def sheets_of_paper():
        return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))

    page.set_viewport_size({"width": width, "height": 800})
    scores = pd.read_csv(exports / "both" / "scores.tsv.gz", sep="\t", low_memory=False)
    names = list(scores.query("gene == 'KCNQ1'")["hgvs_c"][:4000:8])
    page.fill("#names", "\n".join(names))
    page.wait_for_selector("text=Scored 500 of 500.")
    page.locator("tbody button").nth(200).click()
    assert names[200] in page.inner_text(".sheet")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert sheets_of_paper() == 1
    look_up(page, names[:3])
    page.evaluate("window.print = () => {}")  # Without a screen there is no dialogue to wait in.
    page.click("#print-all")
    assert sheets_of_paper() == 3

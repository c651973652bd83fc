import re
import shutil
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import pandas as pd
import pytest
from layout import layout_faults
from playwright.sync_api import sync_playwright
from support import SIMULATED, chromium

import cbexp
from cbexp.report.outline import sections
from cbexp.studies.lookup import study_named
from cbexp.tracking.store import open_store

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"


def text_of(path):
    html = re.sub(r"<style>.*?</style>|<[^>]+>", " ", path.read_text(encoding="utf-8"), flags=re.S)
    return " ".join(unescape(html).split())


@pytest.fixture(scope="module")
def swept(new_project):
    """A sweep whose two groupings have hostile names, its table, and the folder of its report."""
    with new_project() as folder:
        names = f"+grouping.name='{SCRIPT}','{FORMULA}'"
        table = cbexp.sweep(
            *SIMULATED, names, "importance.permutations=1", "data.scale=0.5",
            "grouping.selection.beat=[]", algorithm=["adaboost", "cart"],
        )  # fmt: skip
        # The cache of units holds the fitted models' results. A report needs none of it.
        shutil.rmtree(folder / "mlruns/units")
        cbexp.write_report(export="parts")
    return table, folder


@pytest.mark.slow
class TestASweepsReport:
    def test_it_opens_with_the_winner_and_its_paired_lead(self, swept, monkeypatch):
        table, folder = swept
        monkeypatch.chdir(folder)
        runs = table[table["grouping"] == FORMULA].sort_values("selected")
        loser, winner = runs.to_dict("records")
        change = cbexp.compare(*runs["run_id"], paired=True).set_index("metric").loc["pr_auc"]
        answer = text_of(folder / "report.html").partition("Brackets hold")[0]
        assert f"{FORMULA}: {winner['model']}" in answer
        assert f"tuned MCC {winner['cv.tuned_mcc'] - loser['cv.tuned_mcc']:+.3f} [" in answer
        lead = winner["cv.pr_auc"] - loser["cv.pr_auc"]
        assert f"PR-AUC {lead:+.3f} [{change['low']:+.3f}, {change['high']:+.3f}]" in answer
        assert f"Hold-out PR-AUC is {winner['holdout.pr_auc']:.3f}" in answer

    def test_it_is_logged_to_the_sweep(self, swept, monkeypatch):
        monkeypatch.chdir(swept[1])
        with open_store() as store, store.artifact(store.find(None), "report.html") as logged:
            assert logged.read_bytes() == (swept[1] / "report.html").read_bytes()

    def test_it_is_written_without_importing_mlflow(self, swept):
        code = "import cbexp, sys; cbexp.compare(); cbexp.write_report(); print(*sys.modules)"
        loaded = subprocess.check_output([sys.executable, "-c", code], cwd=swept[1], text=True)
        assert "cbexp.report.page" in loaded.split()
        assert "mlflow" not in loaded.split()

    def test_exports_keep_names_as_text_and_say_that_the_data_is_simulated(self, swept):
        parts = swept[1] / "parts"
        stem = parts / "tables/nested-cross-validation-simulated-data"
        assert set(pd.read_csv(stem.with_suffix(".csv"))["grouping"]) == {SCRIPT, f"'{FORMULA}"}
        assert r"\textless{}script\textgreater{}" in stem.with_suffix(".tex").read_text()
        assert r"\<script\>" in stem.with_suffix(".md").read_text()
        figures = list(parts.glob("figures/*.svg"))
        assert len(figures) > 8
        for figure in figures:
            drawn = ElementTree.parse(figure).getroot()
            assert "SIMULATED data" in "".join(drawn.itertext())
            assert not drawn.findall(".//{*}script")
            assert figure.with_suffix(".png").read_bytes().startswith(b"\x89PNG")

    def test_chromium_shows_it_without_an_error_or_a_request(self, swept):
        address, events = (swept[1] / "report.html").as_uri(), []
        with sync_playwright() as playwright:
            browser = chromium(playwright)
            page = browser.new_page()
            for event in ("console", "pageerror", "dialog", "request"):
                page.on(event, lambda it: events.append(getattr(it, "url", None) or str(it)))
            page.goto(address)
            headings = page.locator("h2").all_inner_texts()
            title = page.locator("h1").inner_text()
            panels = page.locator(".panel").count()
            faults = layout_faults(page)
            page.emulate_media(media="print")
            page.set_viewport_size({"width": 695, "height": 1000})  # A4, less its margins.
            printed_width = page.evaluate("document.documentElement.scrollWidth")
            browser.close()
        assert [event for event in events if not event.startswith("data:")] == [address]
        assert SCRIPT in title
        assert headings == [
            name for name in sections([study_named("variants")]) if name in headings
        ]
        assert {"The answer", "Genes", "Along each protein", "Importance"} <= set(headings)
        assert panels > 20
        assert faults == []
        assert printed_width == 695


def test_an_ablation_opens_with_what_costs_most(project, cli):
    changes = cbexp.ablate(
        *SIMULATED,
        "search.repeats=1",
        "features=conservation",
        "importance.permutations=0",
        algorithm="cart",
    )
    dropped = changes[(changes["metric"] == "pr_auc") & changes["arm"].str.startswith("without")]
    worst = dropped.sort_values("change").iloc[0]
    assert cli("report", "-o", "ablation.html")[:2] == (0, "ablation.html\n")
    text = text_of(project / "ablation.html")
    assert "Ablation report" in text
    assert f"{worst['arm']}: {worst['change']:+.3f}" in text.partition("What each change costs")[0]


def test_a_run_split_by_gene_shows_no_pooled_curve(project):
    run = cbexp.run(*SIMULATED, "evaluate.holdout=false", algorithm="cart", split="by_gene").iloc[0]
    text = text_of(cbexp.write_report(run["run_id"][:10]))
    assert f"PR-AUC within each gene is {run['cv.pr_auc']:.3f}" in text
    assert "has no cross-validation curves" in text
    assert "PR, ROC and calibration" not in text


def test_a_sweep_whose_runs_all_failed_says_why(project):
    cbexp.run(*SIMULATED, "algorithm.space.nu={low:20.0,high:30.0}", algorithm="adaboost")
    text = text_of(cbexp.write_report())
    assert "No run has finished" in text
    assert "nu must be" in text


def test_a_file_that_is_no_page_is_not_overwritten(project, cli):
    (project / "variants.csv").write_text("kept")
    status, _, err = cli("report", "-o", "variants.csv")
    assert (status, (project / "variants.csv").read_text()) == (2, "kept")
    assert "ends with .html" in err

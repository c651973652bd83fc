"""MLflow's own pages, in a real browser."""

import json
import re
import sys

import pytest
from playwright.sync_api import expect, sync_playwright
from support import SIMULATED, chromium, free_port, serving

import cbexp

PATIENCE_MS = 120_000


@pytest.mark.slow
def test_the_printed_address_leads_to_runs_curves_reports_overrides_and_models(project, capfd):
    runs = cbexp.sweep(*SIMULATED, "algorithm=knn", "thresholds.high=0.8,0.9")
    cbexp.write_report(runs["run_id"][0])
    port = free_port()
    command = [sys.executable, "-m", "cbexp", "ui", "--port", str(port)]
    with serving(command, port), sync_playwright() as playwright:
        address = re.search(r"Open (http\S+)", capfd.readouterr().err)[1]
        page = chromium(playwright).new_page(viewport={"width": 1500, "height": 950})
        page.set_default_timeout(PATIENCE_MS)

        page.goto(address)
        page.get_by_role("link", name="thresholds.high=0.8").first.click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("pr_curve.png", exact=True).first.click()
        page.wait_for_function("[...document.images].some(image => image.naturalWidth == 420)")

        page.get_by_text("report.html", exact=True).first.click()
        report = page.frame_locator("iframe.mlflow-html-iframe")
        report.get_by_role("link", name="How to rerun").click()
        expect(report.get_by_role("heading", name="How to rerun")).to_be_in_viewport()

        home, experiment = re.match(r"(.*#)/experiments/(\d+)", address).groups()
        page.goto(f"{home}/experiments/{experiment}/models")
        page.get_by_text("thresholds_high=0_9").first.wait_for()

        ids = json.dumps(runs["run_id"].tolist())
        page.goto(f'{home}/compare-runs?runs={ids}&experiments=["{experiment}"]')
        row = page.get_by_role("row").filter(has=page.get_by_text("thresholds.high", exact=True))
        assert row.first.inner_text().split() == ["thresholds.high", "0.8", "0.9"]

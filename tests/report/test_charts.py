"""Charts on a page, measured in Chromium, and the same charts in matplotlib."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from layout import layout_faults
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import Figure
from playwright.sync_api import expect, sync_playwright
from support import chromium

from cbexp.report import page as pages
from cbexp.report.chart import Axis, Chart, Panel, unit_axis
from cbexp.report.document import Document, Plot
from cbexp.report.fonts import families_for
from cbexp.report.marks import Dots, Line
from cbexp.report.panels import cell_marks, dots_panel
from cbexp.report.style import as_figure
from cbexp.report.views import View
from cbexp.studies.stress_test.report.network import _tukey_box

ARABIC = "ضغط الدم"
NAMES = ["左心室射血分数", ARABIC, "रक्तचाप", "Πάχος δέρματος τρικεφάλου", "unbroken_" * 9, "<b>&"]
X, Y = [0.3, 2, 150], [-0.004, 0.001, 0.002]
SCATTER = Panel("", Axis(is_log=True), Axis(), [Line(X, Y), Dots(X, Y)])


def document():
    shares = np.linspace(0.1, 0.9, len(NAMES))
    table = pd.DataFrame({"estimate": shares, "low": shares - 0.1, "high": shares + 0.1}, NAMES)
    series = dict.fromkeys(NAMES, table)
    dots = [dots_panel(" ".join(NAMES), unit_axis(name), NAMES, series) for name in NAMES[2:5]]
    cells = pd.DataFrame(np.outer(shares, [*shares, *shares]), NAMES, [*NAMES, *"ABCDEF"])
    heat = Panel("", Axis(names=[*cells]), Axis(names=NAMES), cell_marks(cells, cells), 28)
    lines = [Line([0, 250_000], [0, 1e-5 * place], label=name) for place, name in enumerate(NAMES)]
    blocks = [
        Plot("Scatter", Chart([SCATTER])),
        Plot(NAMES[4], Chart(dots)),
        Plot("Heat", Chart([heat, heat], columns=2)),
        Plot("Lines", Chart([Panel(name, Axis(name), Axis(name), lines) for name in NAMES])),
        View("Wide", cells.round(3).reset_index()),
    ]
    sections = {"中心": blocks, "रक्तचाप": [f"{ARABIC}: 0.812 [0.700, 0.900]"]}
    return Document(" ".join(NAMES), {"File": NAMES[4]}, sections)


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        page = chromium(playwright).new_page()
        page.set_content(pages.as_html(document()))
        yield page


@pytest.mark.slow
class TestInABrowser:
    def test_long_names_in_any_script_are_whole_and_legible(self, page):
        assert page.locator(".rows").first.locator("> span").all_inner_texts() == NAMES
        assert layout_faults(page) == []

    def test_the_measurement_finds_faults(self, page):
        broken = "h4 { white-space: nowrap } .marks text { font-size: 60px } h3 { font-size: 8px }"
        style = page.add_style_tag(content=broken + "td { position: static !important }")
        kinds = {fault.split(": ")[1] for fault in layout_faults(page)}
        style.evaluate("style => style.remove()")
        assert {"clipped", "overlap", "tiny", "first column"} <= kinds

    def test_points_lie_where_matplotlib_puts_them(self, page):
        (axes,) = as_figure(Chart([SCATTER])).axes
        expected = (axes.transData - axes.transAxes).transform(np.column_stack([X, Y]))
        drawn = page.locator(".marks > svg").first
        dots = drawn.locator("circle").all()
        centres = [dot.evaluate("it => [it.cx.baseVal.value, it.cy.baseVal.value]") for dot in dots]
        frame = drawn.evaluate("it => [it.clientWidth, it.clientHeight]")
        assert np.abs([0, 1] - np.divide(centres, frame)) == pytest.approx(expected, abs=0.005)

    def test_each_name_stands_beside_its_dots(self, page):
        panel = page.locator(".panel:has(.rows)").first
        for name, dot in zip(
            panel.locator(".rows > span").all(), panel.locator(".marks circle").all(), strict=True
        ):
            row = name.bounding_box()
            assert row["y"] < dot.bounding_box()["y"] < row["y"] + row["height"]

    def test_the_contents_lead_to_a_section(self, page, tmp_path):
        (tmp_path / "page.html").write_text(pages.as_html(document()), encoding="utf-8")
        opened = page.context.browser.new_page()
        opened.goto((tmp_path / "page.html").as_uri())
        opened.get_by_role("link", name="रक्तचाप").click()
        expect(opened.locator("section:last-child:target h2")).to_be_in_viewport()

    def test_a_figure_follows_an_arabic_name(self, page):
        sentence = page.locator("section > p").last
        assert sentence.locator("bdi").bounding_box()["x"] == sentence.bounding_box()["x"]


@given(st.floats(-1e6, 1e6), st.floats(1e-4, 1e6))
def test_each_tick_says_where_it_is(low, span):
    scale = Panel("", Axis(), Axis(), [Dots([low, low + span], 0)]).across
    assert scale.start < low <= low + span < scale.end
    for place, label in scale.ticks.items():
        assert float(label.replace(",", "").replace("−", "-")) == pytest.approx(place, abs=1e-7)


@pytest.mark.parametrize(("low", "high"), [(0, 0), (0.9, 0.901), (-0.012, 0.0004), (0, 250_000)])
def test_an_axis_has_two_ticks_or_more(low, high):
    assert len(Panel("", Axis(), Axis(), [Dots([low, high], 0)]).across.ticks) >= 2


def test_boxes_are_matplotlibs():
    values = pd.Series(np.random.default_rng(0).standard_t(2, 50))
    (theirs,) = boxplot_stats(values)
    expected = [theirs[name] for name in ("whislo", "q1", "med", "q3", "whishi")]
    assert _tukey_box(values).tolist() == pytest.approx(expected)


def test_a_studys_own_matplotlib_figure_is_shown_and_saved(tmp_path):
    own = Document("", {}, {"Own": [Plot("血压 रक्तचाप", Figure())]})
    assert '<img src="data:image/svg+xml' in pages.as_html(own)
    pages.save_blocks(own, tmp_path)
    assert (tmp_path / "figures/血压-रक्तचाप.png").read_bytes().startswith(b"\x89PNG")


def test_a_font_is_found_for_what_the_usual_one_lacks(monkeypatch, caplog):
    """STIX comes with matplotlib, and has mathematical script letters."""
    from matplotlib import font_manager, get_data_path

    stix = f"{get_data_path()}/fonts/ttf/STIXGeneral.ttf"
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [stix])
    assert "STIXGeneral" in families_for("\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}")
    assert not caplog.text
    families_for("\N{LINEAR B SYLLABLE B008 A}")
    assert "No installed font has \N{LINEAR B SYLLABLE B008 A}" in caplog.text

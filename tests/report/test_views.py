import numpy as np
import pandas as pd
import pytest

from cbexp.report.run_plots import curve_points
from cbexp.report.views import View, with_interval
from cbexp.stats import metrics


def test_latex_takes_no_command_from_a_cell():
    rows = pd.DataFrame({"gene_name": [r"\input{x} & $5% #1", "[a]^~"], "p": ["< 0.001", "n/a"]})
    lines = View("50% done", rows).as_latex().splitlines()
    assert r"\caption{50\% done}" in lines
    assert r"\begin{tabular}{lr}" in lines
    assert r"\textbackslash{}input\{x\} \& \$5\% \#1 & \textless{} 0.001 \\" in lines
    assert r"{[}a{]}\textasciicircum{}\textasciitilde{} & n/a \\" in lines


@pytest.mark.parametrize("size", [400, 20_000])
def test_the_drawn_curves_enclose_the_reported_areas(size):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=size)
    scores = (labels + rng.normal(size=size)).round()
    points = curve_points(labels, scores)
    assert len(points["recall"]) <= 501
    drawn = np.trapezoid(points["precision"], points["recall"])
    assert drawn == pytest.approx(metrics.pr_auc(labels, scores), abs=0.002)
    drawn = np.trapezoid(points["recall"], points["fall_out"])
    assert drawn == pytest.approx(metrics.roc_auc(labels, scores), abs=0.002)


def test_no_interval_is_printed_with_zero_width():
    assert with_interval(0.1, 0.0999, 0.1001) == "0.100"
    assert with_interval(0.1, 0.099, 0.101) == "0.100 [0.099, 0.101]"

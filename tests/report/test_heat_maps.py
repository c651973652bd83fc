import pandas as pd
import pytest

from cbexp.report.style import as_figure, render
from cbexp.studies.stress_test.report.network import _shap_boxes, levelled


def test_an_easy_fold_does_not_favour_the_points_that_it_tried():
    trials = pd.DataFrame({"repeat": 0, "fold": [0, 0, 1, 1], "pr_auc": [0.3, 0.4, 0.7, 0.8]})
    assert levelled(trials)["pr_auc"].tolist() == pytest.approx([0.5, 0.6, 0.5, 0.6])


def test_each_shap_box_stands_in_the_row_of_its_segment():
    medians = {("rest", "ST"): 1, ("stress", "QRS"): -2, ("clinical", "heart_rate"): 3}
    shap = pd.DataFrame(
        {"risk": risk, "patient": patient, "phase": phase, "segment": segment}
        | {"shap": scale * (median + patient)}
        for risk, scale in (("low", 1), ("high", 10))
        for patient in (-1, 0, 1)
        for (phase, segment), median in medians.items()
    )
    chart = _shap_boxes(shap, ["low", "high"])
    for panel, scale in zip(chart.panels, (1, 10), strict=True):
        drawn = {
            panel.y.names[round(y)]: x
            for bar in panel.marks[3::3]
            for x, y in zip(bar.x[::3], bar.y[::3], strict=True)
            if pd.notna(x)
        }
        assert drawn == {
            "rest: ST": scale,
            "stress: QRS": -2 * scale,
            "clinical: heart rate": 3 * scale,
        }
    assert render(as_figure(chart), "png").startswith(b"\x89PNG")

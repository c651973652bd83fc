import numpy as np
import pandas as pd

from cbexp.report.chart import Chart
from cbexp.report.panels import ranking_panels
from cbexp.report.style import as_figure


def test_in_a_file_the_legends_of_six_methods_cover_neither_curves_nor_labels():
    names = [f"method {number}" for number in range(6)]
    rows = pd.DataFrame(np.random.default_rng(0).random((40, 6)), columns=names)
    panels = ranking_panels("", rows.assign(label=[0, 1] * 20), {it: it for it in names}, names)
    plot = as_figure(Chart(panels))
    plot.draw_without_rendering()
    for panel in plot.axes:
        legend = panel.get_legend().get_window_extent()
        assert 0 <= legend.y0 < legend.y1 < panel.xaxis.label.get_window_extent().y0

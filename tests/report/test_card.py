import pandas as pd

from cbexp.report.card import _with_interval


def test_a_few_calls_that_are_all_right_get_no_interval():
    rows = pd.DataFrame({"label": [1, 1, 1, 1, 0, 0], "score": [0.95, 0.95, 0.95, 0.5, 0.5, 0.05]})
    rows = rows.assign(id=range(6), repeat=1, threshold_low=0.1, threshold_high=0.9)
    assert _with_interval("ppv", rows) == "1.000 [n/a]"
    assert _with_interval("tpr", rows) == "0.750 [0.250, 1.000]"

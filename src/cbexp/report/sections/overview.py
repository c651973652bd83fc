"""All runs side by side."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.colours import ORANGE
from cbexp.report.comparison import comparison_views
from cbexp.report.document import Block, Plot
from cbexp.report.marks import Line
from cbexp.report.panels import cell_marks
from cbexp.report.results import Contest, Results, mean_metric
from cbexp.stats.metrics import METRIC_TITLES

_MOST_CANDIDATES = 40
_SIDE_BY_SIDE = 3
_SMALLEST_SPAN = 0.05


def overview(results: Results) -> Iterator[Block]:
    contests = results.contests
    yield from comparison_views(results.comparison)
    if not results.is_ablation and sum(len(contest.candidates) for contest in contests) > 1:
        is_cut = len({name for each in contests for name in each.candidates}) > _MOST_CANDIDATES
        cut = f" Only the {_MOST_CANDIDATES} best by PR-AUC are drawn." if is_cut else ""
        yield Plot(
            "Groupings by algorithm",
            heat_map(contests),
            "Cross-validated figures, averaged over seeds. In each column, the darkest cell is the "
            "best and the selected model is outlined. Do not compare columns: each grouping has "
            f"its own chance level.{cut}",
        )


def heat_map(contests: list[Contest]) -> Chart:
    def table(measure: str) -> pd.DataFrame:
        return pd.DataFrame(
            {
                contest.name: {
                    name: mean_metric(runs, f"cv.{measure}")
                    for name, runs in contest.candidates.items()
                }
                for contest in contests
            }
        )

    ranking = table("pr_auc")
    measures = ["pr_auc", "tuned_mcc" if table("tuned_mcc").notna().any(axis=None) else "mcc"]
    order = (ranking.max() - ranking).mean(axis=1).sort_values().index[:_MOST_CANDIDATES]
    outlines = [
        _outline(column, list(order).index(contest.leader))
        for column, contest in enumerate(contests)
        if contest.run.selected and contest.leader in order
    ]
    panels = [_shaded(measure, table(measure).loc[order], outlines) for measure in measures]
    return Chart(panels, columns=2 if len(contests) <= _SIDE_BY_SIDE else 1)


def _outline(column: int, row: int) -> Line:
    left, right, top, bottom = column - 0.48, column + 0.48, row - 0.45, row + 0.45
    return Line([left, right, right, left, left], [top, top, bottom, bottom, top], ORANGE, width=3)


def _shaded(measure: str, values: pd.DataFrame, outlines: list[Line]) -> Panel:
    # A floor under the span keeps trifling differences from looking large.
    span = (values.max() - values.min()).clip(lower=_SMALLEST_SPAN)
    cells = cell_marks(values, 1 - (values.max() - values) / span)
    x, y = Axis(names=list(values.columns)), Axis(names=list(values.index))
    return Panel(METRIC_TITLES[measure], x, y, [*cells, *outlines], height=28)

"""Whether acting on the scores does more good than treating everyone or nobody."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.colours import GREY, INK
from cbexp.report.document import Block, Plot
from cbexp.report.marks import Line, line_style
from cbexp.report.results import Results, part_title
from cbexp.report.views import View, figure

_STRATEGIES = {"treat_all": "treat all", "treat_none": "treat none"}
_TABULATED = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.9)
_CAPTION = (
    "Suppose that everyone whose score reaches the threshold is treated. The net benefit is the "
    "share of rows that are treated rightly, minus the share treated wrongly times the odds of the "
    "threshold. The model is of use where its line lies above both “treat all” and “treat none”. "
    "A repeated cross-validation shows its first repeat."
)


def net_benefits(results: Results) -> Iterator[Block]:
    for contest, table in results.leaders_with("decision_curve"):
        run = contest.run
        titles = {"score": contest.leader, **run.comparator_titles}
        curves = {
            f"{part_title(str(part))} ({rows['n'].iloc[0]:,} rows)": _wide(rows)
            for part, rows in table.groupby("part", sort=False)
        }
        plot = Chart([_panel(title, wide, titles) for title, wide in curves.items()])
        yield Plot(f"{contest.title}: decision curve", plot, _CAPTION)
        shown = pd.concat(
            {title: wide[wide.index.isin(_TABULATED)] for title, wide in curves.items()},
            names=["data"],
        )
        shown = (
            shown.filter([*titles, *_STRATEGIES]).map(figure).rename(columns=titles | _STRATEGIES)
        )
        shown = shown.rename(index="{:.0%}".format, level="threshold").reset_index()
        yield View(f"{contest.title}: net benefit", shown)


def _wide(rows: pd.DataFrame) -> pd.DataFrame:
    """One column for each method, up to a little past the last threshold where any is of use."""
    wide = rows.pivot_table("net_benefit", "threshold", "method")
    last_useful = wide.index[(wide > 0).any(axis=1)].to_numpy().max(initial=0.05)
    return wide[wide.index <= 1.25 * last_useful]


def _panel(title: str, wide: pd.DataFrame, titles: dict[str, str]) -> Panel:
    looks = {method: line_style(place) for place, method in enumerate(titles)}
    looks |= {
        "treat_all": {"colour": GREY, "width": 1.3},
        "treat_none": {"colour": INK, "width": 1.3},
    }
    lines = [
        Line(wide.index, wide[method], label=name, **looks[method])
        for method, name in (titles | _STRATEGIES).items()
        if method in wide
    ]
    top = max(wide.max().max(), 0.01)
    return Panel(
        title, Axis("Risk threshold", 0), Axis("Net benefit", -0.2 * top, 1.1 * top), lines
    )

"""Odds ratios and survival, as tables and plots."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cbexp.report import colours
from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.marks import Line, Mark, band, line_style, steps, vertical
from cbexp.report.panels import dots_panel
from cbexp.report.views import View, p_value, with_interval

NOT_ESTIMABLE = "not estimable"
_COLOURS = {
    **dict.fromkeys(["disease-causing", "pathogenic"], colours.POSITIVE),
    **dict.fromkeys(["indeterminate", "uncertain"], colours.ORANGE),
    "benign": colours.NEGATIVE,
    **dict.fromkeys(["all variants", "genotype-negative"], colours.INK),
}
_OTHER_COLOURS = (colours.GREEN, colours.PURPLE, colours.SKY, colours.GREY)


def _ratios(table: pd.DataFrame, column: str) -> list[str]:
    return [
        NOT_ESTIMABLE if pd.isna(value) else with_interval(value, low, high, ".2f")
        for value, low, high in table[[column, "low", "high"]].to_numpy()
    ]


def _colours(groups: list[str]) -> list[str]:
    """A known group has the same colour in every plot."""
    others = [name for name in groups if name not in _COLOURS]
    return [
        _COLOURS.get(name) or _OTHER_COLOURS[others.index(name) % len(_OTHER_COLOURS)]
        for name in groups
    ]


def odds_ratio_view(table: pd.DataFrame, notes: list[str]) -> View:
    rows = table[["gene", "group"]].assign(
        **{
            "case carriers": table["case_carriers"].map("{:,.0f}".format),
            "control carriers": table["control_carriers"]
            .map("{:,.1f}".format)
            .str.removesuffix(".0"),
            "odds ratio [95%]": _ratios(table, "odds_ratio"),
            "interval": table["method"].replace(NOT_ESTIMABLE, ""),
        }
    )
    empty = "Where one side has no carrier, the estimate is 0 or ∞ and the interval is exact."
    return View("Odds ratios", rows, [*notes, empty])


def odds_ratio_plot(table: pd.DataFrame) -> Chart:
    genes, groups = list(table["gene"].unique()), list(table["group"].unique())
    ends = table[["low", "high"]].replace([0, np.inf], np.nan).stack().dropna()
    least, most = np.min([*ends, 1]) / 2, np.max([*ends, 1]) * 2
    # An open end runs off the axis, and its estimate is not drawn.
    drawn = table.assign(
        estimate=table["odds_ratio"].replace([0, np.inf], np.nan),
        low=table["low"].clip(lower=least),
        high=table["high"].clip(upper=most),
    )
    series = {name: drawn[drawn["group"] == name].set_index("gene") for name in groups}
    x = Axis("Odds ratio, with its 95% interval", least, most, is_log=True)
    return Chart(
        [dots_panel("", x, genes, series, colours=_colours(groups), beneath=[vertical(1)])]
    )


def survival_views(groups: pd.DataFrame, pairs: pd.DataFrame, notes: list[str]) -> list[View]:
    risks = groups[["group", "patients", "events"]].assign(
        **{
            f"risk by {groups['by'].iloc[0]:g}, % [95%]": [
                with_interval(risk, low, high, ".1f")
                for risk, low, high in 100 * groups[["risk", "risk_low", "risk_high"]].to_numpy()
            ]
        }
    )
    tests = pairs[["group", "reference"]].assign(
        **{
            "hazard ratio [95%]": _ratios(pairs, "hazard_ratio"),
            "Cox p": pairs["p_value"].map(p_value),
            "log-rank p": pairs["log_rank_p"].map(p_value),
        }
    )
    caution = "Ratios come from one Cox model with no other covariate. P-values are not adjusted."
    return [View("Risk of an event", risks, notes), View("Hazard ratios", tests, [caution])]


def _survival_panel(title: str, curves: pd.DataFrame, groups: pd.DataFrame, time: str) -> Panel:
    names, sizes = list(groups["group"]), groups["patients"]
    marks: list[Mark] = []
    for place, (name, size, colour) in enumerate(zip(names, sizes, _colours(names), strict=True)):
        own = curves[curves["group"] == name]
        x, survival, low, high = steps(own["time"], own["survival"], own["low"], own["high"])
        look = line_style(place, colour=colour, label=f"{name} ({size:,})")
        marks += [band(x, low, high, colour, opacity=0.1), Line(x, survival, **look)]
    return Panel(title, Axis(time, 0), Axis("Free of events", 0, 1.02), marks, height=280)


def survival_plot(analyses: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]], time: str) -> Chart:
    """One panel of Kaplan-Meier curves for each titled pair of curves and groups."""
    return Chart([_survival_panel(title, *tables, time) for title, tables in analyses.items()])


def hazard_plot(pairs: pd.DataFrame) -> Chart:
    names = list(pairs["group"] + " against " + pairs["reference"])
    series = {"": pairs.assign(estimate=pairs["hazard_ratio"]).set_axis(names)}
    x = Axis("Hazard ratio, with its 95% interval", is_log=True)
    return Chart([dots_panel("", x, names, series, beneath=[vertical(1)])])

"""The ten subgroups, and whether the score works differently in any of them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cbexp.report.chart import Axis, Chart
from cbexp.report.colours import INK
from cbexp.report.document import Block, Plot
from cbexp.report.marks import vertical
from cbexp.report.panels import dots_panel
from cbexp.report.results import Results, part_title
from cbexp.report.views import View, p_value, percent, with_interval
from cbexp.studies.stress_test.report.cohorts import AREA_TITLES
from cbexp.studies.stress_test.report.shared import (
    MODEL,
    candidates_with,
    leaders_with,
    method_titles,
)

_MARKS = {"cardiologist": "*", "network": "◊"}
_NOTES = [
    "AUROC is the area under the ROC curve, and AUPRC that under the precision-recall curve. Each "
    "is a mean ± standard deviation over resamples of the patients. Names in brackets are other "
    "methods.",
    "The lead is the model's figure minus the cardiologist's, with a 95% interval from a paired "
    "bootstrap of the patients. Judge the model by this.",
    "KS p and the stars are given only because the CARPE paper has them. They come from a "
    "one-sided Kolmogorov-Smirnov test of the resamples against the cardiologist's. One, two or "
    "three stars mean that p times 30 is below 0.05, 0.01 or 0.001. Diamonds compare a "
    "collaborative model with its network in the same way, with p times 10. These p-values fall "
    "as resamples are added, so they say nothing about patients.",
    "With under five patients in a class, there is no interval and no p.",
]


def subgroup_results(results: Results) -> Iterator[Block]:
    rows, parts = [], []
    for title, _, table in candidates_with(results, "subgroups"):
        first = table.iloc[0]
        inside = ", within sites" if first.get("within_sites") else ""
        parts.append(part_title(first["part"]).lower() + inside)
        rows += [_row(title, MODEL, own) for _, own in table.groupby("subgroup", sort=False)]
    for _, run, table in leaders_with(results, "subgroups"):
        for subgroup, method in _others(table)[["subgroup", "method"]].drop_duplicates().to_numpy():
            own = table[table["subgroup"] == subgroup]
            rows.append(_row(f"({method_titles(run)[method]})", method, own))
    if not rows:
        return
    listed = pd.DataFrame(rows).fillna("")
    listed = listed.iloc[np.argsort(pd.factorize(listed["subgroup"])[0], kind="stable")]
    where = " and ".join(dict.fromkeys(parts))
    yield View(f"Subgroups, AUROC: {where}", listed.filter(regex="^(?!AUPRC)"), _NOTES)
    yield View(f"Subgroups, AUPRC: {where}", listed.filter(regex="^(?!AUROC)"))
    for title, run, table in leaders_with(results, "subgroups"):
        if len(others := _others(table)):
            caption = "The model minus each other method, with 95% paired patient-level intervals."
            yield Plot(
                f"Lead in each subgroup: {title}", _leads(others, method_titles(run)), caption
            )
    yield from _interactions(results)


def _others(table: pd.DataFrame) -> pd.DataFrame:
    """The guideline scores apply only without a history of CAD, so they are shown only there."""
    guideline = table["method"].str.startswith(("esc", "consortium"))
    home = "no CAD history" if (table["subgroup"] == "no CAD history").any() else "everyone"
    return table[(table["method"] != MODEL) & (~guideline | (table["subgroup"] == home))]


def _row(title: str, method: str, subgroup: pd.DataFrame) -> dict[str, str]:
    first = subgroup[subgroup["method"] == method].iloc[0]
    row = {"subgroup": first["subgroup"], "method": title, "n": f"{first['n']:,}"}
    row["positive (%)"] = percent(first["prevalence"])
    for metric, name in AREA_TITLES.items():
        by_method = subgroup[subgroup["metric"] == metric].set_index("method")
        own = by_method.loc[method]
        row[name] = f"{own['mean']:.2f} ± {_known(own['std'], '.2f')}"
        if method != MODEL and own["n"] < by_method["n"].max():
            row[name] += f" (model on these: {own['value'] + own['lead']:.2f})"
        rivals = by_method.index.intersection(list(_MARKS)) if method == MODEL else []
        row[name] += "".join(_MARKS[rival] * int(by_method.loc[rival, "stars"]) for rival in rivals)
        if "cardiologist" in rivals:
            against = by_method.loc["cardiologist"]
            lead, low, high = against[["lead", "lead_low", "lead_high"]]
            row[f"{name} KS p"] = _known(against["ks_p"], ".1e")
            row[f"{name} lead"] = with_interval(lead, low, high, "+.2f")
            if pd.isna(low):
                row[f"{name} lead"] += " [n/a]"
    return row


def _known(value: float, form: str) -> str:
    return "n/a" if pd.isna(value) else format(value, form)


def _leads(others: pd.DataFrame, titles: dict[str, str]) -> Chart:
    names = list(others["subgroup"].unique())
    leads = others.set_index("subgroup").assign(
        estimate=pd.col("lead"), low=pd.col("lead_low"), high=pd.col("lead_high")
    )
    panels = []
    for metric, name in AREA_TITLES.items():
        methods = leads[leads["metric"] == metric].groupby("method", sort=False)
        series = {titles[str(method)]: own for method, own in methods}
        x = Axis(f"The model's lead in {name}")
        panels.append(dots_panel(name, x, names, series, beneath=[vertical(0, INK)]))
    return Chart(panels)


def _interactions(results: Results) -> Iterator[View]:
    for title, _, table in leaders_with(results, "interaction"):
        rows = pd.DataFrame(
            {
                "subgroup": row.subgroup,
                "against": row.against,
                "n": f"{row.n:,}",
                "interaction [95%]": with_interval(row.effect, row.low, row.high, "+.2f"),
                "p": p_value(row.p),
            }
            for row in table.itertuples()
        )
        note = (
            "An interaction above 0 means that the score tells more about disease in the subgroup "
            "than in the patients it is set against. Its unit is the log-odds of disease for one "
            "standard deviation of the score's log-odds. No p is adjusted for the number of tests."
        )
        yield View(f"Interactions: {title}", rows, [note])

"""The paper's figures beside ours, as people read them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pandas as pd

from cbexp.report.chart import Chart
from cbexp.report.colours import VERMILION
from cbexp.report.document import Finding
from cbexp.report.marks import vertical
from cbexp.report.panels import ranking_panels
from cbexp.report.views import View
from cbexp.studies.variants.report.strata import gene_accuracy_panel

_MARKS = {"matching": "", "erratum": " †", "differing": " *", "not computable": " ‡"}
KEY = (
    "In each table, an unmarked figure of ours matches the printed one. † is a known erratum, * "
    "differs, and ‡ cannot be computed as the paper did. A model trained afresh matches when the "
    "printed figure lies within its 95% bootstrap interval. A column p tests CardioBoost against "
    "the better of M-CAP and REVEL."
)


def unexplained(checks: pd.DataFrame) -> pd.DataFrame:
    return checks[(checks["status"] == "differing") & (checks["reason"] == "")]


def conclusion(checks: pd.DataFrame) -> Finding:
    counts, faults = checks["status"].value_counts(), len(unexplained(checks))
    compared = len(checks) - counts.get("not computable", 0)
    return Finding(
        f"{counts.get('matching', 0)} of {compared} recomputed figures match the paper, and "
        + (f"no explanation is known for {faults}" if faults else "every difference is explained"),
        [
            f"Known errata of the paper: {counts.get('erratum', 0)}.",
            f"Other differences: {counts.get('differing', 0)}.",
            f"Not computable from the distributed data and this store: {len(checks) - compared}.",
        ],
    )


def summary_views(checks: pd.DataFrame) -> list[View]:
    """The count of each status in each table, and then the figures that differ."""
    counts = checks.groupby(["item", "title"], sort=False)["status"].value_counts().unstack()
    order = pd.MultiIndex.from_frame(checks[["item", "title"]].drop_duplicates())
    counts = counts.reindex(order, columns=list(_MARKS)).astype("Int64").astype("str").fillna("")
    views = [
        View("Printed figures by status", counts.reset_index(), [conclusion(checks).title + "."])
    ]
    differing = checks[checks["status"] == "differing"]
    if len(differing):
        shown = differing[["item", "row", "column", "published", "recomputed", "reason"]]
        views.append(View("Differences", shown.replace({"reason": {"": "UNEXPLAINED"}})))
    return views


def item_view(checks: pd.DataFrame) -> View:
    """One table in the paper's layout, with our line under each printed one."""
    marks = checks["status"].map(_MARKS)
    lines = {"paper": checks["published"], "ours": (checks["recomputed"] + marks).str.strip()}
    cells = pd.DataFrame(lines).set_axis(pd.MultiIndex.from_frame(checks[["row", "column"]]))
    places = pd.MultiIndex.from_product([checks["row"].unique(), lines], names=["figure", "from"])
    wide = cells.stack().unstack("column").reindex(places, columns=_column_order(checks))
    table = wide.fillna("").reset_index()
    reasons = (marks + " " + checks["reason"]).str.strip()[checks["reason"] != ""]
    return View(
        f"{checks['item'].iloc[0]}: {checks['title'].iloc[0]}", table, list(reasons.unique())
    )


def _column_order(checks: pd.DataFrame) -> list[str]:
    """That of the fullest row, since the others have gaps."""
    fullest = (
        checks["row"].map(checks["row"].value_counts()).sort_values(ascending=False, kind="stable")
    )
    return list(checks.loc[fullest.index, "column"].unique())


def ranking_plot(holdouts: Mapping[str, pd.DataFrame], tools: Sequence[str]) -> Chart:
    titles = {tool: tool for tool in tools}
    pairs = (ranking_panels(name, rows, titles, list(tools)) for name, rows in holdouts.items())
    return Chart([panel for pair in pairs for panel in pair], columns=2)


def gene_plot(tables: Mapping[str, pd.DataFrame]) -> Chart:
    panels = []
    for name, genes in tables.items():
        overall = vertical(
            genes["right"].sum() / genes["confident"].sum(), VERMILION, dashes=(4, 2)
        )
        panels.append(gene_accuracy_panel(name, {"": genes[genes["n"] > 1]}, [overall]))
    return Chart(panels)

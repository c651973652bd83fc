"""Who the patients are, and how an external cohort differs from them."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.document import Block, Plot
from cbexp.report.panels import ROW, box_marks
from cbexp.report.results import Results, part_title
from cbexp.report.views import View, figure, percent
from cbexp.studies.stress_test.report.shared import leaders_with, method_titles

AREA_TITLES = {"roc_auc": "AUROC", "pr_auc": "AUPRC"}


def patients(results: Results) -> Iterator[Block]:
    for title, run, table in leaders_with(results, "cohort"):
        described = table.assign(
            text=table.apply(_describe, axis=1), part=table["part"].map(_title)
        )
        wide = described.pivot_table("text", "variable", "part", aggfunc="first", sort=False)
        sizes = described.groupby("part")[["n", "missing"]].first().sum(axis=1)
        wide = wide.rename(columns=lambda part, sizes=sizes: f"{part} (n = {sizes[part]:,})")
        notes = [
            "A number shows its median [quartiles], and a yes-or-no variable its share of yes."
        ]
        if len(excluded := results.table(run, "excluded")):
            notes.append(f"{len(excluded):,} rows were left out; the run's excluded.csv says why.")
        yield View(f"Cohort characteristics: {title}", wide.reset_index(), notes)


def external(results: Results) -> Iterator[Block]:
    for title, run, table in leaders_with(results, "external"):
        rows = pd.DataFrame(
            {
                "cohort": part_title(row.part),
                "method": method_titles(run)[row.method],
                "n": f"{row.n:,}",
                "positive (%)": percent(row.prevalence),
                "metric": AREA_TITLES[row.metric],
                "as it is": figure(row.value),
                "matched": f"{figure(row.matched)} ± {figure(row.matched_std)}",
            }
            for row in table.itertuples()
        )
        note = (
            "AUPRC depends on the share of positives. So in the column “matched”, patients are "
            "drawn again until that share equals the development cohort's "
            f"({percent(table['matched_prevalence'].iloc[0])}%). The ± covers only that drawing."
        )
        yield View(f"External validation: {title}", rows, [note])
        measured = results.table(run, "cohort").dropna(subset="median")
        if len(measured):
            caption = "Boxes show the quartiles, and whiskers the 5th and 95th percentiles."
            yield Plot(f"Variable distributions: {title}", _boxes(measured), caption)


def _title(part: str) -> str:
    return "Development" if part == "train" else part_title(part)


def _describe(row: pd.Series) -> str:
    if not row["n"]:
        return "n/a"
    missing = f", {row['missing']:,} missing" if row["missing"] else ""
    if pd.notna(row["share"]):
        return f"{percent(row['share'])}%{missing}"
    return f"{row['median']:.4g} [{row['q1']:.4g}, {row['q3']:.4g}]{missing}"


def _boxes(measured: pd.DataFrame) -> Chart:
    panels = []
    for name, rows in measured.groupby("variable", sort=False):
        marks = box_marks(rows.rename(columns={"p05": "low", "p95": "high"}), range(len(rows)))
        cohorts = Axis(names=list(rows["part"].map(_title)))
        panels.append(Panel(str(name).replace("_", " "), Axis(), cohorts, marks, ROW))
    return Chart(panels)

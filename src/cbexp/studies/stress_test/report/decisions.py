"""Ruling out, calibration, and how far the training patients flatter a model."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.report.chart import Chart, Panel, unit_axis
from cbexp.report.colours import VERMILION
from cbexp.report.document import Block, Plot
from cbexp.report.marks import Dots, Line, Mark, band, line_style, vertical
from cbexp.report.panels import DIAGONAL
from cbexp.report.results import Results, part_title
from cbexp.report.views import View, percent
from cbexp.studies.stress_test.report.shared import (
    MODEL,
    candidates_with,
    leaders_with,
    method_titles,
)
from cbexp.tracking.records import RunRecord

_MEASURES = {
    "ruled_out": "ruled out",
    "sensitivity": "sensitivity",
    "npv": "NPV",
    "specificity": "specificity",
    "ppv": "PPV",
    "f1": "F1",
    "accuracy": "accuracy",
}
_SHOWN = [MODEL, "cardiologist", f"{MODEL}_beside_cardiologist"]
_TRAINING = "Training"


def rule_out(results: Results) -> Iterator[Block]:
    for title, run, table in leaders_with(results, "rule_out"):
        part = _tested_part(table)
        table = table[(table["part"] == part) & table["method"].isin(_SHOWN)]
        rows = table[["subgroup"]].assign(
            method=table["method"].map(method_titles(run)),
            **{"risk below": table["threshold"].map("{:.0%}".format)},
            missed=table["missed"],
            **{name: table[column].map(percent) for column, name in _MEASURES.items()},
        )
        everyone = table["subgroup"] == "everyone"
        where = f"{title}, {part_title(part).lower()}"
        note = (
            "A patient is ruled out if the predicted risk is below the threshold. “Missed” counts "
            "the patients with disease who would be ruled out. The other figures are in per cent."
        )
        yield View(f"Rule-out: {where}", rows[everyone].drop(columns="subgroup"), [note])
        if (highest := ~everyone & (table["threshold"] == table["threshold"].max())).any():
            note = "The run's file rule_out.csv also has the other thresholds, methods and data."
            yield View(f"Rule-out by subgroup: {where}", rows[highest], [note])


def calibration(results: Results) -> Iterator[Block]:
    for title, run, table in leaders_with(results, "calibration"):
        part = _tested_part(table)
        cardiologist = table[(table["part"] == "cv") & (table["method"] == "cardiologist")]
        sides = {
            _TRAINING: pd.concat([results.table(run, "training_calibration"), cardiologist]),
            part_title(part): table[(table["part"] == part) & table["method"].isin(_SHOWN)],
        }
        cohorts = list(sides[_TRAINING]["cohort"].unique())
        panels = [
            _calibration_panel(f"{name}: {cohort}", rows[rows["cohort"] == cohort], run)
            for name, rows in sides.items()
            for cohort in cohorts
        ]
        plot = Chart(panels, columns=max(len(cohorts), 2))
        caption = (
            "A well-calibrated score follows the diagonal. Bands are 95% intervals. Dotted lines "
            "mark the rule-out thresholds of 5, 10 and 15%."
        )
        yield Plot(f"Calibration in training and in test: {title}", plot, caption)


def training_against_test(results: Results) -> Iterator[Block]:
    shown = list(candidates_with(results, "training_roc"))
    if not shown:
        return
    panels = []
    for title, run, training in shown:
        tested = results.table(run, "roc").query("method == @MODEL").groupby("part", sort=False)
        curves = {_TRAINING: training} | {part_title(part): rows for part, rows in tested}
        lines = [
            Line(
                rows["false_positive_rate"],
                rows["sensitivity"],
                label=f"{name}: {rows['roc_auc'].iloc[0]:.2f}",
                **line_style(position),
            )
            for position, (name, rows) in enumerate(curves.items())
        ]
        panels.append(Panel(title, unit_axis("1 − specificity"), unit_axis("Sensitivity"), lines))
    caption = (
        "ROC curves. If the one for the training patients lies far above the others, the model "
        "overfits. Each legend gives the AUROC of all patients together, whatever their site."
    )
    yield Plot("Training against test", Chart(panels, 2 if len(panels) == 4 else 3), caption)


def _tested_part(table: pd.DataFrame) -> str:
    return "holdout" if (table["part"] == "holdout").any() else "cv"


def _calibration_panel(title: str, rows: pd.DataFrame, run: RunRecord) -> Panel:
    marks: list[Mark] = [DIAGONAL, vertical([0.05, 0.1, 0.15], VERMILION, dashes=(1, 2))]
    for position, method in enumerate(_SHOWN):
        if len(own := rows[rows["method"] == method]):
            x, y, look = own["predicted"], own["observed"], line_style(position)
            marks += [
                band(x, own["low"], own["high"], look["colour"]),
                Line(x, y, label=method_titles(run)[method], **look),
                Dots(x, y, look["colour"], size=5),
            ]
    return Panel(title, unit_axis("Predicted risk"), unit_axis("Observed risk"), marks)

"""How a network's lead and loss weights were chosen, and what it looks at."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.colours import SILVER, VERMILION
from cbexp.report.document import Block, Plot
from cbexp.report.marks import Line, Mark, line_style, vertical
from cbexp.report.panels import ROW, box_marks, cell_marks
from cbexp.report.results import Results
from cbexp.studies.stress_test.report.shared import candidates_with

_LEAD, _PIPELINE = "transformer.lead", "transformer.preprocessing"
_WEIGHTS = ["rest_weight", "stress_weight", "type_weight"]
_SEGMENTS = ["P", "PR", "QRS", "ST", "T", "TP"]
_LEVELLED = (
    "Figures are AUPRC on the inner folds, and darker is better. Some outer folds are easier than "
    "others, so each is shifted to the common mean before they are averaged."
)


def search(results: Results) -> Iterator[Block]:
    for title, _, trials in candidates_with(results, "trials"):
        trials = levelled(trials.dropna(subset="pr_auc"))
        first = trials[trials["stage"] == 1] if "stage" in trials else trials
        if {_LEAD, _PIPELINE} <= set(first):
            plot = Chart([_heat_map("", first, _PIPELINE, _LEAD, first["pr_auc"])])
            caption = f"Each cell is the best over the other settings. {_LEVELLED}"
            yield Plot(f"Lead and preprocessing: {title}", plot, caption)
        if set(_WEIGHTS) <= set(trials):
            caption = f"The search's second stage. An empty cell was not tried. {_LEVELLED}"
            yield Plot(
                f"Loss weights: {title}", _loss_weights(trials[trials["stage"] == 2]), caption
            )


def levelled(trials: pd.DataFrame) -> pd.DataFrame:
    """Move each fold to the common mean. Folds try different points, and some folds are easier."""
    fold_means = trials.groupby(["repeat", "fold"])["pr_auc"].transform("mean")
    return trials.assign(pr_auc=trials["pr_auc"] - fold_means + trials["pr_auc"].mean())


def _loss_weights(trials: pd.DataFrame) -> Chart:
    trials = trials.assign(**{name: pd.Categorical(trials[name]) for name in _WEIGHTS})
    leads = trials[_LEAD] if _LEAD in trials else pd.Series("", trials.index)
    columns = trials["type_weight"].nunique()
    groups = trials.groupby([pd.Categorical(leads), "type_weight"], observed=False)
    shown = [(lead, weight) for lead, weight in groups.size().index]
    panels = [
        _heat_map(
            f"{lead}, type weight {weight:g}".removeprefix(", "),
            trials[(leads == lead) & (trials["type_weight"] == weight)],
            "rest_weight",
            "stress_weight",
            trials["pr_auc"],
        )
        for lead, weight in shown
    ]
    return Chart(panels, columns)


def _heat_map(title: str, trials: pd.DataFrame, rows: str, columns: str, scale: pd.Series) -> Panel:
    best = trials.groupby([rows, columns, "repeat", "fold"])["pr_auc"].max()
    table = best.groupby([rows, columns], observed=False).mean().unstack()
    shades = (table - scale.min()) / (scale.max() - scale.min() or 1)
    x, y = (
        Axis(name.removeprefix("transformer.").replace("_", " "), names=list(map(str, levels)))
        for name, levels in ((columns, table.columns), (rows, table.index))
    )
    return Panel(title, x, y, cell_marks(table, shades, digits=2), height=30)


def attribution(results: Results) -> Iterator[Block]:
    for title, run, shap in candidates_with(results, "shap"):
        if risks := [risk for risk in ("low", "high") if (shap["risk"] == risk).any()]:
            plot = _shap_boxes(shap, risks)
            caption = (
                "How much each segment of the ECG, or each clinical variable, moves the network's "
                "score (SHAP values of one sequence). Above zero raises the risk. Each segment has "
                "an offset of its own, so compare it between the two groups of patients."
            )
            if "refitted" in shap and shap["refitted"].any():
                caption += " With no hold-out, the network was refitted without these patients."
            yield Plot(f"SHAP by phase and wave segment: {title}", plot, caption)
        if len(beats := results.table(run, "aligned_beats")):
            caption = (
                "Grey lines are the beats that move the score most, aligned by dynamic time "
                "warping. The red line is their mean."
            )
            yield Plot(f"Beats behind the scores: {title}", _aligned_beats(beats), caption)


def _shap_boxes(shap: pd.DataFrame, risks: list[str]) -> Chart:
    places = [
        (phase, segment)
        for phase, rows in shap.groupby("phase", sort=False)
        for segment in (rows["segment"].unique() if phase == "clinical" else _SEGMENTS)
    ]
    boxes = shap.groupby(["risk", "phase", "segment"])["shap"].apply(_tukey_box).unstack()
    least, most = min(boxes["low"].min(), 0), max(boxes["high"].max(), 0)
    margin = 0.05 * (most - least) or 1
    x = Axis("SHAP value (log-odds)", least - margin, most + margin)
    y = Axis(names=[f"{phase}: {segment.replace('_', ' ')}" for phase, segment in places])
    panels = []
    for risk in risks:
        own = boxes.loc[risk].reindex(places).assign(place=range(len(places)))
        marks: list[Mark] = [vertical(0)]
        for position, (_, rows) in enumerate(own.groupby(level=0, sort=False)):
            marks += box_marks(rows, rows["place"], line_style(position)["colour"])
        patients = shap.loc[shap["risk"] == risk, "patient"].nunique()
        panels.append(Panel(f"{patients} patients at {risk} predicted risk", x, y, marks, ROW))
    return Chart(panels)


def _tukey_box(values: pd.Series) -> pd.Series:
    """The whiskers reach the furthest values within 1.5 box lengths of the box."""
    q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
    near = [q1, q3, *values[values.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))]]
    return pd.Series({"low": min(near), "q1": q1, "median": median, "q3": q3, "high": max(near)})


def _aligned_beats(beats: pd.DataFrame) -> Chart:
    x, panels = Axis("ms from the QRS peak"), []
    y = Axis("mV", beats["millivolts"].min() - 0.05, beats["millivolts"].max() + 0.05)
    for name, rows in beats.groupby("set", sort=False):
        traces = rows.pivot(index="ms", columns="beat", values="millivolts")
        lines = [Line(traces.index, trace, SILVER, width=0.6) for _, trace in traces.items()]
        mean = Line(traces.index, traces.mean(axis=1), VERMILION, width=2.6)
        panels.append(Panel(f"{name} ({traces.shape[1]} beats)", x, y, [*lines, mean]))
    return Chart(panels)

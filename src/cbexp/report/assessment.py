"""An evaluation, for the terminal and as a page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cbexp.evaluation.assessment import CALL_SHARES, STRATUM, WITHIN, Assessment
from cbexp.report.chart import Chart
from cbexp.report.document import Block, Document, Finding, Plot
from cbexp.report.leads import LeadVerdict
from cbexp.report.panels import calibration_panel, ranking_panels
from cbexp.report.views import View, figure, p_value, with_interval
from cbexp.stats.metrics import LOSSES, METRIC_TITLES
from cbexp.stats.paired import Difference

_VERDICTS = {
    LeadVerdict.AHEAD: "model better",
    LeadVerdict.BEHIND: "model worse",
    LeadVerdict.WITHIN_NOISE: "within noise",
    LeadVerdict.UNTESTED: "no interval",
}
_CALL_TITLES = ("Called", "Right", "TPR", "TNR", "PPV", "NPV")
_WITH_INTERVALS = ("tpr", "tnr", "ppv", "npv")  # More would not fit the page.


def assessment_answer(found: Assessment) -> list[str]:
    """For the terminal: one sentence a model, with its ROC-AUC."""
    marked = ["The data is SIMULATED."] if found.about["simulated"] else []
    headlines = [f"{_answer(found, model).title}." for model in found.models]
    caution = ["Read the CAUTION below before you use this."] if found.cautions else []
    return marked + headlines + caution


def assessment_views(found: Assessment) -> list[View]:
    """For the terminal. The cautions stand under the figures that they concern."""
    views = [_own_figures(found), _left_out(found), *_leads(found), *_calls(found, intervals=False)]
    return [view.marked(found.about["simulated"]) for view in views if len(view.rows)]


def assessment_report(found: Assessment) -> Document:
    about = found.about
    sections: dict[str, list[Block]] = {
        "The answer": [*(_answer(found, model) for model in found.models), _own_figures(found)],
        "Rows left out": [_left_out(found) if len(found.left_out) else "No row was left out."],
        "On shared rows": [*_leads(found)],
        "Ranking and calibration": [_curves(found, model) for model in found.models],
        "Calls": [*_calls(found, intervals=True)],
        f"Each {about['within']}": [*_strata(found)],
        "Notes": list(about["notes"]),
    }
    document = Document(
        title=f"Evaluation on {about['file']}",
        facts={
            **({"Evaluation": found.run_id} if found.run_id else {}),
            "Models": "; ".join(about["models"]),
            **{name: str(value) for name, value in about["settings"].items()},
        },
        sections={title: blocks for title, blocks in sections.items() if blocks},
        warning=" ".join(found.cautions),
    )
    return document.marked_simulated() if about["simulated"] else document


def _title(found: Assessment, metric: str) -> str:
    return f"ROC-AUC within {found.about['within']}s" if metric == WITHIN else METRIC_TITLES[metric]


def _rows(record: Any) -> str:
    return f"{record.n:,} ({record.n_positive:,})"


def _verdict(record: Any) -> LeadVerdict:
    if record.metric in LOSSES:
        return LeadVerdict.of(Difference(-record.lead, -record.lead_high, -record.lead_low))
    return LeadVerdict.of(Difference(record.lead, record.lead_low, record.lead_high))


def _own(found: Assessment, model: str) -> dict[str, Any]:
    figures = found.figures
    own = figures[(figures["model"] == model) & figures["against"].isna()]
    return {str(record.metric): record for record in own.itertuples()}


def _against_chance(area: Any) -> str:
    if np.isnan(area.low):
        return "no interval"
    return (
        "above chance" if area.low > 0.5 else "below chance" if area.high < 0.5 else "may be chance"
    )


def _answer(found: Assessment, model: str) -> Finding:
    area, figures = _own(found, model)["roc_auc"], found.figures
    leads = figures[(figures["model"] == model) & figures["against"].notna()]
    reasons = [
        f"Against {lead.against}, on {lead.n:,} shared rows, ROC-AUC differs by "
        f"{with_interval(lead.lead, lead.lead_low, lead.lead_high, '+.3f')}: "
        f"{_VERDICTS[_verdict(lead)]}."
        for lead in list[Any](leads[leads["metric"] == "roc_auc"].itertuples())
    ]
    return Finding(
        f"{model} has a ROC-AUC of {with_interval(area.value, area.low, area.high)} on "
        f"{area.n:,} rows of {found.about['file']} ({_against_chance(area)})",
        reasons,
    )


def _own_figures(found: Assessment) -> View:
    columns, shown = {}, [_own(found, model) for model in found.models]
    names = dict.fromkeys(name for own in shown for name in own)
    for model, own in zip(found.models, shown, strict=True):
        cells = {name: with_interval(r.value, r.low, r.high) for name, r in own.items()}
        columns[model] = {
            "Rows (positive)": _rows(own["roc_auc"]),
            **{_title(found, name): cells.get(name, "n/a") for name in names},
            "Ranking": _against_chance(own["roc_auc"]),
        }
    table = pd.DataFrame(columns).rename_axis("Measure").reset_index()
    notes = ["Brackets hold 95% intervals. PR-AUC's chance level is the share of positives."]
    if any(len(found.shared(model)) > len(found.shared(*found.models)) for model in found.models):
        notes.append("The models are judged on different rows here. Compare them on shared rows.")
    notes += [f"CAUTION: {caution}" for caution in found.cautions]
    return View(f"Results on {found.about['file']}", table, notes)


def _left_out(found: Assessment) -> View:
    counts = found.left_out[found.left_out["model"].isin(found.models)]
    table = counts.assign(rows=counts["rows"].map("{:,}".format)).rename(columns=str.capitalize)
    if len(found.models) == 1:
        table = table.drop(columns="Model")
    return View(f"Left out, of {len(found.rows) + found.about['outside']:,} rows", table)


def _leads(found: Assessment) -> Iterator[View]:
    leads = found.figures.dropna(subset="against")
    for model, own in leads.groupby("model", sort=False):
        records = [
            {
                "Against": lead.against,
                "Rows (positive)": _rows(lead),
                "Measure": _title(found, lead.metric),
                "Model": figure(lead.value),
                "Other": figure(lead.other),
                "Difference": with_interval(lead.lead, lead.lead_low, lead.lead_high, "+.3f"),
                "p": "" if np.isnan(lead.p) else p_value(lead.p),
                "Verdict": _VERDICTS[_verdict(lead)],
            }
            for lead in list[Any](own.itertuples())
        ]
        note = (
            "Each pair is measured on the rows that both score. A lower Brier score is better. p "
            "is from DeLong's test. Nothing is adjusted for the number of comparisons."
        )
        yield View(f"{model} against other scores", pd.DataFrame(records), [note])


def _calls(found: Assessment, intervals: bool) -> Iterator[View]:
    def cell(record: Any, name: str) -> str:
        is_shown = intervals and name in _WITH_INTERVALS
        low, high = (record[f"{name}_{end}"] if is_shown else np.nan for end in ("low", "high"))
        return with_interval(100 * record[name], 100 * low, 100 * high, ".1f")

    for model, own in found.calls.groupby("model", sort=False):
        # The model's line stands above each comparator's, unless that has all of its rows too.
        is_whole = own["n"] == own["n"].max()
        is_repeat = (own["score"] == model) & is_whole & is_whole.shift(fill_value=False)
        records = [
            {
                "Score": "the model" if record["score"] == model else record["score"],
                "Thresholds": record["thresholds"],
                "Rows (positive)": _rows(record),
                **{
                    t: cell(record, name) for name, t in zip(CALL_SHARES, _CALL_TITLES, strict=True)
                },
            }
            for _, record in own[~is_repeat].iterrows()
        ]
        note = (
            "All figures are percentages. Called is the share of rows with a high or a low call. "
            "Right is the share of those calls that are right. TPR (sensitivity) and TNR "
            "(specificity) count an indeterminate row as missed. PPV and NPV hold only at this "
            "file's share of positives."
        )
        yield View(f"{model}: calls", pd.DataFrame(records), [note])


def _strata(found: Assessment) -> Iterator[View]:
    for model, own in found.strata.groupby("model", sort=False):
        records = [
            {
                found.about["within"].capitalize(): getattr(record, STRATUM),
                "Rows (positive)": _rows(record),
                "ROC-AUC": with_interval(record.value, record.low, record.high),
            }
            for record in list[Any](own.itertuples())
        ]
        note = "ROC-AUC needs both classes, and an interval five rows of each."
        yield View(f"{model} in each {found.about['within']}", pd.DataFrame(records), [note])


def _curves(found: Assessment, model: str) -> Plot:
    """Beside the other scores that cover nearly all of the model's rows, on the rows of all."""
    own = found.shared(model)
    order = list(dict.fromkeys([model, *found.models, *found.about["comparators"]]))
    drawn = [name for name in order if own[name].notna().mean() >= 0.9]
    if found.shared(*drawn)["label"].nunique() < 2:
        drawn = [model]
    rows = found.shared(*drawn)
    name = f"{len(rows):,} rows"
    ranked = ranking_panels(name, rows, {column: column for column in drawn}, order)
    calibration = calibration_panel("The model", rows[["label"]].assign(score=rows[model]))
    caption = (
        "Drawn on the rows that have every score shown. Each legend gives the area under the "
        "curve. Thin grey lines are chance, or perfect calibration."
    )
    return Plot(f"{model}: PR, ROC and calibration", Chart([*ranked, calibration]), caption)

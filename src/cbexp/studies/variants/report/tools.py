"""A variant model beside the existing tools, in the paper's tables."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from cbexp.dataset import HOLDOUT
from cbexp.evaluation.predictions import CV
from cbexp.report.document import Block
from cbexp.report.results import Contest, Results, metric, part_title
from cbexp.report.sections.calls import CALL_KEY, CALL_MEASURES
from cbexp.report.views import View, figure, percent

_SLICES = {
    ("all", 90): "all, at 90%",
    ("all", 95): "all, at 95%",
    ("ultra_rare", 90): "ultra-rare, at 90%",
}


def certainties(results: Results) -> Iterator[Block]:
    for contest, tools in results.leaders_with("tools"):
        yield _calls(contest, _naming_model(tools, contest.leader))
    settings = [
        {
            "model": contest.title,
            "rates from": part_title(row["part"]),
            "setting": row["setting"],
            "pathogenic": percent(row["pathogenic_share"]),
            "PPV": percent(row["ppv"]),
            "NPV": figure(100 * row["npv"], 2),
        }
        for contest, table in results.leaders_with("settings")
        for row in table.to_dict("records")
    ]
    if settings:
        note = (
            "PPV and NPV depend on how many of the variants are pathogenic. That share is worked "
            "out from the paper's counts of rare missense variants in patients and in controls. "
            "It assumes full penetrance, so PPV is a lower bound."
        )
        yield View("What a call is worth in each setting (%)", pd.DataFrame(settings), [note])


def _naming_model(tools: pd.DataFrame, name: str) -> pd.DataFrame:
    """The model is the first tool of the logged table."""
    return tools.replace({"tool": {tools["tool"].iloc[0]: name}}) if len(tools) else tools


def _calls(contest: Contest, tools: pd.DataFrame) -> View:
    part = HOLDOUT if (tools["set"] == HOLDOUT).any() else CV
    rows = []
    for (subset, certainty), title in _SLICES.items():
        own = tools[tools["set"].eq(part) & tools["subset"].eq(subset)]
        own = own[own["certainty"] == certainty]
        records = own.sort_values("n", ascending=False, kind="stable").to_dict("records")
        for record in records:
            about = {"variants": title, "score": records[0]["tool"], "rows": f"{record['n']:,}"}
            if record["n"] < records[0]["n"]:
                rows.append(about | _call_figures(record, "model_"))
            rows.append(about | {"score": record["tool"]} | _call_figures(record))
    return View(
        f"{contest.title}: {part_title(part).lower()} calls at fixed certainty (%)",
        pd.DataFrame(rows),
        [
            "At 90%, a score of 0.9 or more is disease-causing and one of 0.1 or less is benign. "
            "At 95%, the thresholds are 0.95 and 0.05. Ultra-rare means a gnomAD frequency under "
            "0.01%.",
            "Compare each tool with the nearest line of the model above it, which is for the same "
            "variants. CardioBoost, the published model, skips those that it was trained on.",
            CALL_KEY,
        ],
    )


def _call_figures(record: dict[Any, Any], prefix: str = "") -> dict[str, str]:
    return {
        heading: percent(record.get(prefix + name, math.nan))
        for name, heading in CALL_MEASURES.items()
    }


def additional_results(results: Results) -> Iterator[Block]:
    rows = [
        {"model": contest.title, "set": record["set"], **rates}
        for contest, account in results.leaders_with("additional_sets")
        for record in account.astype(object).fillna("").to_dict("records")
        for rates in _rates(
            _naming_model(results.table(contest.run, "tools"), "the model"),
            record["set"],
            record["left_out"],
        )
    ]
    if not rows:
        return
    table = pd.DataFrame(rows).fillna("")
    if "rows" not in table:
        yield f"The additional test sets are {'; '.join(table['left out'].unique())}."
        return
    notes = [
        "The share of each set that gets the right call at 90% certainty, and in brackets at 95%. "
        "gnomAD variants count as benign. A tool that skips some variants has a line of its own.",
        "If variants are left out, the rest may not be typical of the set. So compare the tools "
        "on one line with each other, and not with the paper's Table 2.",
    ]
    notes += [
        f"{contest.title}: Spearman's correlation of the score with lost calmodulin fitness is "
        f"{figure(correlation)}."
        for contest in results.contests
        if pd.notna(correlation := metric(contest.run, "calmodulin.spearman"))
    ]
    order = [*table.columns.drop("left out"), "left out"]
    yield View("Additional test sets (%)", table[order], notes)


def _rates(tools: pd.DataFrame, name: str, left_out: str) -> list[dict[str, str]]:
    """A row for the whole set, and one for each tool that skips some of it."""
    own = tools[(tools["set"] == name) & (tools["subset"] == "all") & tools["certainty"].notna()]
    if own.empty:
        return [{"left out": left_out}]
    model, whole = own["tool"].iloc[0], own["n"].max()
    lines = [{"rows": f"{whole:,}", "left out": left_out}]
    for tool, rows in own.groupby("tool", sort=False):
        theirs = {str(tool): _at_both_certainties(rows, "overall_accuracy")}
        if (size := rows["n"].max()) == whole:
            lines[0] |= theirs
        else:
            ours = _at_both_certainties(rows, "model_overall_accuracy")
            lines.append({"rows": f"{size:,}", model: ours, **theirs})
    return lines


def _at_both_certainties(rows: pd.DataFrame, column: str) -> str:
    at_90, at_95 = rows.sort_values("certainty").reindex(columns=[column])[column].map(percent)
    return f"{at_90} ({at_95})"

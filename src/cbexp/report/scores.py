"""The results of `predict`, for a person."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from cbexp.model.explanation import BASE_MARGIN, CONTRIBUTION, MARGIN
from cbexp.model.meanings import ColumnGuide
from cbexp.report.views import View, figure
from cbexp.studies.base import Explainer, Study

_GIVEN_COLUMNS = 5
_CONTRIBUTIONS = 12
# These stay in the files: in a terminal they would push the scores out of sight.
_FILES_ONLY = ["row", "reason", "note", "model", "imputed", "in_training", "out_of_fold_score"]
_NOTE = "_note"


def scores_view(
    results: pd.DataFrame, models: Sequence[str], study: Study, guide: ColumnGuide
) -> View:
    """Of the input's columns it shows the first few, and those that the guide names."""
    given = results.loc[:, :"row"].iloc[:, :-1]
    given = given.loc[:, given.columns.isin([*given.columns[:_GIVEN_COLUMNS], *guide.given])]
    ours = results.loc[:, "row":]
    ours = study.for_terminal(
        ours.loc[:, ~ours.columns.str.startswith((MARGIN, BASE_MARGIN, CONTRIBUTION))]
    )
    hidden = ours.columns.isin(_FILES_ONLY) | ours.columns.str.endswith(_NOTE)
    shown = ours.loc[:, ~hidden].dropna(axis="columns", how="all")
    cells = {"row": results["row"], **given.astype("str").fillna("")}
    for name, column in shown.items():
        cells[name] = column.map(figure) if column.dtype.kind == "f" else column.astype("str")
    if len(models) > 1:
        cells["model"] = results["model"].where(results["score"].notna())
    notes = [
        f"{_row_name(row, models)}: {text}." for _, row in ours.iterrows() for text in _remarks(row)
    ]
    figures = shown.select_dtypes("float").columns.intersection(list(guide.meanings))
    notes += [f"{name}: {guide.meanings[name]}." for name in figures]
    table = pd.DataFrame({name: column.array for name, column in cells.items()}).fillna("")
    return View(f"Scores of {' and '.join(models)}", table, list(dict.fromkeys(notes)))


def explanation_views(
    results: pd.DataFrame, explainers: Mapping[str, Explainer | None]
) -> list[View]:
    """For each scored row, its study's views and its largest contributions.

    Args:
        explainers: By the label of each model.
    """
    views, models = [], list(explainers)
    for _, result in results.loc[:, "row":].dropna(subset=MARGIN).iterrows():
        if explainer := explainers[result["model"]]:
            views += explainer.views(result, _row_name(result, models))
        parts = result[result.index.str.startswith(CONTRIBUTION)].astype(float).dropna()
        parts = parts.sort_values(key=abs, ascending=False)
        count = min(_CONTRIBUTIONS, int((parts.round(3) != 0).sum()))
        terms = {
            "(every feature at its training median)": result[BASE_MARGIN],
            **parts[:count].rename(lambda name: name.removeprefix(CONTRIBUTION)),
            f"({len(parts[count:])} other features)": parts[count:].sum(),
            "(total)": result[MARGIN],
        }
        rows = pd.DataFrame(
            {"feature": list(terms), "log odds": map("{:+z.3f}".format, terms.values())}
        )
        title = f"{_row_name(result, models)}: why it scores {figure(result['score'])}"
        note = "A positive figure raises the score. The score is the total, as a probability."
        views.append(View(f"{title}, feature by feature", rows, [note]))
    return views


def _row_name(result: pd.Series, models: Sequence[str]) -> str:
    is_one_of_several = len(models) > 1 and result["model"] in models
    return (
        f"Row {result['row']}, by {result['model']}"
        if is_one_of_several
        else f"Row {result['row']}"
    )


def _remarks(row: pd.Series) -> list[str]:
    known = row.dropna()
    remarks = [f"not scored ({known['reason']})"] if "reason" in known else []
    remarks += list(known[(known.index == "note") | known.index.str.endswith(_NOTE)])
    if known.get("in_training"):
        held_out = figure(row["out_of_fold_score"])
        remarks.append(
            f"the model was trained on this one. Held out in cross-validation, it scored {held_out}"
        )
    if missing := known.get("imputed"):
        features = "1 feature" if missing == 1 else f"{missing} features"
        remarks.append(f"scored with {features} missing")
    return remarks


def totals(calls: Counter[str], reasons: Counter[str]) -> str:
    lines = [f"Results: {calls.total() + reasons.total():,}"]
    for title, counts in {"Scored": calls, "Not scored": reasons}.items():
        lines.append(f"{title}: {counts.total():,}")
        lines += [f"  {count:>9,}  {name}" for name, count in counts.most_common()]
    return "\n".join(lines)

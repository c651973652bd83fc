"""How the search went."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.colours import BLUE, SILVER
from cbexp.report.document import Block, Plot
from cbexp.report.marks import Dots, Line, steps
from cbexp.report.results import Results
from cbexp.report.views import View, figure
from cbexp.training.trials import LOSS, PRUNED_AFTER, is_parameter, objective_column

_OBJECTIVES = {
    LOSS: "loss", "pr_auc": "PR-AUC", "roc_auc": "ROC-AUC", "average_precision": "average precision"
}  # fmt: skip
_FINAL_FIT = 0


def tuning(results: Results) -> Iterator[Block]:
    tuned = {
        contest.title: trials
        for contest, trials in results.leaders_with("trials")
        if trials["trial"].max() > 1
    }
    if not tuned:
        return
    yield Plot(
        "Tuning history",
        Chart([_history(title, trials) for title, trials in tuned.items()]),
        "A trial tries one choice of settings on the inner folds. Each outer fold has its own "
        "search, and so has the final model. These scores only guide the search: do not quote "
        "them as results.",
    )
    chosen = [{"model": title, **_chosen(trials)} for title, trials in tuned.items()]
    yield View("Settings of the final models", pd.DataFrame(chosen))


def _history(title: str, trials: pd.DataFrame) -> Panel:
    column, outer, final = objective_column(trials), [], []
    for (_, fold), own in trials.groupby(["repeat", "fold"]):
        values = own[column]
        best_so_far = values.cummin() if column == LOSS else values.cummax()
        x, y = steps(own["trial"], best_so_far.ffill())
        if fold == _FINAL_FIT:
            final = [
                Line(x, y, BLUE, width=2.6, label="best so far, final model"),
                Dots(own["trial"], values, BLUE, size=5, opacity=0.6, label="trial, final model"),
            ]
        else:
            outer.append(Line(x, y, SILVER, width=1.1, label="best so far, each outer fold"))
    axes = Axis("Trial", is_whole=True), Axis(f"Inner {_OBJECTIVES[column]}")
    return Panel(title, *axes, [*outer, *final], height=160)


def _chosen(trials: pd.DataFrame) -> dict[str, str]:
    final = trials[trials["fold"] == _FINAL_FIT]
    column = objective_column(final)
    best = final.loc[final[column].idxmin() if column == LOSS else final[column].idxmax()]
    settings = best[list(filter(is_parameter, final))].dropna()
    pruned = {"pruned": str(final[PRUNED_AFTER].count())} if PRUNED_AFTER in final else {}
    return {
        "trials": str(len(final)),
        "failed": str(final["error"].count()),
        **pruned,
        "inner PR-AUC": figure(best["pr_auc"]),
        "settings": ", ".join(
            f"{name} = {value:.4g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in settings.items()
        ),
    }

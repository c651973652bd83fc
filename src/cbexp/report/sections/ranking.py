"""Curves, and the leading model against every baseline."""

from __future__ import annotations

import re
from collections.abc import Iterator

import pandas as pd

from cbexp.dataset import HOLDOUT
from cbexp.evaluation.predictions import CV
from cbexp.report.chart import Chart, Panel
from cbexp.report.document import Block, Plot
from cbexp.report.figures import metric_columns, model_beside
from cbexp.report.panels import calibration_panel, ranking_panels
from cbexp.report.results import Contest, Results, comparators, metric, part_title, within
from cbexp.report.views import View, figure, p_value, with_interval
from cbexp.tracking.records import RunRecord

_MEASURES = metric_columns("pr_auc", "roc_auc", "brier")
_MOST_PARTS = 3


def ranking(results: Results) -> Iterator[Block]:
    for contest in results.contests:
        run, parts = contest.run, results.parts(contest.run)
        pooled = {part: rows for part, rows in parts.items() if not within(run, part)}
        if len(pooled) < len(parts):
            yield (
                f"{contest.name} has no cross-validation curves. Each fold holds out a whole "
                f"{within(run, CV)}, so the scores of different folds cannot share one curve."
            )
        if pooled:
            yield _curves(contest, dict(list(pooled.items())[:_MOST_PARTS]))
            yield from _curves_on_shared_rows(contest, pooled)
        if baselines := [row for part in parts for row in _baselines(results, contest, part)]:
            yield View(
                f"{contest.title}: against the baselines",
                pd.DataFrame(baselines).fillna(""),
                [
                    "Compare each baseline with the nearest line of the model above it, which is "
                    "for the same rows. Only a score that is a probability has a Brier score.",
                    "The lead is the model's PR-AUC minus the baseline's, with a 95% interval "
                    "from a paired bootstrap. DeLong's p tests the difference in ROC-AUC, "
                    "two-sided.",
                ],
            )


def _curves_on_shared_rows(contest: Contest, parts: dict[str, pd.DataFrame]) -> Iterator[Plot]:
    """For the baselines that skip some rows, and so are missing from the main figure."""
    part = HOLDOUT if HOLDOUT in parts else next(iter(parts))
    shared = parts[part].dropna(subset=list(comparators(contest.run, part)))
    if len(shared) < len(parts[part]) and shared["label"].nunique() == 2:
        yield Plot(
            f"{contest.title}: the rows that every baseline scores",
            Chart(curve_panels(contest, part, shared)),
            "Some baselines have no score for some rows. Without those rows, all can be drawn.",
        )


def _curves(contest: Contest, parts: dict[str, pd.DataFrame]) -> Plot:
    return Plot(
        f"{contest.title}: PR, ROC and calibration",
        Chart([each for part, rows in parts.items() for each in curve_panels(contest, part, rows)]),
        "Each legend gives the area under the curve. Thin grey lines are chance, or perfect "
        "calibration. A calibration point stands for the rows in one tenth of the score's range: "
        "it is larger for more rows, and has an exact 95% interval. A repeated cross-validation "
        "shows its first repeat. A baseline is drawn only if it scores all of a panel's rows.",
    )


def curve_panels(contest: Contest, part: str, rows: pd.DataFrame) -> list[Panel]:
    """PR, ROC and calibration, beside each baseline that scores all of the rows."""
    tools, name = comparators(contest.run, part), f"{part_title(part)} ({len(rows):,} rows)"
    titles = {column: tool.title for column, tool in tools.items() if rows[column].notna().all()}
    order = ["score", *contest.run.comparator_titles]
    ranked = ranking_panels(name, rows, {"score": contest.leader, **titles}, order)
    return [*ranked, calibration_panel(name, rows)]


def _baselines(results: Results, contest: Contest, part: str) -> Iterator[dict[str, str]]:
    run = contest.run
    if not (others := comparators(run, part)):
        return
    inside = within(run, part)
    name = {"data": part_title(part) + (f", within {inside}" if inside else "")}
    name |= {"score": contest.leader}
    yield {**name, "rows": f"{metric(run, f'{part}.n'):,.0f}", **_measures(run, part)}
    leads = {column: results.lead(run, part, column) for column in others}
    shown = None
    for column in sorted(leads, key=lambda column: -len(leads[column].labels)):
        lead, gain = leads[column], leads[column].pr_auc
        name["rows"] = f"{len(lead.labels):,}"
        if ours := model_beside(run.metrics, part, column):
            own = name | {title: figure(ours[measure]) for title, measure in _MEASURES.items()}
            if own != shown:
                yield (shown := own)
        yield {
            **name,
            "score": others[column].title,
            **_measures(run, f"{part}.{column}"),
            "model's lead [95%]": with_interval(gain.estimate, gain.low, gain.high, "+.3f"),
            "DeLong p": "n/a" if inside else p_value(lead.delong_p()),
        }


def subsets(results: Results) -> Iterator[Block]:
    rows = [
        {"model": contest.title, "subset": title}
        | {"rows": f"{metric(contest.run, f'{HOLDOUT}.{name}.n'):,.0f}"}
        | _measures(contest.run, f"{HOLDOUT}.{name}", {"chance": "chance", **_MEASURES})
        for contest in results.contests
        for name, title in _subset_titles(results, contest.run).items()
    ]
    if rows:
        note = (
            "Compare each PR-AUC with chance, which is the subset's share of positives. A subset "
            "with only one class has no PR-AUC or ROC-AUC."
        )
        yield View("Subsets of the hold-out", pd.DataFrame(rows), [note])


def _subset_titles(results: Results, run: RunRecord) -> dict[str, str]:
    """By the name in their metrics. Those from a user's table have logged titles."""
    titles = dict(results.table(run, "subsets").to_numpy())
    counts = filter(
        None, (re.fullmatch(rf"{HOLDOUT}\.(.+)\.n", key) for key in sorted(run.metrics))
    )
    return {count[1]: titles.get(count[1], count[1].replace("_", " ")) for count in counts}


def _measures(run: RunRecord, prefix: str, names: dict[str, str] = _MEASURES) -> dict[str, str]:
    return {title: figure(metric(run, f"{prefix}.{name}")) for title, name in names.items()}

"""The report's figures one at a time, for a notebook."""

from __future__ import annotations

from dataclasses import replace

from matplotlib.figure import Figure

from cbexp.errors import ConfigError
from cbexp.evaluation.predictions import CV
from cbexp.report.chart import Chart, Panel
from cbexp.report.document import Plot
from cbexp.report.outline import build_report
from cbexp.report.results import Results, part_title, within
from cbexp.report.sections import ablation, calls, decision_curve, ranking, tuning
from cbexp.report.style import as_figure, marked_simulated
from cbexp.studies.base import Section
from cbexp.studies.lookup import stored_study

_CURVES = ("pr", "roc", "calibration")
_OF_A_PART = (*_CURVES, "scores")
# Each with what a run needs in order to have that figure.
_SECTIONS: dict[str, tuple[Section, str]] = {
    "decision_curve": (decision_curve.net_benefits, "a study that logs one"),
    "tuning": (tuning.tuning, "a search space and at least two trials"),
    "importance": (ablation.importance_bars, "importance.permutations above 0"),
    "ablation": (ablation.ablation, "a run of a finished ablation"),
}


def every_figure(results: Results) -> dict[str, Figure]:
    return {title: plot.figure for title, plot in _plots(results).items()}


def one_figure(results: Results, kind: str, part: str | None) -> Figure:
    if part and kind not in _OF_A_PART:
        raise ConfigError(f"Only these plots take a part: {', '.join(_OF_A_PART)}.")
    if kind in _OF_A_PART:
        figure = as_figure(Chart([_of_a_part(results, kind, part or CV)]))
    elif kind in _SECTIONS:
        section, needs = _SECTIONS[kind]
        if not (plots := [block for block in section(results) if isinstance(block, Plot)]):
            raise ConfigError(f"This run has no {kind} plot, which needs {needs}.")
        figure = plots[0].figure
    elif kind in (titled := _plots(results)):
        return titled[kind].figure
    else:
        kinds = ", ".join(map(repr, [*_OF_A_PART, *_SECTIONS, *titled]))
        raise ConfigError(f"There is no plot {kind!r}. Choose from {kinds}.")
    return marked_simulated(figure) if results.subject.simulated else figure


def _plots(results: Results) -> dict[str, Plot]:
    report = build_report(results, [stored_study(results.runs[0].tags["study"])])
    return {block.title: block for block in report.blocks if isinstance(block, Plot)}


def _of_a_part(results: Results, kind: str, part: str) -> Panel:
    (run,) = results.runs
    if part not in (parts := results.parts(run)):
        raise ConfigError(f"This run has no part {part!r} with both classes. It has {[*parts]}.")
    if kind == "scores":
        return calls.distribution_panel(part_title(part), parts[part])
    if group := within(run, part):
        raise ConfigError(
            f"Each fold of this run holds out a whole {group}, and scores pooled over such folds "
            "mislead. Plot part='holdout'."
        )
    panel = ranking.curve_panels(results.contests[0], part, parts[part])[_CURVES.index(kind)]
    return replace(panel, height=300)

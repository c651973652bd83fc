"""Which of several models wins. It is decided on the outer folds, never on the hold-out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from cbexp.config.settings import SelectionRule
from cbexp.evaluation.contest import Figures, RivalFigures, lead_over
from cbexp.stats.metrics import LOSSES, METRIC_TITLES

_CLEARLY = 1.645
"""A lead of this many standard errors is clear: the one-sided 95% level."""


@dataclass(frozen=True)
class Selection:
    """`corrected` has the winner's figures less the bias of choosing it, if it had rivals."""

    winner: str | None
    reason: str
    corrected: Mapping[str, float] = field(default_factory=dict)


def select(
    rule: SelectionRule,
    steadiness: Mapping[str, int],
    contest: RivalFigures,
    titles: Mapping[str, str],
) -> Selection:
    """`steadiness` has each candidate's name, in the contest's order, with its algorithm's.

    `titles` has what the reason calls each comparator.
    """
    judge = _Judge(rule, steadiness, contest)
    tools = " and ".join(titles.get(tool, tool) for tool in rule.beat)
    qualified = judge.qualified(contest.observed)
    if not len(qualified):
        return Selection(None, judge.why_none(tools))
    if len(steadiness) == 1:
        return Selection(judge.names[0], judge.why(0, tools))
    winner = judge.choose(contest.observed)
    corrected = contest.corrected(winner, [judge.choose(one) for one in contest.resamples()])
    return Selection(judge.names[winner], judge.why(winner, tools), corrected)


class _Judge:
    """Applies a rule to the observed figures, or to those of one resample."""

    def __init__(
        self, rule: SelectionRule, steadiness: Mapping[str, int], contest: RivalFigures
    ) -> None:
        self.rule, self.observed, self.errors = rule, contest.observed, cache(contest.errors)
        self.names, self.steadiness = list(steadiness), np.array(list(steadiness.values()))

    def choose(self, figures: Figures) -> int:
        """The leader, unless a steadier algorithm cannot be told apart from it."""
        ranked = self._ranked(figures)
        if self.rule.rule == "paper":
            return ranked[0]
        leader = next(rival for rival in ranked if not self._outclassed_by(figures, rival, ranked))
        if self.rule.metric != "tuned_mcc":
            return leader
        for rival in sorted(ranked, key=lambda rival: -self.steadiness[rival]):
            if self.steadiness[rival] <= self.steadiness[leader]:
                break
            measures = ("tuned_mcc", "roc_auc", "brier")
            is_behind = any(self._ahead_of(figures, name, rival)[leader] for name in measures)
            if not (is_behind or self._outclassed_by(figures, rival, ranked)):
                return rival
        return leader

    def qualified(self, figures: Figures) -> np.ndarray:
        return np.flatnonzero(self._leads(figures) > 0)

    def _leads(self, figures: Figures) -> np.ndarray:
        """Each candidate's least lead over the comparators."""
        leads = [_merit(figures, lead_over(tool)) for tool in self.rule.beat]
        return np.min([np.full(len(self.names), np.inf), *leads], axis=0)

    def _ranked(self, figures: Figures) -> list[int]:
        """The qualified candidates, best first. A resample in which none qualifies ranks all."""
        order = np.lexsort((-_merit(figures, "pr_auc"), -_merit(figures, self.rule.metric)))
        return order[np.isin(order, self.qualified(figures))].tolist() or order.tolist()

    def _ahead_of(self, figures: Figures, metric: str, rival: int) -> np.ndarray:
        """Whether each candidate is clearly better than this one."""
        merit = _merit(figures, metric)
        return merit > merit[rival] + _CLEARLY * self.errors(metric, rival)

    def _outclassed_by(self, figures: Figures, rival: int, among: list[int]) -> list[int]:
        """Those that are clearly better than this one both at ranking and at probabilities."""
        better = self._ahead_of(figures, "roc_auc", rival) & self._ahead_of(figures, "brier", rival)
        return np.compress(better[among], among).tolist()

    def why_none(self, tools: str) -> str:
        leads = self._leads(self.observed)
        reason = f"Nothing qualified: no model beats {tools} on PR-AUC."
        if np.isfinite(leads.max()):
            reason += f" The nearest, {self.names[leads.argmax()]}, trails by {-leads.max():.3f}."
        return reason

    def why(self, winner: int, tools: str) -> str:
        names, ranked, values = (
            self.names,
            self._ranked(self.observed),
            self.observed[self.rule.metric],
        )
        title = METRIC_TITLES[self.rule.metric]
        name, value, first = names[winner], f"{values[winner]:.3f}", ranked[0]
        if len(names) == 1:
            status = f"beats {tools} on PR-AUC" if tools else "is the only candidate"
            return f"{name} {status}. Its {title} is {value}."
        if len(ranked) == 1:
            return f"Only {name} beats {tools} on PR-AUC. Its {title} is {value}."
        best = "lowest" if self.rule.metric in LOSSES else "highest"
        rivals = (
            f"the {len(ranked)} models that beat {tools} on PR-AUC"
            if tools
            else f"{len(names)} models"
        )
        if winner == first:
            return f"{name} has the {best} {title} ({value}) of {rivals}."
        reason = f"{name} wins among {rivals}, with {title} {value}. "
        reason += f"{names[first]} has {values[first]:.3f}, but "
        if better := self._outclassed_by(self.observed, first, ranked):
            return f"{reason}{names[better[0]]} is clearly better in both ROC-AUC and Brier score."
        return f"{reason}that lead is within noise, and {name} depends less on its training rows."


def _merit(figures: Figures, metric: str) -> np.ndarray:
    """Higher is better, and an undefined figure is the worst."""
    values = -figures[metric] if metric in LOSSES else figures[metric]
    return np.where(np.isnan(values), -np.inf, values)

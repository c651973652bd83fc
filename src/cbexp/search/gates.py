"""What a model must show, in cross-validation alone, before it becomes champion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from cbexp.dataset import CLUSTER, NUMBERED, clusters_of
from cbexp.errors import ConfigError
from cbexp.search.predictions import CV
from cbexp.search.settings import require_integer
from cbexp.stats import within
from cbexp.stats.paired import paired_interval


@dataclass(frozen=True)
class Verdict:
    """One gate's result. A binding gate is one that `--force` cannot override."""

    gate: str
    figure: str
    bound: str
    passed: bool
    binding: bool = False


@dataclass(frozen=True)
class Evidence:
    """A run's cross-validated predictions, and how its folds were made.

    Attributes:
        scope: What its model agrees to score, such as genes. Empty if it takes any row.
    """

    predictions: pd.DataFrame
    split_group: str | None
    within: str | None
    scope: frozenset[str] = frozenset()

    @property
    def rows(self) -> pd.DataFrame:
        return self.predictions[self.predictions["part"] == CV]


@dataclass(frozen=True)
class Gates:
    """The bounds, which `conf/config.yaml` explains."""

    beat: Sequence[str] | None
    min_calls: int
    min_precision: float
    confidence: float
    margin: float
    min_shared_rows: int
    calls_judged: str = "positive"

    def __post_init__(self) -> None:
        require_integer("gates.min_calls", self.min_calls, 0, 10**9)
        require_integer("gates.min_shared_rows", self.min_shared_rows, 2, 10**9)
        for name, least in (("min_precision", 0), ("confidence", 0.5), ("margin", 0)):
            value = getattr(self, name)
            if not isinstance(value, int | float) or not least <= value < 1:
                raise ConfigError(f"gates.{name} must be from {least} to below 1, got {value!r}.")
        if self.calls_judged not in ("positive", "negative"):
            raise ConfigError(f"gates.calls_judged is positive or negative: {self.calls_judged!r}.")
        if isinstance(self.beat, str):
            raise ConfigError(f"gates.beat takes a list, such as [{self.beat}].")

    def comparators(self, logged: Mapping[str, float]) -> list[Verdict]:
        leads = {tool: logged.get(f"cv.{tool}.pr_auc_lead", np.nan) for tool in self.beat or ()}
        return [
            Verdict(f"PR-AUC lead over {tool}", _signed(lead), "> 0", lead > 0)
            for tool, lead in leads.items()
        ]

    def calls(self, evidence: Evidence) -> list[Verdict]:
        """Neither a repeat nor a cluster's further rows are new evidence, so each is averaged."""
        rows = evidence.rows.reset_index(drop=True)
        if self.calls_judged == "positive":
            correct = rows.loc[rows["score"] >= rows["threshold_high"], "label"]
        else:
            correct = 1 - rows.loc[rows["score"] <= rows["threshold_low"], "label"]
        repeats = rows["repeat"].nunique()
        sizes = rows.groupby(CLUSTER)["id"].transform("nunique") if CLUSTER in rows else 1
        shares = pd.Series(1 / sizes, index=rows.index)[correct.index]
        count, right = float(shares.sum() / repeats), float((shares * correct).sum() / repeats)
        # Clopper and Pearson's exact bound.
        least = float(betaincinv(right, count - right + 1, 1 - self.confidence)) if right else 0.0
        precision = f"{least:.3f} (observed {right / count:.3f})" if count else "n/a"
        return [
            Verdict(
                f"{self.calls_judged} calls",
                f"{count:.4g}",
                f">= {self.min_calls}",
                count >= self.min_calls,
            ),
            Verdict(
                f"their precision, {self.confidence:.0%} lower bound",
                precision,
                f">= {self.min_precision:g}",
                least >= self.min_precision,
            ),
        ]

    def against_champion(self, ours: Evidence, champion: Evidence) -> list[Verdict]:
        """Paired, on the rows that both scored out of sample under the same label."""
        if (ours.split_group, ours.within) != (champion.split_group, champion.within):
            ours_by, theirs_by = (f"by {side.split_group or 'row'}" for side in (ours, champion))
            return [Verdict("split like the champion", ours_by, theirs_by, passed=False)]
        if lost := sorted(champion.scope - ours.scope):
            figure = f"lacks {', '.join(lost)}"
            return [Verdict("scores what the champion scores", figure, "all", passed=False)]
        own, theirs = (
            side.rows.pivot(index=["id", "label"], columns="repeat", values="score")
            for side in (ours, champion)
        )
        shared = own.index.intersection(theirs.index)
        unchanged = len(shared) == len(own) == len(theirs)
        if not unchanged:
            # In another version of a table, a row's number may belong to another row.
            shared = shared[~shared.get_level_values("id").astype("str").str.startswith(NUMBERED)]
        enough = unchanged or len(shared) >= self.min_shared_rows
        bound = f"all, or >= {self.min_shared_rows} with an id"
        verdicts = [Verdict("rows shared with the champion", str(len(shared)), bound, enough)]
        if enough:
            rows = ours.rows.drop_duplicates("id").set_index(["id", "label"]).loc[shared]
            groups = pd.factorize(rows[ours.within])[0] if ours.within else None
            labels = shared.get_level_values("label").to_numpy()
            scores = [side.loc[shared].to_numpy().T for side in (own, theirs)]
            verdicts.append(self._not_worse(labels, groups, clusters_of(rows), *scores))
        return verdicts

    def _not_worse(
        self,
        labels: np.ndarray,
        groups: np.ndarray | None,
        clusters: np.ndarray | None,
        ours: np.ndarray,
        theirs: np.ndarray,
    ) -> Verdict:
        pr_auc = within.pr_auc_metric(labels, groups)
        lead = paired_interval(
            pr_auc, labels, ours, theirs, clusters, level=2 * self.confidence - 1
        )
        return Verdict(
            f"PR-AUC lead over the champion, {self.confidence:.0%} lower bound",
            f"{_signed(lead.low)} (observed {_signed(lead.estimate)})",
            f">= -{self.margin:g}",
            lead.low >= -self.margin,
        )


def _signed(value: float) -> str:
    return "n/a" if np.isnan(value) else f"{value:+.3f}"

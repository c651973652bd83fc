"""The gates against the champion: does a model answer the same question, and as well?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cbexp.dataset import NUMBERED
from cbexp.evaluation.gates import Evidence, Gates, Verdict, signed
from cbexp.stats import skill

_OTHER_TABLE = (
    "It seems to be a model of another outcome or another table. To keep both models, train it "
    "with a grouping.name of its own."
)
_BEYOND_LUCK = 3
"""A correlation is real from this many standard errors."""


@dataclass(frozen=True, eq=False)
class Contender:
    """A configuration's evidence, and what it was trained to do.

    Attributes:
        outcome: The label's column and positive class, as the user named them.
        split: What its folds kept together.
        scope: What its model agrees to score, such as genes. Empty if it takes any row.
        recipe: Its settings, without those such as the seed, which make no model better or worse.
    """

    evidence: Evidence
    data_hash: str
    outcome: str = ""
    split: str = "by row"
    scope: frozenset[str] = frozenset()
    recipe: Mapping[str, Any] = field(default_factory=dict)


def against_champion(gates: Gates, ours: Contender, champion: Contender) -> list[Verdict]:
    """Paired, on the rows that both scored out of sample. It stops at the first failure."""
    if ours.split != champion.split:
        return [Verdict("split like the champion", ours.split, champion.split, passed=False)]
    if lost := sorted(champion.scope - ours.scope):
        figure = f"lacks {', '.join(lost)}"
        return [Verdict("scores what the champion scores", figure, "all", passed=False)]
    shared = ours.evidence.ids.intersection(champion.evidence.ids)
    own, theirs = ours.evidence.only(shared), champion.evidence.only(shared)
    unchanged = len(shared) == len(ours.evidence.ids) == len(champion.evidence.ids)
    enough = unchanged or len(shared) >= gates.min_shared_rows
    bound = f"all, or >= {gates.min_shared_rows}"
    verdicts = [
        Verdict("rows shared with the champion", str(len(shared)), bound, enough).failing_means(
            "Too few rows are in both models' cross-validation to compare them. If this is another "
            "table, train it with a grouping.name of its own."
        )
    ]
    if enough:
        verdicts.append(_same_outcome(gates, own, theirs, ours.outcome, champion.outcome))
    if verdicts[-1].passed and ours.data_hash != champion.data_hash and _labels_follow_ids(own):
        verdicts.append(_same_cases(own, theirs).failing_means(_OTHER_TABLE))
    if verdicts[-1].passed:
        alike = shared[own.labels == theirs.labels]
        rerun = bool(ours.recipe) and ours.recipe == champion.recipe
        lead = _not_worse(gates, own.only(alike), theirs.only(alike), rerun)
        verdicts.append(
            lead.failing_means("The champion (the version in use) ranks the same rows better.")
        )
    return verdicts


def _same_outcome(
    gates: Gates, own: Evidence, theirs: Evidence, outcome: str, champions: str
) -> Verdict:
    """A table's next version may correct a few labels. An unrelated one agrees by chance."""
    gate, differing = "predicts the champion's outcome", int((own.labels != theirs.labels).sum())
    figure = f"{differing} of {len(own.ids)} labels differ"
    if outcome != champions:
        # Only equal labels show that two names mean one thing.
        figure, bound = f"{outcome}: {figure}", f"{champions}, or none differs"
        return Verdict(gate, figure, bound, not differing).failing_means(_OTHER_TABLE)
    if own.ids.astype("str").str.startswith(NUMBERED).all():
        # In another version of a table, a row's number may belong to another row.
        return Verdict(gate, figure, "none, without grouping.id", not differing).failing_means(
            "Without grouping.id, rows are matched with the champion's by their place in the "
            "file. If this is the champion's table, sorted or corrected, train it with "
            "grouping.id and promote it with --force this once. If it is another table, train it "
            "with a grouping.name of its own."
        )
    first, second = own.labels.mean(), theirs.labels.mean()
    by_chance = len(own.ids) * (first * (1 - second) + second * (1 - first))
    allowed = int(round((1 - gates.min_agreement) * by_chance, 9))  # By Cohen's kappa.
    return Verdict(gate, figure, f"<= {allowed}", differing <= allowed).failing_means(_OTHER_TABLE)


def _labels_follow_ids(evidence: Evidence) -> bool:
    """Any two tables that are numbered from 1 and list their cases first agree on most labels."""
    ids = evidence.ids.astype("str")
    order = pd.DataFrame({"length": ids.str.len(), "id": ids}).sort_values(["length", "id"]).index
    labels = evidence.labels[order]
    return abs(_correlation(labels[1:], labels[:-1])) * np.sqrt(len(labels)) > _BEYOND_LUCK


def _same_cases(own: Evidence, theirs: Evidence) -> Verdict:
    """Two models of the same cases find the same ones hard, within each class."""
    ranks = [
        pd.Series(side.scores.mean(axis=0)).groupby(own.labels).rank(pct=True).to_numpy()
        for side in (own, theirs)
    ]
    found, least = _correlation(*ranks), _BEYOND_LUCK / np.sqrt(len(own.ids))
    gate = "has the champion's cases (correlation of scores)"
    return Verdict(gate, f"{found:.3f}", f"> {least:.3f}", bool(found > least))


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def _not_worse(gates: Gates, own: Evidence, theirs: Evidence, rerun: bool) -> Verdict:
    lead = skill.pr_auc_lead(
        own.labels, own.scores, theirs.scores, own.clusters, own.groups, 1 - gates.confidence
    )
    if rerun:
        # The champion's own settings trail it by luck, unless the data or the code got worse.
        allowed = gates.margin + lead.noise
    else:
        within_noise, surely_within_margin = lead.noise, gates.margin - lead.noise
        allowed = min(gates.margin, max(within_noise, surely_within_margin))
    gate = "PR-AUC lead over the champion"
    return Verdict(gate, signed(lead.value), f">= {-allowed:.3f}", lead.value >= -allowed)

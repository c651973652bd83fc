"""Select among stored runs, by the rule of their config."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cbexp.config.settings import SelectionRule
from cbexp.evaluation.contest import RivalFigures
from cbexp.evaluation.selection import Selection, select
from cbexp.tracking.records import RunRecord, by_candidate
from cbexp.tracking.store import Store


def choose(
    store: Store, rivals: list[RunRecord], config_of: Callable[[RunRecord], dict[str, Any]]
) -> tuple[RunRecord | None, Selection]:
    """The winning candidate's first seed, if any qualifies, and how it was chosen."""
    candidates = by_candidate(rivals)
    rule = SelectionRule.of(config_of(rivals[0])["grouping"].get("selection") or {})
    predictions = (
        [store.read_table(run, "predictions.csv") for run in seeds] for seeds in candidates.values()
    )
    steadiness = {
        name: config_of(seeds[0])["algorithm"].get("steadiness", 0)
        for name, seeds in candidates.items()
    }
    within = rivals[0].tags.get("within")
    contest = RivalFigures.of(predictions, rule.beat, within, resample=len(candidates) > 1)
    selection = select(rule, steadiness, contest, rivals[0].comparator_titles)
    return None if selection.winner is None else candidates[selection.winner][0], selection

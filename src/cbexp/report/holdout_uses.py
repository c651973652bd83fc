"""How many configurations have been scored on a hold-out. Each is a chance to choose by it."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from cbexp.dataset import HOLDOUT
from cbexp.errors import StoreError
from cbexp.tracking.conditions import Condition
from cbexp.tracking.records import KIND, RUN, RunRecord
from cbexp.tracking.store import Store
from cbexp.training.fingerprint import digest

logger = logging.getLogger(__name__)

CONFIG_HASH = "config_hash"
_NO_OTHER_MODEL = ("seed", "compute", "tracking", "gates", "evaluate", "importance", "ablation")
_COUNTS = (f"{HOLDOUT}.n", f"{HOLDOUT}.n_positive")


def config_hash(config: Mapping[str, Any]) -> str:
    """Equal for the seeds and reruns of one configuration."""
    return digest({key: value for key, value in config.items() if key not in _NO_OTHER_MODEL})


class HoldoutUses:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._found: dict[tuple[Condition, ...], list[RunRecord]] = {}

    def statement(self, run: RunRecord) -> str:
        """For a run that scored its hold-out."""
        try:
            count = self.count(run)
        except StoreError as error:  # Damage to another run must not cost this one its card.
            logger.warning("The uses of the hold-out cannot be counted: %s", error)
            return "The configurations that were scored on this hold-out could not be counted."
        if count == 1:
            return "1 configuration has been scored on this hold-out so far: this one."
        return (
            f"{count:,} configurations have been scored on this hold-out so far. If their hold-out "
            "figures guided any choice, this one's are too good."
        )

    def count(self, run: RunRecord) -> int:
        """Over all sweeps in the store. A hold-out stays the same while its table grows."""
        by_data: dict[str, dict[str, RunRecord]] = defaultdict(dict)
        same_name = self._runs(
            Condition("params", "grouping", run.params["grouping"]),
            *(Condition("metrics", name, 0, ">") for name in _COUNTS),
        )
        same_size = self._runs(*(Condition("metrics", name, run.metrics[name]) for name in _COUNTS))
        for other in [run, *same_name, *same_size]:
            by_data[other.tags["data_hash"]][other.run_id] = other
        sharing, *other_data = (list(runs.values()) for runs in by_data.values())
        if other_data:
            ours = self._labels(run)
            for runs in other_data:
                theirs = self._labels(runs[0]).reindex(ours.index).dropna()
                if len(theirs) >= len(ours) / 2 and (theirs == ours[theirs.index]).mean() >= 0.9:
                    sharing += runs
        return len(set(map(self._configuration, sharing)))

    def _runs(self, *conditions: Condition) -> list[RunRecord]:
        if conditions not in self._found:
            wanted = [*conditions, Condition("tags", KIND, RUN)]
            self._found[conditions] = self._store.meeting(wanted, ("data_hash", CONFIG_HASH))
        return self._found[conditions]

    def _labels(self, run: RunRecord) -> pd.Series:
        rows = self._store.read_table(run, "predictions.csv").query("part == @HOLDOUT")
        return rows.set_index("id")["label"]

    def _configuration(self, run: RunRecord) -> tuple[str, str]:
        settings = run.tags.get(CONFIG_HASH) or config_hash(self._store.read_config(run))
        return run.tags["data_hash"], settings

"""A run as plain data, and the tags that cbexp gives it."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from cbexp.errors import StoreError
from cbexp.tracking.model_names import model_names

KIND, SWEEP, RUN = "cbexp.kind", "sweep", "run"
EVALUATION = "evaluation"
"""The kind of run that judges stored models on a file, and has no model of its own."""
PARENT = "mlflow.parentRunId"
FINGERPRINT = "cbexp.fingerprint"
POSITION = "cbexp.position"
REFERENCE = "cbexp.reference"
LAUNCHED = "cbexp.launched"
LAUNCH_CHECKSUM = "cbexp.launch_checksum"
PROJECT = "cbexp.project"
CELL_COUNT = "cbexp.cells"
UNDEFINED = "cbexp.undefined"
"""Names, one a line, the study's own metrics that have no value for the run."""
PER_FOLD = "cv_fold."
"""Begins the metrics that have a step for each fold. A record holds their last step."""
MODEL_ARTIFACT = "model"
STORED_MODEL = f"{MODEL_ARTIFACT}/data/cbexp"
"""Where cbexp's own folder lies inside the MLflow model."""
CHAMPION, CHALLENGER = "champion", "challenger"
FORMAT_TAG, STORE_FORMAT = "cbexp.store_format", 1
FINISHED, FAILED, KILLED, RUNNING = "FINISHED", "FAILED", "KILLED", "RUNNING"


class DeletedError(StoreError):
    """The store works, and no longer has this run or version."""


@dataclass(frozen=True)
class RunRecord:
    run_id: str
    name: str
    status: str
    started_ms: int
    artifact_uri: str
    experiment_id: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]

    @classmethod
    def of(cls, run: Any) -> RunRecord:
        info, data = run.info, run.data
        return cls(
            info.run_id,
            info.run_name,
            info.status,
            info.start_time,
            info.artifact_uri,
            info.experiment_id,
            data.params,
            data.metrics,
            data.tags,
        )

    @property
    def position(self) -> int:
        """Its place among the cells of its sweep."""
        return int(self.tags.get(POSITION, 0))

    @property
    def comparator_titles(self) -> dict[str, str]:
        """What people call each comparator, by its column."""
        return json.loads(self.tags.get("comparators", "{}"))

    @property
    def has_ended(self) -> bool:
        """Whether all of it is logged, as a success or as a failure."""
        return self.status in (FINISHED, FAILED)

    @property
    def simulated(self) -> bool:
        return self.tags.get("simulated") == "true"

    @property
    def selected(self) -> bool:
        return self.tags.get("selected") == "true"


def refuse_evaluation(run: RunRecord) -> None:
    if run.tags.get(KIND) == EVALUATION:
        raise StoreError(
            f"{run.run_id} is an evaluation, which trained no model. See it with "
            f"`cbexp report {run.run_id[:8]}`."
        )


def by_contest(runs: list[RunRecord]) -> dict[tuple[str, str, str | None], list[RunRecord]]:
    """The finished runs, by grouping, split and tested rows.

    Scores from other kinds of split, or on other rows or labels, answer different questions, so
    they are not rivals.
    """
    contests = defaultdict(list)
    for run in runs:
        if run.status == FINISHED:
            rows = run.tags.get("rows_hash")
            contests[run.params["grouping"], run.params["split"], rows].append(run)
    return contests


def by_candidate(runs: list[RunRecord]) -> dict[str, list[RunRecord]]:
    """Runs that differ only in their seed, under a name that tells them from the others."""
    names, candidates = model_names(runs), defaultdict(list)
    for run in runs:
        candidates[names[run.run_id]].append(run)
    return candidates


def standing(seeds: list[RunRecord]) -> tuple[bool, float]:
    """Ranks a candidate for display: the selected one is highest, and the rest go by PR-AUC."""
    areas = [run.metrics["cv.pr_auc"] for run in seeds if "cv.pr_auc" in run.metrics]
    return any(run.selected for run in seeds), sum(areas) / max(len(areas), 1)

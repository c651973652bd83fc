"""What the store holds about one run, sweep or ablation. Sections read nothing else."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from cbexp.dataset import HOLDOUT, Comparator, first_repeat
from cbexp.evaluation.predictions import CV, repeats_of
from cbexp.report.comparison import comparison_table
from cbexp.report.figures import logged
from cbexp.report.leads import Lead
from cbexp.stats.metrics import mean_over_runs
from cbexp.tracking.artifacts import MissingArtifactError
from cbexp.tracking.model_names import plain_words
from cbexp.tracking.names import legal_key
from cbexp.tracking.records import REFERENCE, RunRecord, by_candidate, by_contest, standing
from cbexp.tracking.store import Store

_PART_TITLES = {CV: "Cross-validation", HOLDOUT: "Hold-out", "external": "External"}


def part_title(part: str) -> str:
    return _PART_TITLES.get(part, part)


@dataclass(frozen=True)
class Contest:
    """The finished runs of one grouping under one kind of split, on the same rows.

    Attributes:
        candidates: Each configuration's runs, one for each seed.
        leader: The selected candidate, an ablation's full model, or else the best by PR-AUC.
    """

    name: str
    candidates: dict[str, list[RunRecord]]
    leader: str

    @property
    def run(self) -> RunRecord:
        """The run that the detailed sections show."""
        return self.candidates[self.leader][0]

    @property
    def title(self) -> str:
        return f"{self.name}, {self.leader}"


@dataclass
class Results:
    """`subject` is the sweep or run that was asked for, and `runs` are its cells."""

    store: Store
    subject: RunRecord
    runs: list[RunRecord]
    _tables: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)
    _repeats: dict[tuple[str, str], list[pd.DataFrame]] = field(default_factory=dict)
    _parts: dict[str, dict[str, pd.DataFrame]] = field(default_factory=dict)
    _leads: dict[tuple[str, str, str], Lead] = field(default_factory=dict)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return comparison_table(self.runs)

    @cached_property
    def contests(self) -> list[Contest]:
        rivals = by_contest(self.runs)
        several_splits = len({split for _, split, _ in rivals}) > 1
        row_sets = Counter((grouping, split) for grouping, split, _ in rivals)
        contests = []
        for (grouping, split, _), runs in rivals.items():
            details = [split] if several_splits else []
            if row_sets[grouping, split] > 1:
                swept = [run.tags["variant"].split() for run in runs]
                details += [word for word in swept[0] if all(word in other for other in swept)]
            name = f"{grouping} ({plain_words(' '.join(details))})" if details else grouping
            contests.append(self._contest(name, runs))
        return contests

    @property
    def is_ablation(self) -> bool:
        return len(self.runs) > 1 and REFERENCE in self.runs[0].tags

    def table(self, run: RunRecord, name: str) -> pd.DataFrame:
        """A logged table by the stem of its file. It is empty if the run has no such file."""
        try:
            return self._read(run, name)
        except MissingArtifactError:
            return pd.DataFrame()

    def leaders_with(self, name: str) -> list[tuple[Contest, pd.DataFrame]]:
        """Each contest whose leading run logged this table, with the table."""
        tables = [(contest, self.table(contest.run, name)) for contest in self.contests]
        return [(contest, table) for contest, table in tables if len(table)]

    def predictions(self, run: RunRecord) -> pd.DataFrame:
        return self._read(run, "predictions")

    def repeats(self, run: RunRecord, part: str) -> list[pd.DataFrame]:
        if (run.run_id, part) not in self._repeats:
            self._repeats[run.run_id, part] = repeats_of(self.predictions(run), part)
        return self._repeats[run.run_id, part]

    def parts(self, run: RunRecord) -> dict[str, pd.DataFrame]:
        """The parts that hold both classes, each row once: only a first repeat counts."""
        if run.run_id not in self._parts:
            parts = first_repeat(self.predictions(run)).groupby("part", sort=False)
            mixed = {str(part): own for part, own in parts if own["label"].nunique() == 2}
            self._parts[run.run_id] = mixed
        return self._parts[run.run_id]

    def lead(self, run: RunRecord, part: str, comparator: str) -> Lead:
        key = (run.run_id, part, comparator)
        if key not in self._leads:
            self._leads[key] = Lead.of(self.repeats(run, part), comparator, within(run, part))
        return self._leads[key]

    def _read(self, run: RunRecord, name: str) -> pd.DataFrame:
        if (run.run_id, name) not in self._tables:
            self._tables[run.run_id, name] = self.store.read_table(run, f"{name}.csv")
        return self._tables[run.run_id, name]

    def _contest(self, name: str, runs: list[RunRecord]) -> Contest:
        candidates = by_candidate(runs)
        best = max(candidates, key=lambda name: standing(candidates[name]))
        leader = next(iter(candidates)) if self.is_ablation else best
        return Contest(name, candidates, leader)


def metric(run: RunRecord, name: str) -> float:
    return logged(run.metrics, name)


def mean_metric(runs: list[RunRecord], name: str, missing: float = math.nan) -> float:
    mean = mean_over_runs(name, [metric(run, name) for run in runs])
    return missing if math.isnan(mean) else mean


def within(run: RunRecord, part: str) -> str | None:
    """The column inside whose levels the part is measured, if it is not pooled."""
    return run.tags.get("within") if part == CV else None


def comparators(run: RunRecord, part: str) -> dict[str, Comparator]:
    """Those that rank some of the part's rows, by their column in the predictions."""
    return {
        column: Comparator(title, legal_key(f"{part}.{column}.brier") in run.metrics)
        for column, title in run.comparator_titles.items()
        if legal_key(f"{part}.{column}.pr_auc") in run.metrics
    }


def defeat(store: Store, run: RunRecord) -> str | None:
    """Words that follow the run's name, such as "lost to AdaBoost".

    None for any seed of a winner, and where nothing was to be selected.
    """
    if run.selected or "selection" not in run.tags:
        return None
    (contest,) = by_contest([run])
    rivals = by_contest(store.rivals(run))[contest]
    for name, seeds in by_candidate(rivals).items():
        if any(seed.selected for seed in seeds):
            return None if run.run_id in {seed.run_id for seed in seeds} else f"lost to {name}"
    return "was not selected"

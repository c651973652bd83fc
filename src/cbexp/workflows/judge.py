"""Put a stored run through the gates, with the other seeds of its sweep. Nothing is written."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from cbexp.errors import ModelError, StoreError
from cbexp.evaluation.gates import USUAL_MIN_CALLS, USUAL_MIN_PRECISION, Evidence, Gates, Verdict
from cbexp.evaluation.predictions import CV
from cbexp.evaluation.succession import Contender, against_champion
from cbexp.model.storage import StoredModel
from cbexp.report.card import card_text
from cbexp.studies.lookup import stored_study
from cbexp.tracking.records import PARENT, RunRecord, by_candidate, by_contest, standing
from cbexp.tracking.store import Store
from cbexp.workflows.models import load_run_model

logger = logging.getLogger(__name__)

_NO_PART_OF_THE_RECIPE = ("seed", "compute", "evaluate", "gates", "importance", "tracking")


@dataclass(frozen=True)
class Judgement:
    """`stored` is None where the run's model does not load.

    Attributes:
        seeds: How many runs of its configuration were read.
        rivals: How many configurations its sweep chose from.
    """

    run: RunRecord
    stored: StoredModel | None
    predictions: pd.DataFrame
    verdicts: list[Verdict]
    seeds: int
    rivals: int

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)

    def card(self, store: Store) -> str:
        if self.stored is None:
            return "This model does not load."
        return card_text(store, self.stored, self.run, self.predictions)


@dataclass(frozen=True, eq=False)
class _Entrant:
    """A run's files, and `seeds`: the run itself, then the others of its configuration."""

    config: dict[str, Any]
    predictions: pd.DataFrame
    seeds: list[RunRecord]
    contender: Contender


@dataclass
class Judge:
    """Judges runs against one champion, by the user's `bounds` where any are given."""

    store: Store
    champion: RunRecord | None
    bounds: dict[str, Any]
    _sweeps: dict[tuple[str, str], list[RunRecord]] = field(default_factory=dict)
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    _entrants: dict[str, _Entrant] = field(default_factory=dict)

    def judge(self, run: RunRecord) -> Judgement:
        entrant, rivals = self._entrant(run), len(self._candidates(run))
        gates, evidence = _gates(entrant.config, self.bounds), entrant.contender.evidence
        try:
            stored, loading = load_run_model(self.store, run), "yes"
        except (ModelError, StoreError) as error:
            stored, loading = None, str(error)[:400]
        data = "simulated" if run.simulated else "real"
        verdicts = [
            Verdict("data", data, "real", not run.simulated, binding=True),
            Verdict(
                "loads and gives its recorded scores", loading, "yes", bool(stored), binding=True
            ),
            *gates.comparators([seed.metrics for seed in entrant.seeds], run.comparator_titles),
            *gates.beyond_noise(evidence, rivals),
            gates.calibration(evidence),
            *gates.calls(evidence, entrant.config["thresholds"].get("precision")),
            *self._against_champion(run, gates),
        ]
        return Judgement(run, stored, entrant.predictions, verdicts, len(entrant.seeds), rivals)

    def alternative(self, refused: RunRecord) -> RunRecord | None:
        """The rival in its sweep that would pass: the winner, or else the best by PR-AUC."""
        if refused.simulated:
            return None
        for seeds in sorted(self._candidates(refused), key=standing, reverse=True):
            if self.champion and self.champion.run_id in {run.run_id for run in seeds}:
                break  # The rest stand below the champion.
            try:
                if refused not in seeds and self.judge(seeds[0]).passed:
                    return seeds[0]
            except StoreError as error:
                logger.warning("%s", error)
        return None

    def _against_champion(self, run: RunRecord, gates: Gates) -> list[Verdict]:
        if self.champion is None or self.champion.run_id == run.run_id:
            return []
        try:
            champion = self._entrant(self.champion).contender
        except StoreError as error:  # A damaged champion must be replaceable, if only by force.
            return [Verdict("the champion's predictions", str(error), "whole", passed=False)]
        return against_champion(gates, self._entrant(run).contender, champion)

    def _candidates(self, run: RunRecord) -> list[list[RunRecord]]:
        """The seeds of each configuration that the run's sweep chose from, its own among them."""
        sweep = run.tags[PARENT], run.params["grouping"]
        if sweep not in self._sweeps:
            try:
                self._sweeps[sweep] = self.store.rivals(run)
            except StoreError as error:
                logger.warning("%s\nRun %s is judged without its sweep.", error, run.run_id)
                self._sweeps[sweep] = []
        others = [other for other in self._sweeps[sweep] if other.run_id != run.run_id]
        contests = by_contest(sorted([run, *others], key=lambda each: each.position))
        rivals = next((runs for runs in contests.values() if run in runs), [run])
        return list(by_candidate(rivals).values())

    def _entrant(self, run: RunRecord) -> _Entrant:
        if run.run_id not in self._entrants:
            self._entrants[run.run_id] = self._read(run)
        return self._entrants[run.run_id]

    def _predictions(self, run: RunRecord) -> pd.DataFrame:
        """Read once, since the champion may be another seed of the same configuration."""
        if run.run_id not in self._tables:
            self._tables[run.run_id] = self.store.read_table(run, "predictions.csv")
        return self._tables[run.run_id]

    def _read(self, run: RunRecord) -> _Entrant:
        config, seeds = self.store.read_config(run), [run]
        tables = [self._predictions(run)]
        for other in next(runs for runs in self._candidates(run) if run in runs):
            try:
                if other != run:
                    tables.append(self._predictions(other))
                    seeds.append(other)
            except StoreError as error:
                logger.warning("%s\nThe checks use the other seeds only.", error)
        return _Entrant(config, tables[0], seeds, _contender(run, config, tables))


def _gates(config: dict[str, Any], bounds: dict[str, Any]) -> Gates:
    grouping, stored = config["grouping"], config["gates"]
    if "luck" not in stored:
        # Such a run has these whether or not its user asked for them, and few tables meet them.
        unasked = {
            "calls_judged": "positive",
            "min_calls": USUAL_MIN_CALLS,
            "min_precision": USUAL_MIN_PRECISION,
        }
        stored = stored | {key: None for key, value in unasked.items() if stored.get(key) == value}
    settings = stored | (grouping.get("gates") or {}) | bounds
    if settings["beat"] is None:
        settings["beat"] = (grouping.get("selection") or {}).get("beat")
    return Gates.of(settings, "gates")


def _contender(run: RunRecord, config: dict[str, Any], seeds: list[pd.DataFrame]) -> Contender:
    grouping, predictions = config["grouping"], seeds[0]
    group, within = config["split"].get("group"), run.tags.get("within")
    study = stored_study(run.tags["study"])
    recipe = {key: value for key, value in config.items() if key not in _NO_PART_OF_THE_RECIPE}
    return Contender(
        Evidence.of(seeds, group, within),
        run.tags["data_hash"],
        outcome=study.outcome(config),
        split=f"by {group or 'row'}" + (", judged within each" if within else ""),
        scope=study.scope(config, predictions[predictions["part"] == CV]),
        recipe=recipe | {"grouping": grouping | {"path": None}},
    )

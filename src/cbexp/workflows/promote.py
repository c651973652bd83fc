"""Register runs, and make them champion if they pass the gates."""

from __future__ import annotations

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from cbexp.config.compose import parse_settings
from cbexp.errors import ConfigError, StoreError
from cbexp.evaluation.gates import Verdict
from cbexp.tracking import registry as actions
from cbexp.tracking.origin import current_user
from cbexp.tracking.records import CELL_COUNT, FINISHED, RunRecord, by_contest
from cbexp.tracking.registry import CHAMPION, Event, Registry, model_name
from cbexp.tracking.store import Store, open_store
from cbexp.workflows.compare import ended_runs, unfinished
from cbexp.workflows.judge import Judge
from cbexp.workflows.models import load_run_model

logger = logging.getLogger(__name__)

UNCHANGED = "already champion"
_LONGEST_REASON = 500
_CONTEXT = ("seeds", "rivals", "alternative", "alternative_id", "command")


def promote(
    id: str | None = None,
    *overrides: str,
    dry_run: bool = False,
    force: bool = False,
    reason: str | None = None,
) -> pd.DataFrame:
    """Make a model the champion of its grouping, if it passes the checks (the gates).

    Args:
        id: Of a run, or of a sweep for its selected runs. The default is your latest sweep.
        overrides: Bounds for the gates in place of the run's own, such as `gates.margin=0.01`.
        dry_run: Say what would happen, and change nothing.
        force: Promote despite failed gates. It needs a `reason`, which is recorded.

    Returns:
        One row for each gate of each model. `outcome` is `promoted`, `forced`, `refused` or
        `already champion`; in a dry run, it is what would happen. `seeds` runs were read, and
        the sweep had `rivals` configurations. Where a run is refused and another of its sweep
        would pass, `alternative` names that run, and `command` promotes it.

    Example:
        >>> gates = cbexp.promote(runs["run_id"][0], dry_run=True)
        >>> set(gates["outcome"])
        {'already champion'}
    """
    reason = (reason or "").strip()
    if force and not reason:
        raise ConfigError('--force needs a reason, which is recorded: add --reason "…".')
    _check_reason(reason)
    bounds = parse_settings("gates", overrides)
    rows: list[dict[str, Any]] = []
    with open_store() as store:
        registry = Registry(store)
        chosen, unselected = _candidates(store, id)
        for run in chosen:
            name = model_name(run.params["grouping"])
            with nullcontext() if dry_run else registry.exclusive(name):
                rows += _decide(registry, run, bounds, dry_run=dry_run, force=force, reason=reason)
    for grouping, why in unselected.items():
        verdict = Verdict("a selected run", why, "one", passed=False, binding=True)
        rows.append({"model": model_name(grouping), "outcome": actions.REFUSED, **asdict(verdict)})
    for row in rows:
        if other := row.get("alternative_id"):
            row["command"] = shlex.join(["cbexp", "promote", other[:8], *overrides])
    columns = ["model", "version", "run_id", "outcome", *Verdict.__annotations__, *_CONTEXT]
    counts = dict.fromkeys(("version", "seeds", "rivals"), "Int64")
    return pd.DataFrame(rows, columns=columns).astype(counts)


def rollback(name: str, *, reason: str | None = None) -> pd.DataFrame:
    """Restore the previous champion of `name`, and return the record of that decision.

    Example:
        >>> gates = cbexp.promote(runs["run_id"][1], force=True, reason="Easier to explain")
        >>> event = cbexp.rollback("clinic", reason="Less accurate")
        >>> cbexp.load_model("clinic").version
        'clinic/1'
    """
    _check_reason(reason or "")
    with open_store() as store:
        registry = Registry(store)
        registry.require(name)
        with registry.exclusive(name):
            version, run = registry.last_champion(name)
            load_run_model(store, run)
            previous = registry.require(name).aliases.get(CHAMPION)
            event = _event(actions.ROLLED_BACK, version, run, previous, reason or "", [])
            registry.record(name, event)
    return pd.DataFrame([{"model": name, **asdict(event)}]).drop(columns="gates")


def _check_reason(reason: str) -> None:
    if len(reason) > _LONGEST_REASON:
        raise ConfigError(f"A reason may have at most {_LONGEST_REASON} characters.")


def _candidates(store: Store, prefix: str | None) -> tuple[list[RunRecord], dict[str, str]]:
    """The runs to judge and, for each grouping that has none, why."""
    record = store.find(prefix)
    if not record.has_ended:
        raise StoreError(unfinished(record))
    runs = ended_runs(store, record)
    if len(runs) == 1 and runs[0].status != FINISHED:
        raise StoreError(f"Run {runs[0].run_id} failed, so it has no model.")
    if len(runs) == 1 and record.status == FINISHED:
        return runs, {}
    judged = [run for run in runs if "selection" in run.tags]
    if not judged:
        raise StoreError(
            f"Sweep {record.run_id} selected nothing: it failed, or is an ablation. "
            "Name a sweep or a run."
        )
    winners = [run for run in judged if run.selected]
    if len(runs) < int(record.tags.get(CELL_COUNT, 0)):
        winners += _in_place_of_deleted_winners(store, judged)
    chosen = {run.params["grouping"]: run for run in winners}
    if len(chosen) < len(winners):
        raise StoreError(
            f"Sweep {record.run_id} has a winner for each split or set of rows. Name one run."
        )
    reasons = {
        run.params["grouping"]: run.tags.get("selection", "Its runs failed.")
        for run in sorted(runs, key=lambda run: "selection" in run.tags)
    }
    return list(chosen.values()), {key: why for key, why in reasons.items() if key not in chosen}


def _in_place_of_deleted_winners(store: Store, runs: list[RunRecord]) -> Iterator[RunRecord]:
    from cbexp.workflows.choose import choose  # It loads the training libraries.

    def config_of(run: RunRecord) -> dict[str, Any]:
        config = store.read_config(run)
        config["grouping"]["selection"].setdefault("rule", "paper")  # Once the only one
        return config

    for rivals in by_contest(runs).values():
        if not any(run.selected for run in rivals):
            winner, _ = choose(store, rivals, config_of)
            if winner:
                logger.warning(
                    "The sweep's winner was deleted. Of the remaining runs, %s is selected.",
                    winner.name,
                )
                yield winner


def _decide(
    registry: Registry,
    run: RunRecord,
    bounds: dict[str, Any],
    *,
    dry_run: bool,
    force: bool,
    reason: str,
) -> list[dict[str, Any]]:
    store, name = registry.store, model_name(run.params["grouping"])
    registered = registry.get(name)
    previous = registered.aliases.get(CHAMPION) if registered else None
    champion = registry.surviving_run(name, previous) if previous else None
    is_champion = champion is not None and champion.run_id == run.run_id

    judge = Judge(store, champion, bounds)
    judgement = judge.judge(run)
    verdicts = judgement.verdicts
    outcome = UNCHANGED if is_champion else _outcome(verdicts, force)
    version = previous if is_champion else None
    if is_champion and not dry_run:
        registry.settle(name)
    elif not dry_run:
        version = registry.register(name, run, judgement.card(store))
        registry.record(name, _event(outcome, version, run, previous, reason, verdicts))
    described = {"model": name, "version": version, "run_id": run.run_id, "outcome": outcome}
    described |= {"seeds": judgement.seeds, "rivals": judgement.rivals}
    if outcome == actions.REFUSED and (other := judge.alternative(run)):
        described |= {"alternative": other.name, "alternative_id": other.run_id}
    return [described | asdict(verdict) for verdict in verdicts]


def _outcome(verdicts: Sequence[Verdict], force: bool) -> str:
    failed = [verdict for verdict in verdicts if not verdict.passed]
    if not failed:
        return actions.PROMOTED
    overridden = force and not any(verdict.binding for verdict in failed)
    return actions.FORCED if overridden else actions.REFUSED


def _event(
    action: str,
    version: int,
    run: RunRecord,
    previous: int | None,
    reason: str,
    verdicts: Sequence[Verdict],
) -> Event:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    gates = [asdict(verdict) for verdict in verdicts]
    return Event(action, version, run.run_id, previous, now, current_user(), reason, gates)

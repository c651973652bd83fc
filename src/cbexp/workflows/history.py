"""What is live, and how it came to be."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import pandas as pd

from cbexp.tracking.registry import CHAMPION, Event, RegisteredModel, Registry
from cbexp.tracking.store import open_store


def models(name: str | None = None) -> pd.DataFrame:
    """List every promotion, refusal and rollback, oldest first. `name` keeps to one model.

    The column `alias` marks the present champion and challenger.

    Example:
        >>> cbexp.models()[["model", "version", "action", "alias"]]
            model  version    action     alias
        0  clinic        1  promoted  champion
    """
    with open_store() as store:
        registry = Registry(store)
        found = [registry.require(name)] if name else registry.all()
        rows = [row for model in found for row in _history(registry, model)]
    columns = ["model", "alias", *Event.__annotations__]
    return pd.DataFrame(rows, columns=columns).astype({"version": "Int64", "previous": "Int64"})


def _history(registry: Registry, model: RegisteredModel) -> list[dict[str, Any]]:
    rows = [{"model": model.name, "alias": None, **asdict(event)} for event in model.history]
    latest = {event.alias: row for event, row in zip(model.history, rows, strict=True)}
    for alias, version in sorted(model.aliases.items(), key=lambda pair: pair[0] != CHAMPION):
        if not (run_id := registry.surviving_run_id(model.name, version)):
            continue  # It has the alias still, but no model to serve.
        if alias in latest and latest[alias]["version"] == version:
            latest[alias]["alias"] = alias
        else:
            moved = {"action": "set outside cbexp", "run_id": run_id, "gates": []}
            rows.append({"model": model.name, "alias": alias, "version": version, **moved})
    return rows

"""Promotions and the registry's history, as people read them."""

from __future__ import annotations

import pandas as pd

from cbexp.report.views import View


def promotion_views(table: pd.DataFrame, *, dry_run: bool) -> list[View]:
    views = []
    for name, gates in table.groupby("model", sort=False):
        first = gates.iloc[0]
        run = f", run {first['run_id'][:8]}" if pd.notna(first["run_id"]) else ""
        label = f"{name}/{first['version']}" if pd.notna(first["version"]) else str(name)
        notes = []
        if dry_run:
            notes.append("This was a dry run: nothing was registered.")
        elif first["outcome"] == "refused" and run:
            notes.append(f"It stays as {name}@challenger.")
        if (gates["binding"] & ~gates["passed"]).any() and run:
            notes.append("--force cannot promote simulated data, or a model that does not load.")
        rows = gates[["gate", "figure", "bound"]]
        verdicts = gates["passed"].map({True: "pass", False: "FAIL"})
        views.append(
            View(f"{label}{run}: {first['outcome']}", rows.assign(verdict=verdicts), notes)
        )
    return views


def history_views(table: pd.DataFrame) -> list[View]:
    if table.empty:
        return [View("Models", table[["model"]], ["None is registered. `cbexp promote` adds one."])]
    shown = table.assign(run=table["run_id"].str[:8]).astype("str").fillna("")
    live = shown.loc[table["alias"].notna(), ["model", "alias", "version", "run", "time"]]
    views = [View("Live", live.rename(columns={"time": "since"}))]
    for name, events in table.groupby("model", sort=False):
        rows = shown.loc[events.index, ["time", "action", "version", "run", "user", "reason"]]
        notes = [
            f"Version {event['version']}, {event['action']}: {_evidence(event['gates'])}."
            for event in events.to_dict("records")
            if event["gates"]
        ]
        views.append(View(f"History of {name}", rows, notes))
    return views


def _evidence(gates: list[dict[str, object]]) -> str:
    return "; ".join(
        f"{gate['gate']}: {gate['figure']}" + ("" if gate["passed"] else " (FAILED)")
        for gate in gates
    )

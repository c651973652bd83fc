"""Promotions and the registry's history, as people read them."""

from __future__ import annotations

import pandas as pd

from cbexp.report.views import View
from cbexp.tracking.records import CHALLENGER

_HAPPENED = {"forced": "was promoted by force", "already champion": "is already champion"}
_WOULD_HAPPEN = _HAPPENED | {"forced": "would be promoted by force"}


def promotion_views(table: pd.DataFrame, *, dry_run: bool) -> list[View]:
    return [
        View(_headline(gates, dry_run), _checks(gates), _notes(gates, dry_run))
        for _, gates in table.groupby("model", sort=False)
    ]


def _checks(gates: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "check": gates["gate"],
            "this model": gates["figure"],
            "needed": gates["bound"],
            "result": gates["passed"].map({True: "pass", False: "FAIL"}),
        }
    )


def _tally(gates: pd.DataFrame) -> str:
    failed = int((~gates["passed"]).sum())
    return (
        f"failed {failed} of {len(gates)} checks" if failed else f"passed all {len(gates)} checks"
    )


def _headline(gates: pd.DataFrame, dry_run: bool) -> str:
    decision = gates.iloc[0]
    name, outcome = decision["model"], decision["outcome"]
    start = "Dry run: " if dry_run else ""
    if pd.isna(decision["run_id"]):
        return f"{start}{name} has no model to promote."
    label = f"{name}/{decision['version']}" if pd.notna(decision["version"]) else name
    fate = (
        _WOULD_HAPPEN.get(outcome, f"would be {outcome}")
        if dry_run
        else _HAPPENED.get(outcome, f"was {outcome}")
    )
    failures = "" if gates["passed"].all() else f" It {_tally(gates)}."
    return f"{start}{label} (run {decision['run_id'][:8]}) {fate}.{failures}"


def _notes(gates: pd.DataFrame, dry_run: bool) -> list[str]:
    first, notes = gates.iloc[0], [why for why in gates["why"] if why]
    name = first["model"]
    if pd.isna(first["run_id"]):
        return notes
    seeds = f", as means over {first['seeds']} seeds" if first["seeds"] > 1 else ""
    notes.append(f"The figures are from cross-validation{seeds}.")
    if first["rivals"] > 1:
        notes[-1] += f" The bounds allow for luck in choosing among {first['rivals']} models."
    if (gates["binding"] & ~gates["passed"]).any():
        notes.append("--force cannot promote simulated data, or a model that does not load.")
    if dry_run:
        notes.append("Nothing was registered, because of --dry-run.")
    elif first["outcome"] == "refused":
        notes.append(f"It is not put into use. It is kept as {name}@challenger.")
    else:
        notes.append(f"It is the champion: `cbexp predict INPUT --model {name}` uses it.")
    if pd.notna(first["alternative"]):
        notes.append(f"Another run of the sweep would pass: {first['alternative']}.")
        notes.append(f"To promote it: {first['command']}")
    return notes


def history_views(table: pd.DataFrame, *, with_checks: bool = True) -> list[View]:
    """What is in use, then each model's events, and the checks behind each decision."""
    if table.empty:
        return [View("Models", table[["model"]], ["None is registered. `cbexp promote` adds one."])]
    tallies = [_tally(pd.DataFrame(gates)) if gates else "" for gates in table["gates"]]
    shown = table.assign(run=table["run_id"].str[:8], checks=tallies).astype("str").fillna("")
    live = shown.loc[table["alias"].notna(), ["model", "alias", "version", "run", "time"]]
    notes = ["`--model NAME` uses the champion."]
    if (live["alias"] == CHALLENGER).any():
        notes[0] += " A challenger is registered, but not in use."
    if not with_checks:
        notes.append("`cbexp models NAME` also shows the checks behind each decision.")
    views = [View("Registered models", live.rename(columns={"time": "since"}), notes)]
    columns = ["time", "action", "version", "run", "checks", "user", "reason"]
    for name, events in table.groupby("model", sort=False):
        views.append(View(f"History of {name}", shown.loc[events.index, columns]))
        views += [
            View(
                f"Checks of {name}/{event['version']} ({event['action']})",
                _checks(pd.DataFrame(event["gates"])),
            )
            for event in events.to_dict("records")
            if event["gates"] and with_checks
        ]
    return views

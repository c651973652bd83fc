"""`ablate` from Python. An ablation is a sweep whose cells are paired."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cbexp.report.ablation import importance_summary
from cbexp.tracking.store import open_store
from cbexp.workflows.compare import compare
from cbexp.workflows.launch import launch
from cbexp.workflows.sweep import Folders, planned

_IMPORTANCE = ["kind", "name", "group", "pr_auc_drop", "pr_auc_drop_sd", "brier_rise", "run"]


def ablate(
    *overrides: str | Sequence[str], config_dir: Folders = (), dry_run: bool = False, **named: Any
) -> pd.DataFrame:
    """Retrain a model with parts taken away, and return how each metric changes.

    It takes what `sweep` takes. `ablation` says what to take away: `groups` of features (the
    default), single `features`, `genes`, or training rows (`learning_curve`).

    Example:
        >>> changes = cbexp.ablate(clinic, algorithm="cart")
        >>> changes.query("metric == 'pr_auc' and change < -0.1")["arm"].tolist()
        ['without age', 'only bmi']
    """
    with planned("ablate", overrides, named, config_dir, to_launch=not dry_run) as plan:
        return plan.table() if dry_run else compare(launch(plan)["sweep_id"].iloc[0], paired=True)


def conclusions(sweep_id: str) -> list[str]:
    """One sentence for each full model of a finished ablation, as its report has it."""
    from cbexp.report.results import Results
    from cbexp.report.sections.ablation import what_matters  # It loads matplotlib.

    with open_store() as store:
        sweep = store.find(sweep_id)
        findings = what_matters(Results(store, sweep, store.cells(sweep)))
        return [f"{finding.title}." for finding in findings]


def importance(id: str | None = None) -> pd.DataFrame:
    """How much worse a model does when a feature, or a group of features, is shuffled.

    Ablations of groups or features measure this, as does any run with `importance.permutations`.
    `id` names a sweep or a run. The default is your latest sweep.

    Example:
        >>> runs = cbexp.run(clinic, "importance.permutations=5", algorithm="cart")
        >>> cbexp.importance().nlargest(1, "pr_auc_drop")["name"].item()
        'age'
    """
    with open_store() as store:
        runs = [run for run in store.cells(store.find(id)) if "importance" in run.tags]
        tables = [
            importance_summary(store.read_table(run, "importance.csv")).assign(run=run.name)
            for run in runs
        ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_IMPORTANCE)

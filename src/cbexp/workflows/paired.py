"""Paired differences between stored runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from cbexp.errors import StoreError
from cbexp.evaluation.pairing import paired_changes
from cbexp.stats.folded import holm
from cbexp.stats.intervals import class_sizes, has_enough
from cbexp.tracking.model_names import model_names
from cbexp.tracking.records import FINISHED, PARENT, REFERENCE, RunRecord
from cbexp.tracking.store import Store

_IDENTITY = ("algorithm", "features", "seed", "thresholds")
_FAILURES_NAMED = 5


class UnpairedError(StoreError):
    """Runs were not tested on the same folds."""


def paired_table(store: Store, runs: Sequence[RunRecord]) -> pd.DataFrame:
    """Each run against its reference: an ablation's full model, or else the first of its folds.

    P-values are Holm-adjusted over all the arms and metrics of one reference.
    """
    tables, names = [], model_names(runs)
    has_seeds = len({run.params.get("seed") for run in runs}) > 1
    for reference, *others in _families(runs):
        before, own = store.read_table(reference, "predictions.csv"), names[reference.run_id]
        seed = f" (seed {reference.params['seed']})" if has_seeds else ""
        title = f"{own} on {reference.params['grouping']}{seed}"
        table = pd.DataFrame(
            row for run in others for row in _changes(store, reference, title, before, run)
        )
        # `arm` is in the words of the overrides, and `label` is for people.
        models = table["run_id"].map(names)
        is_told_apart = (models != own) & (REFERENCE not in reference.tags)
        table["label"] = models.where(is_told_apart, table["arm"])
        tables.append(table.assign(p_holm=holm(table["p_value"].to_numpy())))
    return pd.concat(tables, ignore_index=True)


def _families(ended: Sequence[RunRecord]) -> list[list[RunRecord]]:
    runs = [run for run in ended if run.status == FINISHED]
    failed = [run for run in ended if run.status != FINISHED]
    # Another of its arms must not stand in for an ablation's full model.
    if not runs or any(run.tags.get(REFERENCE) == str(run.position) for run in failed):
        raise _too_few_finished(failed)
    references = {(run.tags.get(PARENT), str(run.position)) for run in runs}
    all_are_arms = all(REFERENCE in run.tags for run in runs)
    families = defaultdict(list)
    for run in runs:
        ablation = (run.tags.get(PARENT), run.tags.get(REFERENCE))
        own = ablation if all_are_arms and ablation in references else None
        families[run.tags["folds_hash"], run.tags.get("within"), own].append(run)
    alone = [family[0] for family in families.values() if len(family) == 1]
    lost_folds = {run.tags.get("folds_hash") for run in failed}
    if any(run.tags["folds_hash"] in lost_folds for run in alone):
        raise _too_few_finished(failed)
    if len(ended) == 1:
        raise UnpairedError(
            f"Run {ended[0].run_id[:8]} cannot be paired, because it is the only one. Give two "
            "runs, or a sweep of several models."
        )
    if alone:
        raise UnpairedError(
            f"Run {alone[0].run_id[:8]} ({alone[0].name}) shares its folds with none of the "
            "others, so it cannot be paired. Runs share folds when they have the same training "
            "rows, labels, split, seed, folds and repeats."
        )
    return list(families.values())


def _too_few_finished(failed: list[RunRecord]) -> UnpairedError:
    causes = [f"\n  {run.name}: {run.tags.get('error', run.status.lower())}" for run in failed]
    return UnpairedError(
        f"The runs cannot be paired, because these failed:{''.join(causes[:_FAILURES_NAMED])}\n"
        "`cbexp compare` lists every run, with the cause of each failure."
    )


def _changes(
    store: Store, reference: RunRecord, title: str, before: pd.DataFrame, run: RunRecord
) -> Iterator[dict[str, Any]]:
    after = store.read_table(run, "predictions.csv")
    differing = [run.params[key] for key in _IDENTITY if run.params[key] != reference.params[key]]
    variant = run.tags["variant"]
    if REFERENCE in run.tags:
        variant = variant.removeprefix(reference.tags["variant"]).strip()
    arm = " ".join(filter(None, [*differing, variant])) or run.run_id[:8]
    described = {
        "grouping": run.params["grouping"],
        "data": "simulated" if run.simulated else "real",
        "reference_name": title,
        "reference_run_id": reference.run_id,
        "run_id": run.run_id,
        "arm": arm,
        "n_train": int(run.params["n_train"]),
    }
    within = run.tags.get("within")
    for change in paired_changes(before, after, within):
        yield described | {"rows": "all"} | change
    # What matters most about a gene left out is how its own variants then fare.
    if (level := run.tags.get("left_out")) and not within:
        own = [
            rows[rows[run.tags["confounder"]].astype("str") == level] for rows in (before, after)
        ]
        labels = own[0].drop_duplicates("id")["label"]
        if has_enough(class_sizes(labels.to_numpy())):
            for change in paired_changes(own[0], own[1], None):
                yield described | {"rows": level} | change

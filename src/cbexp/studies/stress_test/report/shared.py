"""What the stress-test sections have in common."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.report.results import Results
from cbexp.studies.stress_test.evaluation.subgroups import MODEL
from cbexp.tracking.records import RunRecord

_OWN_TITLES = {MODEL: "Model", "network": "Its network", "forest": "Its forest"}


def leaders_with(results: Results, name: str) -> Iterator[tuple[str, RunRecord, pd.DataFrame]]:
    """The title, run and named table of each leading stress-test model that logged one."""
    for contest in results.contests:
        if _is_ours(contest.run) and len(table := results.table(contest.run, name)):
            yield contest.title, contest.run, table


def candidates_with(results: Results, name: str) -> Iterator[tuple[str, RunRecord, pd.DataFrame]]:
    """The same for every candidate. Of an ablation, only the full model counts."""
    for contest in results.contests:
        for candidate, (run, *_) in contest.candidates.items():
            counts = _is_ours(run) and (candidate == contest.leader or not results.is_ablation)
            if counts and len(table := results.table(run, name)):
                yield (
                    f"{contest.name}, {candidate}" if results.contests[1:] else candidate,
                    run,
                    table,
                )


def method_titles(run: RunRecord) -> dict[str, str]:
    titles = _OWN_TITLES | run.comparator_titles
    return titles | {
        f"{MODEL}_beside_{method}": f"Model, same patients as {title}"
        for method, title in titles.items()
    }


def _is_ours(run: RunRecord) -> bool:
    return run.tags["study"] == "stress_test"

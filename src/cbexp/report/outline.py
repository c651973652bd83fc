"""The report of a run, a sweep or an ablation."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime

from cbexp.report.document import Document
from cbexp.report.results import Results
from cbexp.report.sections import (
    ablation,
    answer,
    calls,
    decision_curve,
    overview,
    ranking,
    rerun,
    tuning,
)
from cbexp.studies.base import Section, Study
from cbexp.tracking.records import CELL_COUNT, FINISHED, KIND, RUN

_FIRST: dict[str, Section] = {
    "The answer": answer.answer,
    "Ablation": ablation.ablation,
    "Comparison": overview.overview,
    "Ranking and calibration": ranking.ranking,
    "Subsets": ranking.subsets,
    "Scores and calls": calls.calls,
    "Decision curve": decision_curve.net_benefits,
}
_LAST: dict[str, Section] = {
    "Tuning": tuning.tuning,
    "Importance": ablation.importance_bars,
    "How to rerun": rerun.rerun,
}


def sections(studies: Iterable[Study]) -> dict[str, Section]:
    own = {title: each for study in studies for title, each in study.report_sections().items()}
    return _FIRST | own | _LAST


def build_report(results: Results, studies: Iterable[Study]) -> Document:
    subject, runs = results.subject, results.runs
    kind = "Run" if subject.tags[KIND] == RUN else "Ablation" if results.is_ablation else "Sweep"
    finished = sum(run.status == FINISHED for run in runs)
    started = datetime.fromtimestamp(subject.started_ms / 1000, UTC)
    unfinished = (
        f"This {kind.lower()} did not finish ({subject.status.lower()}), so results may be missing."
    )
    document = Document(
        title=f"{kind} report: {', '.join(dict.fromkeys(run.params['grouping'] for run in runs))}",
        facts={
            kind: subject.run_id,
            "Started": f"{started:%Y-%m-%d %H:%M} UTC",
            "Runs finished": f"{finished} of {subject.tags.get(CELL_COUNT, len(runs))}",
        },
        sections={
            title: blocks
            for title, build in sections(studies).items()
            if (blocks := list(build(results)))
        },
        warning="" if subject.status == FINISHED else unfinished,
    )
    return document.marked_simulated() if subject.simulated else document

"""The HTML report of a stored run, sweep or ablation. Nothing is refitted."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

from cbexp.errors import ConfigError, ModelError, StoreError
from cbexp.files.atomic import write_text
from cbexp.report import page
from cbexp.report.assessment import assessment_report
from cbexp.report.outline import build_report
from cbexp.report.results import Results
from cbexp.studies.base import Study
from cbexp.studies.lookup import stored_study
from cbexp.tracking.artifacts import Artifacts
from cbexp.tracking.records import EVALUATION, FINISHED, KIND, RunRecord
from cbexp.tracking.store import open_store
from cbexp.workflows.compare import ended_runs

logger = logging.getLogger(__name__)

ARTIFACT = "report.html"


def write_report(
    id: str | None = None, output: str | Path = ARTIFACT, export: str | Path | None = None
) -> Path:
    """Write the HTML report, log a copy to MLflow, and return the file's path.

    Args:
        id: Of a sweep, a run or an evaluation, or a unique prefix. Without it, the latest sweep.
        export: A folder for the figures as SVG and PNG, and the tables as CSV, Markdown and LaTeX.

    Example:
        >>> cbexp.write_report(output="clinic.html").is_file()
        True
    """
    output = page.html_path(output)
    with open_store() as store:
        subject = store.find(id)
        if subject.tags.get(KIND) == EVALUATION:
            from cbexp.tracking.evaluation_log import stored_assessment  # It imports MLflow.

            document = assessment_report(stored_assessment(store, subject))
        else:
            runs = ended_runs(store, subject)
            document = build_report(Results(store, subject, runs), _studies(runs))
    html = page.as_html(document)
    write_text(output, html)
    if export:
        page.save_blocks(document, Path(export))
    _log(subject.artifact_uri, html)
    return output


def _studies(runs: list[RunRecord]) -> Iterator[Study]:
    for name in dict.fromkeys(run.tags["study"] for run in runs if run.status == FINISHED):
        try:
            yield stored_study(name)
        except (ConfigError, ModelError) as error:
            logger.warning("The study's own sections are left out. %s", error)


def _log(artifact_uri: str, html: str) -> None:
    try:
        with open_store() as store:
            Artifacts(store.location, artifact_uri).add_text(ARTIFACT, html)
    except (StoreError, OSError) as error:
        # Someone who may only read the store still gets the report.
        logger.warning("The report is written, but not logged to MLflow: %s", error)

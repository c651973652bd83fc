"""Judge stored models on a user's labelled file. Nothing is trained."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from cbexp.dataset import CLUSTER
from cbexp.errors import ConfigError, InputError, StoreError
from cbexp.evaluation.assessment import CALL, LEFT_OUT, OUTSIDE, STRATUM, Assessment
from cbexp.files.atomic import write_text
from cbexp.files.columns import IN_MEMORY
from cbexp.model.storage import StoredModel
from cbexp.report import page
from cbexp.report.assessment import assessment_report
from cbexp.stats.partition import linked_rows, value_codes
from cbexp.studies.lookup import StudyOptions
from cbexp.tables.cases import Cases, Cutoffs, Question
from cbexp.tables.labels import CONFLICTING, UNCERTAIN, conflicting
from cbexp.workflows.predict import Models
from cbexp.workflows.scoring import Scorer, open_scorers, requests_for, shared_study

logger = logging.getLogger(__name__)

_OWN_COLUMNS = ("row", "id", "label", CLUSTER, STRATUM)


class CaseOptions(StudyOptions, total=False):
    """With the `case_options` of the built-in studies, for editors and type checkers."""

    stars: int | None
    condition: str | Sequence[str] | None
    score_file: str | Path | None


def evaluate(
    source: str | Path | pd.DataFrame,
    model: Models,
    *,
    label: str | None = None,
    positive: str | float | None = None,
    scores: str | Sequence[str] = (),
    group: str | None = None,
    own_ids: bool = False,
    report: str | Path | None = None,
    log: bool = True,
    **options: Unpack[CaseOptions],
) -> Assessment:
    """Measure stored models on a labelled file. Rows that a model was trained on are left out.

    Args:
        source: A file or a table, in any layout that `predict` reads, with a column of labels.
        model: As for `predict`. Several are compared on the rows that they share.
        label: The column or INFO key of the labels. The default is the one used in training, or
            ClinVar's.
        positive: Which of two labels is the positive one, such as `Severe`.
        scores: Columns of existing scores to compare with, higher for positives.
        group: A column whose rows are not independent, such as a family's.
        own_ids: Ignore ids that equal training ids, because the file numbers its cases afresh.
        report: Where to write the HTML report as well.
        log: False writes nothing to MLflow.
        options: Those of the model's study: see `cbexp evaluate --help`.

    Example:
        >>> new = table.assign(id=table["id"] + 1000, bmi=table["bmi"] + 1)
        >>> found = cbexp.evaluate(pd.concat([table, new]), "clinic", label="outcome", scores="bmi")
        >>> found.left_out[["reason", "rows"]]
               reason  rows
        0  trained on   400
        >>> figures = found.figures.set_index(["against", "metric"])
        >>> bool(figures.loc[("bmi", "roc_auc"), "lead_low"] > 0)
        True
    """
    if not isinstance(source, pd.DataFrame) and not (source := Path(source).expanduser()).exists():
        raise InputError(f"There is no file {source}.")
    output = None if report is None else page.html_path(report)
    models = [model] if isinstance(model, str | Path | StoredModel) else list(model)
    if not models:
        raise ConfigError("Give at least one model.")
    scorers = open_scorers(models, apart=True)
    study = shared_study(scorers)
    requests = requests_for(scorers, source, options, {*study.predict_options, *study.case_options})
    columns = [scores] if isinstance(scores, str) else list(scores)
    question = Question(label, positive, columns, group, own_ids)
    settings = {
        name: value
        for name, value in {**asdict(question), **options}.items()
        if value is not None and value is not False and value != []
    }
    name = source.name if isinstance(source, Path) else IN_MEMORY.lower()
    found = _assessment(scorers, study.read_cases(requests, question), name, settings)
    for caution in found.cautions:
        logger.warning("Caution: %s", caution)
    for advice in found.about["advice"]:
        logger.info("%s", advice)
    html = None
    if log:
        found, html = _logged(found)
    if output:
        write_text(output, html or _as_html(found))
    return found


def _as_html(found: Assessment) -> str:
    return page.as_html(assessment_report(found))


def _logged(found: Assessment) -> tuple[Assessment, str | None]:
    from cbexp.tracking.evaluation_log import log_assessment
    from cbexp.tracking.store import open_store

    try:
        with open_store(create=True) as store:
            return log_assessment(store, found, _as_html)
    except (StoreError, OSError) as error:
        # Someone who may only read the store still gets the figures.
        logger.warning("The evaluation is not logged to MLflow: %s", error)
        return found, None


def _assessment(
    scorers: Sequence[Scorer], cases: Sequence[Cases], file: str, settings: Mapping[str, Any]
) -> Assessment:
    first, names = cases[0], _distinct([scorer.label for scorer in scorers])
    if any(not each.rows["label"].equals(first.rows["label"]) for each in cases):
        raise ConfigError(
            "The models were trained on different labels. Give --label and --positive, or one "
            "model at a time."
        )
    rows = pd.DataFrame({"row": np.asarray(first.batch.numbers)}, first.rows.index)
    ids = pd.concat([each.rows["id"] for each in cases]).dropna()
    rows = rows.assign(id=ids[~ids.index.duplicated()], label=first.rows["label"])
    rows[CLUSTER] = linked_rows([value_codes(each.rows[CLUSTER]) for each in cases])
    strata = [each.within for each in cases if each.within is not None]
    if strata:
        rows[STRATUM] = pd.concat(strata).groupby(level=0).first()
    for name, scorer, own in zip(names, scorers, cases, strict=True):
        verdicts, why = scorer.verdicts(own.batch), _why_left_out(own)
        bands = {call: band for band, call in enumerate(scorer.call_names)}
        rows[name] = verdicts["score"].where(why.isna())
        rows[CALL + name] = verdicts["call"].map(bands).astype("float64").where(why.isna())
        rows[LEFT_OUT + name] = why
    comparators: dict[str, bool] = {}
    cutoffs: dict[str, Sequence[Cutoffs]] = {}
    for own in cases:
        for title, scores in own.scores.items():
            name = f"{title} (column)" if title in (*_OWN_COLUMNS, *names) else title
            rows[name] = rows[name].fillna(scores) if name in rows else scores
            comparators[name] = own.comparators[title].is_probability
        cutoffs |= own.cutoffs
    about = {
        "file": file,
        "settings": {name: str(value) for name, value in settings.items()},
        "models": {name: str(each.thresholds) for name, each in zip(names, scorers, strict=True)},
        "model_runs": [each.stored.about["run_id"] for each in scorers if each.stored],
        "comparators": comparators,
        "cutoffs": cutoffs,
        "within": strata[0].name if strata else None,
        "outside": first.outside,
        "simulated": any(each.request.about.get("simulated") for each in scorers),
        "cautions": [
            f"{name}: {caution}" if len(names) > 1 else caution
            for name, own in zip(names, cases, strict=True)
            for caution in own.cautions
        ],
        "advice": list(dict.fromkeys(filter(None, (own.advice for own in cases)))),
        "notes": list(dict.fromkeys(note for own in cases for note in own.notes)),
    }
    found = Assessment(rows, about)
    _check_classes(found)
    return found


def _distinct(labels: list[str]) -> list[str]:
    return [
        f"{label} ({place})" if labels.count(label) > 1 else label
        for place, label in enumerate(labels, 1)
    ]


def _why_left_out(cases: Cases) -> pd.Series:
    """Each row's first reason. Labels contradict each other only among the rows that remain."""
    rows, batch = cases.rows, cases.batch
    why = pd.Series(index=rows.index, dtype="str")

    def leave_out(reasons: Mapping[str, pd.Series]) -> None:
        for reason, holds in reasons.items():
            why[why.isna() & holds.reindex(why.index, fill_value=False).astype(bool)] = reason

    why[list(batch.outside)] = OUTSIDE
    leave_out({UNCERTAIN: rows["label"].isna(), **cases.rejected})
    kinds = batch.reasons if batch.reason_kinds is None else batch.reason_kinds
    why = why.fillna("without a score: " + kinds.astype("str"))
    leave_out(cases.trained)
    rest = rows[why.isna()].dropna(subset="subject")
    leave_out({CONFLICTING: conflicting(rest["subject"], rest["label"])})
    leave_out({"repeating an earlier row": rows.loc[why.isna(), "case"].dropna().duplicated()})
    return why


def _check_classes(found: Assessment) -> None:
    """A model without both classes is named, and the others are judged."""
    judged, faults = found.models, []
    for model in found.about["models"]:
        if model not in judged:
            labels, counts = found.shared(model)["label"], found.left_out
            own = counts[counts["model"] == model]
            reasons = "; ".join(own["rows"].map("{:,}".format).astype("str") + " " + own["reason"])
            faults.append(
                f"{model} cannot be evaluated on {found.about['file']}: {(labels == 1).sum():,} "
                f"positive and {(labels == 0).sum():,} negative rows remain, and both classes are "
                f"needed. Rows left out: {reasons or 'none'}."
            )
    if not judged:
        raise InputError(" ".join([*faults, *found.about["advice"]]))
    for fault in faults:
        logger.warning("%s", fault)

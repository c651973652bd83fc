"""`cbexp evaluate`."""

from __future__ import annotations

import argparse
import sys

from cbexp.cli.output import add_format, print_result
from cbexp.cli.predict import add_options, given_options, study_options
from cbexp.studies.base import Command, Option
from cbexp.studies.lookup import known_studies


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="anything that `predict` reads, with labels")
    add(
        "--model",
        action="append",
        required=True,
        help="a model as for `predict`, or 'published'; repeat it to compare several",
    )
    add(
        "--label",
        metavar="COLUMN",
        help="the column or INFO key with the true labels (default: the one used in training, or "
        "ClinVar's)",
    )
    add(
        "--positive",
        metavar="VALUE",
        help="the label that counts as positive, if it is not evident",
    )
    add(
        "--score",
        action="append",
        default=[],
        metavar="COLUMN",
        help="your own score to compare with, higher for positives; may be repeated",
    )
    add("--group", metavar="COLUMN", help="marks rows that are not independent, such as a family")
    add(
        "--own-ids",
        action="store_true",
        help="keep rows whose id is also a training row's, because this file numbers its own cases",
    )
    add("-o", "--output", metavar="FILE", help="also write the report, as an .html file")
    add("--no-log", action="store_true", help="log nothing to MLflow")
    add_format(parser)
    add_options(parser, _study_options())


def _study_options() -> dict[str, Option]:
    offered = (study.case_options.items() for study in known_studies().values())
    return study_options() | {name: option for each in offered for name, option in each}


def _main(arguments: argparse.Namespace) -> int:
    from cbexp.report.assessment import assessment_answer, assessment_views
    from cbexp.workflows.evaluate import evaluate

    found = evaluate(
        arguments.file,
        arguments.model,
        label=arguments.label,
        positive=arguments.positive,
        scores=arguments.score,
        group=arguments.group,
        own_ids=arguments.own_ids,
        report=arguments.output,
        log=not arguments.no_log,
        **given_options(arguments, _study_options()),
    )
    figures = found.figures.assign(caution=" ".join(found.cautions) or None)
    print_result(figures, assessment_views(found), arguments.format, assessment_answer(found))
    sys.stdout.flush()
    if arguments.format in ("csv", "json"):
        for model, reason, rows in found.left_out.itertuples(index=False):
            print(f"{model}: left out {rows:,} {reason}.", file=sys.stderr)
    if found.run_id:
        print(f"Logged in MLflow. For plots, run: cbexp report {found.run_id[:8]}", file=sys.stderr)
    return 0


COMMANDS = {
    "evaluate": Command("measure trained models on your labelled file", _add_arguments, _main),
}

"""The commands that show stored runs: `compare`, `report` and `optuna`."""

from __future__ import annotations

import argparse
import shlex
import sys

from cbexp.cli.output import add_format, print_result
from cbexp.studies.base import Command


def _compare_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids",
        nargs="*",
        metavar="ID",
        help="sweep or run ids, or their first characters (default: the latest sweep)",
    )
    parser.add_argument(
        "--paired", action="store_true", help="test the differences between runs, fold by fold"
    )
    add_format(parser)


def _compare(arguments: argparse.Namespace) -> int:
    from cbexp.report.ablation import paired_views
    from cbexp.report.comparison import comparison_views
    from cbexp.report.summary import sweep_answer
    from cbexp.workflows.compare import compare

    if arguments.paired:
        changes = compare(*arguments.ids, paired=True)
        print_result(changes, paired_views(changes), arguments.format)
        return 0
    table = compare(*arguments.ids)
    views = comparison_views(table)
    is_one_sweep = len(arguments.ids) <= 1 and not table["ablation"].any()
    # Whoever names runs one by one, or looks at an ablation, wants to know how they differ.
    one_by_one = 1 < len(table) == len(arguments.ids)
    if arguments.format in ("table", "markdown") and (one_by_one or table["ablation"].all()):
        from cbexp.workflows.paired import UnpairedError

        try:
            views += paired_views(compare(*arguments.ids, paired=True))
        except UnpairedError as refusal:
            print(f"No paired differences: {refusal}", file=sys.stderr)
    answer = sweep_answer(table) if is_one_sweep and arguments.format == "table" else ()
    print_result(table, views, arguments.format, answer)
    return 0


def _add_id(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id",
        nargs="?",
        metavar="ID",
        help="a sweep or run id, or its first characters (default: the latest sweep)",
    )


def _report_arguments(parser: argparse.ArgumentParser) -> None:
    _add_id(parser)
    parser.add_argument(
        "-o", "--output", default="report.html", metavar="FILE", help="default: report.html"
    )
    parser.add_argument(
        "--export",
        metavar="DIR",
        help="also save the figures as SVG and PNG, and the tables as CSV, Markdown and LaTeX",
    )


def _report(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.report import write_report

    print(write_report(arguments.id, arguments.output, arguments.export))
    return 0


def _optuna_arguments(parser: argparse.ArgumentParser) -> None:
    _add_id(parser)
    parser.add_argument(
        "--storage", default="sqlite:///optuna.db", metavar="URL", help="default: %(default)s"
    )
    parser.add_argument(
        "--final", action="store_true", help="write only the search that tuned the stored model"
    )


def _optuna(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.searches import write_studies

    print(*write_studies(arguments.id, arguments.storage, arguments.final), sep="\n")
    print(f"To see them: optuna-dashboard {shlex.quote(arguments.storage)}", file=sys.stderr)
    return 0


COMMANDS = {
    "compare": Command("show stored runs side by side", _compare_arguments, _compare),
    "report": Command(
        "write one HTML page about a run, a sweep or an ablation", _report_arguments, _report
    ),
    "optuna": Command(
        "copy the hyperparameter searches to an Optuna database",
        _optuna_arguments,
        _optuna,
        resumes=True,
    ),
}

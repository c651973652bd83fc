"""The commands on registered models: `promote`, `models`, `rollback` and `export`."""

from __future__ import annotations

import argparse
from pathlib import Path

from cbexp.cli.output import add_format, print_result
from cbexp.errors import ConfigError
from cbexp.studies.base import Command


def _promote_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="ID | gates.KEY=VALUE",
        help="a sweep or a run (default: the latest sweep), and any bound of a check that you want "
        "to change, such as gates.margin=0.01",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="run the checks, and register nothing"
    )
    parser.add_argument("--force", action="store_true", help="promote despite failed checks")
    parser.add_argument("--reason", help="recorded in the history; --force needs one")
    add_format(parser)


def _promote(arguments: argparse.Namespace) -> int:
    ids = [word for word in arguments.words if "=" not in word]
    if len(ids) > 1:
        raise ConfigError('promote takes one sweep or run. A reason goes after --reason "…".')

    from cbexp.report.registry import promotion_views
    from cbexp.workflows.promote import promote

    table = promote(
        ids[0] if ids else None,
        *(word for word in arguments.words if "=" in word),
        dry_run=arguments.dry_run,
        force=arguments.force,
        reason=arguments.reason,
    )
    print_result(table, promotion_views(table, dry_run=arguments.dry_run), arguments.format)
    return int((table["outcome"] == "refused").any())


def _models_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="default: every registered model")
    parser.add_argument(
        "--card",
        metavar="MODEL",
        help="print this model's card (its data, results and limits) instead",
    )
    add_format(parser)


def _models(arguments: argparse.Namespace) -> int:
    from cbexp.report.registry import history_views
    from cbexp.workflows.history import models

    if arguments.card:
        from cbexp.workflows.card import model_card  # It loads scikit-learn.

        print(model_card(arguments.card), end="")
        return 0
    table = models(arguments.name)
    print_result(table, history_views(table, with_checks=bool(arguments.name)), arguments.format)
    return 0


def _rollback_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a registered model, such as cm")
    parser.add_argument("--reason", help="recorded in the history")


def _rollback(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.promote import rollback

    event = rollback(arguments.name, reason=arguments.reason).iloc[0]
    print(f"{event['model']}/{event['version']} (run {event['run_id'][:8]}) is the champion again.")
    return 0


def _export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="+",
        metavar="MODEL",
        help="a registered name, name@alias, name/version or a run id",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")
    parser.add_argument(
        "--with-training-rows",
        action="store_true",
        help="include the training patients' ids, and allow a model that holds their values",
    )
    parser.add_argument(
        "--with-source-values",
        action="store_true",
        help="include values from sources whose licence does not allow sharing them",
    )


def _export(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.export import export

    folder = export(
        arguments.models,
        arguments.output,
        with_training_rows=arguments.with_training_rows,
        with_source_values=arguments.with_source_values,
    )
    for path in sorted(folder.iterdir()):
        print(path)
    return 0


COMMANDS = {
    "promote": Command(
        "check a trained model, and put it into use if it passes",
        _promote_arguments,
        _promote,
    ),
    "models": Command("show the registered models, and their history", _models_arguments, _models),
    "rollback": Command(
        "go back to the version of a model that was in use before", _rollback_arguments, _rollback
    ),
    "export": Command("write models to a folder that you can share", _export_arguments, _export),
}

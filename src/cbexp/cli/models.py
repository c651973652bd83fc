"""`cbexp models`."""

from __future__ import annotations

import argparse

from cbexp.cli.output import add_format, print_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="default: every registered model")
    parser.add_argument("--card", metavar="MODEL", help="print this model's card instead")
    add_format(parser)


def main(arguments: argparse.Namespace) -> int:
    from cbexp.report.registry import history_views
    from cbexp.workflows.history import models

    if arguments.card:
        from cbexp.workflows.card import model_card  # It loads scikit-learn.

        print(model_card(arguments.card), end="")
        return 0
    table = models(arguments.name)
    print_result(table, history_views(table), arguments.format)
    return 0

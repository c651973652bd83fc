"""`cbexp compare`."""

from __future__ import annotations

import argparse

from cbexp.cli.output import add_format, print_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="ID", help="sweep or run ids, or prefixes (default: latest sweep)"
    )
    add_format(parser)


def main(arguments: argparse.Namespace) -> int:
    from cbexp.report.comparison import comparison_views
    from cbexp.workflows.compare import compare

    table = compare(*arguments.ids)
    print_result(table, comparison_views(table), arguments.format)
    return 0

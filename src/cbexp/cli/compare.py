"""`cbexp compare`."""

from __future__ import annotations

import argparse
import sys

from cbexp.cli.output import add_format, print_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="ID", help="sweep or run ids, or prefixes (default: latest sweep)"
    )
    parser.add_argument(
        "--paired", action="store_true", help="paired differences between runs that share folds"
    )
    add_format(parser)


def main(arguments: argparse.Namespace) -> int:
    from cbexp.report.ablation import paired_views
    from cbexp.report.comparison import comparison_views
    from cbexp.workflows.compare import compare

    if arguments.paired:
        changes = compare(*arguments.ids, paired=True)
        print_result(changes, paired_views(changes), arguments.format)
        return 0
    table = compare(*arguments.ids)
    views = comparison_views(table)
    # Whoever names runs one by one, or looks at an ablation, wants to know how they differ.
    one_by_one = 1 < len(table) == len(arguments.ids)
    if arguments.format in ("table", "markdown") and (one_by_one or table["ablation"].all()):
        from cbexp.workflows.paired import UnpairedError

        try:
            views += paired_views(compare(*arguments.ids, paired=True))
        except UnpairedError as refusal:
            print(f"No paired differences: {refusal}", file=sys.stderr)
    print_result(table, views, arguments.format)
    return 0

"""`cbexp report`."""

from __future__ import annotations

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", metavar="ID", help="a sweep or run id, or a prefix (default: latest sweep)"
    )
    parser.add_argument(
        "-o", "--output", default="report.html", metavar="FILE", help="default: report.html"
    )
    parser.add_argument(
        "--export",
        metavar="DIR",
        help="also save the figures as SVG and PNG, and the tables as CSV, Markdown and LaTeX",
    )


def main(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.report import write_report

    print(write_report(arguments.id, arguments.output, arguments.export))
    return 0

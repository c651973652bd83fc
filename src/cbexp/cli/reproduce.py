"""`cbexp reproduce`."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path

from cbexp.cli.output import add_format, print_result

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="also save a page, and every table and figure"
    )
    add_format(parser)


def main(arguments: argparse.Namespace) -> int:
    from cbexp.report.reproduction import summary_views, unexplained
    from cbexp.workflows.reproduce import PAGE, reproduce

    checks = reproduce(arguments.output)
    print_result(checks, summary_views(checks), arguments.format)
    if arguments.output:
        logger.info("Each figure stands beside the printed one in %s", Path(arguments.output, PAGE))
    return int(len(unexplained(checks)) > 0)

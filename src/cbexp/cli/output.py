"""Results, on stdout."""

from __future__ import annotations

import argparse
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from cbexp.report.views import View

_WIDTH = 100


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("table", "csv", "json", "markdown"),
        default="table",
        help="csv and json hold every column, unrounded (default: table)",
    )


def print_result(
    table: pd.DataFrame, views: Sequence[View], form: str, answer: Sequence[str] = ()
) -> None:
    """The whole table for a program, or its views for a person. `answer` leads in a terminal."""
    if form == "csv":
        from cbexp.files.writing import write_delimited

        write_delimited(table, sys.stdout)
    elif form == "json":
        print(table.to_json(orient="records", indent=2, double_precision=15, date_format="iso"))
    else:
        if answer and form == "table":
            print(*map(_wrapped, answer), sep="\n", end="\n\n")
        print_views(views, markdown=form == "markdown")


def print_views(views: Sequence[View], *, markdown: bool = False) -> None:
    print("\n\n".join(view.as_markdown() if markdown else view.as_text() for view in views))


def _wrapped(line: str) -> str:
    return textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)

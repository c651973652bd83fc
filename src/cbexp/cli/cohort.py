"""`cbexp cohort`."""

from __future__ import annotations

import argparse

from cbexp.cli.output import add_format, print_result
from cbexp.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("analysis", choices=("odds-ratios", "survival"))
    parser.add_argument("file", metavar="FILE", help="one row a variant, or a patient for survival")
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="also save a page, tables and figures"
    )
    add_format(parser)
    calls = parser.add_argument_group("calls (default: the column call, or else score)")
    calls.add_argument("--score", metavar="COLUMN", help="any model's scores, high if pathogenic")
    calls.add_argument("--low", type=float, help="benign at or below this (default: 0.1)")
    calls.add_argument("--high", type=float, help="disease-causing at or above (default: 0.9)")
    odds = parser.add_argument_group("odds-ratios")
    odds.add_argument("--cases", type=int, metavar="N", help="patients sequenced")
    odds.add_argument("--controls", type=int, metavar="N", help="controls sequenced")
    survival = parser.add_argument_group("survival")
    survival.add_argument("--time", metavar="COLUMN", help="default: time, or else age")
    survival.add_argument("--event", metavar="COLUMN", help="1 for an event (default: event)")
    survival.add_argument("--by", type=float, default=60, help="time of the risk (default: 60)")


def main(arguments: argparse.Namespace) -> int:
    is_survival = arguments.analysis == "survival"
    if not is_survival and None in (arguments.cases, arguments.controls):
        raise ConfigError(
            "odds-ratios needs the numbers of people sequenced: --cases N --controls N."
        )
    from cbexp.workflows.cohort import cohort_odds_ratios, cohort_survival

    own = ("time", "event", "by") if is_survival else ("cases", "controls")
    options = {name: getattr(arguments, name) for name in (*own, "score", "low", "high", "output")}
    analysis = (cohort_survival if is_survival else cohort_odds_ratios)(arguments.file, **options)
    print_result(analysis.table, analysis.views, arguments.format)
    return 0

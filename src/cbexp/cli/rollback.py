"""`cbexp rollback`."""

from __future__ import annotations

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a registered model, such as cm")
    parser.add_argument("--reason", help="recorded in the history")


def main(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.promote import rollback

    event = rollback(arguments.name, reason=arguments.reason).iloc[0]
    print(f"{event['model']}/{event['version']} (run {event['run_id'][:8]}) is champion again.")
    return 0

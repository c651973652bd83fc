"""`cbexp promote`."""

from __future__ import annotations

import argparse

from cbexp.cli.output import add_format, print_result
from cbexp.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="ID | gates.KEY=VALUE",
        help="a sweep or a run (default: the latest sweep), and any other bounds for the gates",
    )
    parser.add_argument("--dry-run", action="store_true", help="judge, and write nothing")
    parser.add_argument("--force", action="store_true", help="promote despite failed gates")
    parser.add_argument("--reason", help="recorded in the history; --force needs one")
    add_format(parser)


def main(arguments: argparse.Namespace) -> int:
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

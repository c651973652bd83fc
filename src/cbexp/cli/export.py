"""`cbexp export`."""

from __future__ import annotations

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a registered name, name@alias, name/version or a run id"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")


def main(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.export import export

    folder = export(arguments.model, arguments.output)
    for path in sorted(folder.iterdir()):
        print(path)
    return 0

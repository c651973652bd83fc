"""`cbexp export`."""

from __future__ import annotations

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a registered name, name@alias, name/version or a run id"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")
    parser.add_argument(
        "--with-training-rows",
        action="store_true",
        help="hand on the training patients' ids, and allow a model that holds their values",
    )


def main(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.export import export

    folder = export(
        arguments.model, arguments.output, with_training_rows=arguments.with_training_rows
    )
    for path in sorted(folder.iterdir()):
        print(path)
    return 0

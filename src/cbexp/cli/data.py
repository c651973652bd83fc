"""`cbexp data fetch`."""

from __future__ import annotations

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["fetch"], help="download and check the authors' files")


def main(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.data import fetch_data

    print(fetch_data())
    return 0

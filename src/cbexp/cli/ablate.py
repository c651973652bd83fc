"""`cbexp ablate`."""

from __future__ import annotations

import argparse
from pathlib import Path

from cbexp.cli import sweep
from cbexp.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sweep.add_arguments(parser)
    parser.epilog = "Choose what varies with ablation=groups, features, genes or learning_curve."
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also save the forest plot here")


def main(arguments: argparse.Namespace) -> int:
    if arguments.plot and arguments.plot.suffix not in (".png", ".svg"):
        raise ConfigError(f"--plot {arguments.plot}: the name must end in .png or .svg.")
    return sweep.main(arguments)

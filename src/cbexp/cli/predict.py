"""`cbexp predict`."""

from __future__ import annotations

import argparse
import os
import sys
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cbexp.cli.output import print_views
from cbexp.errors import ConfigError
from cbexp.files.streams import stdout_is_read
from cbexp.studies.base import Command, Option
from cbexp.studies.lookup import known_studies

if TYPE_CHECKING:
    from cbexp.workflows.predict import Prediction
    from cbexp.workflows.scoring import Scorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="a file, - for stdin, or names such as 'KCNQ1:c.947G>C'",
    )
    add("--all", action="store_true", help="score every possible variant of the model's genes")
    add(
        "--model",
        action="append",
        required=True,
        help="a registered name, name@alias, name/version, a run id, an exported folder, or "
        "'published' for the paper's own scores; repeat it to score with several",
    )
    add("-o", "--output", type=Path, help="a .csv, .tsv, .xlsx, .json, .parquet or .vcf(.gz) file")
    add(
        "--format",
        choices=("table", "csv", "tsv", "json", "markdown"),
        help="how to print the results, without -o (default: table for names, csv for a file)",
    )
    add_options(parser, study_options())
    add("--low", type=float, help="call a score at or below this low, such as benign")
    add("--high", type=float, help="call a score at or above this high, such as disease-causing")
    add("--explain", action="store_true", help="add what each feature contributes to the score")
    add(
        "--prior",
        type=float,
        help="the share of positives among cases like yours; adds `posterior`, the "
        "probability at that share",
    )
    add(
        "--segregation-lr",
        type=_number_or_name,
        metavar="RATIO",
        help="a likelihood ratio that updates `posterior`, or the input's column that holds it",
    )


def _number_or_name(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word


def study_options() -> dict[str, Option]:
    offered = (study.predict_options.items() for study in known_studies().values())
    return {name: option for each in offered for name, option in each}


def add_options(parser: argparse.ArgumentParser, options: dict[str, Option]) -> None:
    add = parser.add_argument
    for name, option in options.items():
        if not option.takes_value:
            add(option.flag, dest=name, action="store_true", default=None, help=option.help)
            continue
        action = "append" if option.gather else "store"
        add(option.flag, dest=name, action=action, metavar=option.metavar, help=option.help)


def given_options(arguments: argparse.Namespace, options: dict[str, Option]) -> dict[str, Any]:
    return {
        name: option.gather(given) if option.gather else given
        for name, option in options.items()
        if (given := vars(arguments)[name]) is not None
    }


def main(arguments: argparse.Namespace) -> int:
    if bool(arguments.inputs) == arguments.all:
        raise ConfigError("Say what to score: either a file, or variant names, or --all.")
    if arguments.output and arguments.format:
        raise ConfigError("--format is for stdout. With -o, the extension names the format.")
    # Arrow's own allocator holds on to some 40 MB more, and is no faster here.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from cbexp.report.scores import totals
    from cbexp.workflows.predict import Prediction

    prediction = Prediction(
        arguments.inputs or None,
        arguments.model,
        low=arguments.low,
        high=arguments.high,
        explain=arguments.explain,
        prior=arguments.prior,
        segregation_lr=arguments.segregation_lr,
        **given_options(arguments, study_options()),
    )
    if arguments.output:
        prediction.write(arguments.output)
    else:
        default = "table" if isinstance(prediction.source, list) else "csv"
        _print_results(prediction, arguments.format or default, arguments.explain)
    if not stdout_is_read():  # Scoring stopped with the reader, so the totals would be short.
        return 0
    sys.stdout.flush()  # Where both streams go to one file, the totals stay last.
    for scorer in prediction.scorers:
        print(_how_calls_are_made(scorer), file=sys.stderr)
    print(totals(prediction.calls, prediction.reasons), file=sys.stderr)
    return 0


def _how_calls_are_made(scorer: Scorer) -> str:
    low, _, high = scorer.call_names
    meaning = f"A low score is called {low}, and a high one {high}."
    return f"Model {scorer.label}; thresholds {scorer.thresholds}.\n{meaning}"


def _print_results(prediction: Prediction, form: str, explain: bool) -> None:
    import pandas as pd

    from cbexp.files.writing import write_stream
    from cbexp.report.scores import explanation_views, scores_view

    if form in ("table", "markdown"):
        results = pd.concat(prediction.results())
        if results["row"].hasnans:  # Remarks need a number to point to.
            results["row"] = range(1, len(results) + 1)
        labels = [scorer.label for scorer in prediction.scorers]
        study = prediction.scorers[0].study
        explainers = {scorer.label: scorer.explainer for scorer in prediction.scorers}
        views = [scores_view(results, labels, study, study.column_guide(prediction))]
        print_views(
            views + (explanation_views(results, explainers) if explain else []),
            markdown=form == "markdown",
        )
    else:
        wanted = takewhile(lambda _: stdout_is_read(), prediction.results())
        write_stream(wanted, sys.stdout, f".{form}")


COMMANDS = {
    "predict": Command("score your own variants or rows", add_arguments, main),
}

"""The commands that train: `run`, `sweep` and `ablate`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cbexp.cli.output import add_format, print_result
from cbexp.errors import ConfigError
from cbexp.progress import duration
from cbexp.studies.base import Command
from cbexp.tracking.location import store_location

if TYPE_CHECKING:
    import pandas as pd

    from cbexp.workflows.plan import Plan

_SURELY_HOURS = 10 * 3600  # A guess may be five times too high.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="settings in Hydra's grammar, such as grouping=cm algorithm=xgboost search=quick; "
        "a sweep tries each value of a list, such as grouping=cm,hcm",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="list the runs and their cost; train nothing"
    )
    parser.add_argument("--cfg", "-c", choices=["job"], help="print every setting; train nothing")
    parser.add_argument(
        "--config-dir",
        "-cd",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder with your own YAML files",
    )
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="your own main YAML file")
    parser.add_argument("--config-path", "-cp", metavar="DIR", help="the folder of --config-name")
    parser.add_argument("--multirun", "-m", action="store_true", help="make `run` a sweep")
    # Hydra's flag for what always happens here.
    parser.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)
    add_format(parser)


def main(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.sweep import prepare

    if arguments.multirun and arguments.command == "run":
        arguments.command = "sweep"
    flags = {"--config-path": arguments.config_path, "--config-name": arguments.config_name}
    arguments.overrides += [f"{flag}={value}" for flag, value in flags.items() if value]
    if arguments.cfg:
        return print_configs(arguments)
    plan = prepare(
        arguments.command,
        arguments.overrides,
        arguments.config_dir,
        to_launch=not arguments.dry_run,
    )
    print_plan(plan, arguments)
    if arguments.dry_run:
        return 0

    from cbexp.workflows.launch import launch

    table = launch(plan)
    sweep_id, failed = table["sweep_id"].iloc[0], (table["status"] != "FINISHED").any()
    if plan.is_ablation and not failed:
        print_ablation(sweep_id, arguments)
    else:
        print_runs(table, arguments.format)
    sys.stdout.flush()  # Where both streams go to one file, the last line stays last.
    location = store_location()
    page = location.name if location.has_own_ui else "`cbexp ui`"
    print(f"Sweep {sweep_id} is logged in MLflow. {page} shows it.", file=sys.stderr)
    return int(failed)


def print_runs(table: pd.DataFrame, form: str) -> None:
    from cbexp.report.ablation import is_simulated
    from cbexp.report.comparison import comparison_views
    from cbexp.report.summary import summary_views, sweep_answer

    if form != "table":
        print_result(table, comparison_views(table), form)
        return
    answer = sweep_answer(table)
    if (table["status"] == "FINISHED").any():
        winners = table[table["selected"]]
        # `promote` takes a sweep only if it has one winner for each grouping.
        if len(winners) and not is_simulated(table):
            which = table["sweep_id"].iloc[0][:8] if winners["grouping"].is_unique else "RUN"
            what = "each winner" if len(winners) > 1 else "this model"
            answer.append(f"Next: `cbexp promote {which}` checks {what} and puts it into use.")
        answer.append("For more figures, run `cbexp compare`. For plots, run `cbexp report`.")
    print_result(table, summary_views(table), form, answer)


def print_ablation(sweep_id: str, arguments: argparse.Namespace) -> None:
    from cbexp.report.ablation import importance_views, is_simulated, paired_views
    from cbexp.report.forest import forest_plot
    from cbexp.report.style import save_figure
    from cbexp.workflows.ablate import conclusions, importance
    from cbexp.workflows.compare import compare

    changes = compare(sweep_id, paired=True)
    views = paired_views(changes)
    views += importance_views(importance(sweep_id), simulated=is_simulated(changes))
    next_step = f"Next: `cbexp report {sweep_id[:8]}` writes a page with plots of these changes."
    print_result(changes, views, arguments.format, [*conclusions(sweep_id), next_step])
    if getattr(arguments, "plot", None):
        save_figure(forest_plot(changes), arguments.plot)


def print_configs(arguments: argparse.Namespace) -> int:
    from cbexp.config.cell_config import to_yaml
    from cbexp.workflows.sweep import compose

    configs, _ = compose(arguments.command, arguments.overrides, arguments.config_dir)
    print("---\n".join(to_yaml(config.logged) for config in configs), end="")
    return 0


def print_plan(plan: Plan, arguments: argparse.Namespace) -> None:
    """A dry run lists every run. Otherwise one line of news will do."""
    import pandas as pd

    from cbexp.report.views import View

    table = plan.table()
    seconds = table["cpu_seconds"]
    unknown = ~table["predictable"] & (seconds > 0)
    runs = "1 run" if len(table) == 1 else f"{len(table)} runs"
    forecast = _forecast(plan, float(seconds.sum()), bool(unknown.any()))
    total = f"{runs}, {table['fits'].sum():,} model fits. {forecast}"
    if not arguments.dry_run:
        print(total, file=sys.stderr)
        return
    times = seconds.map(lambda left: duration(max(left, 1)) if left else "cached")
    rows = {
        "run": table["cell"],
        "training rows": table["n_train"],
        "model fits": table["fits"].map("{:,}".format),
        "CPU time": times.mask(unknown, "unknown"),
    }
    view = View("Plan", pd.DataFrame(rows), [total]).marked(table["simulated"].any())
    print_result(table, [view], arguments.format)


def _forecast(plan: Plan, seconds: float, is_unknown: bool) -> str:
    if is_unknown:
        warning = " Expect hours of CPU time, or far more." if seconds > _SURELY_HOURS else ""
        return f"The time left is shown once the first folds finish.{warning}"
    if not plan.workers:
        return f"Estimated training time: {duration(seconds)} of CPU time."
    workers = "1 worker" if plan.workers == 1 else f"{plan.workers} workers"
    return f"Estimated training time: {duration(max(seconds / plan.workers, 1))} on {workers}."


def _ablate_arguments(parser: argparse.ArgumentParser) -> None:
    add_arguments(parser)
    parser.epilog = "Choose what varies with ablation=groups, features, genes or learning_curve."
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also save the forest plot here")


def _ablate(arguments: argparse.Namespace) -> int:
    if arguments.plot and arguments.plot.suffix not in (".png", ".svg"):
        raise ConfigError(f"--plot {arguments.plot}: the name must end in .png or .svg.")
    return main(arguments)


COMMANDS = {
    "run": Command("train and evaluate one configuration", add_arguments, main, resumes=True),
    "sweep": Command(
        "train every combination of the settings, and select the best model",
        add_arguments,
        main,
        resumes=True,
    ),
    "ablate": Command(
        "retrain with features, genes or rows taken away, and test each change",
        _ablate_arguments,
        _ablate,
        resumes=True,
    ),
}

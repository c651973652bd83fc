"""The `cbexp` command."""

from __future__ import annotations

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from cbexp import __version__
from cbexp.cli import evaluate, predict, registry, results, sweep, ui
from cbexp.errors import CbexpError
from cbexp.files.streams import outlive_readers
from cbexp.studies.base import Command
from cbexp.studies.lookup import known_studies

BAD_INPUT = 2


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0 on success, 1 on a failed cell or a refusal, 2 on bad input or config."""
    if argv is None:
        _collect_garbage_rarely()
        outlive_readers()
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if not words:
            _top_parser().print_help(sys.stderr)
            return BAD_INPUT
        name = _top_parser().parse_args(words[:1]).command
        arguments = command_parser(name).parse_intermixed_args(words[1:])
    except CbexpError as error:  # A study that CBEXP_STUDIES names cannot be imported.
        print(f"cbexp: {error}", file=sys.stderr)
        return BAD_INPUT

    from cbexp.cli.terminal import reporting

    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with reporting():
            status = arguments.main(arguments)
        sys.stdout.flush()
        return status
    except (CbexpError, OSError) as error:
        _drop_unwritable_output()
        print(f"cbexp: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        advice = " To continue from here, repeat the command." if arguments.resumes else ""
        print(f"cbexp: stopped.{advice}", file=sys.stderr)
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, previous)


def command_summaries() -> dict[str, str]:
    return {name: command.summary for name, command in _commands().items()}


def command_parser(name: str) -> argparse.ArgumentParser:
    command = _commands()[name]
    parser = argparse.ArgumentParser(prog=f"cbexp {name}", description=command.summary)
    parser.set_defaults(command=name, main=command.main, resumes=command.resumes)
    command.add_arguments(parser)
    return parser


def _commands() -> dict[str, Command]:
    """The engine's, then the studies'. No study can replace one of the engine's."""
    own = sweep.COMMANDS | results.COMMANDS | registry.COMMANDS | predict.COMMANDS
    own |= evaluate.COMMANDS | ui.COMMANDS
    offered = (study.commands.items() for study in known_studies().values())
    return own | {name: command for each in offered for name, command in each if name not in own}


def _drop_unwritable_output() -> None:
    """Python would otherwise try again at exit, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _collect_garbage_rarely() -> None:
    """The libraries make a million lasting objects, and scanning them takes a fifth of start-up."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _top_parser() -> argparse.ArgumentParser:
    summaries = command_summaries()
    listing = "\n".join(f"  {name:<11}{summary}" for name, summary in summaries.items())
    parser = argparse.ArgumentParser(
        prog="cbexp",
        description="Experiment-tracked research on disease-specific cardiac prediction.",
        epilog=f"commands:\n{listing}\n\nStart with: cbexp sweep experiment=quickstart",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", choices=summaries, metavar="COMMAND", help="see below")
    return parser

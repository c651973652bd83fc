"""Logs and progress bars, on stderr."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

from cbexp import progress
from cbexp.progress import duration

_SECONDS_BETWEEN_LINES = 30
_SECONDS_UNANNOUNCED = 10


class _ToStderr(logging.Handler):
    """Looks `sys.stderr` up each time, because a live progress bar replaces it."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        # Each dataset of a sweep may raise the same warning.
        if (message := self.format(record)) not in self._said:
            self._said.add(message)
            print(message, file=sys.stderr)


@contextmanager
def reporting() -> Iterator[None]:
    logger, handler = logging.getLogger("cbexp"), _ToStderr()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with progress.shown_by(_bar if sys.stderr.isatty() else _lines):
            yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[progress.Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, speed_estimate_period=600) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)


@contextmanager
def _lines(description: str, total: float | None) -> Iterator[progress.Advance]:
    """For a log file, where a bar cannot redraw itself. A short step leaves no line."""
    started = shown = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, shown
        done, now = done + amount, time.monotonic()
        if total and done and now - shown >= _SECONDS_BETWEEN_LINES:
            shown, left = now, (now - started) * max(total - done, 0) / done
            print(f"{description}: {done / total:.0%}, {duration(left)} left", file=sys.stderr)

    announcement = Timer(_SECONDS_UNANNOUNCED, print, [f"{description}..."], {"file": sys.stderr})
    if not total:  # Its progress cannot be told.
        announcement.start()
    try:
        yield advance
    finally:
        announcement.cancel()

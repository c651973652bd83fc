"""Long steps report how far they are. Nothing is shown unless a display is installed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("progress_display", default=None)


def step(description: str, total: float | None) -> AbstractContextManager[Advance]:
    """Give a function to call with each amount of work done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda amount: None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)

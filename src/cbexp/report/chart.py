"""A plot as data: panels, their axes and their marks.

Each plot is written once, in these terms. `chart_html` shows it on a page, where the browser lays
out its text, and `style` turns it into a matplotlib figure, for notebooks and image files.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from cbexp.report.marks import Mark

_MARGIN = 0.05
_MOST_TICKS = 6
_CHARACTERS_ACROSS = 24
"""What fits under the narrowest panel of a page."""


@dataclass(frozen=True)
class Axis:
    """An end that is not given fits the marks.

    Attributes:
        names: Make it an axis of categories, which lie at 0, 1, 2 and so on, from the top or left.
        is_whole: Its ticks are whole numbers.
        is_mirrored: Its ticks have no sign.
    """

    title: str = ""
    low: float | None = None
    high: float | None = None
    names: Sequence[str] = ()
    is_log: bool = False
    is_whole: bool = False
    is_mirrored: bool = False


def unit_axis(title: str) -> Axis:
    """From 0 to 1, with room for a line along either end."""
    return Axis(title, -0.02, 1.02)


@dataclass(frozen=True)
class Scale:
    """An axis with its ends settled. `start` is on the left, or at the bottom."""

    start: float
    end: float
    ticks: dict[float, str]
    is_log: bool = False

    def finite(self, values: Any) -> np.ndarray:
        """With the ends of the axis in place of infinities."""
        low, high = sorted((self.start, self.end))
        return np.nan_to_num(np.array(values, float, ndmin=1), nan=np.nan, neginf=low, posinf=high)

    def share(self, values: Any) -> np.ndarray:
        """How far along the axis each value lies, from 0 to 1."""
        places = np.append([self.start, self.end], self.finite(values))
        if self.is_log:
            places = np.log(np.where(places > 0, places, np.nan))
        return (places[2:] - places[0]) / (places[1] - places[0])


@dataclass(frozen=True)
class Panel:
    """Later marks cover earlier ones. `height` is in pixels; with names, that of each row."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    height: int = 210
    legend_order: Sequence[str] = field(default=(), kw_only=True)

    @cached_property
    def across(self) -> Scale:
        return _scale(self.x, [mark.x for mark in self.marks])

    @cached_property
    def upward(self) -> Scale:
        scale = _scale(self.y, [mark.y for mark in self.marks])
        return Scale(scale.end, scale.start, scale.ticks) if self.y.names else scale

    @property
    def legend(self) -> dict[str, Mark]:
        """In `legend_order`, and then in the order of drawing."""
        labelled = {mark.label: mark for mark in self.marks if mark.label}
        return {label: labelled[label] for label in self.legend_order} | labelled


@dataclass(frozen=True)
class Chart:
    """Panels in up to `columns` columns. A narrow page has fewer."""

    panels: Sequence[Panel]
    columns: int = 3

    @property
    def text(self) -> str:
        """Its titles, names and legends."""
        return " ".join(
            str(words)
            for it in self.panels
            for words in (it.title, it.x.title, it.y.title, *it.x.names, *it.y.names, *it.legend)
        )

    @property
    def shared_legend(self) -> dict[str, Mark]:
        """That of every panel, if there are several and they agree."""
        first, *others = (panel.legend for panel in self.panels)
        return first if others and all(list(other) == list(first) for other in others) else {}


def _scale(axis: Axis, values: list[Any]) -> Scale:
    if axis.names:
        return Scale(-0.5, len(axis.names) - 0.5, dict(enumerate(map(str, axis.names))))
    drawn = np.concatenate([np.empty(0), *(np.array(each, float, ndmin=1) for each in values)])
    if axis.is_log:
        drawn = np.log(drawn[drawn > 0])
    drawn = drawn[np.isfinite(drawn)]
    least, most = (drawn.min(), drawn.max()) if len(drawn) else (0, 1)
    margin = _MARGIN * (most - least if not math.isclose(least, most) else abs(most) or 1)
    fitted = np.array([least - margin, most + margin])
    low, high = np.exp(fitted) if axis.is_log else fitted
    low, high = low if axis.low is None else axis.low, high if axis.high is None else axis.high
    choices = _log_ticks(low, high) if axis.is_log else _round_ticks(axis, low, high)
    return Scale(low, high, next(filter(_fits, choices), {}), axis.is_log)


def _fits(ticks: dict[float, str]) -> bool:
    widest = max(map(len, ticks.values()), default=0)
    return len(ticks) <= _MOST_TICKS and len(ticks) * (widest + 1) <= _CHARACTERS_ACROSS


def _round_ticks(axis: Axis, low: float, high: float) -> Iterator[dict[float, str]]:
    """Multiples of 1, 2 or 5 times a power of ten, ever further apart."""
    first = math.floor(math.log10(high - low)) - 1
    first = max(first, 0) if axis.is_whole else first
    for power in range(first, first + 3):
        for step in (1 * 10.0**power, 2 * 10.0**power, 5 * 10.0**power):
            ticks = step * np.arange(math.ceil(low / step - 1e-9), high / step + 1e-9)
            shown = np.abs(ticks) if axis.is_mirrored else ticks
            labels = (f"{value:z,.{max(-power, 0)}f}".replace("-", "−") for value in shown)
            yield dict(zip(ticks, labels, strict=True))


def _log_ticks(low: float, high: float) -> Iterator[dict[float, str]]:
    """Ever fewer in each power of ten, and then ever fewer powers."""
    powers = np.arange(math.floor(math.log10(low)), math.log10(high))
    choices = [
        np.outer(10.0**powers, digits).ravel() for digits in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5))
    ]
    choices += [10.0 ** powers[powers % stride == 0] for stride in range(1, len(powers) + 1)]
    for ticks in choices:
        yield {tick: f"{tick:g}" for tick in ticks if low <= tick <= high}

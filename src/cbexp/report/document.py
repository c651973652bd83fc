"""What a page is made of, whatever it is later written as."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from cbexp.report.chart import Chart
from cbexp.report.views import SIMULATED, View, marked_title

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    """A page fits a `Chart` to its width. A matplotlib figure is shown as an image."""

    title: str
    drawing: Chart | Figure
    caption: str = ""
    is_simulated: bool = False

    @cached_property
    def figure(self) -> Figure:
        from cbexp.report import style  # It loads matplotlib, which a page of charts does without.

        figure = style.as_figure(self.drawing) if isinstance(self.drawing, Chart) else self.drawing
        return style.marked_simulated(figure) if self.is_simulated else figure

    def image(self, form: str) -> bytes:
        """As `svg` or `png`."""
        from cbexp.report.style import render

        return render(self.figure, form)


@dataclass(frozen=True)
class Finding:
    """A conclusion, set off from the page, with the sentences that it rests on."""

    title: str
    reasons: list[str] = field(default_factory=list)
    subtitle: str | None = None


@dataclass(frozen=True)
class CommandLine:
    line: str


Block = str | View | Plot | Finding | CommandLine
"""A string is a paragraph. No block holds markup."""


@dataclass(frozen=True)
class Document:
    """Blocks under their headings. `facts` stand below the title."""

    title: str
    facts: Mapping[str, str]
    sections: Mapping[str, list[Block]]
    warning: str = ""

    @property
    def blocks(self) -> Iterator[Block]:
        return (block for blocks in self.sections.values() for block in blocks)

    def marked_simulated(self) -> Document:
        """Each table and figure carries the mark itself, since it may be passed on alone."""
        sections = {name: list(map(_marked, blocks)) for name, blocks in self.sections.items()}
        warning = f"{SIMULATED}. These figures show that the pipeline runs, and nothing else."
        return replace(self, sections=sections, warning=f"{warning} {self.warning}".strip())


def _marked(block: Block) -> Block:
    if isinstance(block, Plot):
        return replace(block, title=marked_title(block.title, True), is_simulated=True)
    return block.marked(True) if isinstance(block, View) else block

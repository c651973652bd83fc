"""Charts whose axes run from 0 to 1, drawn with Pillow. matplotlib is too slow for every run."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from cbexp.report.chart import Chart, Panel
from cbexp.report.colours import GREY, INK, PALE
from cbexp.report.marks import Line

# In drawn pixels. The picture is saved at half that size, which smooths its lines.
_SIDE, _LEFT, _TOP, _RIGHT, _BELOW, _LEGEND_ROW, _GAP = 680, 124, 76, 36, 116, 36, 14
_WIDTH, _BOTTOM = _LEFT + _SIDE + _RIGHT, _TOP + _SIDE
_DOT = 8


def save_sketch(chart: Chart, path: Path) -> None:
    """As one PNG. It draws only lines and dots."""
    if not chart.text.isascii():  # Pillow's own font has no other script.
        from cbexp.report import style

        return style.save_figure(style.as_figure(chart), path)
    panels = [_drawn(panel).reduce(2) for panel in chart.panels]
    (width, height), columns = panels[0].size, min(len(panels), chart.columns)
    sheet = Image.new("RGB", (width * columns, height * -(-len(panels) // columns)), "white")
    for place, panel in enumerate(panels):
        sheet.paste(panel, (width * (place % columns), height * (place // columns)))
    sheet.save(path, compress_level=2)


def _drawn(panel: Panel) -> Image.Image:
    image = Image.new("RGB", (_WIDTH, _BOTTOM + _BELOW + len(panel.legend) * _LEGEND_ROW), "white")
    image.paste(_axes(panel.x.title, panel.y.title))
    pen = ImageDraw.Draw(image)
    pen.text((_LEFT - _GAP, _TOP - 2 * _GAP), panel.title, INK, _font(30), "ls")
    for mark in panel.marks:
        points = _pixels(mark.x, mark.y)
        if isinstance(mark, Line):
            pen.line(points, mark.colour, round(2 * mark.width))
        else:
            for point in points:
                pen.circle(point, _DOT, mark.colour)
    for place, (label, mark) in enumerate(panel.legend.items()):
        left, height = 2 * _GAP, _BOTTOM + _BELOW + place * _LEGEND_ROW
        pen.line([(left, height), (left + 40, height)], mark.colour, 6)
        pen.text((left + 54, height), label, INK, _font(24), "lm")
    return image


def _pixels(x: ArrayLike, y: ArrayLike) -> list[tuple[float, float]]:
    across, down = _LEFT + _SIDE * np.asarray(x), _BOTTOM - _SIDE * np.asarray(y)
    return list(zip(across.tolist(), down.tolist(), strict=True))


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


@cache
def _axes(x_label: str, y_label: str) -> Image.Image:
    image = Image.new("RGB", (_WIDTH, _BOTTOM + _BELOW), "white")
    pen, left, bottom = ImageDraw.Draw(image), _LEFT - _GAP, _BOTTOM + _GAP
    ticks = np.linspace(0, 1, 6)
    for tick, (x, y) in zip(ticks, _pixels(ticks, ticks), strict=True):
        pen.line([(x, _TOP), (x, bottom)], PALE)
        pen.line([(left, y), (_LEFT + _SIDE, y)], PALE)
        pen.text((x, bottom + 10), f"{tick:.1f}", INK, _font(24), "mt")
        pen.text((left - 10, y), f"{tick:.1f}", INK, _font(24), "rm")
    pen.line([(left, _TOP), (left, bottom), (_LEFT + _SIDE, bottom)], GREY, 2)
    pen.text((_LEFT + _SIDE / 2, bottom + 44), x_label, INK, _font(26), "mt")
    upright = Image.new("RGB", (_SIDE, 40), "white")
    ImageDraw.Draw(upright).text((_SIDE / 2, 20), y_label, INK, _font(26), "mm")
    image.paste(upright.rotate(90, expand=True), (_GAP, _TOP))
    return image

"""Fonts for names in any script. matplotlib's own font has Latin, Greek, Cyrillic and Arabic."""

from __future__ import annotations

import logging
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

logger = logging.getLogger(__name__)

_OWN = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """matplotlib's own font, and installed ones for the characters that it lacks."""
    own = font_manager.get_font(font_manager.findfont(_OWN))
    lacking = {each for each in text if each.isprintable() and not own.get_char_index(ord(each))}
    return [_OWN, *_installed_for(frozenset(lacking)), "sans-serif"]


@cache
def _installed_for(characters: frozenset[str]) -> list[str]:
    # matplotlib's own list is cached, and so misses a font that was installed for these names.
    paths = sorted(font_manager.findSystemFonts(), key=_plainest_first) if characters else []
    families: list[str] = []
    lacking = set(characters)
    for path in paths:
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        found = {each for each in lacking if font.scalable and font.get_char_index(ord(each))}
        if found:
            families.append(font.family_name)
            lacking -= found
        if font.family_name in families:  # Titles need its bold face too.
            font_manager.fontManager.addfont(path)
    if lacking:
        logger.warning(
            "No installed font has %s, so PNG figures show boxes instead. Install one that has, "
            "such as Noto Sans. HTML and SVG files use the fonts of whoever opens them.",
            " ".join(sorted(lacking)),
        )
    return families


def _plainest_first(path: str) -> tuple[bool, bool, str]:
    name = Path(path).name
    return "Sans" not in name, "Regular" not in name, name

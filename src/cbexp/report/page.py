"""Write a document as one HTML file, and its tables and figures as files of their own."""

from __future__ import annotations

import base64
import re
import unicodedata
from collections import Counter
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from cbexp.errors import ConfigError
from cbexp.files.atomic import atomic_path, write_text
from cbexp.files.writing import write_table
from cbexp.report import chart_html
from cbexp.report.document import Document, Plot
from cbexp.report.views import View

_LONGEST_NAME = 80  # Bytes
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_WORDS = re.compile(f"([{_RIGHT_TO_LEFT}]+(?:[ _\u200c-]+[{_RIGHT_TO_LEFT}]+)*)")


def html_path(output: str | Path) -> Path:
    output = Path(output)
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise ConfigError(f"Cannot write {output}: name a file that ends with .html.")
    return output


def as_html(document: Document) -> str:
    """A page with no script and nothing to fetch."""
    return _template().render(document=document)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cbexp.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["geometry"] = chart_html
    environment.filters |= {
        "slug": slug,
        "image": _image,
        "text": _text,
        "unbroken": _unbroken,
        "kind": lambda it: type(it).__name__,
    }
    return environment.get_template("page.html")


def _image(plot: Plot) -> str:
    # As an image, an SVG can run no script and shares no ids with the other figures.
    return "data:image/svg+xml;base64," + base64.b64encode(plot.image("svg")).decode()


def _text(text: object) -> Markup:
    """Sets Arabic or Hebrew words apart, or they would reverse the order of figures beside them."""
    return Markup(_RIGHT_TO_LEFT_WORDS.sub(r"<bdi>\1</bdi>", str(Markup.escape(text))))


def _unbroken(sentence: str) -> str:
    """Keeps an estimate and its interval on one line."""
    return re.sub(r"(?<=\d) (?=\[)|(?<=\d,) (?=[-+\d.]+\])", "\N{NO-BREAK SPACE}", sentence)


def slug(title: str) -> str:
    """Its letters, accents and digits, in any script."""
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in title.lower())
    return "-".join("".join(kept).split()).encode()[:_LONGEST_NAME].decode(errors="ignore")


def save_blocks(document: Document, folder: Path) -> None:
    """Tables as CSV, Markdown and LaTeX, and figures as SVG and PNG, named by their titles."""
    used: Counter[str] = Counter()
    for block in document.blocks:
        if not isinstance(block, View | Plot):
            continue
        name = ("figures/" if isinstance(block, Plot) else "tables/") + slug(block.title)
        used[name] += 1
        stem = folder / (name if used[name] == 1 else f"{name}_{used[name]}")
        if isinstance(block, Plot):
            for form in ("svg", "png"):
                with atomic_path(stem.with_suffix(f".{form}")) as partial:
                    partial.write_bytes(block.image(form))
        else:
            write_table(block.rows, stem.with_suffix(".csv"))
            write_text(stem.with_suffix(".md"), block.as_markdown() + "\n")
            write_text(stem.with_suffix(".tex"), block.as_latex() + "\n")

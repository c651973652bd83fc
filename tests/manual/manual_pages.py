"""Reads the manual's pages: their code blocks, commands, links and headings."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """`saved_as` is the file that the text before it tells the reader to save it as."""

    language: str
    text: str
    saved_as: str | None

    def commands(self):
        lines = self.text.replace("\\\n", " ").splitlines()
        if self.language == "console":
            lines = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def blocks(page):
    pieces = _BLOCK.split(page.read_text(encoding="utf-8"))
    for before, language, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        saved = re.findall(r"Save\s+this\s+as\s+`([^`]+)`", before)
        yield Block(language, text, saved[-1] if saved else None)


def prose(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


def broken_links(page):
    """Of links and pictures. Those to other sites are left alone, as the tests have no network."""
    links = re.findall(r"\]\((?!https?://)([^)]*)\)", prose(page))
    return [link for link in links if not leads_somewhere(link, page)]

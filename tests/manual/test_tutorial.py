"""Follows the tutorial in an empty folder, and holds it to the output that it quotes."""

import io
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from manual_pages import PAGES, blocks

from cbexp.cli.main import main
from cbexp.workflows import sweep

_ID = r"\b(?:[0-9a-f]{32}|[0-9a-f]{8})\b"
_ESTIMATE = r"Estimated training time: .*"
_PROGRESS = r"(?m)^[\w ]+(?:\.\.\.|: \d+%, .* left)\n"


def typed(words):
    """What a terminal would show, less the progress."""
    with redirect_stdout(io.StringIO()) as screen, redirect_stderr(screen):
        status = main(words[1:])
    assert status == 0, screen.getvalue()
    return re.sub(_PROGRESS, "", screen.getvalue())


def steady(text):
    return re.sub(f"{_ID}|{_ESTIMATE}", "…", text).splitlines()


@pytest.mark.slow
def test_the_tutorial_quotes_real_output(project, published_data, monkeypatch):
    compose = sweep.compose
    monkeypatch.setattr(
        sweep, "compose", lambda verb, own, dirs: compose(verb, [*own, "compute.workers=1"], dirs)
    )
    quoted = fresh = PAGES["tutorial.md"].read_text(encoding="utf-8")
    for block in blocks(PAGES["tutorial.md"]):
        if block.saved_as:
            Path(block.saved_as).write_text(block.text)
        elif block.language == "console":
            (words,) = block.commands()
            prompt = block.text.splitlines()[0]
            fresh = fresh.replace(f"{block.text}```", f"{prompt}\n{typed(words)}```")

    assert Path("scored.csv").is_file()
    (project / "tutorial.md").write_text(fresh, encoding="utf-8")
    advice = f"Copy {project / 'tutorial.md'} to docs/, and check that its prose still holds."
    assert steady(fresh) == steady(quoted), advice

"""What a job is, and the folders and models that jobs share."""

import itertools
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import inputs

import cbexp

SCRATCH = tempfile.TemporaryDirectory()
QUICK = ["search=quick", "compute.workers=1"]
N_FEATURES = 30
fresh = itertools.count(1).__next__
"""A number not used before, so that no cached unit or earlier output is found."""


@dataclass
class Job:
    """A command's words and the same call in Python. Either may be absent."""

    size: str
    words: list[Any] | None
    call: Callable[[], Any] | None = None
    environment: dict[str, str] = field(default_factory=dict)
    status: int = 0
    ready_at: str | None = None


def enter(name: str) -> Path:
    folder = Path(SCRATCH.name, name)
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    return folder


def own_table(n_rows: int) -> list[str]:
    path = inputs.saved(inputs.labelled_table(n_rows, N_FEATURES, fresh()), "own.csv")
    return ["grouping=custom", f"grouping.path={path}", "grouping.label=label", *QUICK]


@cache
def small_project() -> Path:
    """A store with the champions `arrhythmia`, `cm` and `own`."""
    folder = enter("small")
    for overrides in (["grouping=arrhythmia", *QUICK], ["grouping=cm", *QUICK], own_table(1000)):
        cbexp.run(overrides)
        cbexp.promote(force=True, reason="a benchmark")
    return folder

"""How to get these results again."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cbexp.report.document import Block, CommandLine
from cbexp.report.results import Results
from cbexp.report.views import View
from cbexp.tracking.records import PARENT, DeletedError

_VERSION = "version."
_SHORT = 12


def rerun(results: Results) -> Iterator[Block]:
    subject = results.subject
    rebuild = f"cbexp report {subject.run_id}"
    try:
        sweep = results.store.get(subject.tags[PARENT]) if PARENT in subject.tags else subject
    except DeletedError:
        yield "Its sweep is deleted, but the run's config.yaml has every setting."
        yield "This command writes the page again:"
        yield CommandLine(rebuild)
    else:
        yield "The first command trains the models again. The second only writes this page again."
        yield CommandLine(f"{sweep.tags['command']}\n{rebuild}")
    if not results.contests:
        return
    shown = [
        {
            "model": contest.title,
            "run": contest.run.run_id[:_SHORT],
            **{name: contest.run.params[name] for name in ("features", "search", "split", "seed")},
            **{name: contest.run.tags[f"{name}_hash"][:_SHORT] for name in ("data", "code")},
        }
        for contest in results.contests
    ]
    tags = results.contests[0].run.tags
    versions = [
        f"{key.removeprefix(_VERSION)} {tags[key]}"
        for key in sorted(tags)
        if key.startswith(_VERSION)
    ]
    notes = [
        "The columns data and code hold the start of a hash. Runs with equal hashes had the same "
        "data, or the same code.",
        f"Versions: {', '.join(versions)}.",
    ]
    yield View("The runs shown in detail", pd.DataFrame(shown), notes)

"""`kill -9` at random moments of each command that writes."""

import json
import random
import shutil
import signal
from functools import partial

from fault_campaign import evidence
from fault_campaign.bench import PREDICT, SWEEP, Bench, Project, Trials, require
from fault_campaign.process import Moment

OUTPUTS = {
    "scores.csv": [*PREDICT, "-o", "scores.csv"],
    "handed_on": ["export", "clinic", "-o", "handed_on"],
    "report.html": ["report"],
}
_ROLLBACK, _FETCH = ["rollback", "clinic"], ["data", "fetch"]
_WRITER = "`kill -9` of `predict`, `export`, `report` or `data fetch`"


def of_sweeps(bench: Bench, rng: random.Random) -> Trials:
    for moment in bench.copy("bare").succeed(SWEEP).moments(54, rng):
        yield f"`kill -9` of a sweep: {moment.stage}", partial(_sweep, bench, moment)


def of_promotions(bench: Bench, rng: random.Random) -> Trials:
    for start, count in (("live", 36), ("refused", 14)):
        for moment in bench.copy(start).succeed(bench.promotion).moments(count, rng):
            trial = partial(_promotion, bench, start, moment)
            yield f"`kill -9` of a promotion: {moment.stage}", trial


def of_other_commands(bench: Bench, rng: random.Random) -> Trials:
    for moment in _promoted_twice(bench).succeed(_ROLLBACK).moments(10, rng):
        yield "`kill -9` of a rollback", partial(_rollback, bench, moment)
    for name, words in OUTPUTS.items():
        project = bench.copy("live")
        undisturbed, whole = project.succeed(words), evidence.digest(project.folder / name)
        for moment in undisturbed.moments(8, rng):
            yield f"{_WRITER}: {words[0]}", partial(_output, bench, name, whole, moment)
    if bench.published:
        for moment in bench.mirrored(bench.copy("bare")).succeed(_FETCH).moments(8, rng):
            yield f"{_WRITER}: data fetch", partial(_fetch, bench, moment)


def _kill(project: Project, words: list[str], moment: Moment) -> None:
    """A command that outruns the delay is run again without one."""
    saved = shutil.copytree(project.folder, f"{project.folder}-saved")
    if project.attempt(words, moment).status != -signal.SIGKILL:
        shutil.rmtree(project.folder)
        shutil.move(saved, project.folder)
        status = project.attempt(words, Moment(moment.stage, moment.nth // 2, 0)).status
        require(status == -signal.SIGKILL, "the campaign's kill strikes", moment)


def _sweep(bench: Bench, moment: Moment) -> None:
    project = bench.copy("bare" if moment.stage in ("creating the store", "elsewhere") else "empty")
    _kill(project, SWEEP, moment)
    _require_no_half_result(bench, project)
    bench.require_resumed(project)
    project.require_tidy()


def _require_no_half_result(bench: Bench, project: Project) -> None:
    """Asked of a copy, so that the sweep resumes from just what the kill left."""
    runs = evidence.runs(project.folder)
    project = bench.copy(project.folder.name)
    finished = {run.run_id for run in runs if run.status == "FINISHED"}
    is_complete = bool(runs) and len(finished) == len(runs)
    compared = project.attempt(["compare", "--format", "json"])
    shown = {row["run_id"] for row in json.loads(compared.out or "[]") if row.get("cv.pr_auc")}
    require(shown == finished & {r.run_id for r in runs if r.is_cell}, "only whole runs are shown")
    if shown and not is_complete:
        (resuming,) = {run.tags["command"] for run in runs if not run.is_cell}
        require(resuming in compared.err, "an unfinished sweep is said to be so", compared.err)
    promoted = project.attempt(["promote", "--dry-run"])
    require(is_complete or promoted.status == 2, "an unfinished sweep is not promoted")
    for run in runs:
        if run.is_cell and run.run_id not in finished:
            for words in (["promote"], ["report"], PREDICT[:-1]):
                status = project.attempt([*words, run.run_id]).status
                require(status == 2, f"{words[0]} refuses a half-logged run")


def _promotion(bench: Bench, start: str, moment: Moment) -> None:
    project = bench.copy(start)
    _kill(project, bench.promotion, moment)
    bench.require_promoted(project)
    project.require_tidy()


def _promoted_twice(bench: Bench) -> Project:
    project = bench.copy("live")
    project.succeed(bench.promotion)
    return project


def _rollback(bench: Bench, moment: Moment) -> None:
    project, twice = _promoted_twice(bench), ["promoted"] * 2
    _kill(project, _ROLLBACK, moment)
    if bench.require_champion(project, {2: twice, 1: [*twice, "rolled back"]}) == 2:
        project.succeed(_ROLLBACK)
    bench.require_champion(project, {1: [*twice, "rolled back"]})


def _output(bench: Bench, name: str, whole: str, moment: Moment) -> None:
    project = bench.copy("live")
    output = project.folder / name
    _kill(project, OUTPUTS[name], moment)
    if output.exists():
        require(evidence.digest(output) == whole, "the output is complete or absent")
        shutil.move(output, project.folder / "earlier")
    project.succeed(OUTPUTS[name])
    require(evidence.digest(output) == whole, "the next output is right")
    project.require_tidy()


def _fetch(bench: Bench, moment: Moment) -> None:
    project = bench.mirrored(bench.copy("bare"))
    _kill(project, _FETCH, moment)
    require_genuine_downloads(bench, project)
    project.succeed(_FETCH)
    require_genuine_downloads(bench, project)
    project.require_tidy()


def require_genuine_downloads(bench: Bench, project: Project) -> None:
    for folder in project.folder.glob("cache/cardioboost/*"):
        for path in folder.glob("**/*.RData"):
            source = bench.published / path.relative_to(folder)
            whole = ".partial" in str(path) or evidence.digest(path) == evidence.digest(source)
            require(whole, "a download is complete or absent", path)

"""Disks that fill up at random moments, and disks that cannot be written at all."""

import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from fault_campaign import advice, evidence
from fault_campaign.bench import PREDICT, SWEEP, Bench, Project, Trials, require, require_advice
from fault_campaign.damage import CATALOGUE, compiled_figure
from fault_campaign.kills import OUTPUTS, require_genuine_downloads
from fault_campaign.process import Moment, Result

_READERS = [["compare"], ["models"], ["promote", "--dry-run"], PREDICT]


def trials(bench: Bench, rng: random.Random) -> Trials:
    try:
        with _small_disk(bench):
            pass
    except subprocess.CalledProcessError:
        print("Skipping the disk faults: no tmpfs can be mounted.", file=sys.stderr)
        return
    for moment in bench.copy("bare").succeed(SWEEP).moments(18, rng):
        yield "A full disk: a sweep", partial(_full_sweep, bench, moment)
    for moment in bench.copy("live").succeed(bench.promotion).moments(9, rng):
        yield "A full disk: a promotion", partial(_full_promotion, bench, moment)
    for name, words in OUTPUTS.items():
        project = bench.copy("live")
        undisturbed, whole = project.succeed(words), evidence.digest(project.folder / name)
        for moment in undisturbed.moments(3, rng):
            yield "A full disk: an output", partial(_full_output, bench, name, whole, moment)
    yield "A full disk: compiled code", partial(_full_numba, bench)
    if bench.published:
        undisturbed = bench.mirrored(bench.copy("bare")).succeed(CATALOGUE)
        for moment in undisturbed.moments(6, rng):
            yield "A full disk: the cache", partial(_full_cache, bench, undisturbed, moment)
        for kept in ("", "cardioboost", "*"):
            yield "A read-only cache", partial(_read_only_cache, bench, undisturbed, kept)
    for is_moved in (False, True):
        for words in _READERS:
            yield "A read-only project: to read", partial(_read_only_reader, bench, words, is_moved)
    for words in (SWEEP, bench.promotion, *OUTPUTS.values()):
        yield "A read-only project: to write", partial(_read_only_writer, bench, words)


@contextmanager
def _small_disk(bench: Bench) -> Iterator[Path]:
    disk = bench.root / "disk"
    disk.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk], check=True)
    try:
        yield disk
    finally:
        subprocess.run(["umount", disk], check=True)


def _make_read_only(disk: Path) -> None:
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)


def _fill(disk: Path) -> None:
    ballast = os.open(disk / "ballast", os.O_WRONLY | os.O_CREAT)
    with suppress(OSError):
        while True:
            os.write(ballast, bytes(2**20))
    os.close(ballast)


@contextmanager
def _filled(
    bench: Bench, start: str, words: list[str], moment: Moment, prepare: Callable = lambda _: None
) -> Iterator[tuple[Project, Result]]:
    """A project whose command met a full disk, which has room again."""
    with _small_disk(bench) as disk:
        project = bench.copy(start, disk)
        prepare(project)
        result = project.attempt(words, Moment(moment.stage, moment.nth, 0), partial(_fill, disk))
        (disk / "ballast").unlink(missing_ok=True)
        yield project, result


def _full_sweep(bench: Bench, moment: Moment) -> str:
    start = "bare" if moment.stage == "creating the store" else "empty"
    with _filled(bench, start, SWEEP, moment) as (project, result):
        bench.require_resumed(project)
        project.require_tidy()
        return require_advice(result, advice.FULL)


def _full_promotion(bench: Bench, moment: Moment) -> str:
    with _filled(bench, "live", bench.promotion, moment) as (project, result):
        require(result.status != 1, "a fault is no refusal", result.out)
        bench.require_promoted(project)
        return require_advice(result, advice.FULL)


def _full_output(bench: Bench, name: str, whole: str, moment: Moment) -> str:
    with _filled(bench, "live", OUTPUTS[name], moment) as (project, result):
        output = project.folder / name
        require(output.exists() or result.status, "a failure is reported")
        require(not output.exists() or evidence.digest(output) == whole, "complete or absent")
        project.require_tidy()
        return require_advice(result, advice.FULL)


def _full_numba(bench: Bench) -> None:
    project = bench.copy("bare")
    with _small_disk(bench) as disk:
        _fill(disk)
        result = project.call(partial(compiled_figure, disk))
    require(result.out == project.call(compiled_figure).out, "the result is the same", result.err)


def _full_cache(bench: Bench, undisturbed: Result, moment: Moment) -> str:
    with _filled(bench, "bare", CATALOGUE, moment, bench.mirrored) as (project, result):
        require(result.status or result.out == undisturbed.out, "the result is the same")
        require_genuine_downloads(bench, project)
        require(project.succeed(CATALOGUE).out == undisturbed.out, "the next result is the same")
        return require_advice(result, advice.FULL)


def _read_only_cache(bench: Bench, undisturbed: Result, kept: str) -> str:
    project = bench.mirrored(bench.copy("bare"))
    with _small_disk(bench) as disk:
        project.environment["CBEXP_CACHE"] = str(disk)
        project.succeed(CATALOGUE)
        for folder in disk.iterdir():
            if kept not in ("*", folder.name):
                shutil.rmtree(folder)
        _make_read_only(disk)
        result = project.attempt(CATALOGUE)
    require(not kept or result.out == undisturbed.out, "the result is the same", result.err)
    return require_advice(result, advice.READ_ONLY)


@contextmanager
def _read_only_project(bench: Bench, is_moved: bool = False) -> Iterator[Project]:
    with _small_disk(bench) as disk:
        project = bench.copy("live", disk)
        project.environment["TMPDIR"] = str(bench.copy("bare").folder / "tmp")
        if not is_moved:
            project.succeed(["models"])
        _make_read_only(disk)
        yield project


def _read_only_reader(bench: Bench, words: list[str], is_moved: bool) -> None:
    with _read_only_project(bench, is_moved) as project:
        result = project.attempt(words)
    require(result.out == bench.copy("live").attempt(words).out, "it can be read", result.err)


def _read_only_writer(bench: Bench, words: list[str]) -> str:
    with _read_only_project(bench) as project:
        result = project.attempt(words)
    require(result.status, "a failure is reported")
    return require_advice(result, advice.READ_ONLY)

"""Files that were cut short, or have one bit flipped."""

import json
import random
import runpy
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numba
import numpy as np

from cbexp.cli.main import main
from cbexp.studies.stress_test.signal.cache import cached_array
from fault_campaign import evidence
from fault_campaign.bench import PREDICT, SWEEP, Bench, Project, Trials, require, require_advice

CATALOGUE = ["predict", "--all", "--model", "published", "--format", "csv"]
_FACTOR = 1.23456789
_KERNEL = f"""
from cbexp.algorithms.kernels.jit import kernel

@kernel
def scale(value):
    return value * {_FACTOR}
"""
_ADVICE = ("backup", "sweep again")

Damage = Callable[[bytes], bytes]


def compiled_figure(cache: Path = Path("cache/numba")) -> None:
    numba.config.CACHE_DIR = str(cache.resolve())
    if not Path("scaling.py").exists():
        Path("scaling.py").write_text(_KERNEL)
    print(runpy.run_path("scaling.py", run_name="__main__")["scale"](2.0))


def _ecg_figure() -> None:
    print(cached_array("a record", lambda: np.linspace(1, 2, 5000)).tobytes().hex())


def _table_figure() -> None:
    from cbexp.studies.variants.sources.authors import read_authors_table

    print(read_authors_table("arrhythmia/arm_train.RData").to_csv())


def _stored_figures() -> int:
    commands = [["compare", "--format", "csv"], ["models", "--format", "csv"], PREDICT]
    return next(filter(None, map(main, commands)), 0)


def _flip(position: int, content: bytes) -> bytes:
    return content[:position] + bytes([content[position] ^ 2]) + content[position + 1 :]


def _damages(content: bytes, count: int, rng: random.Random, wanted: list[bytes]) -> list[Damage]:
    """Two cuts, a flip in every copy of the `wanted` bytes, and flips anywhere but in padding."""
    aimed = [i + 3 for part in wanted for i in range(len(content)) if content.startswith(part, i)]
    used = np.flatnonzero(np.frombuffer(content, np.uint8)).tolist()
    # Formats keep their tables of contents at one end or the other.
    ends = used[: len(used) // 20 + 1] + used[-len(used) // 20 :]
    flips = [*aimed[:count], *rng.sample(used, count // 2), *rng.sample(ends, count // 2)]
    cuts = [lambda _: b"", lambda whole: whole[: len(whole) // 2]]
    return cuts + [partial(_flip, position) for position in flips]


def trials(bench: Bench, rng: random.Random) -> Trials:
    def kind(
        name: str,
        start: str,
        pattern: str,
        work: Callable,
        count: int,
        wanted: tuple[bytes, ...] = (),
        *,
        is_cache: bool = True,
    ) -> Trials:
        stage = f"whole {name}"
        project = bench.keep(stage, start)
        project = bench.mirrored(project) if bench.published else project
        project.call(work)
        expected = project.call(work).out.rpartition("\f")[2]
        for path in sorted(project.folder.glob(pattern))[:3]:
            for damage in _damages(path.read_bytes(), count, rng, list(wanted)):
                file = path.relative_to(project.folder)
                arguments = (bench, stage, file, damage, work, expected, is_cache)
                yield f"damage {name}", partial(_damaged, *arguments)

    yield from kind("a cached fold", "swept", "mlruns/units/*", _refit_figures, 2)
    yield from kind("a cached ECG", "bare", "cache/ecg/*/*", _ecg_figure, 8)
    factor = (struct.pack("<d", _FACTOR),)
    yield from kind("compiled code", "bare", "cache/numba/*/*", compiled_figure, 6, factor)
    if bench.published:
        downloads, tables = "cache/cardioboost/**/*.RData", "cache/tables/"
        yield from kind("a download", "bare", downloads, _table_figure, 2)
        yield from kind("a parsed table", "bare", f"{tables}*", _table_figure, 20, (b"REVEL",))
        catalogue = partial(main, CATALOGUE)
        yield from kind("the catalogue", "bare", f"{tables}catalogue*", catalogue, 2, (b"POS38",))

    run, cell = f"mlruns/artifacts/*/{bench.cells[0]}/artifacts", bench.results[0][2]
    stored = partial(kind, start="live", is_cache=False)
    model = f"{run}/model/data/cbexp/[a-z]*"
    yield from stored("a model", pattern=model, work=partial(main, PREDICT), count=2)
    paired = partial(main, ["compare", *bench.cells, "--paired", "--format", "csv"])
    yield from stored("logged predictions", pattern=f"{run}/predictions.csv", work=paired, count=12)
    figures = (struct.pack(">d", cell["cv.pr_auc"]), b"n_train", json.dumps("figure").encode())
    database = partial(stored, pattern="mlruns/mlflow.db", work=_stored_figures)
    yield from database("the database", count=40, wanted=figures)


def _refit_figures() -> None:
    """Logs the sweep once more, from its cached folds, and shows the distinct results."""
    main(SWEEP)
    print("\f", sorted({repr(result) for result in evidence.results(Path.cwd())}))


def _damaged(
    bench: Bench,
    start: str,
    file: Path,
    damage: Damage,
    work: Callable,
    expected: str,
    is_cache: bool,
) -> str:
    # In place, because numba and MLflow both remember where their files lie.
    folder = bench.root / start
    saved = bench.copy(start)
    project = Project(folder)
    project = bench.mirrored(project) if bench.published else project
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    try:
        result = project.call(work)
    finally:
        folder.rename(bench.root / "trial-damaged")
        saved.folder.rename(folder)
    require(result.status >= 0, "no crash", result.status)
    if is_cache:
        require(result.status == 0, "a cache is rebuilt", result.err)
    changed = set(expected.splitlines()) ^ set(result.out.rpartition("\f")[2].splitlines())
    is_told = result.status or "damaged" in result.err
    require(is_told or not changed, "no silent change", [line[:150] for line in changed])
    return require_advice(result, *_ADVICE)

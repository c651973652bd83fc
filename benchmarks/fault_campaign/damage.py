"""Files that were cut short, or have one bit flipped."""

import json
import random
import re
import runpy
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np

from cbexp.cli.main import main
from cbexp.studies.stress_test.signal.cache import cached_array
from fault_campaign import advice, evidence
from fault_campaign.bench import (
    PREDICT,
    SWEEP,
    Bench,
    Project,
    StuckError,
    Trials,
    require,
    require_advice,
)
from fault_campaign.process import Result

CATALOGUE = ["predict", "--all", "--model", "published", "--format", "csv"]
_FACTOR = 1.23456789
_KERNEL = f"""
from cbexp.algorithms.kernels.jit import kernel

@kernel
def scale(value):
    return value * {_FACTOR}
"""
_CACHE = "A damaged cache file"
_HISTORY = "The history:"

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
    if status := main(["compare", "--format", "csv"]) or main(PREDICT):
        return status
    print(_HISTORY)
    return main(["models", "--format", "csv"])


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


def _trials(
    bench: Bench,
    rng: random.Random,
    fault: str,
    start: str,
    pattern: str,
    work: Callable,
    count: int,
    wanted: tuple[bytes, ...] = (),
) -> Trials:
    """Damage the files that match the pattern in a copy of the project `start`, then do `work`."""
    stage = re.sub(r"\W+", " ", fault)
    project = bench.keep(stage, start)
    project = bench.mirrored(project) if bench.published else project
    project.call(work)
    undisturbed, is_cache = project.call(work), fault.startswith(_CACHE)
    paths = sorted(project.folder.glob(pattern))[:3]
    if undisturbed.status or not paths:
        raise StuckError(f"{fault} cannot be tried: {undisturbed.err[-400:]}")
    for path in paths:
        for damage in _damages(path.read_bytes(), count, rng, list(wanted)):
            file = path.relative_to(project.folder)
            yield fault, partial(_damaged, bench, stage, file, damage, work, undisturbed, is_cache)


def to_caches(bench: Bench, rng: random.Random) -> Trials:
    def kind(name: str, *how: Any) -> Trials:
        return _trials(bench, rng, f"{_CACHE}: {name}", *how)

    yield from kind("a fold", "swept", "mlruns/units/*", _refit_figures, 2)
    yield from kind("an ECG", "bare", "cache/ecg/*/*", _ecg_figure, 8)
    factor = (struct.pack("<d", _FACTOR),)
    yield from kind("compiled code", "bare", "cache/numba/*/*", compiled_figure, 6, factor)
    if bench.published:
        downloads, tables = "cache/cardioboost/**/*.RData", "cache/tables/"
        yield from kind("a download", "bare", downloads, _table_figure, 2)
        yield from kind("a parsed table", "bare", f"{tables}*", _table_figure, 20, (b"REVEL",))
        catalogue = partial(main, CATALOGUE)
        yield from kind("the catalogue", "bare", f"{tables}catalogue*", catalogue, 2, (b"POS38",))


def to_the_store(bench: Bench, rng: random.Random) -> Trials:
    def kind(name: str, *how: Any) -> Trials:
        return _trials(bench, rng, f"A damaged {name}", "live", *how)

    run, cell = f"mlruns/artifacts/*/{bench.cells[0]}/artifacts", bench.results[0][2]
    yield from kind("model", f"{run}/model/data/cbexp/[a-z]*", partial(main, PREDICT), 2)
    paired = partial(main, ["compare", *bench.cells, "--paired", "--format", "csv"])
    yield from kind("table of predictions", f"{run}/predictions.csv", paired, 12)
    figures = (struct.pack(">d", cell["cv.pr_auc"]), b"n_train", json.dumps("figure").encode())
    per_fold = b"cv_fold.brier" + struct.pack(">d", cell["cv_fold.brier"])
    names = (per_fold, b"cbexp.event", b"cbexp.launched", b"champion")
    yield from kind("database", "mlruns/mlflow.db", _stored_figures, 40, (*figures, *names))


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
    undisturbed: Result,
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
    expected, printed = (each.out.rpartition("\f")[2] for each in (undisturbed, result))
    # After a warning, a run or a decision may be left out, but no figure may differ.
    wrong = _lines(printed.partition(_HISTORY)[0]) - _lines(expected)
    require(not wrong, "no wrong figure", [line[:150] for line in wrong])
    changed = _lines(expected) ^ _lines(printed)
    is_told = not is_cache and bool(_lines(result.err) - _lines(undisturbed.err))
    require(is_told or not changed, "no silent change", [line[:150] for line in changed])
    return require_advice(result, advice.DAMAGE)


def _lines(text: str) -> set[str]:
    return set(text.splitlines())

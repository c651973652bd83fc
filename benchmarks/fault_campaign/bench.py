"""Undisturbed projects to copy and to compare with, and the promises that every fault must keep."""

import gc
import io
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import psutil
from sklearn.datasets import make_classification

from cbexp.cli.main import main
from fault_campaign import evidence, process
from fault_campaign.advice import Wording
from fault_campaign.process import Result

TINY = ["search.outer_folds=3", "search.inner_folds=2", "search.trials=2", "compute.workers=1"]
SWEEP = ["sweep", "grouping=custom", "grouping.path=clinic.csv", "grouping.label=ill", *TINY]
SWEEP += ["algorithm=cart,knn,svm"]
PREDICT = ["predict", "clinic.csv", "--model", "clinic"]
LENIENT = ["gates.margin=0.9", "gates.luck=0.5", "gates.calibration_gap=0.9"]

Trials = Iterator[tuple[str, Callable[[], str | None]]]
"""A fault's name, and a function that tries it and gives what the command said.

The name begins with its row of the table, which a colon ends.
"""


broken: dict[str, str] = {}
"""The promises that the present trial has broken, each with its evidence."""


class StuckError(Exception):
    """A command failed that the rest of a trial depends on."""


def require(kept: object, promise: str, detail: object = "") -> None:
    if not kept:
        broken[promise] = str(detail)[-400:]


@dataclass
class Project:
    """A working directory, with a cache and a temporary folder of its own."""

    folder: Path
    environment: dict[str, str] = field(default_factory=dict)

    def call(self, work: Callable[[], int | None], *fault: object) -> Result:
        own = {"CBEXP_CACHE": str(self.folder / "cache"), "TMPDIR": str(self.folder / "tmp")}
        result = process.run(work, self.folder, own | self.environment, *fault)
        require("Traceback" not in result.err, "no traceback", result.err)
        return result

    def attempt(self, words: list[str], *fault: object) -> Result:
        return self.call(partial(main, words), *fault)

    def succeed(self, words: list[str]) -> Result:
        result = self.attempt(words)
        if result.status:
            raise StuckError(f"`{words[0]}` exits with {result.status}: {result.err[-400:]}")
        return result

    def require_tidy(self) -> None:
        litter = [*self.folder.rglob(".partial*"), *(self.folder / "tmp").iterdir()]
        require(not litter, "no litter", litter)


def require_advice(result: Result, fitting: list[Wording]) -> str:
    """A command that met a fault has either got past it, or ends with a short, fitting message."""
    if result.status:
        ending = result.err[-500:]
        fits = any(all(part in ending for part in wording) for wording in fitting)
        require(result.status == 2 and fits, "says what to do", f"{ending}(exit {result.status})")
    return result.last_line


@dataclass
class Bench:
    """The projects `bare`, `empty` (with a store), `swept`, `live` (a champion) and `refused`."""

    root: Path
    published: Path | None
    _helpers: list[psutil.Process] = field(default_factory=list)

    @classmethod
    def prepare(cls, root: Path) -> "Bench":
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        published = os.environ.pop("CBEXP_DATA", None)
        bench = cls(root, Path(published).resolve() if published else None)
        (root / "bare/tmp").mkdir(parents=True)
        features, labels = make_classification(240, 8, n_informative=5, random_state=0)
        table = pd.DataFrame(features.round(3)).add_prefix("x").assign(ill=labels)
        table.to_csv(root / "bare/clinic.csv", index=False)
        bench._warm_up()
        bench.keep("swept", "empty").succeed(SWEEP)
        bench.keep("live", "swept").succeed(["promote", bench.cells[0], *LENIENT])
        bench.keep("refused", "live").attempt(["promote", bench.cells[1], "gates.min_calls=999"])
        gc.freeze()  # Or each fork would scan, and so copy, all that the libraries hold.
        return bench

    def duplicate(self) -> "Bench":
        """For a process that tries faults beside others."""
        root = Path(tempfile.mkdtemp(dir=self.root.parent))
        shutil.copytree(self.root, root, dirs_exist_ok=True)
        return Bench(root, self.published)

    def _warm_up(self) -> None:
        """Use this process once, so that its forks have nothing left to import or compile."""
        from cbexp.tracking.embedded import create_database

        store = self.keep("empty", "bare").folder / "mlruns"
        create_database(store / "mlflow.db", store / "artifacts")
        quiet = io.StringIO()
        with chdir(self.keep("warm", "empty").folder), redirect_stdout(quiet):
            for words in (SWEEP, ["promote", *LENIENT], PREDICT, ["report"], ["models"]):
                with redirect_stderr(quiet):
                    if main(words):
                        raise StuckError(quiet.getvalue())

    def keep(self, name: str, source: str) -> Project:
        return Project(shutil.copytree(self.root / source, self.root / name))

    def copy(self, source: str, parent: Path | None = None) -> Project:
        """A project that lasts for one trial."""
        folder = tempfile.mkdtemp(prefix="trial-", dir=parent or self.root)
        return Project(Path(shutil.copytree(self.root / source, folder, dirs_exist_ok=True)))

    def start(self, work: Callable[[], None]) -> psutil.Process:
        """A process that lasts for one trial."""
        self._helpers.append(process.fork(work))
        return self._helpers[-1]

    def clear(self) -> None:
        for helper in filter(psutil.Process.is_running, self._helpers):
            helper.kill()
            helper.wait()
        self._helpers.clear()
        for folder in self.root.glob("trial-*"):
            shutil.rmtree(folder)

    def mirrored(self, project: Project) -> Project:
        """The project, downloading the published data from loopback."""
        quiet = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
        with HTTPServer(("127.0.0.1", 0), partial(quiet, directory=self.published)) as mirror:
            mirror.handle_error = lambda *_: None
            self.start(mirror.serve_forever)
            project.environment["CBEXP_DATA_URL"] = f"http://127.0.0.1:{mirror.server_port}"
        return project

    @cached_property
    def cells(self) -> list[str]:
        return [run.run_id for run in evidence.runs(self.root / "swept") if run.is_cell]

    @cached_property
    def results(self) -> list[tuple]:
        return evidence.results(self.root / "swept")

    @cached_property
    def promotion(self) -> list[str]:
        """Replaces the champion of `live` or `refused` by version 2."""
        return ["promote", self.cells[1], *LENIENT]

    @cached_property
    def scores(self) -> dict[int, list[float]]:
        """What each version of the model gives."""
        project = self.copy("swept")
        return {1 + i: _scores(project, run_id) for i, run_id in enumerate(self.cells[:2])}

    def require_resumed(self, project: Project) -> None:
        """The same command ends as an undisturbed one does, and repeats nothing finished."""
        before = evidence.finished_work(project.folder)
        sweeps = [run.status for run in evidence.runs(project.folder) if not run.is_cell]
        if sweeps != ["FINISHED"]:
            project.succeed(SWEEP)
        after, runs = evidence.finished_work(project.folder), evidence.runs(project.folder)
        require(before <= after, "nothing finished is lost", before - after)
        statuses = [run.status for run in runs]
        require(statuses == ["FINISHED"] * (1 + len(self.cells)), "one run a cell", statuses)
        require(evidence.results(project.folder) == self.results, "the results are the same")

    def require_champion(self, project: Project, histories: dict[int, list[str]]) -> int:
        """The version that the database names is served whole, and has its history."""
        version = evidence.registry(project.folder)[0].get("champion")
        if version not in histories:
            raise StuckError(f"the champion is version {version}")
        require(_scores(project, "clinic") == self.scores[version], "the champion is served")
        events = json.loads(project.succeed(["models", "--format", "json"]).out)
        history = [event["action"] for event in events if event["action"] != "refused"]
        require(history == histories[version], "the history is true", history)
        return version

    def require_promoted(self, project: Project, words: list[str] | None = None) -> None:
        """Whatever a promotion met, it happened or not, can be repeated, and can be undone."""
        self.require_champion(project, {1: ["promoted"], 2: ["promoted"] * 2})
        project.succeed(words or self.promotion)
        registry = evidence.registry(project.folder)
        require(registry == ({"champion": 2}, 2), "the registry is as if undisturbed", registry)
        project.succeed(["rollback", "clinic"])
        self.require_champion(project, {1: ["promoted", "promoted", "rolled back"]})


def _scores(project: Project, model: str) -> list[float]:
    printed = project.succeed([*PREDICT[:-1], model]).out
    return pd.read_csv(io.StringIO(printed))["score"].tolist()

"""A real MLflow server on loopback that is down at the start, dies midway, or freezes."""

import os
import random
import shutil
import signal
import socket
from functools import partial

import psutil
import requests

from fault_campaign import advice, evidence
from fault_campaign.bench import LENIENT, SWEEP, Bench, Project, Trials, require, require_advice
from fault_campaign.process import Moment, Result

_SECONDS_TO_GIVE_UP = {signal.SIGKILL: 20, signal.SIGSTOP: 90}


class Served:
    """A project whose store is a server. The server's own files lie in the project, to be read."""

    def __init__(self, bench: Bench, start: str = "empty") -> None:
        self.bench, self.project = bench, bench.copy(start)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.project.environment["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{self.port}"

    def start(self) -> psutil.Process:
        import uvicorn
        from mlflow.server import constants, fastapi_app

        def serve() -> None:
            folder = self.project.folder
            os.chdir(folder)
            os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = f"sqlite:///{folder}/mlruns/mlflow.db"
            os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = "mlflow-artifacts:/"
            os.environ[constants.ARTIFACTS_DESTINATION_ENV_VAR] = str(folder / "served")
            os.environ[constants.SERVE_ARTIFACTS_ENV_VAR] = "true"
            uvicorn.Server(uvicorn.Config(fastapi_app.app, log_level="critical")).run([listener])

        with socket.create_server(("127.0.0.1", self.port)) as listener:
            server = self.bench.start(serve)
        requests.get(f"http://127.0.0.1:{self.port}/health", timeout=60)
        return server

    def interrupt(self, words: list[str], moment: Moment, stop: signal.Signals) -> str:
        server = self.start()
        result = self.project.attempt(words, moment, partial(server.send_signal, stop))
        server.kill()
        server.wait()
        said = _require_one_message(result, stop)
        self.start()
        return said


def trials(bench: Bench, rng: random.Random) -> Trials:
    for words in (SWEEP, ["promote"], ["compare"]):
        yield "A server that is down", partial(_down, bench, words)
    sweep, promotion = _rehearse(bench)
    for moment in sweep.moments(10, rng):
        yield "A server that stops: a sweep", partial(_sweep, bench, moment, signal.SIGKILL)
    moment = Moment("logging a cell", sweep.writes.count("logging a cell") // 2, 0)
    yield "A server that freezes", partial(_sweep, bench, moment, signal.SIGSTOP)
    for moment in promotion.moments(12, rng):
        yield "A server that stops: a promotion", partial(_promotion, bench, moment)


def _rehearse(bench: Bench) -> tuple[Result, Result]:
    """Also keeps the project `served`, which has a champion."""
    served = Served(bench)
    served.start()
    sweep = served.project.succeed(SWEEP)
    served.project.succeed(["promote", _cells(served.project)[0], *LENIENT])
    shutil.copytree(served.project.folder, bench.root / "served")
    return sweep, served.project.succeed(["promote", _cells(served.project)[1], *LENIENT])


def _cells(project: Project) -> list[str]:
    return [run.run_id for run in evidence.runs(project.folder) if run.is_cell]


def _require_one_message(result: Result, stop: signal.Signals = signal.SIGKILL) -> str:
    require(result.seconds < _SECONDS_TO_GIVE_UP[stop], "gives up soon", f"{result.seconds:.0f} s")
    require(result.status != 1, "a fault is no refusal", result.out)
    require("Warning" not in result.err and "WARNING" not in result.err, "one message", result.err)
    return f"{result.seconds:.0f} s, {require_advice(result, advice.OUTAGE)}"


def _down(bench: Bench, words: list[str]) -> str:
    result = Served(bench).project.attempt(words)
    require(result.status, "a failure is reported")
    return _require_one_message(result)


def _sweep(bench: Bench, moment: Moment, stop: signal.Signals) -> str:
    served = Served(bench)
    said = served.interrupt(SWEEP, moment, stop)
    bench.require_resumed(served.project)
    return said


def _promotion(bench: Bench, moment: Moment) -> str:
    served = Served(bench, "served")
    promotion = ["promote", _cells(served.project)[1], *LENIENT]
    said = served.interrupt(promotion, moment, signal.SIGKILL)
    bench.require_promoted(served.project, promotion)
    return said

"""Jobs that need no model."""

import contextlib
import os
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from unittest import mock

import inputs

import cbexp
from cbexp.errors import ConfigError
from cbexp.studies.variants.sources.download import locate
from cbexp.studies.variants.transcripts.store import add_genes
from command_jobs.setting import QUICK, Job, enter, fresh


def from_files(name: str, size: int) -> Job:
    enter("files")
    rows = 10_000 * size
    if name == "annotate":
        changes, protein = inputs.aligned_changes(rows // inputs.PROTEIN_LENGTH)
        words = [name, changes, "--protein", protein, "-o", "annotated.csv"]
        call = partial(cbexp.annotate, changes, "annotated.csv", protein=protein)
    elif name == "cohort survival":
        path = inputs.saved(inputs.follow_up(rows), "patients.csv")
        words, call = [*name.split(), path], partial(cbexp.cohort_survival, path)
    else:
        path = inputs.saved(inputs.carriers(rows), "variants.csv")
        words = [*name.split(), path, "--cases", 10 * rows, "--controls", 100 * rows]
        call = partial(cbexp.cohort_odds_ratios, path, cases=10 * rows, controls=100 * rows)
    return Job(f"{rows:,} rows", words, call)


def genes(name: str, size: int) -> Job:
    folder = enter(f"genes_{fresh()}")
    own_cache = {"CBEXP_CACHE": str(folder / "cache")}
    if name == "genes add":
        gtf, fasta = inputs.annotation(2000 * size)
        words = ["genes", "add", "GENE0", "GENE1", "--gtf", gtf, "--fasta", fasta]
        return Job(f"2 of {2000 * size:,} genes", words, environment=own_cache)
    gtf, fasta = inputs.annotation(10 * size)
    with mock.patch.dict(os.environ, own_cache):
        add_genes([f"GENE{number}" for number in range(10 * size)], {}, [gtf], [fasta])
    return Job(f"{10 * size} added genes", ["genes", "list"], environment=own_cache)


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


@cache
def served(folder: Path) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def clinvar(name: str, size: int) -> Job:
    folder = enter("clinvar")
    release = inputs.clinvar_release(20 * size)
    url = f"{served(folder)}/{release.name}"
    environment = {"CBEXP_CACHE": str(folder / "cache"), "CBEXP_CLINVAR_URL": url}
    return Job(f"{release.stat().st_size / 2**20:.0f} MB", name.split(), environment=environment)


def mistake() -> None:
    with contextlib.suppress(ConfigError):
        cbexp.run("algorithm=adabost")


def from_nothing(name: str, size: int) -> Job:
    folder = enter(f"empty_{fresh()}")
    mirror = served(locate("arrhythmia/arm_train.RData").parents[1])
    cold = {"CBEXP_CACHE": f"{folder}/cache", "CBEXP_DATA": "", "CBEXP_DATA_URL": mirror}
    return {
        "help": Job("", ["--help"]),
        "a config mistake": Job("", ["run", "algorithm=adabost"], mistake, status=2),
        "data fetch": Job("", ["data", "fetch"], cbexp.fetch_data, cold),
        "first run": Job(
            "no data, compiled code or store",
            ["run", *QUICK],
            environment=cold | {"NUMBA_CACHE_DIR": f"{folder}/numba"},
        ),
        "reproduce": Job("", ["reproduce", "-o", "paper"], partial(cbexp.reproduce, "paper")),
    }[name]

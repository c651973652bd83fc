"""What a finished or failed cell writes to its run."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import pandas as pd

from cbexp import __version__
from cbexp.config.cell_config import to_yaml
from cbexp.dataset import HOLDOUT
from cbexp.evaluation.measures import fold_metrics, run_metrics
from cbexp.evaluation.predictions import (
    baselines,
    diagnostic_tables,
    predictions_table,
    training_table,
)
from cbexp.files.atomic import scratch_folder
from cbexp.files.writing import write_table
from cbexp.model.storage import save_model
from cbexp.report.holdout_uses import CONFIG_HASH, config_hash
from cbexp.report.reliability import reliability_table
from cbexp.report.run_plots import save_curves, save_reliability
from cbexp.studies.lookup import remember_study
from cbexp.tracking import pyfunc
from cbexp.tracking.lineage import dataset_input
from cbexp.tracking.names import legal_key
from cbexp.tracking.records import MODEL_ARTIFACT, REFERENCE, STORED_MODEL, UNDEFINED
from cbexp.tracking.sweep_log import Entry
from cbexp.training.cell import Cell
from cbexp.training.fingerprint import code_hash, library_versions
from cbexp.training.schedule import Failure, Outcome
from cbexp.workflows.describe import run_params


def record_outcome(entry: Entry, outcome: Outcome) -> None:
    _describe(entry, outcome.cell)
    failure = outcome.failure
    if failure is None:
        try:
            _record_results(entry, outcome)
        except OSError:
            raise
        except Exception as error:  # One cell's fault must not stop the others.
            failure = Failure.of(error)
    if failure:
        entry.tags["error"] = failure.cause
        (entry.folder / "error.txt").write_text(failure.trace, encoding="utf-8")


def _record_results(entry: Entry, outcome: Outcome) -> None:
    cell = outcome.cell
    final = outcome.results[-1]
    predictions = predictions_table(cell, outcome.results)
    evaluation = cell.study.evaluate(cell.dataset, predictions, cell.config)
    # A tuned parameter may share its name with one of the run's own.
    entry.params |= {
        f"tuned.{name}" if name in entry.params else name: value
        for name, value in final.params.items()
    }
    entry.metrics |= run_metrics(predictions, cell.dataset, cell.within)
    entry.metrics |= {name: value for name, value in evaluation.metrics.items() if pd.notna(value)}
    if undefined := [name for name, value in evaluation.metrics.items() if pd.isna(value)]:
        entry.tags[UNDEFINED] = "\n".join(map(legal_key, undefined))
    entry.metrics["cpu_seconds"] = sum(result.seconds for result in outcome.results)
    entry.folds = fold_metrics(predictions, cell.within)
    tables = {
        **cell.dataset.tables,
        **diagnostic_tables(cell, outcome.results),
        **evaluation.tables,
    }
    if "importance" in tables:
        entry.tags["importance"] = True
    tables["reliability"] = reliability_table(predictions)
    save_reliability(tables["reliability"], cell.recipe.calibration.needs_scores, entry.folder)
    save_curves(predictions, cell.within, entry.folder)
    for name, table in {"predictions": predictions, **tables}.items():
        write_table(table, entry.folder / f"{name}.csv")
    _store_model(entry, cell, final.chain or b"", predictions)


def _describe(entry: Entry, cell: Cell) -> None:
    config, dataset = cell.config, cell.dataset
    # An edit to the user's code is another model, and so another use of the hold-out.
    edition = {"own_code": cell.own_code.hash} if cell.own_code.hash else {}
    entry.params |= run_params(cell)
    entry.dataset = dataset_input(dataset, cell.data_hash, cell.logged["grouping"].get("path"))
    entry.tags |= {
        **config.tracking.tags,
        "study": config.grouping.study,
        "variant": cell.variant,
        "simulated": dataset.simulated,
        "data_hash": cell.data_hash,
        "rows_hash": cell.rows_hash,
        "folds_hash": cell.folds_hash,
        CONFIG_HASH: config_hash(cell.logged | edition),
        "code_hash": code_hash(),
        "comparators": json.dumps({key: tool.title for key, tool in baselines(dataset).items()}),
        **{f"version.{name}": version for name, version in _versions().items()},
        **{f"note.{name}": note for name, note in dataset.notes.items()},
    }
    optional = {
        "confounder": dataset.confounder,
        "within": cell.within,
        "left_out": config.training.leave_out,
        REFERENCE: cell.reference,
    }
    entry.tags |= {name: tag for name, tag in optional.items() if tag is not None}
    if not dataset.simulated:
        published = cell.study.published_figures(config, (cell.unseen["part"] == HOLDOUT).sum())
        entry.tags |= {f"paper.{name}": value for name, value in published.items()}
    (entry.folder / "config.yaml").write_text(to_yaml(cell.logged), encoding="utf-8")


def _versions() -> dict[str, str]:
    return {"cbexp": __version__, **library_versions()}


def _store_model(entry: Entry, cell: Cell, chain: bytes, predictions: pd.DataFrame) -> None:
    dataset = cell.dataset
    remember_study(cell.config.grouping.study)
    about: dict[str, Any] = {
        "run_id": entry.run_id,
        "study": cell.config.grouping.study,
        "grouping": dataset.name,
        "algorithm": cell.recipe.algorithm.name,
        "simulated": dataset.simulated,
        "balanced": dataset.balanced,
        "final": cell.final,
        "features": dict(dataset.features),
        "comparators": {name: tool.title for name, tool in dataset.comparators.items()},
        "notes": dict(dataset.notes),
        "versions": _versions(),
        "config": cell.logged,
        "pins": cell.study.pins(dataset, cell.recipe.inputs, cell.config),
    }
    with scratch_folder(entry.folder) as scratch:
        stored = scratch / Path(STORED_MODEL).name
        save_model(stored, chain, about, training_table(cell, predictions))
        inputs = cell.recipe.rows[cell.recipe.inputs]
        pyfunc.wrap_model(stored, entry.folder / MODEL_ARTIFACT, inputs, "cbexp.workflows.pyfunc")

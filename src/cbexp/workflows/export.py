"""Write models as a folder that another lab can use without the store."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import cast

import pandas as pd

from cbexp.algorithms.protocol import may_hold_training_rows
from cbexp.errors import ConfigError
from cbexp.files.atomic import atomic_path
from cbexp.files.checksums import write_checksums
from cbexp.model.storage import ABOUT, CHAIN, TRAINING, StoredModel, pack_model
from cbexp.workflows.card import card_of
from cbexp.workflows.models import MEMBERS, is_export, load_model, model_folder, refuse_ambiguous
from cbexp.workflows.scoring import Scorer, open_scorers, shared_study

CARD = "MODEL_CARD.md"


def export(
    model: str | Sequence[str],
    output: str | Path,
    *,
    with_training_rows: bool = False,
    with_source_values: bool = False,
) -> Path:
    """Write a model to a folder that works without your store, and return that folder.

    It holds the model, its card and checksums. A variant model also gets tables of all its scores.

    Args:
        model: A registered name, `name@alias`, `name/version` or a run id. Each of several gets a
            folder of its own inside, and they share the study's files.
        output: A folder that does not exist yet, or is empty.
        with_training_rows: Also hand on the ids of the patients that it was trained on, and allow
            a model that holds their values.
        with_source_values: Also hand on values from sources that have no licence to pass them on.

    Example:
        >>> folder = cbexp.export("clinic", "clinic-model")
        >>> cbexp.load_model(folder).about["grouping"]
        'clinic'
    """
    output = Path(output)
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise ConfigError(f"{output} exists and is not an empty folder. Name a new one.")
    specs = [model] if isinstance(model, str | Path) else list(model)
    scorers = _scorers(specs)
    study = shared_study(scorers)
    with atomic_path(output.resolve()) as partial:
        partial.mkdir()
        if len(scorers) == 1:
            models = [_write_model(scorers[0], partial, with_training_rows)]
        else:
            folders = _folder_names(scorers)
            models = []
            for scorer, name in zip(scorers, folders, strict=True):
                (partial / name).mkdir()
                models.append(_write_model(scorer, partial / name, with_training_rows))
                write_checksums(partial / name)
            (partial / MEMBERS).write_text(json.dumps(folders), encoding="utf-8")
        study.export_files(models, partial, with_source_values)
        write_checksums(partial)
    return output


def _scorers(specs: Sequence[str]) -> list[Scorer]:
    if not specs:
        raise ConfigError("Give at least one model.")
    for spec in specs:
        if is_export(spec):
            refuse_ambiguous(spec)
            raise ConfigError(f"{spec} is an exported model already. Copy the folder.")
    return open_scorers([load_model(spec) for spec in specs])


def _folder_names(scorers: Sequence[Scorer]) -> list[str]:
    names: list[str] = []
    for scorer in scorers:
        stem = re.sub(r"[^\w-]", "_", scorer.name).lower()
        numbered = (f"{stem}_{number}" for number in count(2))
        names.append(next(name for name in chain([stem], numbered) if name not in names))
    return names


def _write_model(scorer: Scorer, target: Path, with_training_rows: bool) -> StoredModel:
    stored = cast(StoredModel, scorer.stored)
    # An alias may have moved meanwhile, so all else is read from the version that was found.
    run_id = stored.about["run_id"]
    spec = run_id if stored.version == f"run {run_id}" else stored.version
    with model_folder(spec) as (folder, _):
        for name in (ABOUT, CHAIN, TRAINING):
            shutil.copyfile(folder / name, target / name)
    about = stored.about
    is_private = scorer.study.rows_are_people(about["config"]) and not about["simulated"]
    if is_private and not with_training_rows:
        stored = _without_people(stored)
        _overwrite(stored, target)
    (target / CARD).write_text(card_of(spec, stored), encoding="utf-8")
    return stored


def _without_people(stored: StoredModel) -> StoredModel:
    model = stored.model
    if may_hold_training_rows(model.estimator) or model.transformer.example_rows() is None:
        raise ConfigError(
            f"A {stored.about['algorithm']} model may hold the values of the rows that it was "
            "trained on. If you may share those, add --with-training-rows."
        )
    notes = {name: note for name, note in stored.about["notes"].items() if name != "rows"}
    training = stored.training.assign(id=pd.Series(dtype="str")).sort_values(["label", "score"])
    return replace(stored, about=stored.about | {"notes": notes}, training=training)


def _overwrite(stored: StoredModel, folder: Path) -> None:
    """Of the training rows, only what calibration needs is written: no stratum, such as age."""
    # Packed afresh, it is checked by invented rows, whichever release stored it.
    (folder / CHAIN).write_bytes(pack_model(stored.model, pd.DataFrame()))
    (folder / ABOUT).write_text(json.dumps(stored.about, indent=2), encoding="utf-8")
    stored.training[["label", "part", "score", "id"]].to_parquet(folder / TRAINING, index=False)

"""A model's folder: the chain, what it is, what it was trained on, and checksums."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbexp.errors import ModelError
from cbexp.files import checksums
from cbexp.model.archive import Parts, pack, unpack
from cbexp.model.calibration import Calibrator
from cbexp.model.chain import Model

FORMAT_VERSION = 1
CHAIN, ABOUT, TRAINING = "chain.zip", "about.json", "training.parquet"
_ABOUT_TYPES = {
    **dict.fromkeys(["grouping", "study", "run_id"], str),
    **dict.fromkeys(["features", "config"], dict),
    "simulated": bool,
}
_CHECK_ROWS = 8
_CHECK_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class StoredModel:
    """A fitted model, with what is known of its training. `load_model` returns one.

    Attributes:
        about: `grouping`, `study`, `algorithm`, `run_id`, `simulated`, `features` (by group),
            `notes` and the resolved `config`, which is only ever read as data.
        training: Each fitted row's `id`, `label`, `part`, strata and mean out-of-fold `score`.
        version: `name/version` in the registry, or else the run.

    Example:
        >>> stored = cbexp.load_model("clinic")
        >>> stored.about["algorithm"], list(stored.model.inputs)
        ('elastic_net', ['age', 'bmi'])
    """

    model: Model
    about: dict[str, Any]
    training: pd.DataFrame
    version: str = ""

    @property
    def presumed_share(self) -> float:
        """The share of positives that its scores presume, when read as probabilities."""
        is_even = self.about.get("balanced") and self.model.calibrator != Calibrator()
        return 0.5 if is_even else float(self.training["label"].mean())


def pack_model(model: Model, rows: pd.DataFrame) -> bytes:
    """The chain, with a few of `rows` and their scores to check it by whenever it is loaded."""
    if (invented := model.transformer.example_rows()) is not None:
        rows = invented.reindex(columns=model.inputs)
    chosen = np.unique(np.linspace(0, len(rows) - 1, _CHECK_ROWS).astype(int))
    checked = rows[list(model.inputs)].iloc[chosen]
    scores = model.predict(checked)["score"].to_numpy()
    return pack({"model": model, "check_rows": checked, "check_scores": scores})


def save_model(folder: Path, chain: bytes, about: dict[str, Any], training: pd.DataFrame) -> None:
    folder.mkdir(parents=True)
    (folder / CHAIN).write_bytes(chain)
    described = json.dumps({"format_version": FORMAT_VERSION, **about}, indent=2)
    (folder / ABOUT).write_text(described, encoding="utf-8")
    training.to_parquet(folder / TRAINING, index=False)
    checksums.write_checksums(folder)


def read_model(folder: Path, parts_of: Callable[[str], Parts]) -> StoredModel:
    """`parts_of` gives the classes that a model of the named study may hold."""
    try:
        about = _read_about(folder)
        model = _checked(unpack((folder / CHAIN).read_bytes(), parts_of(about["study"])))
        return StoredModel(model, about, pd.read_parquet(folder / TRAINING))
    except (ModelError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelError(f"The model in {folder} cannot be used: {error}.") from error


def _read_about(folder: Path) -> dict[str, Any]:
    changed = checksums.changed_files(folder, [ABOUT, CHAIN, TRAINING])
    if changed:
        raise ModelError(
            f"{changed[0]} does not match its checksum, so it was changed or damaged. Restore it "
            "from a backup, or train it again"
        )
    about = json.loads((folder / ABOUT).read_text(encoding="utf-8"))
    if about["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"it has format {about['format_version']}, and this cbexp reads formats up to "
            f"{FORMAT_VERSION}. Upgrade cbexp"
        )
    for key, kind in _ABOUT_TYPES.items():
        if not isinstance(about.get(key), kind):
            raise ModelError(f"{ABOUT} has no valid {key}")
    return about


def _checked(state: dict[str, Any]) -> Model:
    model: Model = state["model"]
    drift = np.abs(model.predict(state["check_rows"])["score"].to_numpy() - state["check_scores"])
    if not drift.max() <= getattr(model.estimator, "score_tolerance", _CHECK_TOLERANCE):
        raise ModelError(
            f"its scores differ from the recorded ones by up to {drift.max():.2g}. Either the "
            "model was changed, or a newer library computes differently. Install the versions "
            "listed in its about.json"
        )
    return model

"""Wraps a stored model so that `mlflow.pyfunc.load_model` and `mlflow models serve` load it."""

from __future__ import annotations

import json
import platform
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import pandas as pd
from mlflow.models import ModelSignature
from mlflow.pyfunc import save_model
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType


def wrap_model(stored: Path, target: Path, inputs: pd.DataFrame, loader_module: str) -> None:
    """Write the MLflow model `target` around the folder `stored`, which keeps its name."""
    # MLflow refuses int64 for a double, and pandas reads any column of whole numbers as that.
    columns = [
        ColSpec(AnyType() if pd.api.types.is_numeric_dtype(dtype) else "string", str(name))
        for name, dtype in inputs.dtypes.items()
    ]
    outputs = [ColSpec("double", "score"), ColSpec("string", "call"), ColSpec("string", "reason")]
    # Left to itself, MLflow spends seconds on each model inferring this.
    environment = {
        "name": "cbexp",
        "channels": ["conda-forge"],
        "dependencies": [
            f"python={platform.python_version()}",
            "pip",
            {"pip": [_requirement()]},
        ],
    }
    with warnings.catch_warnings(), _temporary_files_in(stored.parent):
        # The stored folder has its own example rows, which every load checks.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        save_model(
            str(target),
            loader_module=loader_module,
            data_path=str(stored),
            signature=ModelSignature(Schema(columns), Schema(outputs)),
            conda_env=environment,
        )


@contextmanager
def _temporary_files_in(scratch: Path) -> Iterator[None]:
    """MLflow makes a temporary folder. If a kill left it among the system's, it would stay."""
    usual, tempfile.tempdir = tempfile.tempdir, str(scratch)
    try:
        yield
    finally:
        tempfile.tempdir = usual


def _requirement() -> str:
    """Where this cbexp was installed from. A bare name could fetch a stranger's package."""
    installed = metadata.distribution("cbexp")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if not origin:
        return f"cbexp=={installed.version}"
    if checkout := origin.get("vcs_info"):
        return f"cbexp @ {checkout['vcs']}+{origin['url']}@{checkout['commit_id']}"
    return f"cbexp @ {origin['url']}"

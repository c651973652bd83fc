"""Wraps a stored model so that `mlflow.pyfunc.load_model` and `mlflow models serve` load it."""

from __future__ import annotations

from importlib import metadata
from pathlib import Path

import pandas as pd
from mlflow.models import ModelSignature
from mlflow.pyfunc import save_model
from mlflow.types import ColSpec, Schema

ARTIFACT = "model"
STORED = "cbexp"
DATA_PATH = f"{ARTIFACT}/data/{STORED}"
"""Where cbexp's own folder lies among a run's artifacts."""


def wrap_model(stored: Path, target: Path, inputs: pd.DataFrame, loader_module: str) -> None:
    """Write the MLflow model `target` around the folder `stored`, which must be named `STORED`."""
    columns = [
        ColSpec("double" if pd.api.types.is_numeric_dtype(dtype) else "string", str(name))
        for name, dtype in inputs.dtypes.items()
    ]
    outputs = [ColSpec("double", "score"), ColSpec("string", "call")]
    save_model(
        str(target),
        loader_module=loader_module,
        data_path=str(stored),
        signature=ModelSignature(Schema(columns), Schema(outputs)),
        # Inferring the requirements would take seconds for each model.
        pip_requirements=[f"cbexp=={metadata.version('cbexp')}"],
    )

"""The loader that a logged MLflow model names. Stored models depend on this module's path."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cbexp.model.chain import Model
from cbexp.model.storage import load_model
from cbexp.workflows.parts import stored_parts


@dataclass(frozen=True)
class _Pyfunc:
    model: Model

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.model.predict(model_input)[["score", "call"]]


def _load_pyfunc(data_path: str) -> _Pyfunc:
    return _Pyfunc(load_model(Path(data_path), stored_parts()).model)

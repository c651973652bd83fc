"""Experiment-tracked research on disease-specific cardiac prediction."""

from importlib import import_module
from typing import Any

# Each function's module in `workflows`, imported on first use to keep start-up quick.
_API = {
    "ablate": "ablate",
    "annotate": "annotate",
    "cohort_odds_ratios": "cohort",
    "cohort_survival": "cohort",
    "compare": "compare",
    "export": "export",
    "fetch_data": "data",
    "importance": "ablate",
    "load_model": "models",
    "model_card": "card",
    "models": "history",
    "predict": "predict",
    "promote": "promote",
    "reproduce": "reproduce",
    "rollback": "promote",
    "run": "sweep",
    "sweep": "sweep",
    "write_report": "report",
}
__all__ = list(_API)


def __getattr__(name: str) -> Any:
    if name not in _API:
        raise AttributeError(f"module 'cbexp' has no attribute {name!r}")
    return getattr(import_module(f"cbexp.workflows.{_API[name]}"), name)


def __dir__() -> list[str]:
    return __all__

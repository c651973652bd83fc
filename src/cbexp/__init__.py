"""Experiment-tracked research on disease-specific cardiac prediction.

Example:
    This first example trains and promotes a model on invented patients. Every other example
    continues from it, and uses its `table`, `clinic` and `runs`.

    >>> import cbexp, numpy as np, pandas as pd
    >>> age, bmi, luck = np.random.default_rng(0).normal([60, 26, 0], [10, 4, 8], (400, 3)).T
    >>> table = pd.DataFrame({"id": range(400), "age": age, "bmi": bmi, "outcome": age + luck > 60})
    >>> table.to_csv("clinic.csv", index=False)
    >>> clinic = ["grouping=custom", "grouping.path=clinic.csv", "grouping.label=outcome"]
    >>> runs = cbexp.sweep(clinic, algorithm=["elastic_net", "cart"])
    >>> set(cbexp.promote()["outcome"])
    {'promoted'}
"""

import ast
import sys
from importlib import import_module
from pathlib import Path

__version__ = "0.3.0"

# The stub lists the public names. Each is imported on first use, to keep start-up quick.
_MODULE_OF = {
    alias.name: node.module
    for node in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
}
__all__ = sorted(_MODULE_OF)

if "ipykernel" in sys.modules:
    import_module("cbexp.jupyter").show_in_cells()


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'cbexp' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

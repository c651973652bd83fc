"""Digests of everything that a result depends on, so that a stale one is never served."""

from __future__ import annotations

import hashlib
import json
import platform
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_COMPUTES_NOTHING = {"cli", "report", "tracking"}
_LIBRARIES = (
    "lightgbm", "numba", "numpy", "optuna", "pandas", "scikit-learn", "scipy", "skops",
    "sleepecg", "stochtree", "torch", "wfdb", "xgboost", "xgboost-cpu",
)  # fmt: skip


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _hash_sources(paths: list[Path]) -> str:
    # Text mode, so that a checkout with Windows line ends is the same code.
    return digest(*(path.read_text(encoding="utf-8", errors="replace") for path in paths))


@cache
def code_hash() -> str:
    sources = sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix)
    return _hash_sources(
        [path for path in sources if path.relative_to(_PACKAGE).parts[0] not in _COMPUTES_NOTHING]
    )


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def estimator_code_hash(estimator: Any) -> str | None:
    """Covers the user's own code, and other libraries', that an estimator is made of.

    None where no file shows which code runs: it was typed in, or edited since it was imported.
    """
    on_disk = [_package_hash(module) for module in _packages(estimator)]
    imported = imported_code_hash(estimator)
    return imported if None not in on_disk and digest(*on_disk) == imported else None


def imported_code_hash(estimator: Any) -> str:
    """The same, of the files as this process first met them."""
    return digest(*map(_first_package_hash, _packages(estimator)))


def _packages(estimator: Any) -> list[Any]:
    parts = [estimator, *estimator.get_params().values()]
    modules = {base.__module__ for part in parts for base in type(part).__mro__}
    modules |= {getattr(part, "__module__", "builtins") for part in parts}
    roots = {name.partition(".")[0] for name in modules} - {"cbexp", *sys.stdlib_module_names}
    return [sys.modules.get(root) for root in sorted(roots)]


def _package_hash(module: Any) -> str | None:
    is_package = hasattr(module, "__path__")
    if not (is_package or getattr(module, "__file__", None)) or module.__name__ == "__main__":
        return None
    folder = Path(next(iter(module.__path__))) if is_package else Path(module.__file__).parent
    if "site-packages" in folder.parts and hasattr(module, "__version__"):
        return f"{module.__name__} {module.__version__}"
    # A single module may well import the ones beside it.
    return _hash_sources(sorted(folder.glob("**/*.py" if is_package else "*.py")))


_first_package_hash = cache(_package_hash)

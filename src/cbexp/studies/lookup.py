"""From a name in a config, or in a stored model, to a study."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypedDict

from cbexp.errors import ConfigError, ModelError
from cbexp.studies.base import FirstRows, Study, Values

if TYPE_CHECKING:
    from cbexp.config.checking import Settings

UNSETTLED = "custom"
"""Stands for the study until the user's file has been looked at."""
BUILT_IN = {
    "variants": "cbexp.studies.variants.study.VariantsStudy",
    "variant_table": "cbexp.studies.variants.study.VariantTableStudy",
    "stress_test": "cbexp.studies.stress_test.study.StressTestStudy",
    "tabular": "cbexp.studies.tabular.study.TabularStudy",
}
_trusted_in_session: set[str] = set()


class StudyOptions(TypedDict, total=False):
    """The `predict_options` of the built-in studies, for editors and type checkers."""

    build: str | None
    transcript: str | None
    gene: str | None
    columns: Mapping[str, str] | None
    scored_only: bool


def study_named(name: str) -> Study:
    """A built-in study, or the user's own `package.module.Class`, whose module is imported."""
    if name not in BUILT_IN and "." not in str(name):
        raise ConfigError(
            f"grouping.study must be one of {', '.join(BUILT_IN)}, or your own "
            f"package.module.Class, got {name!r}."
        )
    module, _, own = BUILT_IN.get(name, str(name)).rpartition(".")
    try:
        found = resolve_name(f"{module}:{own}")
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(
            f"The study {name} cannot be imported: {error}. Check its name. Then install its "
            "package, add its folder to PYTHONPATH, or train with --config-dir FOLDER."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Study)) or found.__abstractmethods__:
        raise ConfigError(f"{name} must be a subclass of cbexp.Study that defines `load`.")
    return found()


def known_studies() -> dict[str, Study]:
    """Those that offer commands and options: any that `CBEXP_STUDIES` names, then the built-in."""
    return {name: study_named(name) for name in [*_listed("CBEXP_STUDIES"), *BUILT_IN]}


def study_for_custom(grouping: Values, first_rows: FirstRows) -> str:
    """The first study that recognises the file of `grouping=custom`. `tabular` takes the rest."""
    studies = known_studies().items()
    return next(
        (name for name, each in studies if each.recognises(grouping, first_rows)), "tabular"
    )


def stored_study(name: str) -> Study:
    """The study that a stored run or model names. Importing runs code, so it must be trusted.

    Raises:
        ModelError: The user has not trained with it, imported it or listed it.
    """
    if name in BUILT_IN:
        return study_named(name)
    is_trusted = (
        name in (*_listed("CBEXP_STUDIES"), *trusted_types())
        or name.rpartition(".")[0] in sys.modules
    )
    if folder := _remembered_folder(name):
        if folder not in sys.path:
            sys.path.append(folder)
    elif not is_trusted:
        raise ModelError(
            f"The study {name} is not one that you have trained with, and importing it would run "
            f"its code. If you trust it, set CBEXP_STUDIES={name}"
        )
    return study_named(name)


def remember_study(name: str) -> None:
    """Whoever trains with a study trusts it. The record is theirs, and no part of any model."""
    if name in BUILT_IN or name.startswith("__main__."):
        return
    package = sys.modules[name.partition(".")[0]]
    home = next(iter(vars(package).get("__path__", ())), None) or package.__file__
    with suppress(OSError):  # Without the record, CBEXP_STUDIES is asked for.
        _record_of(name).parent.mkdir(parents=True, exist_ok=True)
        _record_of(name).write_text(str(Path(str(home)).resolve().parent), encoding="utf-8")


def trusted_types() -> list[str]:
    return [*_listed("CBEXP_TRUSTED_TYPES"), *_trusted_in_session]


def trust(types: Iterable[str]) -> None:
    """Let models that hold these classes load, until Python exits."""
    _trusted_in_session.update(types)


def _remembered_folder(name: str) -> str | None:
    """Where its package lay when the user trained with it."""
    if not all(part.isidentifier() for part in name.split(".")):
        return None
    record = _record_of(name)
    return record.read_text(encoding="utf-8") if record.is_file() else None


def _record_of(name: str) -> Path:
    from cbexp.files.cache import cache_folder  # It loads pandas.

    return cache_folder() / "studies" / name


def _listed(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def is_built_in(name: object) -> bool:
    return name in (*BUILT_IN, UNSETTLED)


def settings_of(grouping: dict[str, Any]) -> dict[str, type[Settings]]:
    """The groups that a grouping's study declares.

    An unsettled grouping is checked as one of the first study, which has every setting of a file.
    """
    name = grouping.get("study")
    study = study_named(next(iter(BUILT_IN)) if name == UNSETTLED else str(name))
    own, evaluate = (
        resolve_name(kind) if isinstance(kind, str) else kind
        for kind in (study.settings, study.evaluate_settings)
    )
    return {"grouping": own.for_values(grouping), "evaluate": evaluate}

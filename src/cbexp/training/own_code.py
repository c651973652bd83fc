"""The user's own code in an estimator or a study. What runs is what is fingerprinted."""

from __future__ import annotations

import importlib
import logging
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import cache_from_source
from pathlib import Path
from types import MethodType
from typing import Any

from cbexp.errors import ConfigError
from cbexp.studies.base import Study
from cbexp.studies.lookup import study_named
from cbexp.training.contents import SESSION, Contents
from cbexp.training.fingerprint import digest
from cbexp.training.imports import Module, locate_module, reachable, read_module

logger = logging.getLogger(__name__)

_DOTTED_NAME = re.compile(r"\w+([.:]\w+)+")
_CLOCK_SLACK_SECONDS = 2
_IN_NO_FILE = "(defined in the session)"

# What this process knows of each module, by its name.
_seen: dict[str, Module] = {}
_editions: dict[str, int] = {}
"""Rises when the module changes, or anything that it imports does."""
_loaded_hashes: dict[str, str] = {}


@dataclass(frozen=True)
class OwnCode:
    """A hash of each module beyond cbexp and its libraries that an estimator may run.

    Attributes:
        is_complete: False where some of its code cannot be traced to a file.
    """

    hashes: dict[str, str]
    is_complete: bool

    @classmethod
    def of(cls, described: Mapping[str, Any], estimator: Any) -> OwnCode:
        homes, contents = _homes(estimator), Contents.of(estimator)
        modules = reachable((_named_in(described) | homes | contents.modules) - {SESSION}).values()
        untraced = [name for name in sorted(homes - {SESSION}) if not locate_module(name)]
        untraced += [SESSION] if SESSION in homes and contents.hash is None else []
        untraced += [
            str(module.path) for module in modules if module.hides_imports or _is_edited(module)
        ]
        if untraced:
            logger.warning(
                "cbexp cannot tell which code %s runs, so it is trained afresh every time. Keep "
                "your classes in a module that uses plain import statements.",
                untraced[0],
            )
        hashes = {module.name: module.hash for module in modules}
        return cls(hashes | {_IN_NO_FILE: contents.code}, not untraced)

    @property
    def hash(self) -> str | None:
        """None where only cbexp and its libraries run."""
        return digest(self.hashes) if any(self.hashes.values()) else None

    def differing_module(self) -> str | None:
        """A module of which this process has loaded another version."""
        for name, expected in self.hashes.items():
            if name in sys.modules and name not in _loaded_hashes and (found := read_module(name)):
                _loaded_hashes[name] = found.hash
            if _loaded_hashes.get(name, expected) != expected:
                return name
        return None


def make_from_current_code(make: Callable[[], Any], described: Mapping[str, Any]) -> Any:
    """What `make` gives once every module that it rests on is as its file now is.

    A notebook would otherwise go on with what it imported before an edit.
    """
    loaded, named = set(sys.modules), _named_in(described)
    _reload_edited(named, loaded)
    made = make()
    # Only now are the modules known that lie in a folder which one of them adds to `sys.path`.
    used = (_homes(made) | Contents.of(made).modules) - {SESSION}
    return make() if _reload_edited(named | used, loaded) else made


def current_study(name: str) -> Study:
    return make_from_current_code(partial(study_named, name), {"study": name})


def import_state() -> tuple[int, tuple[str, ...]]:
    """Changes when a worker that was started earlier would import other code than this process."""
    return max(_editions.values(), default=0), tuple(sys.path)


def _reload_edited(names: Collection[str], loaded: Collection[str]) -> bool:
    """Reload each edited module, and then those that may hold something of its old version."""
    modules = reachable(names)
    editions, has_reloaded = _current_editions(modules), False
    for name, module in modules.items():
        if editions[name] > _editions.get(name, 0):
            _loaded_hashes.pop(name, None)
            if name in _seen:  # Python takes two saves within a second for one.
                with suppress(OSError):
                    Path(cache_from_source(str(module.path))).unlink()
            if name in loaded:
                _reload(module)
                has_reloaded = True
        _seen[name], _editions[name] = module, editions[name]
        if name in sys.modules:
            _loaded_hashes[name] = module.hash
    return has_reloaded


def _current_editions(modules: Mapping[str, Module]) -> dict[str, int]:
    newest = max(_editions.values(), default=0) + 1
    editions = {
        name: newest if _is_edited(module) else _editions.get(name, 0)
        for name, module in modules.items()
    }
    while True:
        spread = {
            name: max(editions.get(each, 0) for each in (name, *module.at_once, *module.later))
            for name, module in modules.items()
        }
        if spread == editions:
            return editions
        editions = spread


def _is_edited(module: Module) -> bool:
    """Since cbexp last saw it or, if it never has, since Python can first have imported it."""
    if not module.changed:
        return False
    if module.name in _seen:
        return module != _seen[module.name]
    return module.changed / 1e9 > _process_start() - _CLOCK_SLACK_SECONDS


@cache
def _process_start() -> float:
    import psutil  # Slow to import, and built-in algorithms never need it.

    return psutil.Process().create_time()


def _reload(module: Module) -> None:
    logger.info("Reloading %s, since it or a module that it imports has changed.", module.name)
    try:
        importlib.reload(sys.modules[module.name])
    except Exception as error:  # The user's code may raise anything.
        raise ConfigError(
            f"{module.path} cannot be imported again: {error!r}. Correct it, or restart Python."
        ) from error


def _named_in(described: Any) -> set[str]:
    """Dotted names, such as a `_target_` that builds an estimator and leaves no trace in it."""
    texts = [part for part in _parts(described) if isinstance(part, str)]
    return {text.replace(":", ".") for text in texts if _DOTTED_NAME.fullmatch(text)}


def _homes(estimator: Any) -> set[str]:
    """The modules that define its classes and functions, at any depth of its parameters."""
    things = [thing for part in _parts(estimator) for thing in (part, *type(part).__mro__)]
    homes = (getattr(thing, "__module__", None) for thing in things)
    return {home for home in homes if isinstance(home, str)}


def _parts(value: Any) -> Iterator[Any]:
    yield value
    inner: Any = ()
    if isinstance(value, Mapping):
        inner = value.values()
    elif isinstance(value, list | tuple | set | frozenset):
        inner = value
    elif isinstance(value, partial):
        inner = (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        inner = (value.__self__,)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        inner = value.get_params(deep=False).values()
    for each in inner:
        yield from _parts(each)

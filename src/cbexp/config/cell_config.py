"""One cell's config: as plain values, as typed settings, and as a run logs it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import yaml
from omegaconf import MISSING

from cbexp.config.checking import Settings, suggest
from cbexp.config.settings import (
    Config,
    GateBounds,
    Importance,
    Tracking,
    Training,
)
from cbexp.errors import ConfigError
from cbexp.studies.lookup import settings_of


@dataclass(frozen=True)
class CellConfig:
    """One resolved config.

    Attributes:
        variant: The swept overrides that have no column of their own in a comparison.
        reference: In an ablation, the position in the sweep of the cell that it is paired with.
        inherited: Gives the values in cbexp's own files. Those that the study lacks are left out.
        choices: The option that each group took, such as `experiment`.
    """

    values: dict[str, Any]
    variant: str = ""
    reference: int | None = None
    inherited: Callable[[], dict[str, Any]] = dict
    choices: dict[str, str] = field(default_factory=dict)

    @cached_property
    def typed(self) -> Config:
        values = dict(self.values)
        for group, kind in declared_groups(values["grouping"]).items():
            values[group] = kind.of(self._meant(group, kind), group)
        return Config.of(values).agreed()

    @cached_property
    def logged(self) -> dict[str, Any]:
        """What a run records: the values that are used, with the defaults that no file gave."""
        whole = declared_groups(self.values["grouping"])
        used = {
            name: getattr(self.typed, name).model_dump(mode="json", exclude_unset=name not in whole)
            for name in (*whole, "features", "data")
        }
        return _as_given(self.values, self.values | used)

    def _meant(self, group: str, kind: type[Settings]) -> Any:
        given = self.values.get(group)
        if not isinstance(given, dict) or all(map(kind.takes, given)):
            return given
        inherited = self.inherited().get(group, {})
        unused = {name: given[name] for name in inherited if name in given and not kind.takes(name)}
        # To switch off what the study does not have asks nothing of it.
        asked = {name: value for name, value in unused.items() if value is not False}
        if changed := list(dict(every_setting(changed_from(asked, inherited), f"{group}."))):
            raise ConfigError(
                f"{changed[-1]} has no use here, because cbexp reads this data as a "
                f"{self.values['grouping']['study']} study. Leave it out."
            )
        return {name: value for name, value in given.items() if name not in unused}


def check(config: CellConfig) -> Config:
    for key, value in every_setting(config.values):
        if value == MISSING:
            raise ConfigError(f"{key} needs a value: add {key}=…")
    return config.typed


def merged(values: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    """The config with some of its settings changed. It must have them all already."""
    changed = dict(values)
    for key, value in patch.items():
        if key not in values:
            raise ConfigError(f"{key} is not a setting. {suggest(key, list(values))}")
        are_groups = isinstance(values[key], dict) and isinstance(value, dict)
        changed[key] = merged(values[key], value) if are_groups else value
    return changed


def to_yaml(values: Any) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def declared_groups(grouping: dict[str, Any]) -> dict[str, type[Settings]]:
    """The groups whose settings all apply, whichever options are chosen."""
    own = settings_of(grouping)
    return {
        **own,
        "training": Training,
        "gates": GateBounds,
        "importance": Importance,
        "tracking": Tracking,
    }


def changed_from(values: dict[str, Any], before: Any) -> dict[str, Any]:
    before = before if isinstance(before, dict) else {}
    return {
        name: changed_from(value, before.get(name)) if isinstance(value, dict) else value
        for name, value in values.items()
        if name not in before or value != before[name]
    }


def _as_given(given: Any, used: Any) -> Any:
    """The used values, but in the order and spelling of the given ones where they mean the same."""
    if not (isinstance(given, dict) and isinstance(used, dict)):
        return given if given is None or given == used else used
    kept = {name: _as_given(value, used[name]) for name, value in given.items() if name in used}
    return kept | {name: value for name, value in used.items() if name not in kept}


def every_setting(values: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        yield f"{prefix}{key}", value
        if isinstance(value, dict):
            yield from every_setting(value, f"{prefix}{key}.")

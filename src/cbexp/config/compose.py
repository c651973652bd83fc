"""Expand the overrides of a sweep into one config for each cell."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.utils import instantiate
from omegaconf.errors import InterpolationKeyError, OmegaConfBaseException

from cbexp.config.cell_config import CellConfig
from cbexp.config.composer import Composer, offer_experiments, search_folders
from cbexp.config.hydra_settings import TUNING, no_use
from cbexp.errors import ConfigError

MAX_SWEEP_CELLS = 5000
CONFIG_FLAGS = ("--config-name=", "--config-path=")
_OWN_FILE = " For a file of your own, use grouping=custom grouping.path=FILE."
_OWN_OPTION = " If it is a YAML file of your own, add --config-dir DIR."
_OWN_COLUMNS = ("grouping", "algorithm", "features", "seed")


def expand(overrides: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> list[CellConfig]:
    """One config for each combination of the swept overrides and the experiment's own sweep.

    A setting that still needs a value holds `???`, so that the config can be shown.
    `--config-name=NAME` and `--config-path=DIR` may stand among the overrides.
    """
    flags = dict(item.split("=", 1) for item in overrides if item.startswith(CONFIG_FLAGS))
    name, path = flags.get("--config-name"), flags.get("--config-path")
    overrides = [item for item in overrides if not item.startswith(CONFIG_FLAGS)]
    asked = ("=" not in item or item.lstrip("+").startswith("experiment=") for item in overrides)
    if flags or any(asked):
        offer_experiments()
    with _explained():
        overrides, listed = _search_path(overrides)
        composer = Composer([*config_dirs, *listed], name, path)
        if not listed and (listed := composer.own_search_path()):
            composer = Composer([*config_dirs, *listed], name, path)
    with _explained(composer):
        given = composer.parse(overrides)
        chosen = [override for override in given if override.key_or_group == "experiment"]
        rest = [override for override in given if override.key_or_group != "experiment"]
        lines = [
            [*experiment, *combination]
            for experiment in _combinations(chosen)
            for combination in _combinations([*composer.experiment_sweep(experiment), *rest])
        ]
        everywhere = set.intersection(*map(set, lines))
        return [composer.resolve(line, _variant(line, everywhere)) for line in lines]


def parse_settings(group: str, overrides: Sequence[str]) -> dict[str, Any]:
    """The values of overrides such as `gates.margin=0.01`, by their name within the group."""
    with _explained():
        parsed = OverridesParser.create().parse_overrides(list(overrides))
    for override in parsed:
        if not override.key_or_group.startswith(f"{group}.") or override.is_sweep_override():
            raise ConfigError(f"Only {group}.KEY=VALUE may be set here, not {override.input_line}.")
    return {item.key_or_group.removeprefix(f"{group}."): item.value() for item in parsed}


def build(described: Mapping[str, Any], place: str) -> Any:
    """The object that `_target_` and its arguments describe."""
    from cbexp.training.own_code import make_from_current_code  # It loads pandas.

    try:
        return make_from_current_code(partial(instantiate, described, _convert_="all"), described)
    except HydraException as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise ConfigError(f"{place}: cannot make {described['_target_']}: {cause}") from error


def _search_path(overrides: Sequence[str]) -> tuple[list[str], list[str]]:
    """The other overrides, and the folders of `hydra.searchpath`, Hydra's only setting here."""
    own = [item for item in overrides if item.lstrip("+~").startswith(("hydra.", "hydra/"))]
    listed: Any = []
    for override in OverridesParser.create().parse_overrides(own) if own else []:
        listed = override.value()
        if override.key_or_group != "hydra.searchpath" or not isinstance(listed, list):
            raise no_use(override.key_or_group, listed)
    return [item for item in overrides if item not in own], search_folders(listed)


def _combinations(overrides: list[Override]) -> list[list[str]]:
    """A later override of a key replaces an earlier one, as the command line does an experiment."""
    latest = {override.key_or_group: override for override in overrides}
    sizes = []
    for override in latest.values():
        if override.is_discrete_sweep():
            counted = zip(range(MAX_SWEEP_CELLS + 1), override.sweep_iterator(), strict=False)
            sizes.append(len(list(counted)))
        elif override.is_sweep_override():
            raise ConfigError(
                f"{override.input_line}: give a sweep its values as a list, such as 1,2,3, or as "
                f"range(1,4). {TUNING}"
            )
    if not 0 < math.prod(sizes) <= MAX_SWEEP_CELLS:
        raise ConfigError(f"A sweep must have from 1 to {MAX_SWEEP_CELLS:,} runs.")
    (lines,) = BasicSweeper.split_arguments(list(latest.values()), max_batch_size=None)
    return [list(line) for line in dict.fromkeys(map(tuple, lines))]


def _variant(overrides: list[str], everywhere: set[str]) -> str:
    varied = [item for item in overrides if item not in everywhere]
    return " ".join(item for item in varied if item.partition("=")[0] not in _OWN_COLUMNS)


@contextmanager
def _explained(composer: Composer | None = None) -> Iterator[None]:
    """Turn Hydra's pages of diagnostics into one message."""
    try:
        yield
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        if composer and (path := composer.misnamed(option)):
            raise ConfigError(f"Rename {path} to {option}.yaml.") from error
        if composer and not composer.loader.get_group_options(group):  # The value is a path.
            group, _, option = f"{group}/{option}".partition("/")
        options = composer.loader.get_group_options(group) if composer else []
        advice = _OWN_FILE if group in ("data", "grouping") and "." in option else _OWN_OPTION
        raise ConfigError(
            f"There is no {group} '{option}'. The options are {', '.join(options)}.{advice}"
        ) from error
    except OverrideParseException as error:
        word = error.override
        groups = composer.loader.list_groups("") if composer else []
        meant = [g for g in groups if composer and word in composer.loader.get_group_options(g)]
        raise ConfigError(_unreadable(word, meant)) from error
    except InterpolationKeyError as error:
        raw = str(error.parent_node._get_node(error.key)._value())
        advice = composer.advice(raw.strip("${}")) if composer else ""
        raise ConfigError(f"{error.full_key} is {raw}, which is not set. {advice}") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise ConfigError(" ".join(str(error).split())) from error


def _unreadable(override: str, groups: Sequence[str]) -> str:
    """Why an override cannot be parsed. `groups` are those that have it as an option."""
    if groups:
        advice = f"Did you mean {groups[0]}={override}?"
    elif override.endswith(","):
        advice = "A list has no space after its commas."
    else:
        advice = (
            "Write key=value, without spaces, and quote a value that has unusual characters: "
            """"key='my (file).csv'"."""
        )
    return f"Cannot read the override '{override}'. {advice}"

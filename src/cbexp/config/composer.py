"""Hydra's composition of one config, from cbexp's files and the user's."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.default_element import GroupDefault
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, OverrideType
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from cbexp.config import ROOT
from cbexp.config.cell_config import CellConfig, changed_from, declared_groups, every_setting
from cbexp.config.checking import suggest
from cbexp.config.hydra_settings import no_use
from cbexp.config.settings import (
    Algorithm,
    Features,
    Search,
)
from cbexp.errors import ConfigError
from cbexp.studies.lookup import is_built_in, known_studies

Choices = Mapping[str, str | None]
# Further names of conf/config.yaml: one for a user's config to inherit, and one that no file hides.
_BASE, _OURS = "cbexp", "_cbexp_"
_NAMED_GROUPS = ("grouping", "algorithm", "features", "search", "split", "thresholds")
# Settings that `+` adds, wherever these groups exist.
_OPEN_GROUPS = ("algorithm.estimator", "algorithm.space", "ablation.arms")
_OFFERED = "cbexp"
"""Marks the groupings that are made from a study's files."""


class _Loader(ConfigLoaderImpl):
    def _load_single_config(self, default: Any, repo: Any) -> Any:
        """Hydra merges into a top-level file's own nodes, and the next cell needs them intact."""
        loaded = super()._load_single_config(default, repo)
        return loaded if default.package else replace(loaded, config=copy.deepcopy(loaded.config))


class _Files(CachingConfigRepository):
    def load_config(self, config_path: str) -> Any:
        loaded = super().load_config(config_path)
        for default in loaded.defaults_list or () if loaded else ():
            if isinstance(default, GroupDefault) and "hydra" in str(default.group).split("/"):
                raise no_use(str(default.group).lstrip("/"), default.value)
        return loaded


class Composer:
    """Hydra's composition without its own `hydra` node, and with each file read once.

    That is several times quicker for each cell than `hydra.compose`, and it leaves the global state
    of a caller's Hydra app alone.
    """

    def __init__(self, folders: Sequence[str | Path], name: str | None, path: str | None) -> None:
        if not version.VersionBase.instance().getbase():
            version.setbase("1.3")
        setup_globals()
        search_path = create_config_search_path(str(ROOT / "conf"))
        self._primary = "config" if path and not name else name or _OURS
        for folder in (Path(folder).resolve() for folder in folders):
            _check_own_folder(folder)
        if path and not Path(path).is_dir():
            raise ConfigError(f"--config-path {path} is not a folder.")
        # A primary config of the user's may be called config.yaml, which ours must not hide.
        before = SearchPathQuery("schema" if self._primary == _OURS else "main")
        self._folders = [Path(folder).resolve() for folder in filter(None, [path, *folders])]
        for folder in self._folders:
            search_path.prepend("command-line", f"file://{folder}", before)
            # So that `_target_` may name a module that lies beside the YAML files.
            if str(folder) not in sys.path:
                sys.path.append(str(folder))
        ours = OmegaConf.load(ROOT / "conf" / "config.yaml")
        for alias in (_BASE, _OURS):
            ConfigStore.instance().store(alias, ours)
        self.loader = _Loader(search_path)
        _offer_groupings(self.loader)
        self._inherited: dict[tuple[str, ...], dict[str, Any]] = {}
        self._files = _Files(self.loader.repository)
        if not self._files.config_exists(self._primary):
            is_experiment = (_folder("experiment") / f"{name}.yaml").is_file()
            advice = "Name the folder of the file with --config-path DIR."
            advice = f"Did you mean experiment={name}?" if is_experiment else advice
            raise ConfigError(f"There is no config '{name}'. {advice}")

    def misnamed(self, option: str) -> Path | None:
        """A user's file that would be this option if it ended in .yaml, as Hydra needs."""
        files = (path for folder in self._folders for path in folder.glob("*/*"))
        names = [f"{option}{ending}" for ending in (".yml", ".YML", ".YAML", ".yaml.txt")]
        return next((path for path in files if path.name in names), None)

    def own_search_path(self) -> list[str]:
        """The folders that the user's primary config lists as `hydra.searchpath`."""
        config = self._files.load_config(self._primary).config
        return search_folders(OmegaConf.select(config, "hydra.searchpath") or [])

    def parse(self, overrides: Sequence[str]) -> list[Override]:
        return OverridesParser.create(config_loader=self.loader).parse_overrides(list(overrides))

    def compose(self, overrides: Sequence[str], primary: str = "") -> tuple[DictConfig, Choices]:
        """The config, and the option that each group took."""
        primary = primary or self._primary
        defaults = create_defaults_list(self._files, primary, self.parse(overrides), False, False)
        config = self.loader._compose_config_from_defaults_list(defaults.defaults, self._files)
        choices, changes = defaults.overrides.known_choices, defaults.config_overrides
        absent = [name for name in ("seed", *_NAMED_GROUPS) if name not in config]
        if absent and primary != _OURS:
            raise ConfigError(
                f"The config '{primary}' lacks {', '.join(absent)}. To take what it leaves "
                f"out from cbexp, put `{_BASE}` first under its `defaults`: "
                f"defaults: [{_BASE}, _self_]"
            )
        declared = declared_groups(self._grouping(config, changes, choices))
        declared |= {"search": Search, "features": Features}
        for change in changes:
            # A setting that a model declares needs neither a line of YAML nor a plus sign.
            group, name, *_ = *change.key_or_group.split("."), ""
            is_declared = name and group in declared and declared[group].takes(name)
            if is_declared and change.type in (OverrideType.CHANGE, OverrideType.ADD):
                change.type = OverrideType.FORCE_ADD
        OmegaConf.set_struct(config, True)
        try:
            self.loader._apply_overrides_to_config(changes, config)
        except HydraException as error:
            known = [f"{group}.{key}" for group in declared for key in declared[group].model_fields]
            known += [key for key, _ in every_setting(OmegaConf.to_container(config))]
            plain = (item for item in changes if item.type == OverrideType.CHANGE)
            key = next((each.key_or_group for each in plain if each.key_or_group not in known), "")
            if not key:
                raise
            raise ConfigError(f"{key} is not a setting. {self.advice(key, known)}") from error
        is_chosen = "features" in defaults.overrides.override_choices
        if OmegaConf.select(config, "features.columns") and not is_chosen:
            self._leave_columns_alone(config, choices)
        return config, choices

    def _leave_columns_alone(self, config: DictConfig, choices: Choices) -> None:
        """Listed columns replace the default feature set. They add to any other."""
        usual = self._values_of([])["features"]["groups"]
        if choices.get("features") == "paper" and config.features.groups == usual:
            config.features.groups = []
            if "name" not in config.features:
                OmegaConf.update(config, "features.name", "columns", force_add=True)

    def _grouping(self, config: DictConfig, changes: list[Override], choices: Choices) -> Any:
        """It says which study is meant. A user's own takes nothing from a built-in grouping."""
        if not isinstance(config.get("grouping"), DictConfig):
            raise ConfigError("grouping must name one option, such as grouping=cm.")
        grouping: Any = OmegaConf.to_container(config.grouping)
        for change in changes:
            if change.key_or_group == "grouping.study":
                grouping["study"] = change.value()
        if not is_built_in(grouping.get("study")) and (options := _built_in(choices, "grouping")):
            own = changed_from(grouping, self._values_of(options)["grouping"])
            config.grouping = grouping = {"name": str(own.get("study")).rpartition(".")[2]} | own
        return grouping

    def _values_of(self, options: list[str]) -> dict[str, Any]:
        if (key := tuple(options)) not in self._inherited:
            self._inherited[key] = cast(
                Any, OmegaConf.to_container(self.compose(options, _OURS)[0])
            )
        return self._inherited[key]

    def advice(self, key: str, known: Sequence[str] = ()) -> str:
        """How to give a setting that is not among those `known` to the config at hand."""
        section = ".".join(key.split(".")[:2])
        group, name = key.partition(".")[0], key.rpartition(".")[2]
        of_any_algorithm = group == "algorithm" and Algorithm.takes(section.partition(".")[2])
        if of_any_algorithm or (section in _OPEN_GROUPS and section in known):
            return f"To add it, write +{key}=…"
        having = [] if group == "algorithm" or section in known else self._options_with(section)
        deeper = {each for each in known if each.startswith(group) and each.endswith(f".{name}")}
        advice = [f"It needs {' or '.join(having)}."] if having else []
        advice += [f"Did you mean {' or '.join(sorted(deeper))}?"] if deeper else []
        return " ".join(advice) or suggest(key, [*known, "ablation", "experiment"])

    def _options_with(self, key: str) -> list[str]:
        group, _, name = key.partition(".")
        # Reading the files is far quicker than composing them, and a typo is in none.
        files = [path for path in _folder(group).glob("*.yaml") if name in path.read_text("utf-8")]
        options = sorted(f"{group}={path.stem}" for path in files)
        return [each for each in options if key in dict(every_setting(self._values_of([each])))]

    def experiment_sweep(self, experiment: list[str]) -> list[Override]:
        if not experiment and self._primary == _OURS:
            return []
        config = self.compose(experiment)[0]
        for key, value in (OmegaConf.select(config, "hydra.launcher") or {}).items():
            raise no_use(f"hydra.launcher.{key}", value)
        params = OmegaConf.select(config, "hydra.sweeper.params") or {}
        if not isinstance(params, DictConfig | dict):
            raise ConfigError("hydra.sweeper.params must be like {algorithm: 'knn,cart'}.")
        return self.parse([f"{key!s}={value}" for key, value in params.items()])

    def resolve(self, overrides: Sequence[str], variant: str) -> CellConfig:
        config, choices = self.compose(overrides)
        job = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        values: Any = OmegaConf.to_container(job, resolve=True)
        for group in _NAMED_GROUPS:
            # A config that was written out whole, as a run's is, has names and no choices.
            if not isinstance(values.get(group), dict) or not (
                group in choices or "name" in values[group]
            ):
                raise ConfigError(
                    f"{group} must name one option. To sweep several, write a,b without square "
                    "brackets."
                )
            values[group].setdefault("name", choices.get(group))
        if "experiment" in values:
            raise ConfigError("An experiment's first line must be: # @package _global_")
        for folder in _grouping_files():
            self._add_own_file(values["grouping"], folder)
        # A grouping of the user's own may inherit from the one that has every setting of a file.
        options = _built_in(choices, "grouping") or ["grouping=custom"]
        options += _built_in(choices, "experiment")
        taken = {key: str(option) for key, option in choices.items() if option and "/" not in key}
        return CellConfig(
            values, variant, inherited=partial(self._values_of, options), choices=taken
        )

    def _add_own_file(self, grouping: dict[str, Any], folder: str) -> None:
        """A user's file becomes part of the config, so that a run records it."""
        name = str(grouping.get(folder))
        if self._files.config_exists(f"{folder}/{name}") and not _built_in({folder: name}, folder):
            defaults = create_defaults_list(self._files, f"{folder}/{name}", [], False, False)
            config = self.loader._compose_config_from_defaults_list(defaults.defaults, self._files)
            grouping[f"{folder}_file"] = cast(Any, OmegaConf.to_container(config)).get(folder, {})


def _built_in(choices: Choices, group: str) -> list[str]:
    """The override that chooses the group's option, if that is one of cbexp's."""
    is_ours = (_folder(group) / f"{choices.get(group)}.yaml").is_file()
    return [f"{group}={choices[group]}"] if is_ours else []


def _folder(group: str) -> Path:
    return ROOT / "experiments" if group == "experiment" else ROOT / "conf" / group


def offer_experiments() -> None:
    for path in _folder("experiment").glob("*.yaml"):
        ConfigStore.instance().store(path.stem, OmegaConf.load(path), "experiment", "_global_")


def _grouping_files() -> dict[str, str]:
    studies = known_studies().values()
    return {folder: base for study in studies for folder, base in study.grouping_files.items()}


def _offer_groupings(loader: ConfigLoaderImpl) -> None:
    """Hydra's store outlasts a call, so those from earlier folders are taken out of it."""
    store = ConfigStore.instance()
    stored = store.repo.get("grouping", {})
    for name in [name for name in stored if getattr(stored[name], "provider", "") == _OFFERED]:
        del stored[name]
    taken = loader.get_group_options("grouping")
    for folder, base in _grouping_files().items():
        for name in loader.get_group_options(folder):
            if _built_in({"grouping": name}, "grouping") and not _built_in({folder: name}, folder):
                raise ConfigError(
                    f"{folder}/{name}.yaml has a built-in grouping's name. Rename it."
                )
            if name not in taken:
                node = {"defaults": [f"{base}@_here_", "_self_"], folder: name}
                store.store(f"{name}.yaml", node, "grouping", provider=_OFFERED)


@contextmanager
def offered(group: str, files: Mapping[str, dict[str, Any]]) -> Iterator[None]:
    """Inside, the group has these further options, as if each were a YAML file."""
    store = ConfigStore.instance()
    for name, values in files.items():
        store.store(name, values, group)
    try:
        yield
    finally:
        for name in files:
            del store.repo[group][f"{name}.yaml"]


def search_folders(search_path: Sequence[str]) -> list[str]:
    return [str(entry).removeprefix("file://") for entry in search_path]


def _check_own_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise ConfigError(f"--config-dir {folder} is not a folder.")
    for path in folder.glob("*/*.yaml"):
        built_in = _folder(path.parent.name)
        if (built_in / path.name).exists() and not (built_in / path.name).samefile(path):
            raise ConfigError(f"{path} has the name of a built-in option. Give it another name.")

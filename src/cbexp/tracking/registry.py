"""The model registry: versions, the aliases `champion` and `challenger`, and their history."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any

from mlflow.exceptions import MlflowException

from cbexp.errors import StoreError
from cbexp.tracking.artifacts import Artifacts
from cbexp.tracking.embedded import check_tables, locked
from cbexp.tracking.failures import DENIED, ignoring, unless_deleted
from cbexp.tracking.lease import lease
from cbexp.tracking.names import LONGEST_TEXT, checksum, shortened
from cbexp.tracking.origin import current_user
from cbexp.tracking.plain_sql import read_aliased_runs
from cbexp.tracking.records import CHALLENGER, CHAMPION, MODEL_ARTIFACT, DeletedError, RunRecord
from cbexp.tracking.store import Store, every_page

logger = logging.getLogger(__name__)

PROMOTED, FORCED, REFUSED, ROLLED_BACK = "promoted", "forced", "refused", "rolled back"
_EVENT, _PENDING = "cbexp.event.", "cbexp.pending"
_LONGEST_EVENT = LONGEST_TEXT - 100  # A pending one shares its tag with its key.
_TABLES = (
    "registered_models",
    "registered_model_tags",
    "registered_model_aliases",
    "model_versions",
)
_DESCRIPTION = (
    "cbexp's models for {name}. For research use only.\n\n"
    "`@champion` is the version that `cbexp predict` uses, and `@challenger` the latest that "
    "`cbexp promote` refused. Each version's description is its model card. `cbexp models` lists "
    "every decision, with its gates."
)


@dataclass(frozen=True)
class Event:
    """One decision about a model.

    Attributes:
        version: The version that was judged or, for a rollback, restored.
        previous: The champion before it.
        gates: Each gate's name, figure, bound and verdict.
    """

    action: str
    version: int
    run_id: str
    previous: int | None
    time: str
    user: str
    reason: str = ""
    gates: list[dict[str, Any]] = field(default_factory=list)

    @property
    def alias(self) -> str:
        return CHALLENGER if self.action == REFUSED else CHAMPION


@dataclass(frozen=True)
class RegisteredModel:
    name: str
    aliases: dict[str, int]
    history: list[Event]

    @classmethod
    def of(cls, model: Any) -> RegisteredModel:
        aliases = {alias: int(version) for alias, version in model.aliases.items()}
        events = {key: tag for key, tag in model.tags.items() if key.startswith(_EVENT)}
        history = []
        for key, text in sorted((events | _happened(model)).items()):
            if key.removeprefix(_EVENT).partition(".")[2] == checksum(text):
                history.append(Event(**json.loads(text)))
            else:
                logger.warning(
                    "In the history of %s, the record of decision %s is damaged, so it is left "
                    "out.",
                    model.name,
                    key,
                )
        return cls(model.name, aliases, history)

    def earlier_champions(self) -> list[int]:
        """Those before the present one, latest first, without any that were rolled back."""
        line: list[int] = []
        for event in self.history:
            if event.alias == CHAMPION:
                # Someone may have moved the alias by hand since the event before.
                if event.previous is not None and line[-1:] != [event.previous]:
                    line.append(event.previous)
                if event.action == ROLLED_BACK:  # It may have passed over deleted versions.
                    while line and line.pop() != event.version:
                        pass
                line.append(event.version)
        return [version for version in reversed(line) if version != self.aliases.get(CHAMPION)]


def _as_json(event: dict[str, Any]) -> str:
    """It must fit in a tag. Where it would not, letters are not escaped and long texts are cut."""
    text = json.dumps(event)
    for limit in (1000, 200, 40):
        if len(text) > _LONGEST_EVENT:
            gates = [_with_short_texts(gate, limit) for gate in event["gates"]]
            text = json.dumps(event | {"gates": gates}, ensure_ascii=False)
    return text


def _with_short_texts(gate: dict[str, Any], limit: int) -> dict[str, Any]:
    return gate | {key: shortened(text, limit) for key, text in gate.items() if type(text) is str}


def _happened(model: Any) -> dict[str, str]:
    """The pending event as a tag, if its alias has moved."""
    if _PENDING not in model.tags:
        return {}
    key, event = json.loads(pending := model.tags[_PENDING])
    has_moved = int(model.aliases.get(Event(**event).alias, 0)) == event["version"]
    return {key: pending.removeprefix(f'["{key}", ').removesuffix("]")} if has_moved else {}


def model_name(grouping: str) -> str:
    """MLflow refuses `/` and `:` in a name, and `@` introduces an alias."""
    return shortened(re.sub(r"[/:@]", "_", grouping))


@dataclass(frozen=True)
class Registry:
    store: Store

    def __post_init__(self) -> None:
        if database := self.store.location.database:
            check_tables(database, *_TABLES)

    @property
    def _unfiltered(self) -> Any:
        """The client's searches add a filter against prompts. Before 2.21, nothing passes it."""
        return self.store.client._get_registry_client().store

    def get(self, name: str) -> RegisteredModel | None:
        try:
            return RegisteredModel.of(self.store.client.get_registered_model(name))
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                return None
            raise

    def require(self, name: str) -> RegisteredModel:
        if model := self.get(name):
            return model
        known = ", ".join(model.name for model in self.all()) or "none; `cbexp promote` adds one"
        raise StoreError(f"No model is registered as '{name}'. The registered ones are: {known}.")

    def all(self) -> list[RegisteredModel]:
        models = map(RegisteredModel.of, every_page(self._unfiltered.search_registered_models))
        return [model for model in models if model.history]

    def run_of(self, name: str, version: int) -> RunRecord:
        with unless_deleted(f"{name} has no version {version}. `cbexp models` shows its history."):
            run_id = self.store.client.get_model_version(name, str(version)).run_id
        if run_id:
            with suppress(DeletedError):
                return self.store.get(run_id)
        raise DeletedError(
            f"The run of {name}/{version} is deleted, and its model with it. `cbexp promote` "
            f"makes a new champion, and `cbexp rollback {name}` restores an earlier one."
        )

    def surviving_run(self, name: str, version: int) -> RunRecord | None:
        """The version's run or, with a warning, None where either is deleted for good."""
        try:
            return self.run_of(name, version)
        except DeletedError:
            logger.warning("%s/%d is deleted in MLflow, or its run is.", name, version)
            return None

    def surviving_run_id(self, name: str, version: int) -> str | None:
        """As `surviving_run`, but an embedded store answers for all aliases at once."""
        if run_id := self._aliased_runs.get((name, version)):
            return run_id
        run = self.surviving_run(name, version)
        return run.run_id if run else None

    @cached_property
    def _aliased_runs(self) -> dict[tuple[str, int], str]:
        database = self.store.location.database
        return read_aliased_runs(database) if database else {}

    def last_champion(self, name: str) -> tuple[int, RunRecord]:
        """The version that a rollback restores, and its run."""
        for version in self.require(name).earlier_champions():
            if run := self.surviving_run(name, version):
                return version, run
        raise StoreError(
            f"{name} has no earlier champion to restore. `cbexp promote` makes a new one."
        )

    def register(self, name: str, run: RunRecord, card: str) -> int:
        """The run's version under this name, made if it has none yet."""
        client = self.store.client
        self._create(name)
        if not client.get_registered_model(name).description:
            client.update_registered_model(name, _DESCRIPTION.format(name=name))
        of_run = partial(self._unfiltered.search_model_versions, f"run_id = '{run.run_id}'")
        for version in every_page(of_run):
            if version.name == name:
                return int(version.version)
        Artifacts(self.store.location, run.artifact_uri).add_text("model_card.md", card)
        source = f"{run.artifact_uri}/{MODEL_ARTIFACT}"
        description = card[:LONGEST_TEXT]
        return int(
            client.create_model_version(name, source, run.run_id, description=description).version
        )

    def record(self, name: str, event: Event) -> None:
        """Move the event's alias and add it to the history. A kill leaves both or neither."""
        client = self.store.client
        self.settle(name)
        number = sum(key.startswith(_EVENT) for key in client.get_registered_model(name).tags)
        text = _as_json(asdict(event))
        key = f"{_EVENT}{number:06}.{checksum(text)}"
        client.set_registered_model_tag(name, _PENDING, f'["{key}", {text}]')
        client.set_registered_model_alias(name, event.alias, str(event.version))
        self.settle(name)

    def settle(self, name: str) -> None:
        """Finish or drop the pending event, which may be that of a writer that was killed."""
        client = self.store.client
        model = client.get_registered_model(name)
        for key, text in _happened(model).items():
            client.set_registered_model_tag(name, key, text)
            if model.aliases.get(CHALLENGER) == model.aliases.get(CHAMPION):
                with ignoring(DENIED):  # Who may only edit the model cannot delete an alias.
                    client.delete_registered_model_alias(name, CHALLENGER)
        if _PENDING in model.tags:
            client.delete_registered_model_tag(name, _PENDING)

    @contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """One promotion or rollback at a time, so that each is judged against the true champion."""
        location = self.store.location
        with ExitStack() as held:
            if location.database:
                held.enter_context(locked(location.folder))
            else:
                try:
                    self._create(name)
                    held.enter_context(lease(self.store.client, name))
                except MlflowException as error:
                    if error.error_code != DENIED:
                        raise
                    raise StoreError(
                        f"{current_user()} may not change the registered model {name} on "
                        f"{location.name}. Ask its owner for the permission EDIT, or train a model "
                        "of your own with grouping.name=NAME."
                    ) from error
            yield

    def _create(self, name: str) -> None:
        with ignoring("RESOURCE_ALREADY_EXISTS"):
            self.store.client.create_registered_model(name)

"""The model registry: versions, the aliases `champion` and `challenger`, and their history."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from typing import Any

from mlflow.exceptions import MlflowException

from cbexp.errors import StoreError
from cbexp.tracking import liveness
from cbexp.tracking.records import CHALLENGER, CHAMPION, MODEL_ARTIFACT, RunRecord
from cbexp.tracking.store import Store, every_page

PROMOTED, FORCED, REFUSED, ROLLED_BACK = "promoted", "forced", "refused", "rolled back"
_EVENT, _PENDING = "cbexp.event.", "cbexp.pending"
_LOCK_MODEL = "cbexp-promotion-in-progress"
_DESCRIPTION_LIMIT = 5000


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
        # A writer that was killed leaves its event pending. It counts if the alias did move.
        if _PENDING in model.tags:
            key, event = json.loads(model.tags[_PENDING])
            if aliases.get(Event(**event).alias) == event["version"]:
                events[key] = json.dumps(event)
        return cls(
            model.name, aliases, [Event(**json.loads(events[key])) for key in sorted(events)]
        )

    def last_champion(self) -> int | None:
        """The champion that the present one replaced, skipping any that were rolled back."""
        line: list[int] = []
        for event in self.history:
            if event.alias == CHAMPION:
                # Someone may have moved the alias by hand since the event before.
                if event.previous is not None and line[-1:] != [event.previous]:
                    line.append(event.previous)
                line = line[:-1] if event.action == ROLLED_BACK else [*line, event.version]
        earlier = line[:-1] if line[-1:] == [self.aliases.get(CHAMPION)] else line
        return earlier[-1] if earlier else None


def model_name(grouping: str) -> str:
    """MLflow refuses `/` and `:` in a name, and `@` introduces an alias."""
    return re.sub(r"[/:@]", "_", grouping)


@dataclass(frozen=True)
class Registry:
    store: Store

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
        models = map(RegisteredModel.of, every_page(self.store.client.search_registered_models))
        return [model for model in models if model.history]

    def run_of(self, name: str, version: int) -> RunRecord:
        try:
            found = self.store.client.get_model_version(name, str(version))
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            raise StoreError(
                f"{name} has no version {version}. `cbexp models` shows its history."
            ) from error
        return self.store.get(found.run_id)

    def register(self, name: str, run: RunRecord, card: str) -> int:
        """The run's version under this name, made if it has none yet."""
        client = self.store.client
        if self.get(name) is None:
            client.create_registered_model(name)
        for version in client.search_model_versions(f"run_id = '{run.run_id}'"):
            if version.name == name:
                return int(version.version)
        client.log_text(run.run_id, card, "model_card.md")
        source = f"{client.get_run(run.run_id).info.artifact_uri}/{MODEL_ARTIFACT}"
        description = card[:_DESCRIPTION_LIMIT]
        return int(
            client.create_model_version(name, source, run.run_id, description=description).version
        )

    def record(self, name: str, event: Event) -> None:
        """Move the event's alias and add it to the history. A kill leaves both or neither."""
        client, model = self.store.client, self.require(name)
        *earlier, key = (f"{_EVENT}{number:06}" for number in range(len(model.history) + 1))
        if earlier:  # It may still be only pending.
            client.set_registered_model_tag(
                name, earlier[-1], json.dumps(asdict(model.history[-1]))
            )
        client.set_registered_model_tag(name, _PENDING, json.dumps([key, asdict(event)]))
        client.set_registered_model_alias(name, event.alias, str(event.version))
        client.set_registered_model_tag(name, key, json.dumps(asdict(event)))
        client.delete_registered_model_tag(name, _PENDING)
        if event.alias == CHAMPION and model.aliases.get(CHALLENGER) == event.version:
            client.delete_registered_model_alias(name, CHALLENGER)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """One promotion or rollback at a time, so that each is judged against the true champion."""
        with self.store.lock(), nullcontext() if self.store.location.database else self._lease():
            yield

    @contextmanager
    def _lease(self) -> Iterator[None]:
        """Users of a server share no file to lock, but only one can create a given name."""
        client = self.store.client
        while True:
            try:
                client.create_registered_model(_LOCK_MODEL, liveness.owner_tags())
                break
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
            for holder in client.search_registered_models(f"name = '{_LOCK_MODEL}'"):
                if not liveness.is_alive(holder.tags):
                    client.delete_registered_model(_LOCK_MODEL)
            time.sleep(0.2)
        try:
            yield
        finally:
            client.delete_registered_model(_LOCK_MODEL)

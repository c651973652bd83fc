"""Open the store, and read its runs.

An embedded store is read without importing MLflow, which takes longer than a report does.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import yaml

from cbexp.errors import CbexpError, StoreError
from cbexp.files.formulas import unescape
from cbexp.tracking import embedded, plain_sql, seal
from cbexp.tracking.artifacts import Artifacts, MissingArtifactError
from cbexp.tracking.conditions import Condition, RunQuery, as_filter, equal
from cbexp.tracking.location import Location, project_tags, store_location
from cbexp.tracking.names import checksum
from cbexp.tracking.records import (
    FORMAT_TAG,
    KIND,
    LAUNCH_CHECKSUM,
    LAUNCHED,
    PARENT,
    RUN,
    STORE_FORMAT,
    SWEEP,
    RunRecord,
)

if TYPE_CHECKING:
    from mlflow import MlflowClient

_PAGE_SIZE = 200  # A server answers this well within the timeout.


@contextmanager
def open_store(*, create: bool = False) -> Iterator[Store]:
    """The store that the environment names. MLflow's errors inside become `StoreError`."""
    location = store_location()
    try:
        if location.database:
            embedded.prepare_database(location.database, location.artifacts, create=create)
        elif location.has_own_ui:
            from cbexp.tracking.client import refuse_old_server

            refuse_old_server(location)
        yield Store(location)
    except CbexpError:
        raise  # It has its message, so MLflow need not be imported to tell what it is.
    except Exception as error:
        from cbexp.tracking.failures import STORE_FAILURES, explained

        if isinstance(error, STORE_FAILURES):
            raise explained(error, location) from error
        raise


def every_page(search: Callable[..., Any]) -> Iterator[Any]:
    """All results of one of MLflow's searches, which otherwise stop at their first page."""
    yield from (page := search(max_results=_PAGE_SIZE))
    seen = set()
    while page.token:
        if page.token in seen:
            raise StoreError("The MLflow server answers a search with the same page again.")
        seen.add(page.token)
        yield from (page := search(max_results=_PAGE_SIZE, page_token=page.token))


def _launch_time(sweep: RunRecord) -> str:
    """It is checked, because it decides which sweep is the latest, and so what is promoted."""
    launched = sweep.tags.get(LAUNCHED, "")
    found = checksum(launched)
    if sweep.tags.get(KIND) != SWEEP or sweep.tags.get(LAUNCH_CHECKSUM, found) != found:
        raise StoreError(
            f"Sweep {sweep.run_id} is damaged, so the latest sweep is unknown. Give the id of "
            f"the sweep that you mean. {seal.REMEDY}"
        )
    return launched


@dataclass
class Store:
    location: Location

    @cached_property
    def client(self) -> MlflowClient:
        from cbexp.tracking.client import connect

        return connect(self.location)

    @cached_property
    def experiment_ids(self) -> list[str]:
        """Those that cbexp has written to, and that this user may read."""
        if database := self.location.database:
            formats = plain_sql.read_formats(database)
        else:
            ours = Condition("tags", FORMAT_TAG, "", "begins").as_filter()
            found = every_page(partial(self.client.search_experiments, filter_string=ours))
            formats = {each.experiment_id: each.tags[FORMAT_TAG] for each in found}
        if any(int(number) > STORE_FORMAT for number in formats.values()):
            raise StoreError(f"{self.location.name} was written by a newer cbexp. Upgrade.")
        return list(formats)

    def _search(self, query: RunQuery) -> list[RunRecord]:
        if not self.experiment_ids:
            return []
        if database := self.location.database:
            runs = plain_sql.read_runs(database, self.experiment_ids, query)
        else:
            ask = partial(
                self.client.search_runs,
                self.experiment_ids,
                as_filter(query.conditions),
                order_by=[query.as_order()],
            )
            found = ask(max_results=query.limit) if query.limit else every_page(ask)
            runs = [RunRecord.of(run) for run in found]
        return [seal.verified(self.location, run) for run in runs]

    def having(
        self, tags: Mapping[str, str], params: Mapping[str, str] | None = None
    ) -> list[RunRecord]:
        """All runs that have these tags and params, newest first. It is quick for thousands."""
        return self.meeting([*equal("tags", tags), *equal("params", params or {})])

    def meeting(
        self, conditions: Sequence[Condition], one_for_each: Sequence[str] = ()
    ) -> list[RunRecord]:
        """All runs that meet these conditions, newest first. `RunQuery` explains `one_for_each`."""
        runs = self._search(RunQuery(conditions, one_for_each=one_for_each))
        return [run for run in runs if all(each.is_met_by(run) for each in conditions)]

    def get(self, run_id: str) -> RunRecord:
        """A run, even one in MLflow's bin, until `mlflow gc` removes it."""
        if self.location.database and (found := plain_sql.read_run(self.location.database, run_id)):
            return seal.verified(self.location, found)
        from cbexp.tracking.failures import unless_deleted

        with unless_deleted(f"Run {run_id} is deleted."):
            run = self.client.get_run(run_id)
        return seal.verified(self.location, RunRecord.of(run))

    def find(self, prefix: str | None) -> RunRecord:
        """The sweep or run whose id begins so or, without a prefix, this project's latest sweep."""
        if prefix is None:
            return self._latest_sweep()
        is_id = prefix.isascii() and prefix.isalnum()
        begins_so = Condition("attributes", "run_id", prefix.lower(), "begins")
        found = self._search(RunQuery([begins_so], limit=2)) if is_id else []
        if len(found) != 1:
            count = "Several ids begin" if found else "No sweep or run has an id that begins"
            raise StoreError(f"{count} with '{prefix}' in {self.location.name}.")
        return found[0]

    def _latest_sweep(self) -> RunRecord:
        """A sweep whose runs are all deleted counts as deleted itself."""
        project = equal("tags", project_tags(self.location))
        # Damage could hide the newest sweep from the search below, so find it by other means.
        checked = Condition("tags", LAUNCH_CHECKSUM, "", "begins")
        newest = self._search(RunQuery([checked, *project], limit=1))
        ours = [Condition("tags", KIND, SWEEP), *project]
        for limit in (1, None):  # The first will nearly always do.
            found = [*self._search(RunQuery(ours, limit, by_tag=LAUNCHED)), *newest]
            for sweep in sorted(found, key=_launch_time, reverse=True)[:limit]:
                its_own = [Condition("tags", PARENT, sweep.run_id)]
                if not sweep.has_ended or self._search(RunQuery(its_own, limit=1)):
                    return sweep
        if self.location.database:
            raise StoreError(f"{self.location.name} holds no sweep yet. Run one first.")
        raise StoreError(
            f"The project in {self.location.folder.parent} has no sweep on {self.location.name}. "
            "Run one here, or go to the folder where you ran yours, or add the id of a sweep, "
            "which the MLflow UI shows. Sweeps that an older cbexp logged always need their id."
        )

    def cells(self, record: RunRecord) -> list[RunRecord]:
        """A sweep's runs in the order of its cells, or else the run itself."""
        if record.tags.get(KIND) == RUN:
            return [record]
        children = self.having({PARENT: record.run_id})
        return sorted(children, key=lambda child: child.position)

    def rivals(self, run: RunRecord) -> list[RunRecord]:
        """The runs of its sweep that have its grouping, itself included."""
        return self.having({PARENT: run.tags[PARENT]}, {"grouping": run.params["grouping"]})

    @contextmanager
    def artifact(self, record: RunRecord, name: str) -> Iterator[Path]:
        """A run's file or folder, for as long as the context lasts."""
        try:
            with Artifacts(self.location, record.artifact_uri).open(name) as path:
                seal.check_file(record, name, path)
                yield path
        except MissingArtifactError as error:
            if seal.has_logged(record, name):
                raise seal.damaged(record, name) from error
            raise

    def read_table(self, record: RunRecord, name: str) -> pd.DataFrame:
        """One of a run's CSV files, such as `predictions.csv`."""
        with self.artifact(record, name) as path:
            content = path.read_bytes()
        table = pd.read_csv(
            io.BytesIO(content),
            dtype={"id": "str", "part": "str"},
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
        return unescape(table) if b"'" in content else table  # Escaping adds an apostrophe.

    def read_config(self, record: RunRecord) -> dict[str, Any]:
        """A run's resolved config, as plain data that nothing may be instantiated from."""
        with self.artifact(record, "config.yaml") as path:
            return yaml.safe_load(path.read_text(encoding="utf-8"))

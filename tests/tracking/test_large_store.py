"""Nothing is missed beyond the first page of one of MLflow's searches."""

import pytest
from mlflow.entities import Metric, Param

import cbexp
from cbexp.errors import StoreError
from cbexp.report.holdout_uses import HoldoutUses
from cbexp.tracking import seal
from cbexp.tracking import store as store_module
from cbexp.tracking.experiments import experiment_id
from cbexp.tracking.location import Location
from cbexp.tracking.records import KIND, LAUNCHED, PARENT, POSITION, RUN, SWEEP, RunRecord
from cbexp.tracking.registry import PROMOTED, Event, Registry
from cbexp.tracking.store import Store, open_store
from cbexp.tracking.sweep_log import amend


@pytest.fixture
def store(project, monkeypatch):
    monkeypatch.setattr(store_module, "_PAGE_SIZE", 4)
    with open_store() as opened:
        yield opened


def add_sweep(store, n_cells, launched):
    client, experiment = store.client, experiment_id(store, "cbexp")
    sweep = client.create_run(experiment, tags={KIND: SWEEP, LAUNCHED: launched}).info.run_id
    cells = []
    for position in range(n_cells):
        tags = {KIND: RUN, PARENT: sweep, POSITION: str(position)}
        cells.append(client.create_run(experiment, start_time=1, tags=tags).info.run_id)
        metrics = [Metric("cv.pr_auc", 1 / (position + 3), 0, 0)]
        client.log_batch(cells[-1], metrics, [Param("seed", str(position % 2))])
        amend(store, RunRecord.of(client.get_run(cells[-1])), {}, {})  # Seals it.
        client.set_terminated(cells[-1])
    return sweep, cells


def test_a_bulk_read_and_mlflows_pages_give_the_same_runs(store):
    sweep, cells = add_sweep(store, 18, "2025")
    add_sweep(store, 2, "2024")
    store.client.delete_run(cells.pop(4))
    as_a_server = Store(Location(store.location.uri, None))

    assert store.find(None) == as_a_server.get(sweep)
    assert store.get(cells[0]) == as_a_server.get(cells[0]) == as_a_server.find(cells[0][:12])
    assert [run.run_id for run in store.cells(store.get(sweep))] == cells
    for params, count in (({}, 17), ({"seed": "1"}, 9)):
        runs = store.having({PARENT: sweep}, params)
        assert len({run.metrics["cv.pr_auc"] for run in runs}) == count
        assert runs == as_a_server.having({PARENT: sweep}, params)
    # Among 17 ids, two begin with the same hexadecimal digit.
    digits = [cell[0] for cell in cells]
    with pytest.raises(StoreError, match="Several ids begin"):
        store.find(max(digits, key=digits.count))
    assert store.find(cells[0][:12]).run_id == cells[0]


@pytest.mark.parametrize("is_embedded", [True, False])
def test_counting_the_uses_of_a_holdout_reads_no_run_of_another(store, monkeypatch, is_embedded):
    client, experiment = store.client, experiment_id(store, "cbexp")

    def add(grouping, rows, data, config, status="FINISHED"):
        tags = {KIND: RUN, "data_hash": data, "config_hash": config}
        run_id = client.create_run(experiment, tags=tags).info.run_id
        counts = [Metric("holdout.n", rows, 0, 0), Metric("holdout.n_positive", 5, 0, 0)]
        client.log_batch(run_id, counts if rows else [], [Param("grouping", grouping)])
        amend(store, RunRecord.of(client.get_run(run_id)), {}, {})
        client.set_terminated(run_id, status)
        return run_id

    name = """Ann's "new" table"""
    seeds = [add(name, 20, "ours", "cart") for _ in range(3)]
    add(name, 20, "ours", "cart", "KILLED")
    add(name, 20, "ours", "svm", "KILLED")
    add(name, 21, "ours", "knn")
    add("renamed", 20, "ours", "lightgbm")
    unrelated = {add("other", 30, "theirs", "cart"), add(name, 0, "ours", "no hold-out")}
    run, read, verified = store.get(seeds[0]), [], seal.verified
    monkeypatch.setattr(seal, "verified", lambda *on: read.append(on[1].run_id) or verified(*on))
    if not is_embedded:
        store = Store(Location(store.location.uri, None))

    assert HoldoutUses(store).count(run) == 3
    assert not unrelated & set(read)
    assert len(set(seeds) & set(read)) == (1 if is_embedded else 3)


def test_more_models_and_versions_than_a_page_holds_are_all_listed(store):
    _, cells = add_sweep(store, 5, "2025")
    registry, first = Registry(store), store.get(cells[0])

    def promote(name, run):
        version = registry.register(name, run, "card")
        registry.record(name, Event(PROMOTED, version, run.run_id, version - 1 or None, "", ""))

    for number, cell in enumerate(cells):
        promote("cm", store.get(cell))
        promote(f"model_{number}", first)

    table = cbexp.models()
    assert table["model"].nunique() == 6
    assert table.loc[table["model"] == "cm", "version"].tolist() == [1, 2, 3, 4, 5]
    assert registry.register("cm", first, "card") == 1

import shlex
import shutil

import numpy as np
import pytest
from support import TINY, clinic

import cbexp
from cbexp.tracking.store import Store


def sweep(table, *overrides, label="outcome"):
    table.to_csv("clinic.csv", index=False)
    own = ["grouping=custom", "grouping.path=clinic.csv", "grouping.id=patient"]
    defaults = ["algorithm=elastic_net", *TINY, f"grouping.label={label}"]
    return cbexp.sweep(*own, *defaults, *overrides)


def failed(gates):
    return gates.loc[~gates["passed"], "gate"].tolist()


@pytest.fixture(scope="module")
def crowned(new_project):
    with new_project() as folder:
        sweep(clinic(700).head(600), "seed=0,1")
        return folder / "mlruns", cbexp.promote()


@pytest.fixture
def champion(crowned, tmp_path):
    shutil.copytree(crowned[0], tmp_path / "mlruns")


def test_a_sound_model_is_promoted_on_all_its_seeds(crowned):
    assert crowned[1][["outcome", "seeds"]].drop_duplicates().values.tolist() == [["promoted", 2]]


def test_noise_is_refused_however_precise_its_calls(project, cli):
    sweep(clinic(400).assign(outcome=np.random.default_rng(1).random(400) < 0.93))
    status, out, _ = cli("promote", "--dry-run")
    assert (status, out.splitlines()[0][:16]) == (1, "Dry run: clinic ")
    assert "would be refused" in out
    assert "no better than luck" in out


def test_an_updated_table_replaces_the_champion(champion):
    table = clinic(700)
    table.loc[:5, "outcome"] = "no"
    sweep(table.iloc[::-1], "seed=2")
    assert set(cbexp.promote()["outcome"]) == {"promoted"}


@pytest.mark.parametrize("other", ["column", "class", "table"])
def test_another_outcome_or_table_does_not(champion, other):
    table = clinic(700).head(600)
    if other == "column":
        sweep(table.assign(death=table["QTc (ms)"] + table["risk"] * 30 > 455), label="death")
    elif other == "class":
        sweep(table, "grouping.positive=no")
    else:
        sweep(clinic(600, seed=1))
    gates = cbexp.promote()
    assert "predicts the champion's outcome" in failed(gates)
    assert set(gates["outcome"]) == {"refused"}
    assert set(cbexp.promote(force=True, reason="a new study")["outcome"]) == {"forced"}


def test_a_refusal_names_a_run_that_would_pass(project, cli):
    runs = sweep(clinic(600), "calibration=none,sigmoid", "training.class_weight=30")["run_id"]
    status, out, _ = cli("promote", runs[0], "gates.margin=0.02")
    command = out.partition("To promote it: ")[2].strip()
    assert (status, command) == (1, f"cbexp promote {runs[1][:8]} gates.margin=0.02")
    assert cli(*shlex.split(command)[1:])[0] == 0


def test_a_refusal_never_advises_a_run_that_lost_to_the_champion(project, cli):
    runs = sweep(clinic(600), "algorithm=elastic_net,additive,cart").set_index("algorithm")
    assert set(cbexp.promote()["outcome"]) == {"promoted"}
    status, out, _ = cli("promote", runs.loc["cart", "run_id"], "gates.margin=0.02")
    assert (status, "would pass" in out) == (1, False)


def test_a_sorted_table_without_ids_is_not_called_another_outcome(project):
    for table in (clinic(400), clinic(400).sort_values("risk")):
        sweep(table, "grouping.id=null")
        gates = cbexp.promote()
    assert "by their place in the file" in "".join(gates["why"].dropna())


def test_a_config_without_the_later_bounds_is_judged_by_todays(champion, monkeypatch):
    earlier = {"beat": None, "calls_judged": "positive", "min_calls": 30, "min_precision": 0.8}
    earlier |= {"confidence": 0.95, "margin": 0.03, "min_shared_rows": 100}
    today, read = cbexp.promote(dry_run=True), Store.read_config
    monkeypatch.setattr(Store, "read_config", lambda *given: read(*given) | {"gates": earlier})
    assert cbexp.promote(dry_run=True).equals(today)
    earlier["min_calls"] = 999
    assert failed(cbexp.promote(dry_run=True)) == ["positive calls"]

"""What a sweep prints for a person."""

import time

import numpy as np
import pandas as pd
import pytest

import cbexp
from cbexp import progress
from cbexp.cli import terminal
from cbexp.workflows.paired import UnpairedError

TINY = ("search=quick", "search.trials=2", "compute.workers=1")
OWN = ("grouping=custom", "grouping.path=clinic.csv", "grouping.label=y", *TINY)


def write_clinic(effect):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 3)), columns=["a", "b", "c"])
    table["y"] = (effect * table["a"] + random.normal(size=300) > 0).astype(int)
    table.to_csv("clinic.csv", index=False)


def test_a_sweep_leads_with_its_winner_and_a_next_command_that_works(cli):
    write_clinic(effect=3)
    status, out, err = cli("sweep", *OWN, "algorithm=cart,elastic_net")
    winner = cbexp.compare().query("selected").iloc[0]
    lines = out.splitlines()
    assert status == 0 and lines[0].startswith(f"clinic: {winner['model']} wins, with a hold-out")
    assert f"PR-AUC of {winner['holdout.pr_auc']:.3f}" in lines[0]
    assert "rule out chance" not in out
    assert len((out + err).splitlines()) <= 24 and max(map(len, lines)) <= 100
    command = next(line for line in lines if line.startswith("Next")).split("`")[1]
    status, promoted, _ = cli(*command.split()[1:], "--dry-run")
    assert promoted.startswith(f"Dry run: clinic (run {winner['run_id'][:8]}) would be")
    assert cli("compare")[1].splitlines()[0] == lines[0]


def test_a_winner_on_noise_is_not_passed_off_as_a_result(cli):
    write_clinic(effect=0)
    _, out, _ = cli("sweep", *OWN, "algorithm=cart,knn")
    assert "does not rule out chance" in out.partition("\n\n")[0]


@pytest.mark.parametrize(("baseline", "verdict"), [("b", "beyond"), ("like_a", "within")])
def test_the_lead_over_a_baseline_comes_with_its_test(cli, baseline, verdict):
    write_clinic(effect=2)
    pd.read_csv("clinic.csv").eval("like_a = a + 0.1 * c").to_csv("clinic.csv", index=False)
    _, out, _ = cli("run", *OWN, f"grouping.comparators={baseline}", "algorithm=logistic")
    assert f"the best baseline, {baseline}: {verdict} noise." in out


def test_an_ablation_whose_runs_failed_gives_their_cause(cli):
    write_clinic(effect=3)
    with pytest.raises(UnpairedError, match=r"(?s)because these failed.*nu must be"):
        cbexp.ablate(*OWN, "algorithm=adaboost", "algorithm.space.nu={low:20.0,high:30.0}")
    assert "nu must be" in cli("compare")[1]


def test_a_log_gets_a_line_only_for_a_step_that_lasts(monkeypatch, capsys):
    with terminal.reporting(), progress.step("Quick", None):
        pass
    monkeypatch.setattr(terminal, "_SECONDS_UNANNOUNCED", 0)
    with terminal.reporting(), progress.step("Slow", None):
        time.sleep(0.5)
    assert capsys.readouterr().err == "Slow...\n"

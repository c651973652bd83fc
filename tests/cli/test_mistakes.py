import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run grouping=cmm", "no grouping 'cmm'. The options are arrhythmia, cardiac, cm"),
        ("run grouping=cpvt", "add --config-dir DIR"),
        ("sweep experiment=s17", "no experiment 's17'"),
        ("run search.trails=3", "Did you mean search.trials?"),
        ("run algoritm=cart", "Did you mean algorithm?"),
        ("run data=simulated +search.trails=3", "search.trails is not a setting"),
        ("run data=simulated search.trials=0", "search.trials must be a whole number"),
        ("run data=simulated +algorithm.space.mu={low:0,high:1}", "algorithm.space.mu"),
        ("run data=simulated +algorithm.estimator.nu=-1", "nu must be a number above 0"),
        ("run grouping.path=a.csv", "It needs grouping=custom or grouping=stress_test."),
        ("run compute.address=here", "It needs compute=dask."),
        ("run data=simulated +algorithm.needs=[no_such]", "pip install no_such"),
        ("run seed=one", "seed must be a whole number"),
        ("run cm", "Cannot read the override 'cm'. Did you mean grouping=cm?"),
        ("sweep quickstart", "Did you mean experiment=quickstart?"),
        ("sweep algorithm=cart, knn", "no space after its commas"),
        ("run algorithm=carpe/compact", "which is not set. It needs grouping=stress_test."),
        ("run grouping=custom", "grouping.path needs a value"),
        ("run search.outer_folds=100 search.repeats=100", "50,000, and the limit is 10,000"),
        ("run grouping=stress_test data=simulated data.scale=1e6", "at most 100"),
        ("ui --port 99999", "from 1 to 65535"),
        ("run seed=1,2", "Use `cbexp sweep`"),
        ("sweep seed=range(1000000000)", "from 1 to 5,000 runs"),
        ("run data=tables/clinic.csv", "use grouping=custom grouping.path=FILE"),
        ("run compute=dask", "compute.address needs a value"),
        ("run", "cbexp data fetch"),
        ("run data=simulated grouping=myh7_dcm data.scale=0.2", "too few positive training rows"),
        ("run data=simulated grouping=myh7_hcm split=by_gene", "only 1 gene"),
        ("run data=simulated +algorithm.max_rows=100", "limited to 100 training rows"),
        ("run data=simulated split=file", "needs split.path"),
        ("ablate data=simulated ablation.only=[nothing]", "ablation.only names nothing"),
        ("compare", "There is no store"),
        ("promote --force", "needs a reason"),
    ],
)
def test_a_mistake_gives_one_message_before_any_training(cli, words, message):
    status, out, err = cli(*words.split())
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]
    assert not Path("mlruns").exists()


def test_a_missing_data_file_is_named(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CBEXP_DATA", str(tmp_path))
    status, _, err = cli("run")
    assert status == 2
    assert "has no cardiomyopathy/cm_train.RData" in err


def test_a_users_file_may_not_hide_behind_a_built_in_name(cli):
    Path("own/algorithm").mkdir(parents=True)
    Path("own/algorithm/cart.yaml").write_text("title: mine")
    status, _, err = cli("run", "--config-dir", "own", "algorithm=cart")
    assert status == 2
    assert "name of a built-in option" in err


def test_a_config_that_still_needs_a_value_can_be_shown(cli):
    status, out, _ = cli("run", "grouping=custom", "--cfg", "job")
    assert (status, yaml.safe_load(out)["grouping"]["path"]) == (0, "???")


def test_flags_may_stand_between_overrides(cli):
    status, out, _ = cli("run", "seed=4", "--cfg", "job", "grouping=hcm")
    config = yaml.safe_load(out)
    assert (status, config["seed"], config["grouping"]["syndrome"]) == (0, 4, "HCM")


def test_a_value_that_scikit_learn_would_refuse_is_refused_before_training(cli):
    Path("own/algorithm").mkdir(parents=True)
    Path("own/algorithm/mine.yaml").write_text(
        "estimator: {_target_: sklearn.linear_model.LogisticRegression, C: -1}"
    )
    status, _, err = cli("run", "data=simulated", "--config-dir", "own", "algorithm=mine")
    assert status == 2
    assert "'C' parameter of LogisticRegression" in err


def test_a_config_mistake_is_answered_without_loading_the_heavy_libraries():
    mistakes = ["grouping=x", "search.trials=0", "+split.grop=gene", "thresholds.low=2"]
    script = (
        "import sys; from cbexp.cli.main import main; "
        f"print([main(['run', word]) for word in {mistakes}], "
        "{'pandas', 'sklearn', 'mlflow', 'scipy'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == "[2, 2, 2, 2] set()"


def test_no_command_lists_the_commands(cli):
    status, _, err = cli()
    assert status == 2 and "Start with: cbexp sweep" in err


def test_a_users_text_is_printed_in_an_ascii_locale(project):
    counts = "gene,score,cases,controls\nGëne,0.95,5,1\nGëne,0.05,1,5\n"
    Path("counts.csv").write_text(counts, encoding="utf-8")
    words = ["cohort", "odds-ratios", "counts.csv", "--cases", "99", "--controls", "99"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    printed = subprocess.check_output([sys.executable, "-m", "cbexp", *words], env=ascii_only)
    assert "gëne" in printed.decode().lower()

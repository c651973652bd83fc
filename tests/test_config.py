from pathlib import Path

import hydra
import pytest
from omegaconf import OmegaConf
from pydantic import Field
from support import clinic

import cbexp
from cbexp.config.compose import expand
from cbexp.errors import ConfigError
from cbexp.studies.tabular.study import TabularStudy
from cbexp.workflows.cells import made


def named(*overrides, group):
    return [config.values[group]["name"] for config in expand(overrides)]


def test_sweeps_use_hydras_grammar():
    assert named("grouping=glob(myh7*)", group="grouping") == ["myh7_dcm", "myh7_hcm"]
    cells = expand(["seed=range(1,3)", "search.trials=4,5"])
    assert [(cell.values["seed"], cell.variant) for cell in cells] == [
        (seed, f"search.trials={trials}") for seed in (1, 2) for trials in (4, 5)
    ]


def test_the_command_line_overrides_an_experiments_sweep_and_settings():
    cells = expand(["search.trials=2", "experiment=quickstart", "algorithm=cart"])
    assert [cell.values["grouping"]["name"] for cell in cells] == ["cm", "arrhythmia"]
    assert {(c.values["search"]["outer_folds"], c.values["search"]["trials"]) for c in cells} == {
        (5, 2)
    }


def test_cells_share_no_settings():
    first, second = expand(["seed=1,2", "training.drop=[alignment]"])
    first.values["training"]["drop"].clear()
    assert second.values["training"]["drop"] == ["alignment"]


@pytest.mark.parametrize(
    ("overrides", "budget"),
    [
        ([], ("tpe", 30)),
        (["search=paper"], ("random", 200)),
        (["search=paper", "search.trials=7"], ("random", 7)),
        (["+algorithm.max_trials=3"], ("tpe", 3)),
    ],
)
def test_the_budget_comes_from_the_search_or_the_paper(overrides, budget):
    search = expand(overrides)[0].typed.search
    assert (search.sampler, search.trials) == budget


def test_a_parameter_given_a_value_is_not_tuned():
    algorithm = made(expand(["+algorithm.estimator.nu=0.207"])[0].typed.algorithm)
    assert algorithm.estimator.nu == 0.207
    assert "nu" not in algorithm.space


def test_composing_equals_hydras_own():
    overrides = [
        "grouping=myh7_dcm",
        "ablation=groups",
        "search=quick",
        "search.trials=${seed}",
        "seed=5",
    ]
    with hydra.initialize_config_dir(str(Path(__file__).parents[1] / "conf"), version_base="1.3"):
        theirs = OmegaConf.to_container(hydra.compose("config", overrides), resolve=True)
    ours = expand(["grouping=cm,myh7_dcm", *overrides[1:]])[1].values
    for group in (*ours.values(), theirs["tracking"]):
        if isinstance(group, dict):
            group.pop("name", None)
    assert ours == theirs


def test_the_search_path_adds_options(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "mine.yaml").write_text("# @package _global_\nseed: 9")
    (cell,) = expand([f"hydra.searchpath=[file://{tmp_path}]", "experiment=mine"])
    assert cell.values["seed"] == 9


def test_one_experiments_settings_do_not_reach_the_next():
    overrides = ["experiment=quickstart,select_algorithm", "algorithm=cart", "grouping=cm"]
    assert [cell.values["evaluate"]["published"] for cell in expand(overrides)] == [False, True]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("+evaluate.holdut=false", "evaluate.holdut is not a setting. Did you mean holdout"),
        ("+grouping.gene=MYH7", "Did you mean genes"),
        ("+sed=3", "Did you mean seed"),
        ("algorithm.estimator.nu=0.2", r"write \+algorithm.estimator.nu="),
        ("~data", "data is missing"),
        ("~search.trials", "search.trials is missing"),
        ("grouping.pooled=no", "grouping.pooled must be true or false, got 'no'"),
        ("grouping.labels=lab.csv", "grouping.labels must be a group of settings"),
        ("training.drop=[[a]]", "Each entry of training.drop must be one word"),
        ("gates.margin=wide", "gates.margin must be a number"),
        ("seed=true", "seed must be a whole number from 0 to 4,294,967,295, got True"),
        ("training.class_weight=500", "must be balanced or a number from 0.01 to 100, got 500"),
        ("grouping.labels.strs=2", "grouping.labels.strs is not a setting. Did you mean stars"),
        ("grouping.seen=[{pth:a}]", "grouping.seen.pth is not a setting. Did you mean path"),
        ("grouping.gates.margin=wide", "grouping.gates.margin must be a number"),
        ("+data.scale=2", "only apply to data=simulated"),
        ("algorithm=[knn,cart]", "write a,b without"),
        ("algorithm.space=3", "algorithm.space must be a group of settings"),
        ("+algorithm.max_rows=many", "algorithm.max_rows must be a whole number"),
    ],
)
def test_a_setting_of_the_wrong_name_or_kind_is_refused(override, message):
    with pytest.raises(ConfigError, match=message):
        assert expand([override])[0].typed


def test_one_word_stands_for_a_list_of_one():
    (cell,) = expand(["training.drop=alignment", "grouping.selection.beat=REVEL"])
    assert cell.logged["training"]["drop"] == ["alignment"]
    assert cell.logged["grouping"]["selection"]["beat"] == ["REVEL"]


def test_an_experiment_that_would_have_no_effect_is_refused(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "mine.yaml").write_text("seed: 9")
    with pytest.raises(ConfigError, match="@package _global_"):
        expand(["experiment=mine"], [tmp_path])


def test_a_typo_is_matched_against_the_chosen_groupings_settings():
    with pytest.raises(ConfigError, match=r"Did you mean grouping.comparators\?"):
        expand(["grouping=custom", "grouping.comparator=risk"])


@pytest.mark.parametrize(
    ("option", "chosen"),
    [
        ("cm", {"panel", "paper", "selection"}),
        ("custom", {"path"}),
        ("stress_test", {"selection", "gates"}),
    ],
)
def test_the_files_and_the_models_have_the_same_defaults(option, chosen):
    config = expand([f"grouping={option}", "thresholds=fixed"])[0].typed
    for name in ("grouping", "evaluate", "importance", "training", "gates", "thresholds"):
        given = getattr(config, name)
        own = {key: value for key, value in given if key in {"name", "study", *chosen}}
        assert type(given)(**own).model_dump() == given.model_dump()


TABLE = ("grouping=custom", "grouping.path=clinic.csv", "grouping.label=outcome")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("grouping.panel=nonsense", "grouping.panel must be one of"),
        ("grouping.panel=cm", "grouping.panel has no use here"),
        ("grouping.labels.build=GRCh38", "grouping.labels.build has no use here"),
        ("evaluate.calmodulin=scan.csv", "evaluate.calmodulin has no use here"),
    ],
)
def test_a_plain_table_refuses_the_settings_of_variants(project, override, message):
    clinic(100).to_csv("clinic.csv", index=False)
    with pytest.raises(ConfigError, match=message):
        cbexp.run(*TABLE, override, dry_run=True)


def test_a_plain_table_may_switch_off_what_it_does_not_have(project):
    clinic(100).to_csv("clinic.csv", index=False)
    assert len(cbexp.run(*TABLE, "evaluate.published=false", dry_run=True)) == 1


def test_a_built_in_experiment_suits_a_study_that_lacks_one_of_its_settings():
    (cell,) = expand(["experiment=quickstart", "grouping=stress_test", "algorithm=cart"])
    assert cell.logged["evaluate"] == {"holdout": True}


class Ward(cbexp.Grouping):
    path: Path
    days: int = Field(default=30, ge=1, description="It is the length of follow-up.")
    wards: list[str] = Field(default=["A"])


class WardStudy(cbexp.Study):
    settings = Ward

    def load(self, config): ...


OWN = f"grouping.study={__name__}.WardStudy"


@pytest.mark.parametrize("option", ["cm", "custom"])
def test_an_own_study_gets_its_defaults_and_nothing_of_a_built_in_grouping(option):
    (cell,) = expand([f"grouping={option}", OWN, "grouping.path=a.csv", "grouping.wards=3"])
    grouping = cell.typed.grouping
    assert (grouping.path, grouping.wards, grouping.selection.beat) == (Path("a.csv"), ["3"], [])
    assert cell.logged["grouping"]["days"] == 30
    assert set(cell.logged["grouping"]) == {"name", "study", "selection", "path", "days", "wards"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("", "grouping.path is missing"),
        ("grouping.dyas=3", "Did you mean grouping.days"),
        ("grouping.path=a grouping.days=0", "whole number of at least 1, got 0. It is the length"),
    ],
)
def test_an_own_study_gets_the_same_checks(overrides, message):
    with pytest.raises(ConfigError, match=message):
        assert expand([OWN, *overrides.split()])[0].typed


class ClinicStudy(TabularStudy): ...


def test_an_own_study_may_extend_the_tabular_one(project):
    clinic(100).to_csv("clinic.csv", index=False)
    plan = cbexp.run(*TABLE, f"grouping.study={__name__}.ClinicStudy", dry_run=True)
    assert plan["cell"].str.startswith("ClinicStudy adaboost").all()

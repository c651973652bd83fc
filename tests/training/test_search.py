"""Samplers, pruners, inner metrics and conditional spaces, one unit at a time."""

from dataclasses import replace
from itertools import product

import numpy as np
import optuna
import pandas as pd
import pytest
import yaml
from optuna.samplers import RandomSampler
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier
from support import clinic

from cbexp.config.compose import expand
from cbexp.errors import ConfigError
from cbexp.training.inner_loop import InnerLoop
from cbexp.training.pruning import KeepLeaders
from cbexp.training.tuning import tune
from cbexp.training.unit import run_unit
from cbexp.workflows.sweep import prepare

TABLE = ("grouping=custom", "grouping.path=clinic.csv", "grouping.label=outcome")
ALGORITHMS = {
    "tree": {
        "estimator": {"_target_": "sklearn.tree.DecisionTreeClassifier"},
        "space": {"max_depth": {"low": 1, "high": 8}, "min_samples_leaf": {"low": 1, "high": 40}},
    },
    "kernels": {
        "estimator": {"_target_": "sklearn.svm.SVC"},
        "space": {
            "kernel": {"choices": ["linear", "rbf", "poly"]},
            "gamma": {"choices": [0.1, 1.0], "when": {"kernel": ["rbf", "poly"]}},
            "degree": {"low": 2, "high": 3, "when": {"kernel": "poly"}},
            "coef0": {"choices": [0.0, 1.0], "when": {"degree": 3}},
        },
    },
}
KERNELS = [
    {"kernel": "linear"},
    *({"kernel": "rbf", "gamma": gamma} for gamma in (0.1, 1.0)),
    *({"kernel": "poly", "gamma": gamma, "degree": 2} for gamma in (0.1, 1.0)),
    *(
        {"kernel": "poly", "gamma": gamma, "degree": 3, "coef0": coef0}
        for gamma, coef0 in product((0.1, 1.0), (0.0, 1.0))
    ),
]
OWN_SAMPLERS = """
from optuna.samplers import RandomSampler

class Unseeded(RandomSampler):
    def __init__(self):
        super().__init__()

class HandsOn(RandomSampler):
    def __init__(self, **arguments):
        super().__init__(**arguments)
"""


@pytest.fixture(autouse=True)
def own_files(own_folder, tmp_path):
    clinic(240).to_csv("clinic.csv", index=False)
    (tmp_path / "own" / "algorithm").mkdir(parents=True)
    (tmp_path / "own" / "own_samplers.py").write_text(OWN_SAMPLERS)
    for name, algorithm in ALGORITHMS.items():
        text = yaml.safe_dump(algorithm, sort_keys=False)
        (tmp_path / "own" / "algorithm" / f"{name}.yaml").write_text(text)


def cell_of(*overrides):
    budget = ("search.outer_folds=2", "search.inner_folds=3", "search.trials=12")
    return prepare("run", [*TABLE, "algorithm=tree", *budget, *overrides], "own").cells[0]


def trials_of(cell, fold=0):
    return pd.DataFrame(run_unit(cell.recipe, cell.folds[fold]).tables["trials"])


def sampler(name):
    return f"search.sampler._target_=optuna.samplers.{name}"


def pruner(name, arguments=""):
    return f"search.pruner={{_target_:optuna.pruners.{name}{arguments}}}"


@pytest.mark.parametrize(
    "overrides",
    [
        [sampler("QMCSampler"), "search.sampler.scramble=true"],
        [sampler("TPESampler"), "search.sampler.seed=1", pruner("HyperbandPruner")],
        [sampler("NSGAIISampler"), "search.sampler.population_size=4"],
        ["search.sampler._target_=own_samplers.HandsOn"],
        [
            sampler("PartialFixedSampler"),
            "search.sampler.fixed_params={max_depth:2}",
            "search.sampler.base_sampler._target_=optuna.samplers.RandomSampler",
        ],
    ],
)
def test_a_sampler_repeats_its_trials_in_any_order_and_differs_between_folds(overrides):
    cell = cell_of(*overrides)
    first, other, again = (trials_of(cell, fold) for fold in (0, 1, 0))
    pd.testing.assert_frame_equal(first, again)
    assert list(first["min_samples_leaf"]) != list(other["min_samples_leaf"])


def test_a_named_sampler_gets_the_units_seed():
    cell = cell_of(sampler("RandomSampler"))
    assert isinstance(cell.recipe.sampler.make(0), RandomSampler)
    pd.testing.assert_frame_equal(trials_of(cell), trials_of(cell_of("search.sampler=random")))


@pytest.mark.parametrize(
    ("kind", "named"),
    [
        ("search.sampler=tpe", pruner("MedianPruner", ",n_startup_trials:2")),
        ("search.sampler=random", pruner("SuccessiveHalvingPruner")),
        ("search.sampler=grid", pruner("WilcoxonPruner", ",p_threshold:0.3")),
    ],
)
@pytest.mark.parametrize("metric", ["pr_auc", "log_loss"])
def test_a_pruner_saves_the_fits_of_the_folds_that_it_skips(kind, named, metric, monkeypatch):
    cell, fits, fit = (
        cell_of(kind, named, f"search.tune_by={metric}"),
        [],
        DecisionTreeClassifier.fit,
    )
    monkeypatch.setattr(DecisionTreeClassifier, "fit", lambda *given: fits.append(1) or fit(*given))
    loop = InnerLoop(cell.recipe, cell.folds[0])
    tune(loop)
    trials = pd.DataFrame(loop.trials)
    folds_done = trials["pruned_after"].fillna(3)
    needed = folds_done.groupby([trials["max_depth"], trials["min_samples_leaf"]]).max()
    assert len(fits) == needed.sum() < 3 * len(needed)
    assert trials.loc[folds_done < 3, loop.column].isna().all()


def test_pruning_changes_neither_the_trials_of_a_random_search_nor_the_finished_ones_values():
    plain = trials_of(cell_of("search.sampler=random"))
    pruned = trials_of(cell_of("search.sampler=random", pruner("SuccessiveHalvingPruner")))
    finished = pruned["pruned_after"].isna()
    assert list(pruned["min_samples_leaf"]) == list(plain["min_samples_leaf"])
    assert list(pruned["pr_auc"][finished]) == list(plain["pr_auc"][finished])
    assert list(pruned["reported_3"][finished]) == pytest.approx(list(plain["pr_auc"][finished]))


def test_a_pruned_trial_never_wins_although_it_would_have():
    grid = ("search.sampler=grid", "algorithm.space.max_depth.high=3")
    cell = cell_of(*grid, pruner("ThresholdPruner", ",lower:2.0"))
    result = run_unit(cell.recipe, cell.folds[0])
    first, *others = result.tables["trials"]
    assert {trial["pruned_after"] for trial in others} == {1}
    assert result.params == {name: first[name] for name in ("max_depth", "min_samples_leaf")}
    assert trials_of(cell_of(*grid))["pr_auc"].max() > first["pr_auc"]


@pytest.mark.parametrize(
    "experiment",
    ["select_algorithm", "table_s17", "carpe_clinical", "carpe_ecg", "carpe_collaborative"],
)
def test_a_papers_experiment_prunes_not_even_a_booster(experiment):
    for config in expand([f"experiment={experiment}", "algorithm=xgboost"]):
        assert config.typed.algorithm.pruner is None
        assert config.typed.search.pruner == "none"


@pytest.mark.parametrize("booster", ["algorithm=xgboost", "algorithm=lightgbm"])
def test_a_booster_is_pruned_by_default_and_its_winner_has_every_inner_score(booster):
    small = (booster, "search.sampler=random", "algorithm.space.n_estimators.high=40")
    loops = []
    for cell in (cell_of(*small), cell_of(*small, "search.pruner=none")):
        loops.append(InnerLoop(cell.recipe, cell.folds[0]))
        tune(loops[-1])
    pruned, whole = loops
    assert sum("pruned_after" in trial for trial in pruned.trials) >= 6
    assert not any("pruned_after" in trial for trial in whole.trials)
    assert cell_of(booster, "search=paper").recipe.pruner is None

    # Calibration and thresholds are fitted on these.
    alone = InnerLoop(whole.recipe, whole.fold)
    alone.evaluate([pruned.best_params])
    np.testing.assert_array_equal(pruned.best_scores, alone.best_scores)


def test_the_default_pruner_repeats_its_decisions_in_any_order():
    cell = cell_of("algorithm=lightgbm", "algorithm.space.n_estimators.high=40")
    first, _, again = (trials_of(cell, fold) for fold in (0, 1, 0))
    assert first["pruned_after"].notna().any()
    pd.testing.assert_frame_equal(first, again)


@pytest.mark.parametrize(("direction", "sign"), [("maximize", 1), ("minimize", -1)])
def test_keep_leaders_lets_the_best_shares_and_their_ties_go_on(direction, sign):
    study = optuna.create_study(direction=direction, pruner=KeepLeaders(first=0.25, later=0.5))

    def steps_survived(*values):
        trial = study.ask()
        for step, value in enumerate(values):
            trial.report(sign * value, step + 1)
            if trial.should_prune():
                return step
        return len(values)

    assert [steps_survived(*values) for values in [(5, 5), (5, 4), (6, 6)]] == [2, 1, 2]
    assert [steps_survived(value) for value in (1, 2, 3, 5.5)] == [0, 0, 0, 0]
    assert steps_survived(5.8, 5.5) == 2  # Second of eight, and then second of four.


@pytest.mark.parametrize(
    ("metric", "theirs"),
    [
        ("roc_auc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
        ("brier", metrics.brier_score_loss),
        ("log_loss", metrics.log_loss),
    ],
)
def test_the_inner_metric_equals_scikit_learns_and_decides(metric, theirs):
    cell = cell_of("algorithm=elastic_net", "search.trials=2", f"search.tune_by={metric}")
    # With two equal folds, every way to average them agrees.
    fold = replace(cell.folds[0], inner=[cell.folds[0].inner[0]] * 2)
    loop = InnerLoop(cell.recipe, fold)
    tune(loop)
    values = [trial[loop.column] for trial in loop.trials]
    best = min(values) if metric in ("brier", "log_loss") else max(values)
    assert len(set(values)) > 1
    assert best == pytest.approx(theirs(loop.labels, loop.best_scores))


def test_the_searchs_metric_holds_for_every_algorithm_and_the_published_spaces():
    cells = expand(["algorithm=glob(*)", "search=quick,paper", "search.tune_by=roc_auc"])
    assert {cell.typed.algorithm.tune_by for cell in cells} == {"roc_auc"}


def points_of(trials):
    points = trials.drop(columns=["trial", "pr_auc", "error"]).to_dict("records")
    return [{name: value for name, value in point.items() if pd.notna(value)} for point in points]


@pytest.mark.parametrize("kind", ["search.sampler=grid", sampler("BruteForceSampler")])
def test_a_conditional_grid_has_each_possible_point_once(kind):
    tried = points_of(trials_of(cell_of("algorithm=kernels", kind)))
    assert len(tried) == len(KERNELS)
    assert all(point in tried for point in KERNELS)


@pytest.mark.parametrize(
    "kind",
    ["search.sampler=tpe", "search.sampler=random", "search.sampler=grid", sampler("QMCSampler")],
)
def test_every_sampler_sets_a_parameter_exactly_where_its_condition_holds(kind):
    tried = points_of(trials_of(cell_of("algorithm=kernels", kind, "search.trials=7")))
    assert len(tried) == 7
    assert all(point in KERNELS for point in tried)
    assert len(np.unique([len(point) for point in tried])) > 1


def test_a_fixed_value_decides_the_conditions_that_name_it():
    cell = cell_of("algorithm=kernels", "search.sampler=grid", "+algorithm.estimator.kernel=rbf")
    assert points_of(trials_of(cell)) == [{"gamma": 0.1}, {"gamma": 1.0}]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["search.sampler._target_=own_samplers.Unseeded"], "argument `seed`"),
        ([sampler("Nothing")], "search.sampler: cannot make optuna.samplers.Nothing"),
        ([sampler("QMCSampler"), "search.sampler.qmc=1"], "search.sampler cannot be made.*qmc"),
        (["search.sampler._target_=optuna.pruners.NopPruner"], "one of Optuna's BaseSamplers"),
        (["search.sampler=qmc"], "search.sampler must be one of tpe.*_target_"),
        (["search.pruner=median"], "search.pruner._target_=optuna.pruners.MedianPruner"),
        (["search.pruner.n_startup_trials=1"], "search.pruner must be none or a group.*_target_"),
        (["search=paper", pruner("MedianPruner")], "prune no trial"),
        (["search.tune_by=mcc"], "search.tune_by must be one of pr_auc"),
        (["split=by_gene", "search.tune_by=brier"], "within each group"),
        (["+algorithm.space.max_depth.when={criterion:gini}"], "come before max_depth"),
        (["+algorithm.space.min_samples_leaf.when={max_depth:9}"], "which is never 9"),
        (["+algorithm.space.max_depth.when=deep"], "`when` is like"),
    ],
)
def test_a_mistake_is_refused_before_any_fit(overrides, message):
    with pytest.raises(ConfigError, match=message):
        cell_of(*overrides)

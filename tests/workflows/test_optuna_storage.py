import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from cbexp.workflows.optuna_storage import copy_study

SPACE = {
    "rate": FloatDistribution(0.01, 1, log=True),
    "depth": IntDistribution(1, 9),
    "kind": CategoricalDistribution([None, "sqrt"]),
}


def test_a_copy_holds_what_optuna_itself_would_store_and_is_completed_later():
    study = optuna.create_study(study_name="fold 1", direction="maximize")
    study.set_user_attr("metric", "pr_auc")
    ours, theirs = (optuna.storages.RDBStorage(f"sqlite:///{name}.db") for name in "ab")
    outcomes = [
        (TrialState.COMPLETE, 0.7, {}),
        (TrialState.COMPLETE, float("-inf"), {1: float("inf")}),
        (TrialState.PRUNED, 0.4, {1: 0.5, 2: 0.4}),
        (TrialState.FAIL, None, {}),
    ]
    for depth, (state, value, reported) in enumerate(outcomes, 1):
        params = {"rate": 0.1 / depth, "depth": depth, "kind": None if depth % 2 else "sqrt"}
        about = {"user_attrs": {"stage": depth, "error": "é"}, "intermediate_values": reported}
        study.add_trial(
            create_trial(state=state, value=value, params=params, distributions=SPACE, **about)
        )
        copy_study(study, ours)
    optuna.create_study(storage=theirs, study_name="fold 1").add_trials(study.trials)
    found, expected = (optuna.load_study(study_name="fold 1", storage=s) for s in (ours, theirs))
    assert len(found.trials) == 4
    assert found.trials == expected.trials
    assert found.best_value == 0.7

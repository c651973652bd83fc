"""Copy studies to an Optuna database.

Optuna's own `add_trials` asks the database about every parameter of every trial, which takes
minutes for a sweep. So the trials are added here, with Optuna's classes for its tables.
"""

from __future__ import annotations

import json

import optuna
from optuna.distributions import distribution_to_json
from optuna.storages import RDBStorage
from optuna.storages._rdb import models
from optuna.trial import FrozenTrial
from sqlalchemy.orm import Session

from cbexp.training.seeded import quiet_optuna


def copy_study(study: optuna.Study, storage: RDBStorage) -> None:
    """A study that is there already gets only the trials that it lacks."""
    copy = optuna.create_study(
        storage=storage, study_name=study.study_name, direction=study.direction, load_if_exists=True
    )
    for name, value in study.user_attrs.items():
        copy.set_user_attr(name, value)
    with quiet_optuna():
        copy.set_metric_names([study.user_attrs["metric"]])
    study_id = storage.get_study_id_from_name(study.study_name)
    with Session(storage.engine) as session, session.begin():
        stored = models.StudyModel.find_or_raise_by_id(study_id, session, for_update=True)
        lacking = study.get_trials(deepcopy=False)[len(stored.trials) :]
        session.add_all(_stored(trial, study_id) for trial in lacking)


def _stored(trial: FrozenTrial, study_id: int) -> models.TrialModel:
    return models.TrialModel(
        study_id=study_id,
        number=trial.number,
        state=trial.state,
        datetime_start=trial.datetime_start,
        datetime_complete=trial.datetime_complete,
        values=[] if trial.value is None else [_value(trial.value)],
        params=[
            models.TrialParamModel(
                param_name=name,
                param_value=distribution.to_internal_repr(trial.params[name]),
                distribution_json=distribution_to_json(distribution),
            )
            for name, distribution in trial.distributions.items()
        ],
        user_attributes=[
            models.TrialUserAttributeModel(key=key, value_json=json.dumps(value))
            for key, value in trial.user_attrs.items()
        ],
        intermediate_values=[_reported(*each) for each in trial.intermediate_values.items()],
    )


def _value(value: float) -> models.TrialValueModel:
    number, kind = models.TrialValueModel.value_to_stored_repr(value)
    return models.TrialValueModel(objective=0, value=number, value_type=kind)


def _reported(step: int, value: float) -> models.TrialIntermediateValueModel:
    table = models.TrialIntermediateValueModel
    number, kind = table.intermediate_value_to_stored_repr(value)
    return table(step=step, intermediate_value=number, intermediate_value_type=kind)

"""The peer: nested cross-validation as a competent user writes it today, without cbexp.

    python plain_script.py JOBS WORKERS

JOBS is written by `jobs.py`: the rows, folds, space and budget of each of cbexp's own cells.
A job's `pruner` may name one of Optuna's, which then stops trials after any inner fold.
"""

import logging
import os
import sys
import warnings
from typing import Any

import joblib
import numpy as np
import optuna
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_UV_AUTO_DETECT": "false"}

Job = dict[str, Any]


def classifier(name: str, p: dict[str, Any]) -> Any:
    """The usual library's nearest match to the published algorithm."""
    match name:
        case "adaboost":
            tree = DecisionTreeClassifier(max_leaf_nodes=10)
            return AdaBoostClassifier(tree, n_estimators=50, learning_rate=p["nu"])
        case "elastic_net":
            return LogisticRegressionCV(
                Cs=100,
                l1_ratios=[p["l1_ratio"]],
                cv=p["n_folds"],
                solver="saga",
                scoring="neg_log_loss",
                use_legacy_attributes=False,
            )
        case "cart":
            return DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, ccp_alpha=0.01)
        case "random_forest":  # scikit-learn cannot draw a share of rows without replacement.
            share = None if p["bootstrap"] else p["subsample"]
            return RandomForestClassifier(
                p["n_estimators"], max_features=p["max_features"], max_samples=share
            )
        case "gbm":
            sizes = {key: p[key] for key in ("n_estimators", "learning_rate", "subsample")}
            return GradientBoostingClassifier(max_depth=1, min_samples_leaf=10, **sizes)
        case "knn":
            return KNeighborsClassifier(p["k"], weights="distance")
        case "svm":
            return SVC(C=p["C"], gamma=p["gamma"])
        case "xgboost":
            from xgboost import XGBClassifier

            return XGBClassifier(n_jobs=1, **p)
        case "lightgbm":
            from lightgbm import LGBMClassifier

            return LGBMClassifier(n_jobs=1, verbosity=-1, **p)
        case "bart":
            from stochtree import StochTreeBARTBinaryClassifier

            return StochTreeBARTBinaryClassifier(
                num_gfr=0,
                num_burnin=p["burn_in"],
                num_mcmc=p["n_draws"],
                general_params={"keep_every": p["thinning"]},
                mean_forest_params={"num_trees": p["n_trees"]},
            )
    raise ValueError(name)


def pipeline(job: Job, params: dict[str, Any]) -> Pipeline:
    model = classifier(job["name"], job["fixed"] | params)
    return make_pipeline(SimpleImputer(), StandardScaler(), model)


def tune_and_fit(job: Job, fold: dict[str, Any]) -> tuple[Any, optuna.Study]:
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    features, labels, space = job["features"], job["labels"], job["space"]
    if job["sampler"] == "grid":
        sampler = optuna.samplers.GridSampler({name: space[name].choices for name in space})
    elif job["sampler"] == "tpe":
        sampler = optuna.samplers.TPESampler(seed=fold["seed"])
    else:
        sampler = optuna.samplers.RandomSampler(fold["seed"])
    pruner = getattr(optuna.pruners, job["pruner"])() if "pruner" in job else None

    def scores_on(folds: list[Any], model: Pipeline) -> np.ndarray:
        return cross_val_score(model, features, labels, cv=folds, scoring="average_precision")

    def objective(trial: optuna.Trial) -> float:
        model = pipeline(job, {name: suggest(trial, name, axis) for name, axis in space.items()})
        if pruner is None:
            return scores_on(fold["inner"], model).mean()
        scores: list[float] = []
        for inner in fold["inner"]:
            if trial.should_prune():
                raise optuna.TrialPruned
            scores.extend(scores_on([inner], model))
            trial.report(np.mean(scores), len(scores))
        return np.mean(scores)

    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    study.optimize(objective, job["trials"])
    model = pipeline(job, study.best_params)
    if not hasattr(model, "predict_proba"):
        model = CalibratedClassifierCV(model, cv=len(fold["inner"]), ensemble=False)
    return model.fit(features[fold["fit"]], labels[fold["fit"]]), study


def suggest(trial: optuna.Trial, name: str, axis: Any) -> Any:
    if isinstance(axis, optuna.distributions.CategoricalDistribution):
        return trial.suggest_categorical(name, axis.choices)
    if isinstance(axis, optuna.distributions.IntDistribution):
        return trial.suggest_int(name, axis.low, axis.high, step=axis.step, log=axis.log)
    return trial.suggest_float(name, axis.low, axis.high, log=axis.log)


def run(job: Job, workers: int = 1) -> float:
    """Log one algorithm's nested CV and final model, and return its outer average precision."""
    import mlflow  # Workers need not import it.

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    fits = joblib.Parallel(workers)(joblib.delayed(tune_and_fit)(job, f) for f in job["folds"])
    labels, scores = job["labels"], np.empty(len(job["labels"]))
    for fold, (model, _) in zip(job["folds"][:-1], fits, strict=False):
        scores[fold["test"]] = model.predict_proba(job["features"][fold["test"]])[:, 1]
    final, study = fits[-1]
    parts = {
        "cv": (labels, scores),
        "holdout": (job["holdout_labels"], final.predict_proba(job["holdout"])[:, 1]),
    }
    mlflow.set_experiment("plain")
    with mlflow.start_run(run_name=job["name"]):
        mlflow.log_params(study.best_params)
        for part, (truth, predicted) in parts.items():
            metrics = (average_precision_score, roc_auc_score, brier_score_loss)
            mlflow.log_metrics({f"{part}.{m.__name__}": m(truth, predicted) for m in metrics})
            mlflow.log_text(pd.Series(predicted).to_csv(), f"{part}.csv")
        mlflow.log_text(pd.concat(s.trials_dataframe() for _, s in fits).to_csv(), "trials.csv")
        mlflow.sklearn.log_model(
            final, name="model", serialization_format="cloudpickle", pip_requirements=[]
        )
    return average_precision_score(labels, scores)


if __name__ == "__main__":
    for each in joblib.load(sys.argv[1]):
        run(each, int(sys.argv[2]))

"""The tables that need a fitted model, and so are made where it is fitted."""

from __future__ import annotations

from typing import Any

import pandas as pd

from cbexp.dataset import Config
from cbexp.model.chain import Model
from cbexp.studies.stress_test.evaluation.decisions import calibration_table, roc_table
from cbexp.studies.stress_test.evaluation.subgroups import MODEL

PARTS = ("network", "forest")


def part_scores(model: Model, tested: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A collaborative model's own network and forest, as further columns of the predictions."""
    if not hasattr(model.estimator, "part_scores") or tested.empty:
        return {}
    scores = model.estimator.part_scores(model.transformer.transform(tested))
    return {"predictions": pd.DataFrame({name: scores[name] for name in PARTS})}


def final_model(
    config: Config, model: Model, fitted: pd.DataFrame, tested: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """How the model scores its own training patients and, for a network, what it looks at."""
    scored = fitted.assign(**{MODEL: model.predict(fitted)["score"]})
    bins = config["grouping"]["evaluation"]["calibration_bins"]
    tables = {
        "training_roc": roc_table(scored, [MODEL]),
        "training_calibration": calibration_table(scored, [MODEL], bins),
    }
    if hasattr(model.estimator, "history_"):
        tables["epochs"] = pd.DataFrame(model.estimator.history_)
        tables |= _attribution(config, model, fitted, fitted if tested.empty else tested)
    return tables


def _attribution(
    config: Config, model: Model, fitted: pd.DataFrame, explained: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    from cbexp.studies.stress_test.network.attribution import Explanation, explain

    transformer: Any = model.transformer
    return explain(
        model.estimator,
        transformer.transform(explained),
        transformer.transform(fitted),
        transformer.get_feature_names_out(),
        Explanation(**config["grouping"]["explain"]),
        config["seed"],
    )

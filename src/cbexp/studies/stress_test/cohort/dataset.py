"""A cohort as the engine's Dataset: which column plays which role."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cbexp.config.settings import Data
from cbexp.dataset import Comparator, Dataset
from cbexp.errors import ConfigError, InputError
from cbexp.studies.stress_test import risk_scores
from cbexp.studies.stress_test.cohort.columns import (
    CLINICAL_GROUPS,
    ECG_GROUP,
    ESTIMATE,
    MARKS,
    SAME_PATIENT,
    SUMMED_SCORES,
)
from cbexp.studies.stress_test.cohort.labelled import read_cohort
from cbexp.studies.stress_test.cohort.screening import (
    INVERTED,
    report_exclusions,
    report_inverted,
    screen_cohort,
)
from cbexp.studies.stress_test.cohort.simulated import simulate_cohort
from cbexp.studies.stress_test.features import has_ecg_extra
from cbexp.studies.stress_test.settings import CohortConfig, CohortGrouping

CLINICAL_SCORES = {
    "cardiologist": Comparator("Cardiologist"),
    "esc_2019": Comparator("ESC 2019"),
    "consortium_basic": Comparator("CAD consortium, basic"),
    "consortium_clinical": Comparator("CAD consortium, clinical"),
    "planted": Comparator("Planted signal"),
}
_FEATURE_SETS = ("paper", "available")


def load_cohort(config: CohortConfig) -> Dataset:
    grouping, data, feature_set = config.grouping, config.data, config.features.name
    if config.features.columns:
        feature_set = "available"
    if feature_set not in _FEATURE_SETS and not config.features.transformer:
        raise ConfigError(
            f"A stress-test cohort takes features={' or '.join(_FEATURE_SETS)}, or a list in "
            "features.columns."
        )
    simulated = data.simulated or not grouping.path
    if simulated:
        rows = _simulated_rows(grouping, data)
        others: list[str] = []
    else:
        rows, others = read_cohort(grouping, with_other_columns=feature_set == "available")
    if taken := [name for name in others if name in CLINICAL_SCORES]:
        raise InputError(
            f"{grouping.path}: '{taken[0]}' is the name of a comparator, so it cannot be a "
            "feature. Rename the column, or list it in grouping.ignore."
        )
    usable = rows["problem"] == ""
    tables = report_inverted(grouping.path, rows[usable])
    if not usable.all():
        tables["excluded"] = rows.loc[~usable, ["id", "problem"]]
    frame = rows[usable].drop(columns=["problem", INVERTED], errors="ignore")
    frame = frame.dropna(axis=1, how="all").reset_index(drop=True)
    comparators = comparator_scores(frame, grouping.symptom_free)
    if simulated:
        comparators["planted"] = frame["planted"]
    frame = frame.assign(**comparators).astype({"label": int})

    def present(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name in frame)

    groups = dict(CLINICAL_GROUPS)
    if feature_set == "available":
        groups |= {"risk_factors": tuple(risk_scores.RISK_FACTORS), "other": tuple(others)}
    features = {group: present(names) for group, names in groups.items()}
    features[ECG_GROUP] = tuple(grouping.leads) if "record" in frame else ()
    if not any(features.values()):
        raise InputError(f"{grouping.path} has neither a clinical variable nor a record.")
    return Dataset(
        name=grouping.name or ("stress_test" if simulated else Path(grouping.path).stem),
        frame=frame,
        features={group: names for group, names in features.items() if names},
        context=present(["record", *MARKS, ESTIMATE]),
        # The hash makes a changed record a changed training set.
        auxiliary=present([*SAME_PATIENT, *SUMMED_SCORES, "stress_type", "angiography"]),
        keep_together=present(SAME_PATIENT),
        groups={name: name for name in present(["site"])},
        strata=present(
            ["patient", "site", "age", "male", "cad_history", "stress_type", "angiography"]
        ),
        confounder="site" if "site" in frame else None,
        comparators={name: CLINICAL_SCORES[name] for name in comparators},
        call_names=("ruled out", "not ruled out", "likely"),
        simulated=simulated,
        tables=tables,
        identifiers=pd.DataFrame(
            {grouping.columns.get("patient", "patient"): frame["patient"].array}, frame["id"]
        ),
    )


def _simulated_rows(grouping: CohortGrouping, data: Data) -> pd.DataFrame:
    rows = simulate_cohort(data.seed, data.scale, shuffled=data.signal == []).assign(problem="")
    # Without the extra, no algorithm can read the records.
    if grouping.screen_simulated and grouping.leads and has_ecg_extra():
        rows["problem"] = screen_cohort(rows, grouping)["problem"]
        report_exclusions("The simulated cohort", rows)
    return rows


def comparator_scores(frame: pd.DataFrame, symptom_free: str | None) -> dict[str, pd.Series]:
    scores = {}
    if ESTIMATE in frame:
        scores["cardiologist"] = frame[ESTIMATE] / 100
    if {"age", "male", "symptoms"} <= set(frame):
        scores["esc_2019"] = risk_scores.esc_2019(frame, symptom_free)
        scores["consortium_basic"] = risk_scores.consortium_basic(frame, symptom_free)
        if set(risk_scores.RISK_FACTORS) <= set(frame):
            scores["consortium_clinical"] = risk_scores.consortium_clinical(frame, symptom_free)
    return scores

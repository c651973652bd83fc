"""Guideline pre-test probabilities. They apply only to patients with no history of CAD.

The values follow the R package pretestcad and are not checked against the original publications.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import expit

RISK_FACTORS = {"diabetes": 0.828, "hypertension": 0.338, "dyslipidaemia": 0.422, "smoking": 0.461}

# Percent for the ages 30-39, 40-49, 50-59, 60-69 and 70 or more: men, then women.
_ESC_2019 = {
    "typical": ((3, 22, 32, 44, 52), (5, 10, 13, 16, 27)),
    "atypical": ((4, 10, 17, 26, 34), (3, 6, 6, 11, 19)),
    "non-anginal": ((1, 3, 11, 22, 24), (1, 2, 3, 6, 10)),
    "dyspnoea": ((0, 12, 20, 27, 32), (3, 3, 9, 14, 12)),
}
SYMPTOMS = (*_ESC_2019, "none")


def esc_2019(patients: pd.DataFrame, symptom_free: str | None = "non-anginal") -> pd.Series:
    """Knuuti et al., Table 5. It starts at the age of 30.

    Args:
        symptom_free: The class that patients without symptoms count as; None gives them no score.
    """
    percent = {
        (symptoms, male, decade): value
        for symptoms, by_sex in _ESC_2019.items()
        for male, by_age in zip((1, 0), by_sex, strict=True)
        for decade, value in enumerate(by_age, start=3)
    }
    decades = (patients["age"] // 10).clip(upper=7)
    keys = zip(_symptoms(patients, symptom_free), patients["male"], decades, strict=True)
    return _without_history(patients, np.array([percent.get(key, np.nan) for key in keys]) / 100)


def consortium_basic(patients: pd.DataFrame, symptom_free: str | None = "non-anginal") -> pd.Series:
    """The CAD consortium's model of age, sex and symptoms (Genders et al. 2012)."""
    typical, atypical = _pain(patients, symptom_free)
    log_odds = -6.917 + 0.063 * patients["age"] + 1.358 * patients["male"]
    return _without_history(patients, expit(log_odds + 0.658 * atypical + 1.975 * typical))


def consortium_clinical(
    patients: pd.DataFrame, symptom_free: str | None = "non-anginal"
) -> pd.Series:
    """The CAD consortium's model that adds four risk factors."""
    typical, atypical = _pain(patients, symptom_free)
    log_odds = -7.539 + 0.062 * patients["age"] + 1.332 * patients["male"]
    log_odds += 0.633 * atypical + (1.998 - 0.402 * patients["diabetes"]) * typical
    log_odds += sum(weight * patients[name] for name, weight in RISK_FACTORS.items())
    return _without_history(patients, expit(log_odds))


def _symptoms(patients: pd.DataFrame, symptom_free: str | None) -> pd.Series:
    return patients["symptoms"].mask(patients["symptoms"] == "none", symptom_free)


def _pain(patients: pd.DataFrame, symptom_free: str | None) -> tuple[pd.Series, pd.Series]:
    symptoms = _symptoms(patients, symptom_free)
    known = pd.Series(1.0, patients.index).where(symptoms.notna())
    return known * (symptoms == "typical"), known * (symptoms == "atypical")


def _without_history(patients: pd.DataFrame, probability: np.ndarray) -> pd.Series:
    scores = pd.Series(probability, index=patients.index, dtype=float)
    return scores.mask(patients["cad_history"] == 1) if "cad_history" in patients else scores

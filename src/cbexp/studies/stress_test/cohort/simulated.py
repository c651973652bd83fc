"""A cohort in which the ST change, the clinical variables and the cardiologist carry known parts.

The label's log-odds is the sum of three independent parts. The ECG shows the first, as a shift of
the ST segment under stress. The clinical variables give the second. The third is seen by the
cardiologist alone, through noise, together with a little of the other two.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import expit

from cbexp.dataset import HOLDOUT, TRAIN
from cbexp.errors import ConfigError
from cbexp.studies.stress_test.signal.simulated import SimulatedRecord

_MAX_SCALE = 100
SIZES = {TRAIN: 600, HOLDOUT: 200, "external": 200}
_ST_WEIGHT, _HIDDEN_WEIGHT, _INTERCEPT = 1.5, 1.1, -1.25
_SYMPTOMS = ("typical", "atypical", "non-anginal", "dyspnoea", "none")
_STRESS_TYPES = ("exercise", "adenosine", "dobutamine", "regadenoson", "combined")


def simulate_cohort(seed: int = 0, scale: float = 1.0, shuffled: bool = False) -> pd.DataFrame:
    """Development, later and external patients. The external ones are younger and healthier.

    `planted` is the probability that the ECG and the clinical variables hold between them.
    `shuffled` deals the labels out at random, so that nothing predicts them.
    """
    rng = np.random.default_rng(seed)
    if not 0 < scale <= _MAX_SCALE:
        raise ConfigError(f"data.scale must be above 0 and at most {_MAX_SCALE}, got {scale}.")
    part = np.repeat(list(SIZES), [round(scale * size) for size in SIZES.values()])
    external, size = part == "external", len(part)
    patients = _clinical_variables(rng, external)
    clinical = (
        0.05 * (patients["age"] - 67)
        + 1.0 * (patients["male"] - 0.67)
        + 1.0 * (patients["cad_history"] - 0.45)
        + 0.01 * (patients["systolic_pressure"] - 134)
    )
    ischaemia, hidden = rng.normal(-0.6 * external, 1), rng.normal(size=size)
    visible = _INTERCEPT + clinical + _ST_WEIGHT * ischaemia
    label = (rng.random(size) < expit(visible + _HIDDEN_WEIGHT * hidden)).astype(int)
    judgement = 0.3 * visible + hidden + rng.normal(-0.3, 0.5, size)

    st_change = -0.07 - 0.07 * ischaemia
    seeds = rng.integers(2**31, size=size)
    records = map(SimulatedRecord, seeds.tolist(), patients["resting_heart_rate"], st_change)
    scar = np.maximum(4 * patients["cad_history"] + rng.normal(0, 3, size), 0).round()
    defect = np.maximum(2 + 2 * ischaemia + 3 * label + rng.normal(0, 1.5, size), 0).round()
    stress_type = rng.choice(_STRESS_TYPES, size, p=(0.56, 0.08, 0.03, 0.03, 0.3))
    names = [f"simulated-{number:04}" for number in range(1, size + 1)]
    return patients.assign(
        id=names,
        patient=names,
        label=rng.permutation(label) if shuffled else label,
        part=part,
        record=[record.reference for record in records],
        cardiologist_percent=(100 * expit(judgement)).round(),
        planted=_over_hidden_part(visible),
        summed_rest_score=scar,
        summed_stress_score=scar + defect,
        stress_type=np.where(external, "exercise", stress_type),
        symptoms=np.take(_SYMPTOMS, np.digitize(rng.normal(-0.5 * hidden), (-0.8, 0, 0.5, 1.2))),
        angiography=(rng.random(size) < 0.08 + 0.4 * label).astype(float),
    )


def _over_hidden_part(log_odds: pd.Series) -> np.ndarray:
    """The probability of disease, averaged over what only the cardiologist sees."""
    hidden, weights = np.polynomial.hermite_e.hermegauss(20)
    return expit(log_odds.to_numpy()[:, None] + _HIDDEN_WEIGHT * hidden) @ weights / weights.sum()


def _clinical_variables(rng: np.random.Generator, external: np.ndarray) -> pd.DataFrame:
    def normal(mean: float | np.ndarray, deviation: float) -> np.ndarray:
        return (mean + deviation * rng.normal(size=len(external)).clip(-2.5, 2.5)).round()

    def share(probability: float | np.ndarray) -> np.ndarray:
        return (rng.random(len(external)) < probability).astype(float)

    male = share(0.67)
    return pd.DataFrame(
        {
            "age": normal(67 - 10 * external, 11),
            "male": male,
            "height": normal(163 + 13 * male, 7),
            "resting_heart_rate": normal(76, 12),
            "weight": normal(72 + 14 * male, 14),
            "systolic_pressure": normal(134, 22),
            "diastolic_pressure": normal(80, 12),
            "cad_history": share(np.where(external, 0.2, 0.47)),
            "diabetes": share(0.26),
            "hypertension": share(0.8),
            "dyslipidaemia": share(0.72),
            "smoking": share(0.6),
        }
    )

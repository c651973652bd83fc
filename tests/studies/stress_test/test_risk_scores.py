import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cbexp.studies.stress_test.risk_scores import consortium_basic, consortium_clinical, esc_2019

RISK_FACTORS = ("diabetes", "hypertension", "dyslipidaemia", "smoking")


def patient(age=55, male=1, symptoms="typical", **others):
    values = {"age": age, "male": male, "symptoms": symptoms, **dict.fromkeys(RISK_FACTORS, 0)}
    return pd.DataFrame([values | others])


@pytest.mark.parametrize(
    ("age", "male", "symptoms", "percent"),
    [
        (30, 1, "dyspnoea", 0),
        (49.9, 0, "typical", 10),
        (50, 1, "atypical", 17),
        (69, 0, "non-anginal", 6),
        (93, 1, "typical", 52),
        (62, 1, "none", 22),
    ],
)
def test_esc_table(age, male, symptoms, percent):
    assert esc_2019(patient(age, male, symptoms)).item() == percent / 100


def test_consortium_formulas_worked_out_on_paper():
    assert consortium_basic(patient()).item() == pytest.approx(1 / (1 + np.exp(0.119)))
    burdened = patient(60, 0, **dict.fromkeys(RISK_FACTORS, 1))
    assert consortium_clinical(burdened).item() == pytest.approx(1 / (1 + np.exp(0.174)))


@pytest.mark.parametrize("score", [esc_2019, consortium_basic, consortium_clinical])
def test_no_score_where_it_does_not_apply(score):
    unscored = [patient(cad_history=1), patient(symptoms=None), patient(age=np.nan)]
    assert score(pd.concat(unscored, ignore_index=True)).isna().all()
    assert score(patient(symptoms="none"), symptom_free=None).isna().all()


def test_esc_table_starts_at_thirty():
    assert esc_2019(patient(age=29)).isna().all()


def test_consortium_score_on_z_alizadeh_sani(shared_data):
    table = pd.read_csv(shared_data / "stress_test" / "z_alizadeh_sani" / "z_alizadeh_sani.csv")
    pain = [table["Typical Chest Pain"] == 1, table["Atypical"] == "Y"]
    patients = pd.DataFrame(
        {
            "age": table["Age"],
            "male": table["Sex"] == "Male",
            "symptoms": np.select(pain, ["typical", "atypical"], "none"),
            "diabetes": table["DM"],
            "hypertension": table["HTN"],
            "dyslipidaemia": table["DLP"] == "Y",
            "smoking": table["Current Smoker"],
        }
    )
    area = roc_auc_score(table["Cath"] == "Cad", consortium_clinical(patients))
    assert area == pytest.approx(0.879, abs=0.003)

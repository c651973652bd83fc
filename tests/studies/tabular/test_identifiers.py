import logging

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import TINY, logged_table

import cbexp
from cbexp.errors import InputError

PATIENTS = 150
NAMES = {
    "text": lambda n, rng: np.array([f"K-{number}" for number in rng.permutation(n)]),
    "counted": lambda n, rng: 1 + rng.permutation(n),
    "sparse": lambda n, rng: rng.choice(5000, n, replace=False),
    "short": lambda n, rng: rng.choice(900, n, replace=False) + 100,
    "by site": lambda n, rng: 1000 * rng.integers(1, 5, n) + np.arange(n),
    "long": lambda n, rng: rng.choice(9 * 10**8, n, replace=False) + 10**8,
    "words": lambda n, rng: np.array([" ".join(rng.choice(list("abcdefgh"), 9)) for _ in range(n)]),
}


def visits(kind="text", seed=0):
    """Patients with 2 to 8 like visits in no order, and a random label each."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(PATIENTS), rng.integers(2, 9, PATIENTS)))
    own = rng.normal(size=(PATIENTS, 4))[patient] + rng.normal(0, 0.1, (len(patient), 4))
    return pd.DataFrame(own, columns=list("abcd")).assign(
        y=rng.integers(0, 2, PATIENTS)[patient],
        chol=rng.normal(220, 40, PATIENTS).round()[patient],
        who=NAMES[kind](PATIENTS, rng)[patient],
    )


def stays_whole(dataset, column):
    return dataset.frame["part"].groupby(column.to_numpy()).nunique().max() == 1


@pytest.mark.parametrize("kind", NAMES)
def test_an_identifier_is_found_by_its_cells(load, kind, caplog):
    caplog.set_level(logging.INFO)
    table = visits(kind)
    dataset = load(table)
    assert stays_whole(dataset, table["who"])
    assert dataset.feature_names == [*"abcd", "chol"]
    assert f"between training and testing: {len(table)} rows in 150" in caplog.text


@pytest.mark.parametrize(("heading", "divisor"), [("subject_id", 1000), ("Clinic No", 1)])
def test_a_patients_number_may_have_a_point_or_name_the_clinic(load, heading, divisor):
    table = visits("by site").rename(columns={"who": heading})
    table[heading] /= divisor
    dataset = load(table)
    assert stays_whole(dataset, table[heading])
    assert heading not in dataset.feature_names


@pytest.mark.parametrize("setting", ["grouping.id=visit", "grouping.ignore=who"])
def test_other_settings_do_not_part_a_patients_rows(load, setting):
    table = visits("counted").rename_axis("visit").reset_index()
    assert stays_whole(load(table, setting), table["who"])
    assert not stays_whole(load(table, setting, "grouping.group=false"), table["who"])


def test_visits_with_random_labels_score_at_chance(project):
    visits("sparse").to_csv("visits.csv", index=False)
    custom = ("grouping=custom", "grouping.path=visits.csv", "grouping.label=y", *TINY)
    (run,) = cbexp.run(*custom, "algorithm=knn", "algorithm.space.k.high=3")["run_id"]
    for _, part in logged_table(run).groupby("part"):
        deviation = np.sqrt(1 / (3 * part["cluster"].nunique()))
        assert roc_auc_score(part["label"], part["score"]) == pytest.approx(0.5, abs=3 * deviation)


def test_visits_of_one_id_may_have_different_labels(load):
    table = visits().rename(columns={"who": "id"})
    dataset = load(table.assign(y=np.resize([0, 1], len(table))))
    assert len(dataset.frame) == len(table)
    assert stays_whole(dataset, table["id"])


def test_a_family_comes_before_its_patients_and_a_doctor_links_nobody(load):
    table = visits("counted").rename(columns={"who": "PatientNo"})
    table["family_id"] = table["PatientNo"] // 3
    table["reader_id"] = np.arange(len(table)) % 40
    dataset = load(table)
    assert stays_whole(dataset, table["family_id"])
    assert dataset.notes["together"].startswith("Rows with the same family_id are")


def test_a_split_that_parts_every_patient_is_explained(load):
    table = visits()
    table["set"] = np.where(table["who"].duplicated(), "train", "test")
    with pytest.raises(InputError, match="none is left to test on"):
        load(table, "grouping.split=set")


@pytest.mark.parametrize("rows", [120, 3000])
def test_long_numbers_and_dates_are_no_features_and_measurements_are(load, rows):
    rng = np.random.default_rng(rows)
    days = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), unit="D")
    real = {
        "x1": np.sort(rng.integers(18, 90, rows)),
        "x2": rng.normal(250, 60, rows).round() * 1000,
        "x3": rng.normal(250_000, 60_000, rows).round(),
        "x4": rng.lognormal(11, 2, rows).round(),
        "x5": rng.poisson(30, rows),
        "x6": rng.integers(0, 2, rows),
        "x7": rng.integers(1, 366, rows),
        "x8": rng.integers(1930, 2000, rows),
        "site_id": rng.integers(1, 6, rows),
        "PT": rng.integers(60, 120, rows),
        "platelets": rng.integers(100_000, 450_000, rows),
    }
    other = {
        "z1": rng.integers(10**9, 10**10, rows),
        "z2": rng.integers(10**5, 10**6, rows),
        "z3": 4_100_000 + rng.choice(20 * rows, rows, replace=False),
        "in_blocks": 100_000 * rng.choice([1, 9], rows) + rng.choice(5000, rows, replace=False),
        "z4": days.strftime("%Y%m%d"),
        "z5": days.strftime("%d%m%Y"),
        "z6": days.strftime("%Y%m"),
        "admission_date": rng.integers(43_000, 44_000, rows),
    }
    dataset = load(pd.DataFrame(real | other).assign(y=rng.integers(0, 2, rows)))
    assert dataset.feature_names == list(real)
    assert "z4 (a date)" in dataset.notes["columns"]
    assert "z4" not in dataset.notes.get("together", "")


@pytest.mark.parametrize("copies", [1, 3])
def test_a_measurement_is_no_identifier_for_its_derived_columns_or_its_copies(load, copies):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300 // copies, 3)), columns=list("abc"))
    table["sbp"] = rng.normal(135, 30, len(table)).round()
    table["lv_id"] = rng.normal(5, 0.8, len(table)).round(1)
    if copies == 1:
        table = table.assign(high=(table["sbp"] > 140).astype(int), log_sbp=np.log(table["sbp"]))
    labelled = table.assign(y=rng.integers(0, 2, len(table)))
    assert load(pd.concat([labelled] * copies)).feature_names == list(table)

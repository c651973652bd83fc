import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import loaded

from cbexp.errors import ConfigError, InputError

ROWS = 150


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(ROWS) % 3 == 0).astype(int)
    return pd.DataFrame(
        {"y": y, "qtc": rng.normal(y, 1).round(4), "age": rng.integers(20, 80, ROWS)}
    )


def held_out(dataset):
    return set(dataset.part("holdout")["id"])


def test_a_third_of_each_class_is_held_out_by_the_groupings_seed_alone(load, table):
    dataset = load(table)
    assert (dataset.name, dataset.feature_names) == ("clinic", ["qtc", "age"])
    assert dataset.part("holdout")["label"].value_counts().tolist() == pytest.approx(
        [33, 17], abs=1
    )
    assert held_out(load(table, "seed=5")) == held_out(dataset)
    assert held_out(load(table, "grouping.seed=5")) != held_out(dataset)


def test_every_format_gives_the_same_dataset(load, table):
    table["smoker"] = table["age"] % 2 == 0
    expected = load(table).frame
    table.to_csv("t.tsv", sep="\t", index=False)
    table.to_csv("t.csv", sep=";", decimal=",", index=False)
    table.to_excel("t.xlsx", index=False, startrow=2)
    table.to_parquet("t.parquet")
    for path in ("t.tsv", "t.csv", "t.xlsx", "t.parquet"):
        dataset = loaded("grouping=custom", f"grouping.path={path}", "grouping.label=Y")
        pd.testing.assert_frame_equal(dataset.frame, expected)


def test_uncertain_and_conflicting_rows_are_named_and_left_out(load, table, caplog):
    table.insert(0, "id", [f"v{number}" for number in range(ROWS)])
    table["y"] = table["y"].map({1: "Pathogenic", 0: "Likely_benign"})
    table.loc[:3, ["id", "y"]] = [["a", "VUS"], ["b", None], ["c", "Benign"], ["c", "Pathogenic"]]
    dataset = load(table)
    assert len(dataset.frame) == ROWS - 4
    assert dataset.tables["excluded"]["id"].tolist() == ["a", "b", "c", "c"]
    assert "2 with an uncertain or missing label (a, b)" in caplog.text
    assert "2 with conflicting labels (c)" in caplog.text
    assert "2 with conflicting labels." in dataset.notes["rows"]
    assert dataset.call_names[0] == "benign"


@pytest.mark.parametrize("numbering", ["id", "serial"])
def test_copies_of_a_row_stay_on_one_side_whatever_they_are_numbered(load, table, numbering):
    tripled = pd.concat([table] * 3).assign(**{numbering: np.arange(3 * ROWS)})
    frame = load(tripled).frame
    assert len(frame) == 3 * ROWS
    assert frame.groupby(["qtc", "age"])["part"].nunique().max() == 1


def test_a_group_stays_on_one_side(load, table):
    table["family"] = np.arange(ROWS) // 5
    dataset = load(table, "grouping.group=family")
    assert "family" not in dataset.feature_names
    assert dataset.frame["part"].groupby(table["family"]).nunique().max() == 1


def test_a_given_split_is_kept_but_for_test_rows_that_repeat_training(load, table):
    table["set"] = ["Training"] * 100 + ["TEST"] * 30 + ["Oslo 2024"] * 20
    copy = table.head(1).assign(set="test")
    dataset = load(pd.concat([table, copy]), "grouping.split=set")
    counts = dataset.frame["part"].value_counts().to_dict()
    assert counts == {"train": 100, "holdout": 30, "oslo_2024": 20}
    assert dataset.tables["excluded"]["id"].tolist() == ["row-151"]


def test_a_split_may_say_training_set_and_test_set(load, table):
    table["set"] = ["Training set"] * 99 + ["train."] + ["test_set"] * 30 + ["test 2"] * 20
    counts = load(table, "grouping.split=set").frame["part"].value_counts().to_dict()
    assert counts == {"train": 100, "holdout": 30, "test_2": 20}


@pytest.mark.parametrize("slips", [["tset"], ["trian", "trian"], ["traning", "traning"]])
def test_a_mistyped_side_of_the_split_makes_no_external_set(load, table, slips):
    table["set"] = ["train"] * 100 + slips + ["test"] * (50 - len(slips))
    with pytest.raises(InputError, match=f"row 102: set '{slips[0]}' is neither train nor test"):
        load(table, "grouping.split=set")


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"])
def test_the_latest_third_is_held_out(load, table, form):
    table["seen on"] = pd.date_range("2020-01-01", periods=ROWS, freq="5D")[::-1].strftime(form)
    assert held_out(load(table, "grouping.date=seen_on")) == {f"row-{n}" for n in range(1, 51)}


def test_a_date_that_reads_two_ways_is_refused(load, table):
    table["day"] = [f"0{1 + n % 5}/0{1 + n % 7}/2020" for n in range(ROWS)]
    with pytest.raises(
        InputError, match=r"row 7: day '01/06/2020' could have its day or its month"
    ):
        load(table, "grouping.date=day")


LEAKS = {
    "copy": lambda y, noise: y,
    "inverse with noise": lambda y, noise: 0.1 * noise - y,
    "code": lambda y, noise: np.where(y, 3, np.where(noise > 0, 1, 5)),
    "grade that defines it": lambda y, noise: 3 * y + np.digitize(noise, [-0.5, 0.5]),
    "words": lambda y, noise: np.where(y, "treated", "discharged"),
    "only cases have it": lambda y, noise: np.where(y & (noise > 0), noise, np.nan),
    "cases lack it": lambda y, noise: np.where(y, np.nan, noise),
    "accession sorted by label": lambda y, noise: 7 * np.argsort(np.argsort(y + 0.01 * noise)),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_named_and_not_trained_on(load, table, kind, caplog):
    noise = np.random.default_rng(1).normal(size=ROWS)
    dataset = load(table.assign(extra=LEAKS[kind](table["y"].to_numpy(), noise)))
    assert dataset.feature_names == ["qtc", "age"]
    assert "gives the label away: extra (" in caplog.text


def test_a_strong_grade_is_no_leak(load, table):
    grades = np.resize([1, 1, 2, 2, 3, 3, 4, 5], ROWS)
    table["grade"] = np.where(table["y"], 9 - grades, grades)
    assert 0.97 < roc_auc_score(table["y"], table["grade"]) < 0.99
    assert "grade" in load(table, "grouping.holdout=0").feature_names


def test_a_leak_can_be_vouched_for(load, table):
    assert "extra" in load(table.assign(extra=table["y"]), "grouping.include=extra").feature_names


def test_row_numbers_are_no_feature_even_when_sorted_in_blocks(load, table):
    table = table.assign(block=np.arange(ROWS) % 3).sort_values(["block", "y"])
    assert "n" not in load(table.assign(n=np.arange(ROWS))).feature_names


def test_the_leak_check_reads_no_holdout_label(load, table):
    table["set"] = np.where(np.arange(ROWS) < 100, "train", "test")
    noise = np.random.default_rng(1).integers(0, 2, ROWS)
    table["in_training"] = np.where(table["set"] == "train", table["y"], noise)
    table["in_holdout"] = np.where(table["set"] == "test", table["y"], noise)
    assert load(table, "grouping.split=set").feature_names == ["qtc", "age", "in_holdout"]


def test_noise_and_strong_honest_features_are_not_taken_for_leaks(load, table):
    rng = np.random.default_rng(2)
    noise = pd.DataFrame(rng.normal(size=(ROWS, 100))).add_prefix("n")
    noise = noise.mask(rng.random(noise.shape) < rng.random(100) * 0.9)
    dataset = load(table.join(noise).assign(strong=rng.normal(2 * table["y"])))
    assert len(dataset.feature_names) == 103


def test_text_becomes_indicators_only_where_it_is_a_category(load, table):
    table["sex"] = np.resize(["F", "m", "M", "f"], ROWS)
    table["checked"] = "yes"
    table["remark"] = [f"note {number}" for number in range(ROWS)]
    table["body mass index"] = np.resize([21.5, 30.1, 26.0, 24.2, 19.9], ROWS)
    dataset = load(table, "grouping.feature_groups={patient:[age,sex,body*]}")
    patient = ("age", "sex=f", "sex=m", "body mass index")
    assert dataset.features == {"qtc": ("qtc",), "patient": patient}
    assert "remark (text)" in dataset.notes["columns"]


def test_only_a_table_of_variants_loses_its_frequencies(load, table):
    table = table.assign(protein=table["qtc"] + 7, AA=table["age"] % 2, AF=table["age"] % 3)
    assert load(table).feature_names == ["qtc", "age", "protein", "AA", "AF"]
    variants = table.drop(columns=["protein", "AA"]).assign(chr=1, pos=5, ref="A", alt="C", DP=9)
    assert load(variants).feature_names == ["qtc", "age"]


@pytest.mark.parametrize(
    ("change", "overrides", "error", "message"),
    [
        ({"age": ["4O", *range(ROWS - 1)]}, [], InputError, "clinic.csv, row 2: age '4O'"),
        ({"y": 1}, [], InputError, "150 positive and 0 negative"),
        ({}, ["grouping.label=outcome"], InputError, "no column outcome. It has: y, qtc, age"),
        ({}, ["grouping.label=null"], ConfigError, "grouping.label=COLUMN"),
        ({}, ["grouping.comparators=y"], ConfigError, "second role"),
        ({}, ["grouping.ignore=[qtc,age]"], InputError, "no column to train on"),
        ({}, ["features=alignment"], ConfigError, "features=available"),
        ({}, ["grouping.split=age"], InputError, "must hold train and test"),
        ({}, ["grouping.seen=hgmd.vcf"], ConfigError, "has no use here"),
    ],
)
def test_mistakes_are_explained(load, table, change, overrides, error, message):
    with pytest.raises(error, match=message):
        load(table.assign(**change), *overrides)


def test_a_patient_written_as_100_and_as_100_point_0_stays_on_one_side(load, table):
    table["patient"] = [f"{100 + row // 2}{'.0' * (row % 2)}" for row in range(ROWS)]
    parts = load(table, "grouping.group=patient").frame["part"]
    assert parts[::2].tolist() == parts[1::2].tolist()


def test_spellings_of_one_level_are_one_feature(load, table):
    table["site"] = np.resize(["São Paulo", "são\u00a0paulo", "Sa\u0303o  Paulo", "Bern"], ROWS)
    assert load(table).features["site"] == ("site=bern", "site=são paulo")


def test_numbers_with_a_unit_are_not_dropped_as_text(load, table):
    with pytest.raises(InputError, match=r"row 2: age '\d+ years' is a number with a unit"):
        load(table.assign(age=table["age"].astype("str") + " years"))


def test_a_text_with_too_many_levels_is_left_out_or_refused(load, table, monkeypatch):
    monkeypatch.setattr("cbexp.tables.features.MAX_INCLUDED_LEVELS", ROWS - 1)
    table["note"] = [f"note {row}" for row in range(ROWS)]
    assert load(table).feature_names == ["qtc", "age"]
    with pytest.raises(InputError, match="note has 150 different texts, and the limit"):
        load(table, "grouping.include=note")


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["None", "Mild", "Severe", ""], ["mild", "none", "severe"]),
        (["None", "1", "2", ""], ["1", "2", "none"]),
        (["+", "-", "NA"], ["+", "-"]),
        (["-", "1+", "2+"], ["-", "1+", "2+"]),
        ([">60", "<=60"], ["<=60", ">60"]),
        (["<30", "30-60", ">60"], ["30-60", "<30", ">60"]),
        (["None", "1", "2", "≥3"], ["1", "2", "none", "≥3"]),
    ],
)
def test_marks_and_bands_are_levels_among_levels(load, table, cells, levels):
    dataset = load(table.assign(x=np.resize(cells, ROWS)))
    assert dataset.features["x"] == tuple(f"x={level}" for level in levels)


def test_marks_are_gaps_among_numbers_and_a_bound_is_a_fault(load, table):
    table["age"] = ["None", "-", *table["age"][2:]]
    assert load(table).frame["age"].isna().sum() == 2
    with pytest.raises(InputError, match="row 2: egfr '>60'"):
        load(table.assign(egfr=[">60"] * 100 + list(range(10, 60))))


def test_a_stratum_keeps_its_level_none(load, table):
    dataset = load(table.assign(mr=np.resize(["None", "Mild"], ROWS)), "grouping.strata=mr")
    assert set(dataset.subsets) == {"mr_None", "mr_Mild"}


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%Y, %H:%M:%S CET",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S+0100",
        "%d%b%Y:%H:%M:%S",
        "%Y%m%d%H%M",
    ],
)
def test_dates_may_have_times(load, table, form):
    table["seen"] = pd.date_range("2020-01-01", periods=ROWS, freq="5h")[::-1].strftime(form)
    assert held_out(load(table, "grouping.date=seen")) == {f"row-{n}" for n in range(1, 51)}


def test_times_in_several_zones_are_ordered_as_moments(load, table):
    moments = pd.date_range("2020-01-13", periods=ROWS, freq="10min", tz="UTC")[::-1]
    zones = np.resize(["Asia/Kolkata", "America/St_Johns"], ROWS)
    local = (moment.tz_convert(zone) for moment, zone in zip(moments, zones, strict=True))
    table["seen"] = [f"{moment:%d/%m/%Y %H:%M %z}" for moment in local]
    dataset = load(table, "grouping.date=seen", "grouping.holdout=0.2")
    assert held_out(dataset) == {f"row-{n}" for n in range(1, 31)}
    assert not dataset.holdout_drawn


@pytest.mark.parametrize(("has", "asked"), [("CD4", "CD4-"), ("LYM#", "LYM"), ("V15", "V1.5")])
def test_a_setting_never_takes_a_heading_with_other_signs(load, table, has, asked):
    with pytest.raises(InputError, match="has no column"):
        load(table.rename(columns={"age": has}), f"grouping.ignore='{asked}'")

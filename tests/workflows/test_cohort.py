import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cbexp
from cbexp.errors import InputError
from cbexp.studies.variants.sources.authors import read_authors_table

CARRIERS = """gene,score,cases,controls,in_training
MYH7,0.95,12,4,false
myh7,0.99,8,6,false
MYH7,0.97,30,0,true
MYH7,0.02,0,40,false
MYH7,,1,1,false
TPM1,0.5,3,0,false
Source: our registry
"""
SIZES = {"cases": 100, "controls": 200}


def saved(tmp_path, text, name="cohort.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def patients(size=90):
    rng = np.random.default_rng(0)
    score = np.resize([0.95, 0.02, np.nan], size)
    onset, lost = rng.exponential(np.where(score > 0.9, 30, 80)), rng.uniform(20, 100, size)
    times = {"age": np.minimum(onset, lost).round(1), "event": (onset < lost).astype(int)}
    genes = np.where(np.isnan(score), None, "MYH7")
    return pd.DataFrame({"patient": range(size), "gene": genes, "score": score, **times})


def test_training_variants_count_towards_the_gene_but_not_towards_a_call(tmp_path):
    table = cbexp.cohort_odds_ratios(saved(tmp_path, CARRIERS), **SIZES).table
    ratios = table.set_index(["gene", "group"])["odds_ratio"]
    assert set(table["gene"]) == {"MYH7", "TPM1"}
    assert ratios["MYH7", "all variants"] == pytest.approx((51 / 49) / (51 / 149))
    assert ratios["MYH7", "disease-causing"] == pytest.approx((20 / 80) / (10 / 190))


def test_empty_cells_give_an_exact_interval_or_are_not_estimable(tmp_path, cli):
    path = saved(tmp_path, CARRIERS)
    status, out, _ = cli("cohort", "odds-ratios", path, "--cases=100", "--controls=200", "-o=out")
    lines = {" ".join(line.split()[:2]): line for line in out.splitlines()}
    assert status == 0
    assert "0.00 [0.00, 0.16]" in lines["MYH7 benign"]
    assert "∞ [0.83, ∞]" in lines["TPM1 indeterminate"]
    assert "not estimable" in lines["TPM1 benign"]
    assert (tmp_path / "out/figures/odds-ratios-by-gene.png").stat().st_size > 5000


def test_an_allele_frequency_gives_twice_as_many_carriers(tmp_path):
    text = "gene,score,cases,gnomAD_AF\nMYH7,0.95,5,0.01\nMYH7,0.95,0,0.015\n"
    table = cbexp.cohort_odds_ratios(saved(tmp_path, text), **SIZES).table
    assert table["control_carriers"][0] == pytest.approx(10)


def test_a_call_column_is_taken_as_it_stands_unless_a_score_is_named(tmp_path):
    path = saved(tmp_path, "gene,score,call,cadd,cases,controls\nMYH7,0.7,Disease-causing,3,5,2\n")

    def group(**calling):
        table = cbexp.cohort_odds_ratios(path, **SIZES, **calling).table
        return table.loc[table["case_carriers"] > 0, "group"].iloc[-1]

    assert group() == "disease-causing"
    assert group(score="score") == "indeterminate"
    assert group(score="CADD", low=10, high=25) == "benign"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,score,cases,controls\nMYH7,25,1,1\n", "row 2: score is outside 0 to 1"),
        ("gene,score,cases,controls\nMYH7,0.5,0.01,1\n", "row 2: cases is not a number of people"),
        ("gene,score,cases,controls\nMYH7,0.5,1,1\n,0.5,1,1\n", "row 3: the gene is missing"),
        ("gene,score,cases,controls\nMYH7,0.5,101,1\n", "MYH7 has 101 carriers among 100 cases"),
        ("gene,score,cases,gnomAD_AF\nMYH7,0.5,1,0.001\n", "only variants found in cases"),
        ("gene,score,controls\nMYH7,0.5,1\n", "has no column cases"),
        ("gene,score,cases,controls\n", "has no rows"),
    ],
)
def test_a_faulty_carrier_table_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        cbexp.cohort_odds_ratios(saved(tmp_path, text), **SIZES)


def test_survival_agrees_with_scipy_and_leaves_out_unscored_carriers(tmp_path, cli):
    cohort = patients()
    cohort.loc[2, "gene"] = "TTN"
    path = saved(tmp_path, cohort.to_csv(index=False))
    status, out, _ = cli("cohort", "survival", path, "--by=40", "--format=csv", "-o=out")
    table = pd.read_csv(io.StringIO(out)).set_index(["group", "reference"])
    found = table.loc["disease-causing", "genotype-negative"]

    called, negative = (
        stats.CensoredData.right_censored(rows["age"], rows["event"] == 0)
        for rows in (cohort[cohort["score"] > 0.9], cohort[cohort["gene"].isna()])
    )
    assert status == 0
    assert found["log_rank_p"] == pytest.approx(stats.logrank(called, negative).pvalue)
    assert found["risk"] == pytest.approx(stats.ecdf(called).cdf.evaluate(40))
    assert "1 patients whose variant has no call" in (tmp_path / "out/survival.html").read_text()


def test_the_default_time_is_60_unless_that_is_outside_the_times(tmp_path):
    def table_of(cohort):
        return cbexp.cohort_survival(saved(tmp_path, cohort.to_csv(index=False))).table

    followed = patients().rename(columns={"age": "time"})
    assert set(table_of(followed)["by"]) == {60}
    short, long = (table_of(followed.eval(f"time = time * {unit}")) for unit in (0.1, 36500))
    assert short["by"].tolist() == pytest.approx([followed["time"].median() / 10] * len(short))
    assert long["risk"].tolist() == pytest.approx(short["risk"].tolist())


def test_a_spreadsheets_way_of_saving_changes_nothing(tmp_path):
    cohort = patients()
    plain = cbexp.cohort_survival(saved(tmp_path, cohort.to_csv(index=False))).table
    cohort["event"] = cohort["event"].map({1: "Yes", 0: "No"})
    text = cohort.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    other = cbexp.cohort_survival(saved(tmp_path, "HCM registry\n\n" + text, "other.csv")).table
    pd.testing.assert_frame_equal(other, plain)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("event", 2, "event is none of"),
        ("age", -1, "age is negative"),
        ("patient", 0, "this patient"),
    ],
)
def test_a_faulty_patient_is_named_by_row(tmp_path, column, value, message):
    cohort = patients()
    cohort.loc[5, column] = value
    with pytest.raises(InputError, match=f"cohort.csv, row 7: {message}"):
        cbexp.cohort_survival(saved(tmp_path, cohort.to_csv(index=False)))


def test_the_output_never_replaces_the_cohort(tmp_path, cli):
    text = patients().to_csv(index=False)
    path = saved(tmp_path, text, "survival.csv")
    status, _, err = cli("cohort", "survival", path, "-o", tmp_path)
    assert (status, path.read_text()) == (2, text)
    assert "is an input" in err


def test_the_registrys_own_file_gives_the_papers_figures(published_data, tmp_path):
    registry = read_authors_table("cardiomyopathy/2019_share_outcome_genetics.RData")
    path = saved(tmp_path, registry.to_csv(index=False))
    table = cbexp.cohort_survival(path, event="Composite_Overall").table
    groups, pairs = table.groupby("group").first(), table.set_index(["group", "reference"])
    assert groups["patients"].to_dict() == {
        "genotype-negative": 1927, "disease-causing": 430, "indeterminate": 321, "benign": 52,
    }  # fmt: skip
    ratios = pairs.loc["disease-causing", "hazard_ratio"]
    assert ratios[["genotype-negative", "benign"]].round(2).tolist() == [1.97, 1.71]
    assert groups["risk"][["disease-causing", "genotype-negative"]].round(3).tolist() == [
        0.531,
        0.326,
    ]


def test_a_hostile_gene_name_stays_text_in_every_output(tmp_path):
    path = saved(
        tmp_path, "gene,score,cases,controls\n<script>,0.95,5,2\n=1+1,0.95,5,2\n$x_{$,0,1,1\n"
    )
    cbexp.cohort_odds_ratios(path, **SIZES, output="out")
    for name in ("odds-ratios.html", "tables/odds-ratios.tex", "figures/odds-ratios-by-gene.svg"):
        text = (tmp_path / "out" / name).read_text(encoding="utf-8")
        assert "script" in text
        assert "<script" not in text
    for name in ("odds-ratios.csv", "tables/odds-ratios.csv"):
        assert "'=1+1" in set(pd.read_csv(tmp_path / "out" / name)["gene"])


def test_what_predict_writes_is_read_as_it_stands(published_data, tmp_path, cli):
    # Two variants cause Gly716Arg. One of them trained the published model, as did c.1208G>A.
    names = "MYH7 p.Gly716Arg,3,1\nMYH7 c.1208G>A,20,0\nMYH7 p.Arg719Trp,4,2\n"
    path = saved(tmp_path, f"variant,cases,controls\n{names}")
    cli("predict", path, "--model=published/cm", "-o=scored.csv")
    assert len(pd.read_csv("scored.csv")) == 4
    table = cbexp.cohort_odds_ratios("scored.csv", **SIZES).table
    assert table["case_carriers"].tolist() == [27, 4]

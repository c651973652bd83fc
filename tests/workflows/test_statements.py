"""What the terminal, the card and the report say, on a table whose truth is known."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from support import TINY, logged_table

import cbexp
from cbexp.report.comparison import comparison_views
from cbexp.report.holdout_uses import HoldoutUses
from cbexp.stats.metrics import pr_auc
from cbexp.tracking.store import open_store

OWN = (*TINY, "grouping=custom", "grouping.label=y", "grouping.id=id", "grouping.split=part")
COMPARED = ("grouping.comparators=[weak,patchy]", "grouping.selection.beat=[]")


def patients(rows=900):
    """`weak` is clearly worse than a model. `patchy` is worse by more, on too few rows to tell."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["strong", "slight", "noise"])
    risk = 2.5 * table["strong"] + 0.4 * table["slight"]
    table["y"] = (rng.random(rows) < expit(risk)).astype(int)
    table["weak"] = expit(risk + rng.normal(0, 2.5, rows))
    table["part"] = np.resize(["train", "train", "train", "test", "abroad"], rows)
    is_scored = table.groupby(["part", "y"]).cumcount() < 4
    table["patchy"] = expit(-risk).where(is_scored)
    return table.assign(id=[f"P{number}" for number in range(rows)])


def answer_of(id):
    html = cbexp.write_report(id).read_text(encoding="utf-8")
    section = html.partition('<section id="the-answer">')[2].partition("</section>")[0]
    return " ".join(unescape(re.sub("<[^>]+>", " ", section)).split())


@pytest.fixture(scope="module")
def swept(new_project):
    with new_project() as folder:
        patients().to_csv("clinic.csv", index=False)
        runs = cbexp.sweep(
            *OWN, *COMPARED, "grouping.path=clinic.csv", "seed=0,1", "training.final=all",
            "thresholds=single", algorithm=["elastic_net", "cart"],
        )  # fmt: skip
    return runs, folder


@pytest.fixture
def runs(swept, monkeypatch):
    monkeypatch.chdir(swept[1])
    return swept[0]


@pytest.fixture
def winner(runs):
    return runs[runs["selected"]].iloc[0]


def views_of(runs):
    return {view.title: view.rows for view in comparison_views(runs)}


def test_the_terminal_shows_the_holdout_of_the_winners_seeds_alone(runs, winner):
    shown = views_of(runs)["Hold-out PR-AUC"]
    assert shown["model"].tolist() == [winner["model"]] * 2
    no_rivals = runs.assign(grouping=runs["algorithm"])
    assert len(views_of(no_rivals)["Hold-out PR-AUC"]) == 4


def test_a_baseline_that_skips_rows_stands_beside_the_model_on_those_rows(runs, winner):
    views = views_of(runs)
    assert "(patchy)" not in set(views["Nested cross-validation"]["model"])
    assert "(weak)" in set(views["Nested cross-validation"]["model"])
    rows = logged_table(winner["run_id"]).query("part == 'cv'").dropna(subset="patchy")
    shown = views["Baselines that score only some rows"]
    assert shown["rows"].tolist() == ["8", "8"]
    assert shown["ROC-AUC"].tolist() == [
        f"{roc_auc_score(rows['label'], rows[column]):.3f}" for column in ("score", "patchy")
    ]
    theirs, ours = (pr_auc(rows["label"], rows[column]) for column in ("patchy", "score"))
    card = cbexp.model_card(winner["run_id"])
    assert f"| Cross-validation | patchy | 8 | {theirs:.3f} | {ours:.3f} |" in card


def test_clearly_ahead_is_not_said_while_one_baseline_is_in_doubt(winner):
    assert 0.03 < winner["cv.weak.pr_auc_lead"] < winner["cv.patchy.pr_auc_lead"]
    answer = answer_of(winner["sweep_id"])
    assert "clearly ahead" not in answer
    assert "the baseline patchy cannot be tested" in answer
    assert "2 configurations have been scored on this hold-out" in answer


def test_the_headline_is_one_sentence_and_the_baselines_follow_it(winner):
    page = cbexp.write_report(winner["sweep_id"]).read_text(encoding="utf-8")
    title, subtitle = re.search(r'"finding">\s*<h3>(.*?)</h3>\s*<p>(.*?)</p>', page).groups()
    assert title.startswith(f"clinic: {winner['model']} wins, ") and not set("(.") & set(title)
    assert "baseline" in subtitle


def test_the_card_names_a_shrunk_calibration(project):
    patients(200).to_csv("a.csv", index=False)
    (run,) = cbexp.run(*OWN, "grouping.path=a.csv", "calibration=shrunk", algorithm="cart").run_id
    assert "calibration: shrunk" in cbexp.model_card(run)


def test_a_losing_run_says_that_it_lost_but_a_winners_second_seed_does_not(runs, winner):
    second_seeds = runs[runs["seed"] == 1].set_index("algorithm")["run_id"]
    loser = second_seeds.drop(winner["algorithm"]).iloc[0]
    assert f"lost to {winner['model']}" in answer_of(loser)
    assert f"lost to {winner['model']}" in cbexp.model_card(loser)
    assert "In its sweep" not in cbexp.model_card(second_seeds[winner["algorithm"]])


def test_the_answer_on_noise_begins_with_chance(winner, tmp_path, monkeypatch):
    assert "than chance" not in answer_of(winner["run_id"])
    monkeypatch.chdir(tmp_path)
    patients().drop(columns=["strong", "slight", "weak", "patchy"]).to_csv("n.csv", index=False)
    (run,) = cbexp.run(*OWN, "grouping.path=n.csv", "algorithm=elastic_net")["run_id"]
    assert "n: not clearly better than chance" in answer_of(run)


def test_the_reason_for_a_choice_names_the_mcc_that_it_quotes(runs, winner):
    tuned = runs.loc[runs["algorithm"] == winner["algorithm"], "cv.tuned_mcc"].mean()
    assert f"highest tuned MCC ({tuned:.3f})" in answer_of(winner["run_id"])


def test_the_answer_says_which_rows_each_figure_is_from(winner):
    answer = answer_of(winner["sweep_id"])
    for part, opening, rows in (
        ("cv", "Cross-validation", "540 training rows"),
        ("holdout", "Hold-out", "180 rows"),
        ("abroad", "External set abroad:", "180 rows"),
    ):
        area = winner[f"{part}.pr_auc"]
        assert re.search(rf"{opening} PR-AUC \(seed 0\) is {area:.3f}( \[.*?\])? on {rows}", answer)


def test_the_card_names_each_fit_and_gives_the_external_set(winner):
    card = cbexp.model_card(winner["run_id"])
    low, high = winner[["holdout.pr_auc_low", "holdout.pr_auc_high"]]
    assert f"{winner['holdout.pr_auc']:.3f} [{low:.3f}, {high:.3f}]" in card
    assert "Trained on 720 rows" in card
    assert "scored by a fit on the 540 training rows" in card
    positives, area = winner[["abroad.n_positive", "abroad.pr_auc"]]
    assert f"| abroad | 180 ({positives:.0f}) | {area:.3f}" in card
    assert "or above, otherwise negative" in card


def test_the_winners_figures_stand_beside_those_with_the_bias_removed(runs, winner):
    plain, corrected = (f"{winner[f'{part}.roc_auc']:.3f}" for part in ("cv", "cv_corrected"))
    shown = views_of(runs)["Nested cross-validation"]
    (place,) = np.flatnonzero(shown["run"].str.endswith("*"))
    assert shown["ROC-AUC"].iloc[place : place + 2].tolist() == [plain, corrected]
    assert re.search(
        rf"ROC-AUC \| {plain} .*?\| {corrected} \|", cbexp.model_card(winner["run_id"])
    )
    assert f"ROC-AUC {corrected}" in answer_of(winner["sweep_id"])


def test_the_decision_curve_is_logged_and_reported(winner):
    curve = logged_table(winner["run_id"], "decision_curve.csv")
    at_20 = curve.query("part == 'holdout' and threshold == 0.2").set_index("method")["net_benefit"]
    rows = logged_table(winner["run_id"]).query("part == 'holdout'")
    worth = np.where(rows["label"], 1, -0.25)
    expected = {name: np.mean(worth * (rows[name] >= 0.2)) for name in ("score", "weak")}
    assert at_20.to_dict() == pytest.approx(expected | {"treat_all": worth.mean(), "treat_none": 0})
    assert f">{at_20['score']:.3f}<" in cbexp.write_report().read_text(encoding="utf-8")


def test_subsets_are_named_as_in_the_table(project):
    table = patients(200).drop(columns=["weak", "patchy"])
    table["आयु"] = np.where(table["noise"] < 0, "<65", "≥65")
    table.to_csv("a.csv", index=False)
    cbexp.run(*OWN, "grouping.path=a.csv", "grouping.strata=['आयु']", algorithm="cart")
    page = unescape(re.sub("<[^>]+>", " ", cbexp.write_report().read_text(encoding="utf-8")))
    for level, rows in table.loc[table["part"] == "test", "आयु"].value_counts().items():
        assert re.search(rf"आयु: {level} +{rows} ", page)


def test_uses_of_a_holdout_are_counted_across_sweeps_and_files(project):
    def uses_after(table, name, *overrides):
        table.to_csv(name, index=False)
        run = cbexp.run(*OWN, f"grouping.path={name}", *overrides, algorithm="cart").iloc[0]
        with open_store() as store:
            return HoldoutUses(store).count(store.get(run["run_id"]))

    table = patients(200).drop(columns=["weak", "patchy"])
    assert uses_after(table, "a.csv") == 1
    assert uses_after(table, "a.csv", "seed=5") == 1
    assert uses_after(table.drop(columns="noise")[::-1], "b.csv") == 2
    assert uses_after(table[:190], "a.csv") == 2
    assert uses_after(table.assign(y=table["y"].to_numpy()[::-1]), "a.csv") == 1
    assert uses_after(table.assign(id="other " + table["id"]), "c.csv") == 1


@pytest.mark.slow
def test_an_ablation_names_the_feature_that_matters_and_not_the_weakest(project):
    patients().drop(columns=["weak", "patchy"]).to_csv("clinic.csv", index=False)
    cbexp.ablate(
        *OWN, "grouping.path=clinic.csv", "ablation=features", "ablation.alone=true",
        "ablation.only=[strong,noise]", "search.outer_folds=5", "search.repeats=2",
        algorithm="elastic_net",
    )  # fmt: skip
    answer = answer_of(None)
    assert "strong matters most" in answer
    assert "the best is only strong" in answer
    assert "only noise" not in answer

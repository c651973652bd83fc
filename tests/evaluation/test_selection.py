import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, log_loss, matthews_corrcoef, roc_auc_score

from cbexp.errors import ConfigError
from cbexp.evaluation.contest import RivalFigures
from cbexp.evaluation.selection import SelectionRule, select

RNG = np.random.default_rng(0)
RISK = RNG.normal(-1.5, 1.2, 2000)
LABELS = (RNG.random(len(RISK)) < expit(RISK)).astype(int)


def blurred(noise, seed=0):
    """The true log odds with noise, shrunk so that they stay about calibrated."""
    noisy = RISK + np.random.default_rng([1, seed]).normal(0, noise, len(RISK))
    return -1.5 + (noisy + 1.5) / (1 + noise**2 / 1.44)


def predictions(margins, threshold=0.3, labels=LABELS, **columns):
    rows = {"id": range(len(labels)), "part": "cv", "repeat": 1, "label": labels}
    calls = {"score": expit(margins), "threshold_high": 0.9, "threshold_mcc": threshold}
    return pd.DataFrame(rows | calls | columns)


def choose(candidates, steady=(), **settings):
    rule = SelectionRule(**settings)
    seeds = [each if isinstance(each, list) else [each] for each in candidates.values()]
    steadiness = {name: int(name in steady) for name in candidates}
    contest = RivalFigures.of(seeds, rule.beat, resample=len(seeds) > 1)
    return select(rule, steadiness, contest, {"MCAP": "M-CAP"})


@pytest.mark.parametrize("theirs", [RISK, -RISK])
def test_the_reason_calls_a_comparator_by_its_title(theirs):
    selection = choose({"only": predictions(blurred(1), MCAP=theirs)}, beat=["MCAP"])
    assert "beats M-CAP on PR-AUC" in selection.reason


def test_a_contests_figures_are_scikit_learns():
    scores = expit(blurred(1))
    observed = RivalFigures.of([[predictions(blurred(1)).sample(frac=1, random_state=0)]]).observed
    assert observed["roc_auc"] == pytest.approx(roc_auc_score(LABELS, scores))
    assert observed["brier"] == pytest.approx(brier_score_loss(LABELS, scores))
    assert observed["log_loss"] == pytest.approx(log_loss(LABELS, scores))
    assert observed["tuned_mcc"] == pytest.approx(matthews_corrcoef(LABELS, scores >= 0.3))


def test_overconfidence_wins_only_by_the_papers_rule():
    field = {"sound": predictions(RISK), "brash": predictions(6 * blurred(1.5) + 7, 0.9)}
    assert choose(field).winner == "sound"
    assert choose(field, rule="paper").winner == "brash"


def test_a_higher_mcc_never_wins_over_clearly_better_ranking_and_probabilities():
    field = {"sound": predictions(RISK, threshold=0.8), "lucky": predictions(blurred(1))}
    selection = choose(field)
    assert selection.winner == "sound"
    assert "but sound is clearly better in both ROC-AUC and Brier score" in selection.reason


def test_the_steadier_algorithm_wins_a_tie_and_only_a_tie():
    tie = {"a": predictions(RISK, threshold=0.3), "b": predictions(RISK, threshold=0.305)}
    for name in tie:
        assert choose(tie, steady=[name]).winner == name
    unequal = {"linear": predictions(blurred(1.5)), "trees": predictions(RISK)}
    assert choose(unequal, steady=["linear"]).winner == "trees"


@pytest.mark.parametrize("loss", ["brier", "log_loss"])
def test_a_loss_is_minimised(loss):
    field = {"shifted": predictions(RISK + 2, 0.76), "calibrated": predictions(blurred(0.5))}
    assert choose(field, maximise="roc_auc").winner == "shifted"
    selection = choose(field, steady=["shifted"], maximise=loss)
    assert selection.winner == "calibrated"
    assert "lowest" in selection.reason


def test_a_model_must_beat_the_comparators_on_the_rows_that_they_score():
    tool = np.where(np.arange(len(RISK)) % 2, blurred(0.8, 5), np.nan)
    field = {"a": predictions(blurred(3), tool=tool), "b": predictions(blurred(2), tool=tool)}
    selection = choose(field, beat=["tool"])
    assert selection.winner is None
    assert "no model beats tool on PR-AUC. The nearest, b, trails by" in selection.reason
    selection = choose(field | {"c": predictions(RISK, tool=tool)}, beat=["tool"])
    assert selection.reason.startswith("Only c beats tool")


def test_one_lucky_seed_does_not_win():
    uneven, even = [predictions(RISK), predictions(blurred(4))], [predictions(blurred(0.5))] * 2
    assert choose({"uneven": uneven, "even": even}).winner == "even"


def test_the_holdout_is_not_read():
    holdout = predictions(20.0 * LABELS - 10).assign(part="holdout", repeat=None)
    field = {"a": pd.concat([predictions(blurred(3)), holdout]), "b": predictions(RISK)}
    assert choose(field).winner == "b"


def test_the_best_of_many_useless_models_is_corrected_to_chance():
    rng = np.random.default_rng(1)
    claimed, corrected = [], []
    for _ in range(12):
        labels = rng.integers(0, 2, 120)
        field = {f"m{n}": predictions(rng.normal(0, 0.2, 120), 0.5, labels) for n in range(12)}
        selection = choose(field, maximise="roc_auc")
        claimed.append(roc_auc_score(labels, field[selection.winner]["score"]))
        corrected.append(selection.corrected["roc_auc"])
    assert np.mean(claimed) > 0.57
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.03)


def test_a_winner_beyond_doubt_needs_no_correction():
    selection = choose({"a": predictions(RISK), "b": predictions(blurred(4))})
    assert selection.corrected["roc_auc"] == pytest.approx(roc_auc_score(LABELS, RISK))
    assert not choose({"a": predictions(RISK)}).corrected


@pytest.mark.parametrize("bad", [{"maximise": "accuracy"}, {"rule": "best"}])
def test_an_unknown_rule_is_refused(bad):
    with pytest.raises(ConfigError, match="must be one of"):
        SelectionRule.of(bad)

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from cbexp.algorithms.ensemble import Ensemble
from cbexp.algorithms.lightgbm import LightGBM


def test_the_score_is_the_mean_log_odds_on_clipped_features(problem):
    features, labels, unseen, _ = problem
    members = {"linear": LogisticRegression(C=0.1), "kernel": SVC(), "removed": None}
    scores = Ensemble(members, clip=1.5).fit(features, labels).predict_proba(unseen)[:, 1]
    margins = [
        member.fit(features.clip(-1.5, 1.5), labels).decision_function(unseen.clip(-1.5, 1.5))
        for member in (LogisticRegression(C=0.1), SVC())
    ]
    assert scores == pytest.approx(expit(np.mean(margins, axis=0)))


@pytest.mark.parametrize(("column", "direction"), [(0, 1), (3, -1)])
def test_marginal_constraints_follow_each_features_correlation(problem, column, direction):
    features, labels, unseen, _ = problem
    labels = np.where(direction * features[:, column] > 1.6, 0, labels)  # The trend turns back.
    rows = np.repeat(unseen, 30, axis=0)
    rows[:, column] = np.tile(np.linspace(-2.5, 2.5, 30), len(unseen))

    def steps(**options):
        trees = {"trees": LightGBM(min_child_samples=3, **options)}
        scores = Ensemble(trees, random_state=0).fit(features, labels).predict_proba(rows)[:, 1]
        return direction * np.diff(scores.reshape(-1, 30))

    constrained = steps(monotone_constraints="marginal")
    assert steps().min() < 0 <= constrained.min() < constrained.max()


def test_an_ensemble_without_members_is_refused(problem):
    with pytest.raises(ValueError, match="at least one member"):
        Ensemble({"removed": None}).fit(*problem[:2])

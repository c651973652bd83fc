"""Each of the other algorithms against an independent implementation."""

import numpy as np
import pytest
from scipy.special import ndtr
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from cbexp.algorithms.bart import Bart
from cbexp.algorithms.elastic_net import ElasticNet, ElasticNetCV
from cbexp.algorithms.gbm import GradientBoosting
from cbexp.algorithms.knn import NearestNeighbours, rank_weights
from cbexp.algorithms.lightgbm import LightGBM
from cbexp.algorithms.protocol import raw_scores
from cbexp.algorithms.random_forest import RandomForest
from cbexp.algorithms.svm import Svm
from cbexp.algorithms.xgboost import XGBoost


def gaps(ours, theirs, problem):
    features, labels, unseen, _ = problem
    first, second = (raw_scores(model.fit(features, labels), unseen) for model in (ours, theirs))
    return np.abs(first - second)


@pytest.mark.parametrize("max_depth", [1, 3])
def test_gbm_without_sampling(problem, max_depth):
    shared = {"n_estimators": 40, "learning_rate": 0.2, "max_depth": max_depth, "subsample": 1.0}
    theirs = ensemble.GradientBoostingClassifier(min_samples_leaf=10, random_state=0, **shared)
    features, labels, *_ = problem  # Tied cuts agree on the training rows only.
    assert gaps(GradientBoosting(**shared), theirs, (features, labels) * 2).max() < 1e-9


def test_gbm_converges_where_a_full_newton_step_overshoots():
    flagged, labels = (np.arange(400) < 10)[:, None], np.isin(np.arange(400), [*range(8), 399])
    fitted = GradientBoosting(50, learning_rate=0.9, subsample=1.0).fit(flagged, labels)
    assert raw_scores(fitted, [[1], [0]]) == pytest.approx([8 / 10, 1 / 390], rel=1e-3)


# With larger leaves, scikit-learn's extra trees stop at a random cut that is refused; ours redraw.
@pytest.mark.parametrize(("extra_trees", "min_leaf"), [(False, 2), (True, 1)])
def test_forest_within_sampling_noise(problem, extra_trees, min_leaf):
    kind = ensemble.ExtraTreesClassifier if extra_trees else ensemble.RandomForestClassifier
    theirs = kind(500, max_features=3, min_samples_leaf=min_leaf, bootstrap=True, random_state=0)
    ours = RandomForest(5000, 3, min_leaf=min_leaf, extra_trees=extra_trees, random_state=0)
    assert gaps(ours, theirs, problem).mean() < 0.02


def test_a_forest_tree_on_all_of_many_rows_memorises_them():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(40_000, 3)), rng.integers(2, size=40_000)
    tree = RandomForest(1, bootstrap=False, subsample=1.0, random_state=0).fit(features, labels)
    assert (tree.predict(features) == labels).all()


@pytest.mark.parametrize(("l1_ratio", "step"), [(0.0, 90), (0.3, 20), (1.0, 50)])
def test_elastic_net(problem, l1_ratio, step):
    features, labels, *_ = problem
    ours = ElasticNet(l1_ratio, step, tolerance=1e-14).fit(features, labels)
    cost = 1 / (ours.penalty_ * len(labels))
    theirs = LogisticRegression(C=cost, l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=9999)
    np.testing.assert_allclose(ours.coef_, theirs.fit(features, labels).coef_[0], atol=1e-5)
    assert gaps(ElasticNet(l1_ratio, step), theirs, problem).max() < 2e-3


def test_the_path_starts_where_the_first_feature_enters(problem):
    first, second = (ElasticNet(0.5, step).fit(*problem[:2]).coef_ for step in (1, 2))
    assert np.abs(first).max() < 1e-12 < np.abs(second).max()


def test_elastic_net_takes_the_one_standard_error_penalty(problem):
    features, labels, *_ = problem
    ours = ElasticNetCV(1.0, n_folds=4, random_state=0).fit(features, labels)
    penalties = ElasticNet(1.0, 1).fit(features, labels).penalty_ * np.geomspace(1, 1e-4, 100)[:60]
    folds = np.random.default_rng(0).permutation(len(labels)) % 4
    losses = np.empty((4, len(penalties)))
    for fold in range(4):
        model = LogisticRegression(
            l1_ratio=1, solver="saga", tol=1e-5, max_iter=9999, warm_start=True
        )
        for step, penalty in enumerate(penalties):
            model.set_params(C=1 / (penalty * 120), random_state=0)
            model.fit(features[folds != fold], labels[folds != fold])
            scores = model.predict_proba(features[folds == fold])
            losses[fold, step] = log_loss(labels[folds == fold], scores)
    mean, error = losses.mean(axis=0), losses.std(axis=0, ddof=1) / 2
    assert ours.penalty_ == pytest.approx(penalties[mean <= (mean + error)[mean.argmin()]].max())


def test_rank_weights_are_linear_in_two_dimensions():
    np.testing.assert_allclose(rank_weights(4, 2), np.array([7, 5, 3, 1]) / 16)


def test_knn_ranks_tied_rows_as_a_stable_sort_does():
    rng = np.random.default_rng(0)
    rows, labels = rng.integers(3, size=(200, 3)), rng.integers(2, size=200)
    order = ((rows[:30, None] - rows) ** 2).sum(axis=2).argsort(axis=1, kind="stable")
    found = NearestNeighbours(15).fit(rows, labels).predict_proba(rows[:30])[:, 1]
    assert found == pytest.approx(labels[order[:, :15]] @ rank_weights(15, 3))


def test_knn(problem):
    theirs = KNeighborsClassifier(15, weights=lambda d: np.tile(rank_weights(15, 9), (len(d), 1)))
    assert gaps(NearestNeighbours(15), theirs, problem).max() < 1e-12


def test_svm(problem):
    assert gaps(Svm(C=3.0, gamma=0.9), SVC(C=3.0, gamma=0.1), problem).max() < 1e-3


def test_xgboost(problem):
    from xgboost import XGBClassifier

    shared = {"n_estimators": 20, "learning_rate": 0.2, "max_depth": 3, "max_bin": 32}
    assert gaps(XGBoost(**shared), XGBClassifier(n_jobs=1, **shared), problem).max() == 0


def test_lightgbm(problem):
    from lightgbm import LGBMClassifier

    shared = {"n_estimators": 20, "num_leaves": 5, "min_child_samples": 8, "max_bin": 31}
    theirs = LGBMClassifier(n_jobs=1, verbosity=-1, **shared)
    assert gaps(LightGBM(**shared), theirs, problem).max() < 1e-12


def test_bart_within_the_noise_of_stochtrees_own_chain(problem):
    stochtree = pytest.importorskip("stochtree")
    features, labels, unseen, _ = problem
    theirs = stochtree.BARTModel()
    probit = stochtree.OutcomeModel(outcome="binary", link="probit")
    theirs.sample(
        features,
        labels,
        X_test=unseen,
        num_gfr=0,
        num_burnin=200,
        num_mcmc=1500,
        general_params={"outcome_model": probit, "sample_sigma2_global": False, "random_seed": 0},
        mean_forest_params={
            "num_trees": 30,
            "sigma2_leaf_init": 2.25 / 30,
            "sample_sigma2_leaf": False,
        },
    )
    ours = Bart(30, burn_in=200, n_draws=300, random_state=0).fit(features, labels)
    assert np.abs(raw_scores(ours, unseen) - ndtr(theirs.y_hat_test).mean(axis=1)).mean() < 0.03

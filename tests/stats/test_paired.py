import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from cbexp.stats import metrics
from cbexp.stats.bootstrap import bootstrap_interval
from cbexp.stats.paired import delong_test, paired_interval, permutation_test


def rivals(size, seed=0, gaps=(1.5, 0.8)):
    """Two correlated scores, rounded so that they have ties."""
    rng = np.random.default_rng(seed)
    labels, common = np.arange(size) % 2, rng.normal(size=size)
    return labels, *((gap * labels + common + rng.normal(size=size)).round(1) for gap in gaps)


@pytest.mark.parametrize(
    ("metric", "peer"),
    [(metrics.roc_auc, roc_auc_score), (metrics.average_precision, average_precision_score)],
)
def test_permutation_test_agrees_with_enumerating_every_swap(metric, peer):
    labels, ours, theirs = rivals(8, seed=3)
    leads = [
        peer(labels, np.where(swap, theirs, ours)) - peer(labels, np.where(swap, ours, theirs))
        for swap in itertools.product([False, True], repeat=8)
    ]
    exact = np.mean(np.array(leads) >= leads[0] - 1e-12)
    assert 0.02 < exact < 0.98
    assert permutation_test(metric, labels, ours, theirs) == pytest.approx(exact, abs=0.015)


def test_permutation_test_of_accuracy_is_the_sign_test():
    labels, ours, theirs = rivals(120)

    def accuracy_and_error(labels, scores, weights):
        right = metrics.call_metrics(labels, scores, 0.55, 0.55, weights)["overall_accuracy"]
        return np.stack([right, 1 - right])

    won = ((ours > 0.55) == labels).astype(int) - ((theirs > 0.55) == labels)
    expected = [
        stats.binomtest((won > 0).sum(), (won != 0).sum(), alternative=side).pvalue
        for side in ("greater", "less")
    ]
    p_values = permutation_test(accuracy_and_error, labels, ours, theirs)
    assert p_values == pytest.approx(expected, abs=0.012)


def test_a_score_is_no_better_than_itself():
    labels, ours, _ = rivals(40)
    assert permutation_test(metrics.pr_auc, labels, ours, ours, swaps=200) == 1
    assert delong_test(labels, ours, ours)[1] == 1


def test_one_class_gives_no_p_value():
    labels, ours, theirs = np.ones(10), np.arange(10.0), np.ones(10)
    assert np.isnan(permutation_test(metrics.pr_auc, labels, ours, theirs, swaps=50))
    assert np.isnan(delong_test(labels, ours, theirs)[1])


def test_delong_equals_the_definition_over_all_pairs():
    labels, ours, theirs = rivals(90)

    def wins(scores):
        return (np.sign(scores[labels == 1, None] - scores[labels == 0]) + 1) / 2

    kernels = np.stack([wins(ours), wins(theirs)])
    covariance = np.cov(kernels.mean(2)) / 45 + np.cov(kernels.mean(1)) / 45
    error = np.sqrt(covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1])
    lead = roc_auc_score(labels, ours) - roc_auc_score(labels, theirs)

    difference, p_value = delong_test(labels, ours, theirs)
    assert difference.estimate == pytest.approx(lead)
    assert difference.high == pytest.approx(lead + 1.959964 * error)
    assert p_value == pytest.approx(2 * stats.norm.sf(abs(lead) / error))


def test_bootstrap_interval_agrees_with_scipy():
    labels, scores, _ = rivals(200)

    def roc_auc(positives, negatives, axis):
        return stats.mannwhitneyu(positives, negatives, axis=axis).statistic / 100**2

    classes = scores[labels == 1], scores[labels == 0]
    peer = stats.bootstrap(classes, roc_auc, n_resamples=2000, method="percentile", rng=0)
    interval = bootstrap_interval(
        lambda weights: metrics.roc_auc(labels, scores, weights), labels, resamples=4000
    )
    assert interval == pytest.approx(tuple(peer.confidence_interval), abs=0.006)


def test_paired_interval_agrees_with_delong_on_many_rows():
    labels, ours, theirs = rivals(600)
    expected, _ = delong_test(labels, ours, theirs)
    found = paired_interval(metrics.roc_auc, labels, ours, theirs, resamples=2000)
    assert vars(found) == pytest.approx(vars(expected), abs=0.004)


def test_repeating_the_same_scores_does_not_narrow_the_interval():
    labels, ours, theirs = rivals(60)
    once = paired_interval(metrics.pr_auc, labels, ours, theirs)
    thrice = paired_interval(metrics.pr_auc, labels, np.tile(ours, (3, 1)), theirs)
    assert vars(thrice) == pytest.approx(vars(once))


@pytest.mark.parametrize("metric", metrics.RANKING.values())
def test_many_weightings_at_once_equal_repeating_the_rows(metric):
    labels, scores, _ = rivals(30)
    weights = np.random.default_rng(0).integers(3, size=(40, 30))
    weights[0], weights[1] = labels, 1 - labels
    repeated = [metric(labels.repeat(row), scores.repeat(row)) for row in weights]
    assert metric(labels, scores, weights) == pytest.approx(repeated, nan_ok=True)

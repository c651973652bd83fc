import numpy as np
import pytest
from scipy import optimize, stats

from cbexp.stats.odds import odds_ratio
from cbexp.stats.prevalence import predictive_values, share_in_cases, share_in_population
from cbexp.stats.survival import FollowUp, hazard_ratios, log_rank

# Freireich's leukaemia trial, as in Cox 1972: weeks of remission on 6-MP and on placebo.
TREATED = FollowUp(
    np.array([6, 6, 6, 7, 10, 13, 16, 22, 23, 6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35.0]),
    np.repeat([1, 0], [9, 12]),
)
PLACEBO = FollowUp(
    np.array([1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23.0]),
    np.ones(21, dtype=int),
)


def censored(group):
    return stats.CensoredData.right_censored(group.times, group.events == 0)


def test_kaplan_meier_and_log_rank_agree_with_scipy():
    curve = TREATED.kaplan_meier()
    assert curve["survival"].to_numpy() == pytest.approx(
        stats.ecdf(censored(TREATED)).sf.evaluate(curve["time"])
    )
    expected = stats.logrank(censored(TREATED), censored(PLACEBO)).pvalue
    assert log_rank(TREATED, PLACEBO) == pytest.approx(expected)


def test_risk_has_greenwoods_interval_on_the_log_scale():
    spread = np.exp(1.959964 * np.sqrt(3 / (21 * 18)))
    assert TREATED.risk_by(6.5) == pytest.approx((3 / 21, 0, 1 - 18 / 21 / spread))


def test_risk_is_unknown_past_the_last_follow_up():
    assert np.isnan(TREATED.risk_by(36)).all()
    assert PLACEBO.risk_by(36)[0] == 1


def test_hazard_ratio_maximises_efrons_likelihood():
    times = np.append(PLACEBO.times, TREATED.times)
    events, member = np.append(PLACEBO.events, TREATED.events) == 1, np.repeat([1, 0], 21)

    def loss(beta):
        risk, total = np.exp(beta * member), -beta * member[events].sum()
        for time in set(times[events]):
            tied = risk[events & (times == time)]
            shares = np.arange(len(tied)) / len(tied)
            total += np.log(risk[times >= time].sum() - shares * tied.sum()).sum()
        return total

    beta = optimize.minimize_scalar(loss).x
    error = ((loss(beta + 1e-3) - 2 * loss(beta) + loss(beta - 1e-3)) / 1e-6) ** -0.5
    found = hazard_ratios([PLACEBO, TREATED])[0, 1]
    assert (found.estimate, found.low) == pytest.approx(np.exp([beta, beta - 1.96 * error]), 1e-3)


def test_a_group_without_events_has_no_hazard_ratio():
    quiet = FollowUp(np.array([30.0, 40.0]), np.zeros(2, dtype=int))
    ratios = hazard_ratios([quiet, PLACEBO, TREATED])
    assert np.isnan(ratios[0, 1].estimate)
    assert ratios[1, 2] == hazard_ratios([PLACEBO, TREATED])[0, 1]
    assert log_rank(quiet, PLACEBO) < 0.05
    assert np.isnan(log_rank(quiet, quiet))
    assert quiet.risk_by(35) == pytest.approx((0, np.nan, np.nan), nan_ok=True)


def test_odds_ratio_has_woolfs_interval():
    found = odds_ratio(20, 100, 10, 200)
    margin = 1.959964 * np.sqrt(1 / 20 + 1 / 80 + 1 / 10 + 1 / 190)
    assert (found.estimate, found.low, found.high) == pytest.approx(
        4.75 * np.exp([0, -margin, margin])
    )


def test_an_empty_cell_gives_an_exact_one_sided_bound():
    none_in_cases = odds_ratio(0, 6327, 10, 138_632)
    assert (none_in_cases.estimate, none_in_cases.low) == (0, 0)
    at_bound = stats.nchypergeom_fisher(6327 + 138_632, 6327, 10, none_in_cases.high)
    assert at_bound.pmf(0) == pytest.approx(0.025)
    none_in_controls = odds_ratio(5, 100, 0, 1000)
    assert none_in_controls.estimate == none_in_controls.high == np.inf
    assert 1 < none_in_controls.low < 20


def test_no_carrier_at_all_is_not_estimable():
    assert odds_ratio(0, 100, 0, 1000).method == "not estimable"


def test_predictive_values_follow_bayes_rule():
    labels = np.repeat([1, 0], 10)
    scores = np.repeat([0.95, 0.5, 0.05, 0.95, 0.5, 0.05], [7, 2, 1, 2, 3, 5])
    assert predictive_values(labels, scores, 0.01) == pytest.approx(
        (0.007 / (0.007 + 0.2 * 0.99), 0.495 / (0.495 + 0.001))
    )


def test_the_papers_shares_follow_from_its_burdens():
    assert share_in_cases(0.27, 0.11) == pytest.approx(0.60, abs=0.01)
    assert share_in_population(0.27, 0.11, 0.006) == pytest.approx(0.01, abs=0.002)

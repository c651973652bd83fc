import numpy as np
import pytest

from cbexp.errors import ConfigError
from cbexp.model.thresholds import NO_HIGH_BAND, NO_LOW_BAND, ThresholdRule, Thresholds

LEARNED = ThresholdRule(precision=0.9, max_missed=0.03)


def merit(scores, labels, low, high):
    """Calls and right calls of a pair of bands, or None if the pair breaks a rule."""
    lows, highs = labels[scores <= low], labels[scores >= high]
    for right in (1 - lows, highs):
        if len(right) and (len(right) < 10 or 10 * right.sum() < 9 * len(right)):
            return None
    if low >= high or 100 * lows.sum() > 3 * labels.sum():
        return None
    return len(lows) + len(highs), (1 - lows).sum() + highs.sum()


@pytest.mark.parametrize("gap", [0, 1, 2, 3, 4, 8])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.85])
def test_learned_bands_are_the_widest_of_all_pairs(gap, share):
    rng = np.random.default_rng(gap)
    labels = (rng.random(150) < share).astype(int)
    scores = (1 / (1 + np.exp(-rng.normal(gap * (labels - 0.5))))).round(2)
    cuts = [NO_LOW_BAND, *np.unique(scores), NO_HIGH_BAND]
    best = max(filter(None, (merit(scores, labels, low, high) for low in cuts for high in cuts)))
    learned = LEARNED.fit(scores, labels)
    assert merit(scores, labels, learned.low, learned.high) == best


def test_scores_without_signal_make_no_confident_call():
    learned = LEARNED.fit(np.linspace(0, 1, 200), np.arange(200) % 2)
    assert (learned.bands(np.array([0.0, 0.5, 1.0])) == 1).all()
    assert str(learned) == "learned: no low band, no high band"


def test_fixed_thresholds_ignore_the_scores_and_say_so():
    fixed = ThresholdRule().fit(np.array([0.4, 0.6]), np.array([0, 1]))
    assert fixed == Thresholds(0.1, 0.9)
    assert fixed.bands(np.array([0.1, 0.11, 0.89, 0.9])).tolist() == [0, 1, 1, 2]
    assert str(fixed) == "fixed: low <= 0.1, high >= 0.9"


@pytest.mark.parametrize("bad", [{"precision": 90}, {"max_missed": 3}, {"low": 0.9, "high": 0.1}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(ConfigError, match=next(iter(bad))):
        ThresholdRule(**bad)

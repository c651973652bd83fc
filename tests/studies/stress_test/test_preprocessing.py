import numpy as np
import pytest
from scipy import signal

from cbexp.errors import ConfigError
from cbexp.studies.stress_test.signal.kernels import (
    outer_percentiles,
    running_median,
    savitzky_golay,
)
from cbexp.studies.stress_test.signal.preprocessing import preprocess
from cbexp.studies.stress_test.signal.warping import align, warping_path

NOISE = np.random.default_rng(0).normal(size=20_001)
WANDERING = NOISE + NOISE.cumsum() / 10
SPIKED = np.where(np.arange(5000) % 700, NOISE[:5000], 1e9)


@pytest.mark.parametrize("width", [1, 3, 101, 601])
@pytest.mark.parametrize(
    "lead", [WANDERING, NOISE.round(), np.zeros(700), NOISE[:2404], SPIKED, np.arange(5000.0)]
)
def test_running_median_equals_scipy(lead, width):
    np.testing.assert_array_equal(running_median(lead, width), signal.medfilt(lead, width))


@pytest.mark.parametrize("lead", [WANDERING, NOISE.round(), np.zeros(700), np.arange(9000.0)])
def test_outer_percentiles_equal_numpy(lead):
    np.testing.assert_allclose(outer_percentiles(lead, 0.05), np.percentile(lead, (0.05, 99.95)))


def test_savitzky_golay_equals_scipy_up_to_the_edges():
    expected = signal.savgol_filter(WANDERING, 51, 8)
    np.testing.assert_allclose(savitzky_golay(WANDERING, 51, 8), expected, atol=1e-8)


@pytest.mark.parametrize(("rate", "widths"), [(500, (101, 301)), (1000, (201, 601))])
def test_published_pipeline_equals_plain_scipy(rate, widths):
    lead = signal.sosfilt(signal.butter(4, (0.05, 150), "band", fs=rate, output="sos"), WANDERING)
    lead -= signal.medfilt(signal.medfilt(lead, widths[0]), widths[1])
    lead = signal.savgol_filter(lead, 51, 8)
    lead = np.clip(lead, *np.percentile(lead, (0.05, 99.95)))
    expected = lead if rate == 500 else signal.decimate(lead, 2)
    np.testing.assert_allclose(preprocess(WANDERING, rate), expected, atol=1e-8)


def test_steps_switch_off_and_keep_the_published_order():
    np.testing.assert_array_equal(preprocess(NOISE, 500, "raw"), NOISE)
    smooth = signal.savgol_filter(NOISE, 51, 8)
    expected = np.clip(smooth, *np.percentile(smooth, (0.05, 99.95)))
    np.testing.assert_allclose(preprocess(NOISE, 500, "clip+smooth"), expected, atol=1e-8)


@pytest.mark.parametrize("rate", [100, 257, 360, 2000])
def test_other_rates_come_out_at_500_hz(rate):
    lead = preprocess(np.sin(2 * np.pi * 3 * np.arange(10 * rate) / rate), rate, "raw")
    expected = np.sin(2 * np.pi * 3 * np.arange(5000) / 500)
    np.testing.assert_allclose(lead[50:-50], expected[50:-50], atol=0.005)


def test_unknown_step_is_refused():
    with pytest.raises(ConfigError, match=r"bandpass\+notch.*paper, raw"):
        preprocess(NOISE, 500, "bandpass+notch")


def test_warping_path_is_the_cheapest_of_all():
    def cheapest(first, second):
        if not len(first) or not len(second):
            return np.inf if len(first) or len(second) else 0
        rests = [(first[1:], second[1:]), (first[1:], second), (first, second[1:])]
        return (first[0] - second[0]) ** 2 + min(cheapest(*rest) for rest in rests)

    for first, second in NOISE[:120].reshape(10, 2, 6):
        rows, columns = warping_path(first, second, 6).T
        assert ((first[rows] - second[columns]) ** 2).sum() == pytest.approx(
            cheapest(first, second)
        )


def test_aligned_mean_keeps_a_peak_that_the_plain_mean_blurs():
    beats = np.exp(-0.5 * ((np.arange(80) - np.arange(34, 47, 2)[:, None]) / 2) ** 2)
    assert beats.mean(axis=0).max() < 0.4
    assert align(beats, 10).mean(axis=0).max() > 0.6

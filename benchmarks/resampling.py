"""The permutation test and the bootstrap, beside plain loops over scikit-learn's metrics.

    python benchmarks/resampling.py

The loops run a twentieth of the draws, and their time is multiplied by twenty.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from cbexp.stats import metrics
from cbexp.stats.paired import paired_interval, permutation_test

SWAPS, RESAMPLES, SHARE = 10_000, 1_000, 20
PEERS = {
    metrics.pr_auc: average_precision_score,
    metrics.roc_auc: roc_auc_score,
    metrics.brier: brier_score_loss,
}
rng = np.random.default_rng(0)


def seconds(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def swap_loop(peer: Callable, labels: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> list:
    return [
        peer(labels, np.where(swap, theirs, ours)) - peer(labels, np.where(swap, ours, theirs))
        for swap in rng.random((SWAPS // SHARE, len(labels))) < 0.5
    ]


def resample_loop(peer: Callable, labels: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> list:
    return [
        peer(labels[rows], ours[rows]) - peer(labels[rows], theirs[rows])
        for rows in rng.integers(len(labels), size=(RESAMPLES // SHARE, len(labels)))
    ]


if __name__ == "__main__":
    for size in (218, 1452):
        labels = np.arange(size) % 2
        data = (labels, *((labels + 2 * rng.random((2, size))) / 3))
        for method, loop in ((permutation_test, swap_loop), (paired_interval, resample_loop)):
            for metric, peer in PEERS.items():
                ours = seconds(partial(method, metric, *data))
                plain = SHARE * seconds(partial(loop, peer, *data))
                print(
                    f"{size:>5} rows  {method.__name__:<17}{metric.__name__:<8}"
                    f"{ours:7.3f} s against {plain:5.1f} s: {plain / ours:4.0f}x"
                )

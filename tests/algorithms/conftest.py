import numpy as np
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def problem():
    """Training rows, labels, and the same for validation; with ties, a flag and a constant."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(260, 9))
    features[:, 3] = features[:, 3].round()
    features[:, 4] = features[:, 4] > 0.5
    features[:, 8] = 0
    margin = 2.5 * features[:, 0] - 1.5 * features[:, 3] + features[:, 1] * features[:, 2]
    labels = (rng.random(260) < expit(margin)).astype(int)
    return features[:160], labels[:160], features[160:], labels[160:]

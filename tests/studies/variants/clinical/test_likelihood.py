import numpy as np
import pandas as pd
import pytest

from cbexp.studies.variants.clinical.likelihood import (
    STRENGTHS,
    EvidenceThresholds,
    evidence_thresholds,
)

NO_EVIDENCE = EvidenceThresholds({}, {})


def test_revels_published_thresholds_are_recovered_on_clinvar(shared_data):
    table = pd.read_csv(shared_data / "extras" / "clinvar2019_other_genes.csv.gz")
    table = table.dropna(subset="REVEL_score")
    labels = table["clnsig"].str.contains("athogenic").to_numpy(dtype=int)
    found = evidence_thresholds(table["REVEL_score"].to_numpy(), labels)
    pathogenic = {"supporting": 0.644, "moderate": 0.773, "strong": 0.932}
    benign = {"supporting": 0.290, "moderate": 0.183, "strong": 0.016}
    assert found.pathogenic == pytest.approx(pathogenic, abs=0.05)
    assert found.benign == pytest.approx(benign, abs=0.05)


def test_thresholds_lie_just_beyond_those_of_a_known_likelihood_ratio():
    labels = (np.arange(20_000) % 3 == 0).astype(int)
    scores = np.random.default_rng(0).normal(2 * labels - 1)  # The log ratio is 2 * score.
    found = evidence_thresholds(scores, labels)
    for name in ("supporting", "moderate"):
        exact = np.log(STRENGTHS[name]) / 2
        assert exact < found.pathogenic[name] < exact + 0.45
        assert exact < -found.benign[name] < exact + 0.45


def test_a_few_hundred_perfectly_ranked_rows_do_not_support_very_strong_evidence():
    found = evidence_thresholds(np.arange(300.0), np.repeat([0, 1], 150))
    assert "moderate" in found.pathogenic
    assert "very_strong" not in found.pathogenic | found.benign


def test_noise_or_too_few_rows_support_nothing():
    assert evidence_thresholds(np.arange(400.0), np.arange(400) % 2) == NO_EVIDENCE
    assert evidence_thresholds(np.arange(98.0), np.repeat([0, 1], 49)) == NO_EVIDENCE

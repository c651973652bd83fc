from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from cbexp.dataset import Batch
from cbexp.errors import ConfigError, InputError
from cbexp.model.calibration import Calibrator
from cbexp.model.chain import Model
from cbexp.model.storage import StoredModel
from cbexp.model.thresholds import Thresholds
from cbexp.studies.variants.clinical.acmg_columns import AcmgColumns, EvidenceScale
from cbexp.studies.variants.clinical.likelihood import (
    STRENGTHS,
    EvidenceThresholds,
    evidence_thresholds,
)
from cbexp.workflows.posterior import Posterior

CALLS = ("benign", "indeterminate", "disease-causing")


def training(gap):
    """Half pathogenic. MYH7 is mostly so and scores high; SCN5A is the reverse; PLN is small."""
    labels = np.repeat([0, 1, 0, 1, 0, 1], [40, 260, 260, 40, 4, 4])
    genes = np.repeat(["MYH7", "SCN5A", "PLN"], [300, 300, 8])
    margins = np.where(genes == "MYH7", 3, -3) + gap * (labels - 0.5)
    scores = expit(np.random.default_rng(0).normal(margins))
    return pd.DataFrame(
        {
            "id": map(str, range(608)),
            "gene": genes,
            "label": labels,
            "score": scores,
            "part": "train",
        }
    )


def stored(call_names=CALLS, gap=3):
    model = Model(None, None, Calibrator(1.1), Thresholds(), [], call_names)
    return StoredModel(model, {}, training(gap))


def batch(rows, given=None, edges=()):
    given = pd.DataFrame(given, index=range(max(rows.index) + 1))
    no_low = None if edges is None else pd.Series("edge", index=edges)
    return Batch(given, given.index + 2, rows, pd.Series(), no_low_call=no_low)


def acmg(model, gene, margin, id="new", edges=(), thresholds=None):
    rows = pd.DataFrame({"gene": [gene], "id": [id]})
    columns = AcmgColumns(model, thresholds or Thresholds(0.001, 0.999))
    return columns(batch(rows, edges=edges), pd.Series([expit(margin)])).iloc[0]


def test_a_score_that_knows_only_the_gene_is_no_evidence():
    rows = training(gap=0.01)
    pooled = evidence_thresholds(rows["score"].to_numpy(), rows["label"].to_numpy())
    assert pooled.pathogenic
    assert pooled.benign
    assert EvidenceScale.fit(rows).thresholds == EvidenceThresholds({}, {})


def test_the_same_score_is_graded_against_its_own_gene():
    model = stored()
    assert acmg(model, "MYH7", 0)["evidence"].startswith("BP4")
    assert acmg(model, "SCN5A", 0)["evidence"] == "PP3_moderate"
    assert acmg(model, "SCN5A", 0)["evidence_status"] == "given"
    assert acmg(model, "MYH7", 3).dropna().tolist() == ["none", "uninformative"]


@pytest.mark.parametrize(
    ("model", "case", "why"),
    [
        (stored(), {"gene": "PLN"}, "PLN has only 4 benign training variants, and 5 are needed"),
        (stored(), {"id": "7"}, "trained on this"),
        (stored(), {"edges": [0]}, "splicing"),
        (stored(), {"edges": None}, "splicing"),
        (stored(), {"thresholds": Thresholds(0.1, 0.4)}, "contradicts the call"),
        (stored(("not DCM-causing", *CALLS[1:])), {}, "syndrome model"),
    ],
)
def test_bp4_is_withheld_where_it_would_mislead(model, case, why):
    result = acmg(model, **{"gene": "MYH7", "margin": 0} | case)
    assert (result["evidence"], result["evidence_status"]) == ("none", "withheld")
    assert result["evidence_note"].startswith("withheld, because ")
    assert why in result["evidence_note"]


def test_another_way_to_a_training_variants_protein_change_gets_no_evidence():
    catalogue = pd.DataFrame(
        [
            ("7", "MYH7", "P1:p.Val205Leu"),
            ("same change", "MYH7", "P1:p.Val205Leu"),
            ("same residue", "MYH7", "P1:p.Val205Met"),
            ("other protein", "SCN5A", "P2:p.Val205Leu"),
        ],
        columns=["id", "gene", "HGVSp"],
    )
    columns = AcmgColumns(stored(), Thresholds(), SimpleNamespace(catalogue=catalogue))
    found = columns(batch(catalogue), pd.Series(expit([6, 6, 6, 0])))
    assert found["evidence_status"].tolist() == ["withheld", "withheld", "given", "given"]
    assert "same protein change" in found["evidence_note"][1]


def test_each_gene_gets_the_evidence_that_its_own_scores_support():
    """With normal margins whose classes lie `gap` apart, the true log ratio is gap * margin."""
    gaps, holds, shared_holds = {"SHARP": 4.0, "USUAL": 3.0, "BLUNT": 2.0}, [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame({"gene": np.repeat(list(gaps), 300), "label": rng.random(900) < 0.7})
        scores = expit(rng.normal(rows["gene"].map(gaps) * (rows["label"] - 0.5)))
        scale = EvidenceScale.fit(rows.astype({"label": int}).assign(score=scores))
        for gene, gap in gaps.items():
            own, centre = scale.by_gene[gene], scale.centres[gene]
            assert "moderate" in own.pathogenic and "moderate" in own.benign
            for found, limits in ((holds, own), (shared_holds, scale.thresholds)):
                for sign, side in ((1, limits.pathogenic), (-1, limits.benign)):
                    found += [
                        sign * gap * (at + centre) >= np.log(STRENGTHS[strength])
                        for strength, at in side.items()
                        if gene == "BLUNT" or found is holds
                    ]
    # The bounds are of 95%. One scale for all genes overstates the bluntest.
    assert np.mean(holds) > 0.9 > np.mean(shared_holds)


def test_an_exon_edge_keeps_its_pp3():
    assert acmg(stored(), "SCN5A", 0, edges=[0])["evidence"] == "PP3_moderate"


def test_overlaps_name_the_criteria_that_share_the_neighbours_labels():
    def variants(*changes):
        return pd.DataFrame(
            {"gene": "CALM2", "id": f"{residue}{base}", "HGVSp": f"p.Lys{residue}Asn"}
            | {"residue": f"CALM1:{residue}", "part": "train", "score": 0.5}
            for residue, base in changes
        )

    known = variants((100, "C"), (105, "C"), (300, "C"), (500, "C"), (500, "G"))
    known = known.assign(label=[1, 1, 1, 0, 1], gene=["CALM1", *["CALM2"] * 3, "MYH7"])
    about = {
        "features": {"neighbours": ["pathogenic_density_3"]},
        "pins": {"genes": {"proteins": {"CALM2": "CALM1"}}},
    }
    columns = AcmgColumns(replace(stored(), about=about, training=known), Thresholds())
    rows = variants((100, "T"), (300, "T"), (310, "T"), (311, "T"), (300, "C"), (500, "T"))
    overlaps = columns(batch(rows), pd.Series(0.5, index=rows.index))["overlaps"]
    assert overlaps.fillna("").tolist() == [
        *(f"do not count {named} again" for named in ("PM1 or PM5", "PM5", "PM1")),
        "",
        "",
        "",
    ]


def posteriors(prior, segregation, given=None):
    rows = pd.DataFrame(index=[0, 2])
    restate = Posterior.of(stored(), prior, segregation)
    return restate(batch(rows, given), pd.Series([0.9, 0.5], index=rows.index))[
        "posterior"
    ].tolist()


def test_the_prior_and_the_segregation_ratio_follow_bayes_rule():
    assert posteriors(0.5, None) == pytest.approx([0.9, 0.5])
    assert posteriors(0.1, None) == pytest.approx([0.5, 0.1])
    assert posteriors(None, 3) == pytest.approx([27 / 28, 0.75])
    assert posteriors(0.1, "lr", {"LR": ["", "unscored", "9"]}) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("cell", ["-1.2", "0", "many"])
def test_a_bad_ratio_is_refused_with_its_row(cell):
    with pytest.raises(InputError, match="row 4"):
        posteriors(None, "lr", {"lr": ["2", "2", cell]})


@pytest.mark.parametrize(
    ("prior", "ratio"), [(0, None), (1, None), (np.nan, None), (None, 0), (None, np.inf)]
)
def test_impossible_priors_and_ratios_are_refused(prior, ratio):
    with pytest.raises(ConfigError, match="must be above 0"):
        Posterior.of(stored(), prior, ratio)


def test_an_overconfident_models_posterior_is_the_true_probability():
    rng = np.random.default_rng(0)
    margins = rng.normal(0, 1.5, 20_000)
    rows = pd.DataFrame({"label": rng.random(len(margins)) < expit(margins)})
    model = stored()
    overconfident = replace(
        model,
        model=replace(model.model, calibrator=Calibrator()),
        training=rows.assign(score=expit(3 * margins), part="train"),
    )
    restate = Posterior.of(overconfident, None, 2)
    scores = pd.Series(expit([3.0, -3.0]), index=[0, 2])
    found = restate(batch(pd.DataFrame(index=scores.index)), scores)["posterior"]
    assert found.tolist() == pytest.approx(expit(np.array([1, -1]) + np.log(2)), abs=0.01)

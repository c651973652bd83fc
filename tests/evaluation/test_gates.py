import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest

from cbexp.config.compose import expand
from cbexp.evaluation.gates import Evidence, Gates
from cbexp.evaluation.succession import Contender, against_champion
from cbexp.stats.metrics import balancing_weights

GATES = Gates(**expand([])[0].values["gates"])
PROVING = GATES.replace(calls_judged="positive")


def predictions(scores, labels, repeats=1, **columns):
    given = {"id": np.arange(len(scores)), "part": "cv", "threshold_low": 0.1}
    given |= {"threshold_high": 0.9, "label": np.asarray(labels, dtype=int), "score": scores}
    rows = pd.DataFrame(given | columns).astype({"id": "str"})
    return pd.concat([rows.assign(repeat=i + 1) for i in range(repeats)])


def evidence(*arguments, **named):
    return Evidence.of([predictions(*arguments, **named)])


def true_risks(size, centre=0.0, spread=1.2, seed=0):
    rng = np.random.default_rng(seed)
    risks = expit(rng.normal(centre, spread, size))
    return risks, rng.random(size) < risks


def failed(verdicts):
    assert all(type(verdict.passed) is bool for verdict in verdicts), "the history is JSON"
    return [verdict.gate for verdict in verdicts if not verdict.passed]


def own_gates(found):
    return [*GATES.beyond_noise(found), GATES.calibration(found), *GATES.calls(found)]


def test_the_config_and_the_class_have_the_same_defaults():
    assert Gates() == GATES


@pytest.mark.parametrize(("size", "centre"), [(300, 0), (2000, -3.5), (50_000, -2)])
def test_true_risks_pass_whatever_the_size_and_balance(size, centre):
    tables = [evidence(*true_risks(size, centre, seed=seed)) for seed in range(100_000 // size)]
    assert np.mean([bool(failed(own_gates(table))) for table in tables]) <= 0.02


def test_a_rare_outcome_needs_no_high_calls():
    verdicts = own_gates(evidence(*true_risks(2000, -3.5)))
    assert not failed(verdicts)
    assert [v.gate for v in verdicts if "calls" in v.gate] == ["negative calls are right"]


def test_precise_calls_on_a_common_outcome_are_no_skill():
    rng = np.random.default_rng(0)
    found = evidence(rng.uniform(0.91, 0.95, 600), rng.random(600) < 0.93)
    assert not failed(PROVING.calls(found))
    assert len(failed(GATES.beyond_noise(found))) == 2


def test_a_good_ranking_must_still_beat_a_constant():
    risks, labels = true_risks(2000, spread=0.5)
    assert failed(GATES.beyond_noise(evidence(expit(6 * logit(risks)), labels))) == [
        "beats a constant score (Brier skill)"
    ]


def test_copies_repeats_and_rivals_make_luck_no_more_convincing():
    risks, labels = true_risks(200, spread=0.45, seed=1)
    bounds = [
        float(GATES.beyond_noise(found, rivals)[0].bound.removeprefix("> "))
        for found, rivals in [
            (evidence(risks, labels), 1),
            (evidence(risks, labels, repeats=5), 1),
            (evidence(risks.repeat(6), labels.repeat(6), cluster=np.arange(200).repeat(6)), 1),
            (evidence(risks, labels), 20),
        ]
    ]
    assert bounds[1:3] == pytest.approx([bounds[0]] * 2, abs=0.002)
    assert bounds[3] > bounds[0] + 0.02


def test_six_visits_of_each_patient_are_judged_as_one():
    risks, labels = true_risks(150, spread=0.3)
    visits = {"scores": risks.repeat(6), "labels": labels.repeat(6)}
    assert "beats chance (ROC-AUC)" not in failed(own_gates(evidence(**visits)))
    clustered = evidence(**visits, cluster=np.arange(150).repeat(6))
    assert "beats chance (ROC-AUC)" in failed(own_gates(clustered))


def test_telling_sites_apart_is_no_skill_within_them():
    rng, site = np.random.default_rng(0), np.arange(900) % 3
    risks = np.array([0.2, 0.5, 0.8])[site]
    table = predictions(risks + rng.normal(0, 0.01, 900), rng.random(900) < risks, site=site)
    assert not failed(GATES.beyond_noise(Evidence.of([table])))
    assert failed(GATES.beyond_noise(Evidence.of([table], "site", "site"))) == [
        "beats chance (ROC-AUC)"
    ]


@pytest.mark.parametrize(
    ("size", "centre", "slope", "shift", "passes"),
    [
        (600, 0, 3, 0, False),
        (600, 0, 0.3, 0, False),
        (3000, -3.5, 1, 0.9, False),
        (100_000, 0, 1.1, 0.1, True),
    ],
)
def test_only_a_material_miscalibration_is_refused(size, centre, slope, shift, passes):
    risks, labels = true_risks(size, centre)
    distorted = expit(slope * logit(risks) + shift)
    assert GATES.calibration(evidence(distorted, labels)).passed == passes


@pytest.mark.parametrize(("score", "kind"), [(0.95, "positive"), (0.05, "negative")])
@pytest.mark.parametrize(
    ("right", "calls", "passes"),
    [(2, 3, True), (0, 1, True), (0, 3, False), (70, 100, False), (8900, 10_000, True)],
)
def test_calls_fail_when_clearly_worse_than_promised(score, kind, right, calls, passes):
    labels = (np.arange(calls) < right) == (kind == "positive")
    (verdict,) = GATES.calls(evidence(np.full(calls, score), labels))
    assert (verdict.gate, verdict.passed) == (f"{kind} calls are right", passes)


def test_a_call_promises_its_threshold_or_the_precision_that_it_was_learned_for():
    found = evidence(np.full(400, 0.3), np.arange(400) < 120, threshold_high=0.2)
    assert not failed(GATES.calls(found))
    assert failed(GATES.calls(found, learned_precision=0.9))


@pytest.mark.parametrize(("right", "calls"), [(28, 30), (27, 30), (29, 29), (170, 200)])
def test_a_demanded_precision_is_the_exact_binomial_bound_whatever_the_repeats(right, calls):
    exact = binomtest(right, calls, alternative="greater").proportion_ci().low
    *_, count, precision = PROVING.calls(evidence(np.ones(calls), np.arange(calls) < right, 3))
    assert count.passed == (calls >= 30)
    assert precision.figure.startswith(f"{exact:.3f}")
    assert precision.passed == (exact >= 0.8)


def test_calls_on_the_holdout_count_for_nothing():
    found = evidence(np.ones(100), 1, part=["cv"] * 5 + ["holdout"] * 95)
    assert failed(GATES.replace(min_calls=6).calls(found)) == ["positive calls"]


def test_copies_of_a_row_are_no_further_calls():
    *_, count, precision = PROVING.calls(evidence(np.ones(60), 1, 2, cluster=np.arange(60) // 3))
    assert (count.figure, count.passed) == ("20", False)
    assert precision.figure.startswith(f"{0.05 ** (1 / 20):.3f}")


def test_a_lucky_seed_does_not_carry_the_others():
    risks, labels = true_risks(400)
    lucky, useless = predictions(risks, labels), predictions(1 - risks, labels).iloc[::-1]
    assert not failed(GATES.beyond_noise(Evidence.of([lucky])))
    assert len(failed(GATES.beyond_noise(Evidence.of([lucky, useless])))) == 2
    leads = [{"cv.old.pr_auc_lead": lead} for lead in (0.01, -0.03)]
    verdicts = GATES.replace(beat=["old"]).comparators(leads, {"old": "Old score"})
    assert failed(verdicts) and verdicts[0].gate == "PR-AUC lead over Old score"


LABELS = np.random.default_rng(9).integers(0, 2, 800)


def contender(gap=2.0, rows=slice(400), labels=LABELS, seed=0, prefix="P", **described):
    scores = expit(np.random.default_rng(seed).normal(size=800) + gap * labels)
    ids = [f"{prefix}{number}" for number in range(800)]
    found = evidence(scores[rows], labels[rows], id=ids[rows])
    return Contender(found, data_hash=f"{rows} {seed}", **described)


def refusal(ours, champion):
    return "".join(failed(against_champion(GATES, ours, champion)))


@pytest.mark.parametrize(("gap", "passes"), [(2.5, True), (1.9, True), (1.6, False), (1.3, False)])
def test_a_worse_model_does_not_replace_the_champion(gap, passes):
    assert refusal(contender(gap), contender()) == ("" if passes else LEAD)


LEAD, OUTCOME = "PR-AUC lead over the champion", "predicts the champion's outcome"


def test_the_champions_own_settings_fail_only_when_clearly_worse():
    champion = contender(1.0, recipe={"algorithm": "a"})
    reruns = [contender(1.0, seed=seed, recipe=champion.recipe) for seed in range(1, 30)]
    assert not any(refusal(*pair) for run in reruns for pair in [(run, champion), (champion, run)])
    assert refusal(contender(0.3, recipe=champion.recipe), champion) == LEAD


@pytest.mark.parametrize(("first", "passes"), [(200, True), (320, False)])
def test_changed_data_is_compared_on_the_rows_that_both_scored(first, passes):
    verdicts = against_champion(GATES, contender(3.0, slice(first, 800)), contender())
    assert (verdicts[0].figure, not failed(verdicts)) == (str(400 - first), passes)


def test_an_easier_kind_of_split_is_no_evidence_against_the_champion():
    assert refusal(contender(3.0), contender(split="by residue")) == "split like the champion"


@pytest.mark.parametrize(
    ("changed", "names", "expected"),
    [
        (12, {}, ""),
        (100, {}, OUTCOME),
        (800, {}, OUTCOME),
        (12, {"outcome": "death"}, OUTCOME),
        (0, {"outcome": "renamed"}, ""),
    ],
)
def test_corrected_labels_pass_and_another_outcome_does_not(changed, names, expected):
    labels = LABELS ^ (np.arange(800) < changed)
    assert refusal(contender(4.0, labels=labels, **names), contender()) == expected


def test_two_rare_outcomes_are_told_apart_though_most_labels_agree():
    first, second = np.random.default_rng(0).random((2, 800)) < 0.03
    assert refusal(contender(4.0, labels=second), contender(labels=first)) == OUTCOME


def test_row_numbers_pair_a_table_that_grew_but_not_one_that_shifted():
    champion = contender(prefix="row-")
    assert refusal(contender(3.0, slice(800), prefix="row-"), champion) == ""
    shifted = np.insert(LABELS, 380, 1)[:800]
    assert refusal(contender(3.0, labels=shifted, prefix="row-"), champion) == OUTCOME


@pytest.mark.parametrize("labels", [np.arange(800) < 200, np.arange(800) % 2])
def test_two_tables_that_list_their_classes_in_one_order_are_not_one_table(labels):
    champion = contender(labels=labels)
    assert "champion's cases" in refusal(contender(3.0, labels=labels, seed=1), champion)
    assert refusal(contender(3.0, slice(800), labels=labels), champion) == ""


def test_class_weights_judge_scores_at_a_prior_of_one_half():
    passed = []
    for seed in range(20):
        risks, labels = true_risks(6000, spread=2.5, seed=seed)
        kept = labels | (np.arange(6000) % 5 == 0)  # Few of the negatives were gathered.
        risks, labels = risks[kept], labels[kept].astype(int)
        weights = balancing_weights(labels)
        passed.append(not failed(own_gates(evidence(risks, labels, class_weight=weights))))
    assert sum(passed) >= 19
    miscalibrated = "is calibrated (gap from observed risk)"
    assert miscalibrated in failed(own_gates(evidence(risks, labels)))
    as_gathered = 5 * risks / (1 + 4 * risks)
    assert not failed(own_gates(evidence(as_gathered, labels)))
    weighted = evidence(as_gathered, labels, class_weight=weights)
    assert miscalibrated in failed(own_gates(weighted))
    calls, called = weighted.calls("positive"), as_gathered >= 0.9
    precision = np.average(labels[called], weights=weights[called])
    assert calls.right / calls.count == pytest.approx(precision) and calls.count <= called.sum()

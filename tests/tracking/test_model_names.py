import pytest

from cbexp.tracking.model_names import model_names
from cbexp.tracking.records import RunRecord


def names(*models):
    runs = [
        RunRecord(
            str(number), "", "FINISHED", 0, "", "",
            {"algorithm": algorithm, "features": features, "algorithm.title": title},
            {}, {"variant": variant},
        )
        for number, (algorithm, title, features, variant) in enumerate(models)
    ]  # fmt: skip
    return list(model_names(runs).values())


def test_a_choice_that_only_sets_algorithm_and_features_is_not_named():
    assert names(
        ("adaboost", "AdaBoost", "paper", "+contender=paper"),
        ("ensemble", "Ensemble", "extended", "+contender=beyond"),
    ) == ["AdaBoost (paper features)", "Ensemble (extended features)"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("a", "A", "f", ""), ("a", "A", "f", ""), ["A", "A"]),
        (("a", "A", "f", "+x=1"), ("a", "A", "f", "+x=2"), ["A (x=1)", "A (x=2)"]),
        (("a", "A", "f", ""), ("a", "A", "f", "without C++"), ["A", "A (without C++)"]),
        (("a", "Same", "f", ""), ("b", "Same", "f", ""), ["a", "b"]),
        (("a", None, "f", ""), ("b", "B", "f", ""), ["a", "B"]),
    ],
)
def test_only_the_seeds_of_one_model_share_a_name(first, second, expected):
    assert names(first, second) == expected

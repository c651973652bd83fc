"""Train, promote and score every possible variant of a panel, and fail if one has no score.

python .ci/score_every_variant.py cm
"""

import sys

import cbexp

POSSIBLE = {"cm": 65_475, "arrhythmia": 42_411}
# The default model is the paper's, refitted. On arrhythmia the two agree at 0.93.
LEAST_AGREEMENT = 0.9


def main(panel: str) -> str | None:
    cbexp.run(grouping=panel)
    if not cbexp.promote()["passed"].all():
        return "The model did not pass the gates."
    results = cbexp.predict(None, panel)
    scored = results["score"].count()
    agreement = results["score"].corr(results["published_score"], method="spearman")
    print(f"{scored:,} variants scored. Spearman with the published scores: {agreement:.3f}")
    if scored != POSSIBLE[panel]:
        return f"Expected {POSSIBLE[panel]:,}.\n{results['reason'].value_counts().to_string()}"
    return None if agreement >= LEAST_AGREEMENT else f"Expected at least {LEAST_AGREEMENT}."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

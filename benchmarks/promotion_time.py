"""Time the training and the promotion of one large table, and check their ratio.

    python benchmarks/promotion_time.py [--rows 200000] [OVERRIDE ...]

It trains two seeds in this process, and promotes each: the first with no champion, the second
against the first. It exits with 1 if a promotion takes a fifth of its training's CPU time or more.
"""

import argparse
import logging
import sys

import inputs
from jobs import measured, scratch_folder

import cbexp

RUN = ["grouping=custom", "grouping.label=label", "algorithm=elastic_net", "search=quick"]
N_FEATURES, LARGEST_SHARE = 30, 1 / 5


def seconds(path: str, overrides: list[str]) -> tuple[float, float]:
    """The CPU seconds of a run and of its promotion."""
    with measured() as training:
        cbexp.run(*RUN, f"grouping.path={path}", *overrides, "compute.workers=1")
    with measured() as promotion:
        cbexp.promote(force=True, reason="a benchmark")
    return training.cpu, promotion.cpu


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("overrides", nargs="*")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    shares = []
    print("| Rows | Promotion | Training, CPU s | Promotion, CPU s | Share |")
    print("| ---: | --- | ---: | ---: | ---: |")
    with scratch_folder():
        # Imports and a new store would count as training, and flatter the share.
        seconds(inputs.saved(inputs.labelled_table(300, N_FEATURES), "warm.csv").name, [])
        path = inputs.saved(inputs.labelled_table(arguments.rows, N_FEATURES), "large.csv").name
        for seed, case in enumerate(("first champion", "against a champion")):
            training, promotion = seconds(path, [*arguments.overrides, f"seed={seed}"])
            shares.append(promotion / training)
            figures = f"{training:.1f} | {promotion:.1f} | {shares[-1]:.0%}"
            print(f"| {arguments.rows:,} | {case} | {figures} |", flush=True)
    return max(shares) >= LARGEST_SHARE


if __name__ == "__main__":
    sys.exit(main())

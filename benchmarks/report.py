"""`cbexp report` beside a plain script, as a command and in a warm Python process.

It needs the published data. Each time is the median of three.
"""

import statistics
import sys
from collections.abc import Callable
from functools import partial

import plain_report
from jobs import CBEXP, command, measured, scratch_folder

import cbexp

SWEEPS = {
    "quickstart, 6 runs": ["experiment=quickstart"],
    "five groupings, 10 runs": [
        "grouping=cm,arrhythmia,hcm,dcm,myh7_hcm", "algorithm=adaboost,elastic_net", "search=quick"
    ],
}  # fmt: skip


def seconds(job: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU."""
    costs = []
    for _ in range(3):
        with measured() as cost:
            job()
        costs.append(cost)
    return statistics.median(c.wall for c in costs), statistics.median(c.cpu for c in costs)


def main() -> None:
    print("| Sweep | From | Plain script, s (CPU) | cbexp, s (CPU) | Ratio (CPU) |")
    print("| --- " * 5 + "|")
    with scratch_folder():
        for name, overrides in SWEEPS.items():
            # A report's cost does not depend on how long the search was.
            sweep = cbexp.sweep(overrides, "search.trials=2", "compute.workers=1")["sweep_id"][0]
            ways = {
                "Command": (
                    partial(command, sys.executable, plain_report.__file__, sweep),
                    partial(command, *CBEXP, "report", sweep),
                ),
                "Python": (
                    partial(plain_report.write_report, sweep),
                    partial(cbexp.write_report, sweep),
                ),
            }
            for way, jobs in ways.items():
                (plain, plain_cpu), (ours, our_cpu) = map(seconds, jobs)
                print(
                    f"| {name} | {way} | {plain:.2f} ({plain_cpu:.2f}) "
                    f"| {ours:.2f} ({our_cpu:.2f}) "
                    f"| {plain / ours:.1f}× ({plain_cpu / our_cpu:.1f}×) |",
                    flush=True,
                )


if __name__ == "__main__":
    main()

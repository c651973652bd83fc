"""Kill commands, fill their disks, damage their files and stop their server, then check the rest.

It prints the table of docs/faults.md, and exits with 1 if any fault broke a promise of that page.
It needs Linux. The disk faults need the right to mount a tmpfs, and those of the published data
need CBEXP_DATA, which is served as a mirror on loopback; each is skipped otherwise.
"""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

from fault_campaign import damage, disks, kills, outages
from fault_campaign.bench import Bench, StuckError, Trials, broken

Series = Callable[[Bench, random.Random], Trials]
Outcomes = list[tuple[str, list[str]]]
"""For each trial, its row of the table and the promises that it broke."""

PARTS: dict[str, list[Series]] = {
    "kills": [kills.of_sweeps, kills.of_promotions, kills.of_other_commands],
    "outages": [outages.trials],
    "disks": [disks.trials],
    "damage": [damage.to_caches, damage.to_the_store],
}


def try_series(prepared: Bench, arguments: argparse.Namespace, series: Series) -> Outcomes:
    bench, outcomes = prepared.duplicate(), []
    try:
        for fault, trial in series(bench, random.Random(arguments.seed)):
            if arguments.match not in fault:
                continue
            try:
                said = trial()
                if arguments.verbose:
                    print(f"{fault}: {said or 'done'}", file=sys.stderr)
            except StuckError as error:
                broken["the next command works"] = str(error)
            bench.clear()
            for promise, detail in broken.items():
                print(f"BROKEN by {fault}: {promise}: {detail}", file=sys.stderr)
            outcomes.append((fault.partition(":")[0], list(broken)))
            broken.clear()
    finally:
        bench.clear()  # A skipped trial may have had its mirror started.
    return outcomes


def print_table(outcomes: Outcomes) -> None:
    rows = defaultdict(list)
    for row, promises in outcomes:
        rows[row].append(promises)
    rows["All"] = [promises for _, promises in outcomes]
    print("| Fault | Tried | Passed | Broken promises |\n| --- | ---: | ---: | --- |")
    for row, tries in rows.items():
        failures = "; ".join(f"{name} ({times})" for name, times in Counter(chain(*tries)).items())
        print(f"| {row} | {len(tries)} | {tries.count([])} | {failures or 'none'} |")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--match", default="", help="only the faults whose name holds this")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="show what each command said")
    # One more than the cores, because an outage is mostly waiting.
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)) + 1)
    arguments = parser.parse_args()

    began, chosen = time.monotonic(), [series for part in arguments.only for series in PARTS[part]]
    with tempfile.TemporaryDirectory(prefix="cbexp-faults-") as scratch:
        try_one = partial(try_series, Bench.prepare(Path(scratch, "prepared")), arguments)
        with ProcessPoolExecutor(arguments.workers, multiprocessing.get_context("fork")) as pool:
            outcomes = list(chain(*pool.map(try_one, chosen)))
    print_table(outcomes)
    print(f"It took {(time.monotonic() - began) / 60:.1f} minutes.", file=sys.stderr)
    return not outcomes or any(promises for _, promises in outcomes)


if __name__ == "__main__":
    sys.exit(main())

"""Kill commands, fill their disks, damage their files and stop their server, then check the rest.

It prints a row for each fault, and exits with 1 if any broke a promise of docs/faults.md. It needs
Linux. The disk faults need the right to mount a tmpfs, and those of the published data need
CBEXP_DATA, which is served as a mirror on loopback; each is skipped otherwise.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

from fault_campaign import damage, disks, kills, outages
from fault_campaign.bench import Bench, StuckError, broken

PARTS = {
    "kills": kills.trials,
    "disks": disks.trials,
    "damage": damage.trials,
    "outages": outages.trials,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--match", default="", help="only the faults whose name holds this")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--verbose", action="store_true", help="show what each faulted command said")
arguments = parser.parse_args()

outcomes: dict[str, list[list[str]]] = defaultdict(list)
with tempfile.TemporaryDirectory(prefix="cbexp-faults-") as scratch:
    bench = Bench.prepare(Path(scratch))
    for part in arguments.only:
        for fault, trial in PARTS[part](bench, random.Random(arguments.seed)):
            if arguments.match not in fault:
                continue
            try:
                if (said := trial()) and arguments.verbose:
                    print(f"{fault}: {said}", file=sys.stderr)
            except StuckError as error:
                broken["the next command works"] = str(error)
            finally:
                bench.clear()
            for promise, detail in broken.items():
                print(f"BROKEN by {fault}: {promise}: {detail}", file=sys.stderr)
            outcomes[fault].append(list(broken))
            broken.clear()
    bench.clear()  # A skipped trial may have had its mirror started.

print("| Fault | Tried | Broken promises |\n| --- | --- | --- |")
for fault, tries in outcomes.items():
    promises = "; ".join(f"{name} ({times})" for name, times in Counter(chain(*tries)).items())
    print(f"| {fault} | {len(tries)} | {promises or 'none'} |")
everything = list(chain(*outcomes.values()))
print(f"{len(everything)} faults, of which {sum(map(bool, everything))} broke a promise.")
sys.exit(any(everything))

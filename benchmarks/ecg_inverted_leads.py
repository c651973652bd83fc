"""How often real leads are flagged as inverted: as they were recorded, and negated.

Usage: python benchmarks/ecg_inverted_leads.py SOURCE_FOLDER

The source folder holds ptbxl/ and ludb/. PTB-XL's folds 1 to 4 set the rule, so they are left out.
A few leads in these sets may truly be inverted; they count as false alarms here.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.studies.stress_test.signal.beats import clarity, find_beats, whole_beats
from cbexp.studies.stress_test.signal.polarity import looks_inverted
from cbexp.studies.stress_test.signal.preprocessing import preprocess


def flags(signals: np.ndarray, names: Sequence[str], rate: int) -> Iterator[dict[str, object]]:
    for record, leads in enumerate(signals / 1000):
        peaks = whole_beats(find_beats(leads[clarity(leads, rate).argmax()], rate), 0, 10)
        for name, raw in zip(names, leads, strict=True):
            lead = preprocess(raw, rate, "raw")
            upright, negated = (looks_inverted(name, sign * lead, peaks) for sign in (1, -1))
            yield {"record": record, "lead": name, "as recorded": upright, "negated": negated}


def report(title: str, found: pd.DataFrame) -> None:
    by_lead = found.groupby("lead", sort=False)[["as recorded", "negated"]].mean()
    any_lead = found.groupby("record")["as recorded"].any()
    print(f"\n{title}: {len(any_lead):,} records, {any_lead.mean():.1%} with some lead flagged")
    print((100 * by_lead.T).round(1).to_string())


def main(source: Path) -> None:
    labels = pd.read_csv(source / "ptbxl" / "labels.csv", index_col="ecg_id")
    for rate in (100, 500):
        data = np.load(source / "ptbxl" / f"signals_{rate}hz.npz")
        own = labels.loc[data["ecg_id"]]
        unseen = (own["strat_fold"] > 4).to_numpy()
        found = pd.DataFrame(flags(data["signal_uv"][unseen], data["leads"], rate))
        report(f"PTB-XL at {rate} Hz", found)
        ischaemic = own["ischaemia"].to_numpy(dtype=bool)[unseen]
        report("Those with ischaemia", found[ischaemic[found["record"]]])
    data = np.load(source / "ludb" / "signals_500hz.npz")
    names = [name.upper() for name in data["leads"]]
    report("LUDB", pd.DataFrame(flags(data["signal_adc"], names, 500)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

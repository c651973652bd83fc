"""Beats, phases and wave borders against PhysioNet's annotations."""

import numpy as np
import pandas as pd
import pytest

from cbexp.studies.stress_test.signal import beats
from cbexp.studies.stress_test.signal.beats import delineate
from cbexp.studies.stress_test.signal.measurements import GRID, beat_levels, st_changes
from cbexp.studies.stress_test.signal.phases import Marks, stress_windows
from cbexp.studies.stress_test.signal.polarity import looks_inverted
from cbexp.studies.stress_test.signal.preprocessing import preprocess
from cbexp.studies.stress_test.signal.survey import Survey

wfdb = pytest.importorskip("wfdb")

ST_SAMPLES, PR_SAMPLES = range(45, 56), range(-34, -24)


@pytest.mark.parametrize(
    ("name", "peak_minute", "st_change"),
    [(300, 11, -0.15), (301, 20, -0.34), (302, 17, -0.01), (303, 27, 0.0), (304, 21, -0.14)],
)
def test_exercise_records_match_their_annotations(shared_data, name, peak_minute, st_change):
    path = str(shared_data / "stress_test" / "stdb" / str(name))
    raw = wfdb.read_record(path, layout="uniform").signals.values[:, 0]
    found = beats.find_beats(raw, 360)
    annotated = wfdb.read_annotations(f"{path}.atr").sample / 360
    nearest = np.abs(found[:, None] - annotated)
    assert (nearest.min(axis=0) < 0.075).mean() > 0.99
    assert (nearest.min(axis=1) < 0.075).mean() > 0.99

    windows = stress_windows(found, len(raw) / 360, Marks())
    lead = preprocess(raw, 360, "raw")

    def change(times):
        pre, stress = (
            beat_levels(lead, beats.whole_beats(times, *windows[phase]), ST_SAMPLES, PR_SAMPLES)
            for phase in ("pre", "stress")
        )
        return np.median(stress) - np.median(pre)

    assert windows["stress"][1] == 60 * peak_minute
    assert change(annotated) == pytest.approx(st_change, abs=0.01)
    # The reference values count from the annotations, which lie about 11 ms after the R peak.
    assert change(found) == pytest.approx(st_change, abs=0.05)
    surveyed = Survey({}, windows=windows, beats=found)
    delineated = st_changes(lead, surveyed, 60, True)[GRID.index(("stress", "median", 40))]
    assert delineated == pytest.approx(st_change, abs=0.05)


def test_negated_leads_are_flagged_and_recorded_ones_seldom(shared_data):
    folder = shared_data / "stress_test" / "ptbxl"
    data = np.load(folder / "signals_500hz.npz")
    folds = pd.read_csv(folder / "labels.csv", index_col="ecg_id")["strat_fold"][data["ecg_id"]]
    names, flags = data["leads"], []
    for leads in data["signal_uv"][folds > 7] / 1000:  # The rule was set on folds 1 to 4.
        times = beats.find_beats(leads[beats.clarity(leads, 500).argmax()], 500)
        peaks = beats.whole_beats(times, 0, 10)
        for name, lead in zip(names, leads, strict=True):
            flags.append([looks_inverted(name, sign * lead, peaks) for sign in (1, -1)])
    recorded, negated = np.reshape(flags, (-1, len(names), 2)).mean(axis=0).T
    assert recorded.max() < 0.03
    assert negated.min() > 0.75


def test_wave_borders_are_near_the_cardiologists(shared_data):
    folder = shared_data / "stress_test" / "ludb"
    data, marked = np.load(folder / "signals_500hz.npz"), pd.read_csv(folder / "waves.csv")
    found = []
    for record, leads in zip(data["record"], data["signal_adc"] / 1000, strict=True):
        if record % 2:  # The delineator's thresholds were chosen on these.
            continue
        times = beats.find_beats(leads[beats.clarity(leads, 500).argmax()], 500)
        peaks = beats.whole_beats(times, 0, 10)
        for name, lead in zip(data["leads"], leads, strict=True):
            typical = beats.median_beat(preprocess(lead, 500), peaks)
            waves = delineate(typical, beats.beat_interval(peaks))
            found += [(record, name, *(peak + np.array(waves))) for peak in peaks]
    borders = pd.DataFrame(found, columns=["record", "lead", *waves._fields])
    pairs = marked.reset_index().merge(borders, on=["record", "lead"])

    def median_error_ms(wave, marked_as, found_as):
        chosen = pairs[pairs["wave"] == wave]
        return (
            2 * (chosen[marked_as] - chosen[found_as]).abs().groupby(chosen["index"]).min().median()
        )

    assert median_error_ms("QRS", "onset", "qrs_onset") <= 10
    assert median_error_ms("QRS", "offset", "qrs_end") <= 10
    assert median_error_ms("P", "onset", "p_onset") <= 15
    assert median_error_ms("T", "offset", "t_end") <= 15

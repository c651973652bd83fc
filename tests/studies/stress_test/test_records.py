import os
from pathlib import Path

import numpy as np
import pytest

from cbexp.errors import InputError
from cbexp.studies.stress_test.signal.measurements import GRID
from cbexp.studies.stress_test.signal.phases import Marks, sequence_samples, stress_windows
from cbexp.studies.stress_test.signal.records import content_hash, read_leads
from cbexp.studies.stress_test.signal.simulated import SimulatedRecord
from cbexp.studies.stress_test.signal.survey import EcgSource, survey
from cbexp.studies.stress_test.signal.views import Ecg

wfdb = pytest.importorskip("wfdb")

TEST = SimulatedRecord(seed=4, resting_rate=70, st_change=-0.2)
V1, V6 = TEST.render(["V1", "V6"])
AT_REST = V6[:5000]
NOISE = np.random.default_rng(0).normal(0, 0.2, len(V6))
HUM = 0.3 * np.sin(2 * np.pi * 50 * np.arange(5000) / 500) + NOISE[:5000] / 20


def problem(reference, resting=True, **marks):
    return survey(EcgSource(reference, ("V6",), resting, Marks(**marks))).problem(["V6"])


def overwritten(lead, start, end, value):
    changed = lead.copy()
    inside = slice(round(500 * start), round(500 * end))
    changed[inside] = np.broadcast_to(value, lead.shape)[inside]
    return changed


@pytest.mark.parametrize("calibration", ["1000/mV", "1000", "1/uV", "1/µV", "1e6/V"])
def test_any_unit_of_voltage_reads_as_millivolts(write_record, calibration):
    reference = write_record({"v6": AT_REST}, calibration=calibration)
    np.testing.assert_allclose(read_leads(reference, ["V6"]).leads["V6"], AT_REST, atol=1e-3)


def test_leads_come_in_the_order_asked_for(write_record):
    leads = read_leads(write_record({"V1": V1[:5000], "V6": AT_REST}), ["V6", "V1"]).leads
    np.testing.assert_allclose(leads["V6"], AT_REST, atol=1e-3)


@pytest.mark.parametrize(
    ("leads", "options", "expected"),
    [
        ({"V5": AT_REST}, {}, "lead V6 is missing"),
        ({"V6": AT_REST, "v6": AT_REST}, {}, "lead V6 names several signals"),
        ({"V6": np.zeros(5000)}, {}, "lead V6 is flat for 10 s"),
        ({"V6": overwritten(AT_REST, 4, 8, 0.3)}, {}, "lead V6 is flat for 4 s"),
        ({"V6": overwritten(AT_REST, 4, 5, np.nan)}, {}, "lacks 10% of its samples"),
        ({"V6": np.full(5000, np.nan)}, {}, "lacks 100% of its samples"),
        ({"V6": AT_REST[:3000]}, {}, "too short: its rest phase has 6 s"),
        ({"V6": AT_REST}, {"calibration": "1000/NU"}, "unknown units 'NU'"),
        ({"V6": AT_REST}, {"calibration": "0"}, "unknown units: its header gives no gain"),
        ({"V6": AT_REST}, {"calibration": "1/mV"}, "doubtful units"),
        ({"V6": AT_REST}, {"calibration": "1000/uV"}, "is flat"),
        ({"V6": AT_REST}, {"rate": 50}, "rate of 50 Hz"),
        ({"V6": AT_REST}, {"rate": 10**9}, "outside 100 to 10,000 Hz"),
        ({f"V{n}": AT_REST for n in range(65)}, {}, "has 65 signals, and the limit is 64"),
        ({"V6": overwritten(AT_REST, 3, 5.5, 0.3)}, {}, "lead V6 is flat for 2.5 s"),
        ({"V6": overwritten(AT_REST, 4, 4.1, 30)}, {}, "lead V6 jumps by 30 mV"),
        ({"V6": NOISE[:5000]}, {}, "lead V6 shows no beats above its noise for 10 s"),
        ({"V6": NOISE[:5000].cumsum() / 10}, {}, "shows no beats"),
        ({"V6": HUM}, {}, "shows no beats"),
        ({"V6": overwritten(AT_REST, 5, 10, HUM)}, {}, "shows no beats"),
        ({"V6": overwritten(AT_REST, 3, 7, NOISE[:5000] / 25)}, {}, "shows no beats"),
        ({"V6": np.arange(5000) // 250 % 2 + NOISE[:5000] / 25}, {}, "lead V6 is a square wave"),
    ],
)
def test_unusable_lead_is_reported(write_record, leads, options, expected):
    assert expected in problem(write_record(leads, **options))


def test_damaged_files_are_reported(write_record):
    reference = write_record({"V6": AT_REST})
    assert problem(reference) == ""
    Path(f"{reference}.dat").write_bytes(b"\0" * 100)
    assert "does not match its header" in problem(reference)
    Path(f"{reference}.dat").unlink()
    assert "lacks its signal file" in problem(reference)
    Path(f"{reference}.hea").write_text("")
    assert "no valid WFDB header" in problem(reference)
    assert "cannot be read" in problem(f"{reference}-absent")


def test_header_without_a_rate_or_a_lead_name_is_reported(write_record):
    reference = write_record({"V6": AT_REST})
    header = Path(f"{reference}.hea")
    stated = header.read_text()
    header.write_text(stated.replace(" 500 5000", ""))
    assert "needs its sampling rate" in problem(reference)
    header.write_text(stated.partition(" 1000/mV")[0])
    assert problem(reference) == "lead V6 is missing"
    header.write_text(stated, encoding="utf-8-sig")
    assert "byte-order mark" in problem(reference)


def test_checksum_that_wfdb_wrote_finds_a_changed_sample(tmp_path):
    wfdb.wrsamp("r", 500, ["mV"], ["V6"], AT_REST[:, None], fmt=["16"], write_dir=tmp_path)
    assert problem(str(tmp_path / "r")) == ""
    np.memmap(tmp_path / "r.dat", "<i2")[100] += 1
    assert "lead V6 fails its header's checksum" in problem(str(tmp_path / "r"))


def test_each_lead_of_a_framed_record_is_read_at_its_own_rate(tmp_path, write_record):
    """Frames of 50 a second hold ten samples of V6, five of V1 and one of breathing."""
    counts = {"V6": AT_REST, "V1": V1[:5000:2], "Resp": NOISE[:500]}
    counts = {name: np.round(1000 * lead).astype(int) for name, lead in counts.items()}
    frames = np.hstack([lead.reshape(500, -1) for lead in counts.values()])
    frames.astype("<i2").tofile(tmp_path / "framed.dat")
    lines = [
        f"framed.dat 16x{len(lead) // 500} 1000/mV 16 0 0 {lead.sum() % 2**16} 0 {name}"
        for name, lead in counts.items()
    ]
    (tmp_path / "framed.hea").write_text("\n".join(["framed 3 50 500", *lines]))
    framed = str(tmp_path / "framed")
    recording = read_leads(framed, ["V1", "V6", "Resp"])
    assert recording.rates == {"V1": 250, "V6": 500}
    assert recording.problems == {"Resp": "has a rate of 50 Hz, outside 100 to 10,000 Hz"}

    together = Ecg(EcgSource(framed, ("V1", "V6"), True), ("V1", "V6"), "paper").sequence(0)
    for name, sequence in zip(("V1", "V6"), together, strict=True):
        plain = write_record({name: counts[name] / 1000}, name, rate=recording.rates[name])
        alone = Ecg(EcgSource(plain, (name,), True), (name,), "paper").sequence(0)
        np.testing.assert_array_equal(sequence, alone[0])
    np.memmap(tmp_path / "framed.dat", "<i2")[3] += 1
    assert "lead V6 fails its header's checksum" in problem(framed)


@pytest.mark.parametrize("rate_and_length", ["250", "250 0", "250\t0 12:30:00 01/02/2020"])
@pytest.mark.parametrize("storage", ["16", "212"])
def test_open_length_reads_the_whole_file_without_a_checksum(tmp_path, rate_and_length, storage):
    wfdb.wrsamp("r", 250, ["mV"], ["V6"], AT_REST[::2, None], fmt=[storage], write_dir=tmp_path)
    reference, header = str(tmp_path / "r"), tmp_path / "r.hea"
    expected = wfdb.read_record(reference, layout="uniform").signals.values[:, 0]
    fields = header.read_text().splitlines()[1].split()
    fields[6] = "1"  # The checksum
    header.write_text(f"# A comment\n\nr 1 {rate_and_length}\n{' '.join(fields)}\n")
    np.testing.assert_array_equal(read_leads(reference, ["V6"]).leads["V6"], expected)
    assert problem(reference) == ""


def test_electrode_that_is_off_for_seconds_under_stress_is_reported(write_record):
    reference = write_record({"V6": overwritten(V6, 300, 312, NOISE / 25)})
    assert "no beats above its noise for 12 s in the stress" in problem(reference, resting=False)


def test_oversized_record_is_refused_without_reading_it(write_record):
    reference = write_record({"V6": AT_REST})
    header = Path(f"{reference}.hea")
    stated = header.read_text()
    header.write_text(stated.replace("500 5000", "500 5400001"))
    assert "longer than the limit of 3 hours" in problem(reference)
    header.write_text(stated.replace("500 5000", "100"))
    os.truncate(f"{reference}.dat", 2 * 1_080_001)
    assert "longer than the limit of 3 hours" in problem(reference)
    os.truncate(f"{reference}.dat", 501 * 10**6)
    assert "larger than the limit of 500 MB" in problem(reference)


def test_noise_in_one_lead_is_told_from_the_beats_of_another(write_record):
    source = EcgSource(
        write_record({"V1": V1, "V6": overwritten(V6, 270, 330, NOISE)}), ("V1", "V6")
    )
    assert survey(source).problems == {
        "V6": "lead V6 shows no beats above its noise for 60 s in the stress phase"
    }


def test_electrode_that_falls_off_at_the_peak_cannot_move_it(write_record):
    alone = write_record({"V6": overwritten(V6, 300, 420, 0)})
    assert "loses its heartbeats near 300 s" in problem(alone, resting=False)
    beside = write_record({"V6": overwritten(3 * V6, 340, 420, 0), "V1": V1}, name="beside")
    found = survey(EcgSource(beside, ("V1", "V6")))
    assert (found.windows["stress"][1], list(found.problems)) == (TEST.peak_second, ["V6"])


@pytest.mark.parametrize("negated", ["aVR", "V1", "V6", "III", "CM5"])
def test_inverted_lead_is_flagged_where_its_direction_is_known(write_record, negated):
    names = ("aVR", "V1", "V6", "III", "CM5")
    leads = dict(zip(names, TEST.render(names), strict=True))
    found = survey(EcgSource(write_record(leads | {negated: -leads[negated]}), names))
    assert found.problems == {}
    assert found.inverted == ([] if negated in ("III", "CM5") else [negated])


def test_one_sequence_is_read_as_it_lies_among_all():
    ecg = Ecg(EcgSource(TEST.reference, ("V1", "V6")), ("V1", "V6"), "raw")
    np.testing.assert_array_equal(ecg.sequence(3), ecg.sequences()[3])
    np.testing.assert_allclose(ecg.sequence(3)[1, :1000], V6[3000:4000], atol=1e-6)


def test_flat_lead_stops_only_the_models_that_read_it(write_record):
    reference = write_record({"V1": overwritten(V1, 300, 310, 0), "V6": V6})
    source = EcgSource(reference, ("V1", "V6"))
    assert Ecg(source, ("V6",), "paper").sequences().shape == (20, 1, 5000)
    with pytest.raises(InputError, match="lead V1 is flat for 10 s in the stress phase"):
        Ecg(source, ("V1",), "paper").sequences()


def test_gaps_that_no_window_holds_do_no_harm(write_record):
    source = EcgSource(write_record({"V6": overwritten(V6, 150, 160, np.nan)}), ("V6",))
    assert np.isfinite(Ecg(source, ("V6",), "paper").sequences()).all()


def test_stress_test_needs_its_phases(write_record):
    assert "without phase marks needs 300 s" in problem(write_record({"V6": AT_REST}), False)
    ends_at_peak = write_record({"V6": V6[: 500 * TEST.peak_second]})
    assert "recovery phase has 0 s" in problem(ends_at_peak, False)
    assert "before its stress_end of 900 s" in problem(ends_at_peak, False, stress_end=900)


def test_rewritten_record_is_read_again(write_record):
    def sequences(lead):
        reference = write_record({"V6": lead})
        ecg = Ecg(EcgSource(reference, ("V6",), resting=True), ("V6",), "raw")
        return content_hash(reference), ecg.sequences()[0, 0]

    (first_hash, first), (second_hash, second) = sequences(AT_REST), sequences(-AT_REST)
    np.testing.assert_allclose(first, -second)
    assert second_hash != first_hash == content_hash(write_record({"V6": AT_REST}, name="copy"))


def test_sequences_join_two_six_and_two_seconds():
    windows = stress_windows(np.empty(0), 900, Marks(stress_end=600))
    forward, backward = sequence_samples(windows) / 500, sequence_samples(windows, True) / 500
    assert forward.shape == backward.shape == (20, 5000)
    np.testing.assert_array_equal(
        forward[[0, 19]][:, [0, 1000, 4000]], [[0, 480, 720], [38, 594, 758]]
    )
    np.testing.assert_array_equal(
        backward[[0, 19]][:, [0, 1000, 4000]], [[0, 594, 898], [38, 480, 860]]
    )


def test_shortest_supply_sets_the_number_of_sequences():
    windows = stress_windows(np.empty(0), 400, Marks(stress_start=60, stress_end=100))
    assert len(sequence_samples(windows)) == 40 // 6


@pytest.mark.parametrize("pr_is_window", [False, True])
def test_st_change_recovers_the_planted_shift(pr_is_window):
    source = EcgSource(TEST.reference, ("V1", "V6"))
    changes = Ecg(source, ("V1", "V6"), "raw").st_changes(60, pr_is_window)
    assert survey(source).windows["stress"] == [TEST.peak_second - 120, TEST.peak_second]
    assert changes[:, GRID.index(("stress", "median", 20))] == pytest.approx([0, -0.2], abs=0.035)
    assert changes[1, GRID.index(("recovery", "mean", 20))] == pytest.approx(0, abs=0.035)


@pytest.mark.parametrize(
    "record", [SimulatedRecord(1677320793, 75, -0.1425), SimulatedRecord(892411445, 84, -0.0378)]
)
def test_t_waves_of_a_downward_lead_do_not_move_the_peak(record):
    found = survey(EcgSource(record.reference, ("V1",)))
    assert found.problems == {}
    assert found.windows["stress"][1] == record.peak_second


def test_t_waves_are_not_counted_at_rest():
    reference = SimulatedRecord(892411445, 84, 0).reference
    upward, downward = (
        survey(EcgSource(reference, (name,), resting=True)).beats for name in ("V6", "V1")
    )
    assert abs(len(downward) - len(upward)) <= 1
    assert np.abs(np.subtract.outer(downward[1:], upward)).min(axis=1).max() < 0.06

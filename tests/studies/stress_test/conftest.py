import numpy as np
import pytest


@pytest.fixture(scope="session")
def ecg_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("ecg_cache")


@pytest.fixture(autouse=True)
def _own_cache(ecg_cache, monkeypatch):
    monkeypatch.setenv("CBEXP_CACHE", str(ecg_cache))


@pytest.fixture
def write_record(tmp_path):
    """Write leads, given in millivolts, as a WFDB record and give its reference."""

    def write(leads, name="record", rate=500, calibration="1000/mV"):
        signal = np.column_stack(list(leads.values()))
        counts = np.where(np.isnan(signal), -32768, np.round(1000 * signal))
        counts.astype("<i2").tofile(tmp_path / f"{name}.dat")
        lines = [f"{name} {len(leads)} {rate} {len(signal)}"]
        lines += [f"{name}.dat 16 {calibration} 16 0 0 0 0 {lead}" for lead in leads]
        (tmp_path / f"{name}.hea").write_text("\n".join(lines), encoding="utf-8")
        return str(tmp_path / name)

    return write

import pytest
from support import write_wfdb


@pytest.fixture(scope="session")
def ecg_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("ecg_cache")


@pytest.fixture(autouse=True)
def _own_cache(ecg_cache, monkeypatch):
    monkeypatch.setenv("CBEXP_CACHE", str(ecg_cache))


@pytest.fixture
def write_record(tmp_path):
    def write(leads, name="record", **header):
        return write_wfdb(tmp_path / name, leads, **header)

    return write

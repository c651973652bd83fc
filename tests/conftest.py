import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("CBEXP_TEST_DATA")
    if not folder:
        pytest.skip("CBEXP_TEST_DATA does not name the folder of real and reference data")
    return Path(folder).resolve()


@pytest.fixture
def published_data(shared_data, monkeypatch):
    monkeypatch.setenv("CBEXP_DATA", str(shared_data / "cardioboost"))
    return shared_data

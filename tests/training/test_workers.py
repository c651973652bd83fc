"""Workers that start while a sweep is planned."""

import subprocess
import sys

import pytest

SCRIPT = """
from cbexp.config.settings import Compute
from cbexp.training import workers

workers._FOR_ANY_SWEEP = ("interrupted",)
workers.warm_up(Compute.model_construct(workers=2, address=None), [])
"""
INTERRUPTED = """
import pathlib, signal

signal.raise_signal(signal.SIGINT)
pathlib.Path("imported").touch()
"""


@pytest.mark.slow
def test_ctrl_c_while_workers_load_libraries_leaves_no_traceback_and_no_half_import(tmp_path):
    (tmp_path / "interrupted.py").write_text(INTERRUPTED)
    ended = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert ended.stderr == ""
    assert (tmp_path / "imported").exists()

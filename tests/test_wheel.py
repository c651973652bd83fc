import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import TINY


@pytest.mark.slow
def test_an_installed_wheel_runs_quickstart_elsewhere_without_a_network(tmp_path):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    # Through the source distribution, as a plain `uv build` goes.
    subprocess.check_call([*uv, "build", "--out-dir", tmp_path, Path(__file__).parents[1]])
    subprocess.check_call([*uv, "venv", "--python", sys.executable, "clean"])
    python = Path("clean", "Scripts" if os.name == "nt" else "bin", "python").absolute()
    subprocess.check_call(
        [*uv, "pip", "install", "-p", python, "--no-deps", *tmp_path.glob("*.whl")]
    )
    # The libraries are lent by path, which leaves out this checkout's editable install.
    (packages,) = Path("clean").glob("**/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    done = subprocess.run(
        [python.with_name("cbexp"), "sweep", "experiment=quickstart", "algorithm=lightgbm", *TINY],
        env=environment | {"CBEXP_CACHE": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert "Using SIMULATED data" in done.stderr
    assert done.stdout.startswith("The data is SIMULATED")

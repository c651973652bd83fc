import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cbexp.errors import WriteError
from cbexp.files.atomic import atomic_path, write_text

HALF_WAY = """
import sys
from pathlib import Path
from cbexp.files.atomic import atomic_path

with atomic_path(Path(sys.argv[1])) as partial:
    partial.write_text("half")
    print(flush=True)
    input()
"""


@pytest.mark.slow
def test_the_next_writer_clears_up_after_a_killed_one_but_not_a_living_one(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", HALF_WAY, "killed.csv"], **pipes) as killed,
        subprocess.Popen([sys.executable, "-c", HALF_WAY, "living.csv"], **pipes) as living,
    ):
        killed.stdout.readline()
        living.stdout.readline()
        killed.kill()
        killed.wait()
        write_text(tmp_path / "next.csv", "whole")
        living.communicate(b"\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["living.csv", "next.csv"]


def test_a_full_disk_is_named_and_the_earlier_file_stays(tmp_path):
    target = Path("scores.csv")
    target.write_text("earlier")
    with pytest.raises(WriteError) as caught, atomic_path(target) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert f"no room left in {tmp_path}." in str(caught.value)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_folder_that_cannot_be_made_is_named():
    Path("file").touch()
    with pytest.raises(WriteError, match=r"Cannot write in .*file.results: "):
        write_text(Path("file/results/scores.csv"), "whole")


def test_a_private_file_stays_private_when_it_is_replaced():
    target = Path("scores.csv")
    target.touch(0o600)
    before = target.stat().st_mode
    write_text(target, "whole")
    assert target.stat().st_mode == before

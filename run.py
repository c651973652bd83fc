"""Run a command in the project's own environment, and set that up first if need be.

    python run.py cbexp sweep experiment=quickstart
    python run.py pytest

This needs only Python. The environment is `.venv`, with the versions of `constraints.txt`.
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install() -> None:
    declared = b"".join(
        (ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")
    )
    # A virtual environment holds absolute paths, so a moved one must be made again.
    wanted = hashlib.sha256(declared + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed"
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    print("Setting up .venv. This takes a minute or two, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
    python = str(PROGRAMS / "python")
    uv_install = [python, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode"]
    for command in (
        [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv"],
        [*uv_install, "--python", python, "-c", "constraints.txt", "-e", ".", "--group", "dev"],
    ):
        if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The set-up failed. Mend the cause above, then run this again.")
    stamp.write_text(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("cbexp needs Python 3.11 or later.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    install()
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    if os.name != "nt":
        os.execvp(sys.argv[1], sys.argv[1:])
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the command's to handle.
    return subprocess.call(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())

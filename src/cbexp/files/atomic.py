"""Output that is either complete or absent."""

from __future__ import annotations

import errno
import os
import platform
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from cbexp.errors import WriteError

# A scratch folder's name goes on with the process that owns it.
_PREFIX = f".partial-cbexp-{zlib.crc32(platform.node().encode()):08x}-"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path with the target's name, and move what was written there into place at the end.

    It works for a file, and for a folder whose target is absent or empty.

    Raises:
        WriteError: The folder is read-only or its disk is full.
    """
    with scratch_folder(target.parent) as scratch:
        partial = scratch / target.name
        yield partial
        if target.exists():  # What was private stays so.
            shutil.copymode(target, partial)
        partial.replace(target)


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder. If the process is killed, the next to use `parent` removes it."""
    parent = parent or Path(tempfile.gettempdir())
    try:
        parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(parent.absolute())
        scratch = tempfile.TemporaryDirectory(dir=parent, prefix=f"{_PREFIX}{os.getpid()}-")
    except OSError as error:
        raise write_error(parent, error) from error
    try:
        with scratch as name:
            yield Path(name)
    except OSError as error:
        if not _is_disk_full(error):
            raise
        raise write_error(parent, error) from error


def _is_disk_full(error: OSError) -> bool:
    # Copying a folder gives one error for all its files, which holds only their texts.
    return error.errno in _NO_ROOM or any(os.strerror(code) in str(error) for code in _NO_ROOM)


def write_error(folder: Path, error: OSError) -> WriteError:
    name = str(folder.absolute()).partition(os.sep + _PREFIX)[0]
    if _is_disk_full(error):
        return WriteError(f"There is no room left in {name}. Free some and try again.")
    cause = error.strerror or error
    return WriteError(f"Cannot write in {name}: {cause}. Use a folder that can be written.")


@cache
def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}[0-9]*-*"):
        import psutil  # Rarely needed, and slow to import.

        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)

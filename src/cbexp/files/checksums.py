"""A folder's `SHA256SUMS`, in the format that `sha256sum --check` reads."""

from __future__ import annotations

import hashlib
from pathlib import Path

FILE_NAME = "SHA256SUMS"


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_checksums(folder: Path) -> None:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    lines = [f"{hash_file(path)}  {path.relative_to(folder).as_posix()}\n" for path in paths]
    (folder / FILE_NAME).write_text("".join(lines), encoding="utf-8", newline="\n")


def changed_files(folder: Path, names: list[str]) -> list[str]:
    """Those of `names` that are not listed with the hash that they now have."""
    listed = (folder / FILE_NAME).read_text(encoding="utf-8", errors="replace").splitlines()
    return [name for name in names if f"{hash_file(folder / name)}  {name}" not in listed]

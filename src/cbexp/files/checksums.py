"""Finding damage: by a folder's `SHA256SUMS`, or by a checksum at the end of a cached file."""

from __future__ import annotations

import hashlib
import zlib
from pathlib import Path

from cbexp.files.atomic import atomic_path

FILE_NAME = "SHA256SUMS"
_SEAL_BYTES = 4


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_checksums(folder: Path) -> None:
    """In the format that `sha256sum --check` reads."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    lines = [f"{hash_file(path)}  {path.relative_to(folder).as_posix()}\n" for path in paths]
    (folder / FILE_NAME).write_text("".join(lines), encoding="utf-8", newline="\n")


def changed_files(folder: Path, names: list[str]) -> list[str]:
    """Those of `names` that are not listed with the hash that they now have."""
    listed = (folder / FILE_NAME).read_text(encoding="utf-8", errors="replace").splitlines()
    return [name for name in names if f"{hash_file(folder / name)}  {name}" not in listed]


def write_sealed(path: Path, content: bytes) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.writelines([content, _seal(content)])


def read_sealed(path: Path) -> bytes | None:
    """What `write_sealed` was given, or None if the file is absent, unreadable or damaged."""
    try:
        with path.open("rb") as file:
            content = file.read(max(path.stat().st_size - _SEAL_BYTES, 0))
            return content if file.read() == _seal(content) else None
    except OSError:
        return None


def _seal(content: bytes) -> bytes:
    # Started at 1, so that a file of zeros does not pass.
    return zlib.crc32(content, 1).to_bytes(_SEAL_BYTES)

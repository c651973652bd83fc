"""BGZF, the blocked gzip that genome tools can index."""

from __future__ import annotations

import os
import struct
import zlib
from pathlib import Path

_BLOCK_BYTES = 0xFF00
_BLOCK_START = bytes.fromhex("1f8b08040000000000ff060042430200")


def _block(data: bytes) -> bytes:
    packed = zlib.compress(data, level=4, wbits=-15)
    trailer = struct.pack("<II", zlib.crc32(data), len(data))
    size = len(_BLOCK_START) + 2 + len(packed) + len(trailer)
    return _BLOCK_START + struct.pack("<H", size - 1) + packed + trailer


END = _block(b"")


def compress(data: bytes) -> bytes:
    """Whole blocks. A file is any number of them, and then `END`."""
    starts = range(0, len(data), _BLOCK_BYTES)
    return b"".join(_block(data[start : start + _BLOCK_BYTES]) for start in starts)


def is_cut_off(path: Path) -> bool:
    """A file that stops between two blocks is valid gzip, and would lose its rest unnoticed."""
    with path.open("rb") as file:
        if file.read(len(_BLOCK_START)) != _BLOCK_START:
            return False
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(END)))
        return file.read() != END

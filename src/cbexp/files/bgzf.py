"""Write lines as text or as BGZF, the blocked gzip that genome tools can index."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from cbexp.files.text import is_gzipped

_BLOCK_BYTES = 0xFF00
_BLOCK_START = bytes.fromhex("1f8b08040000000000ff060042430200")
_LINES_AT_ONCE = 2000


def write_lines(lines: Iterator[str], path: Path) -> None:
    with path.open("wb") as file:
        while batch := list(islice(lines, _LINES_AT_ONCE)):
            data = "\n".join([*batch, ""]).encode()
            if is_gzipped(path):
                starts = range(0, len(data), _BLOCK_BYTES)
                data = b"".join(_block(data[start : start + _BLOCK_BYTES]) for start in starts)
            file.write(data)
        if is_gzipped(path):
            file.write(_block(b""))  # Readers take a file without an empty last block as cut off.


def _block(data: bytes) -> bytes:
    packed = zlib.compress(data, level=4, wbits=-15)
    trailer = struct.pack("<II", zlib.crc32(data), len(data))
    size = len(_BLOCK_START) + 2 + len(packed) + len(trailer)
    return _BLOCK_START + struct.pack("<H", size - 1) + packed + trailer

"""Text in blocks of whole lines, for files too long to read by the line. A pipe will do."""

from __future__ import annotations

import codecs
import io
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from isal import igzip

from cbexp.files import bgzf, limits
from cbexp.files.text import cut_off, line_too_long, reading, zero_byte

BLOCK_BYTES = 2**20
STDIN = Path("/dev/stdin")
_GZIP_START = b"\x1f"


class Block(NamedTuple):
    """UTF-8 lines that each end in a line feed, and the number of the first."""

    row: int
    data: bytes

    def line_ends(self) -> np.ndarray:
        return np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))

    def numbered(self) -> Lines:
        return Lines(self.row + np.arange(len(self.line_ends())), self.data)


class Lines(NamedTuple):
    """As a `Block`, but of any lines of a file, so each has its own number."""

    numbers: np.ndarray
    data: bytes


def is_stream(path: Path) -> bool:
    """Whether it can be read only once."""
    return path == STDIN or (path.exists() and not (path.is_file() or path.is_dir()))


def unpacked(path: Path) -> Iterator[bytes]:
    """In at least one piece. A pipe has no extension, so the first byte shows if it is gzipped."""
    with reading(path), _KeepingEnds(path) as file:
        text: Any = igzip.open(file) if file.peek(1).startswith(_GZIP_START) else file
        yield text.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
        yield from iter(partial(text.read, BLOCK_BYTES), b"")
        if file.start == bgzf.START and file.end != bgzf.END:
            raise cut_off(path)


class _KeepingEnds(io.BufferedReader):
    """Remembers the first and last bytes that gzip took, since a pipe cannot go back to them."""

    start = end = b""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer)
        taken = memoryview(buffer)[:size]
        self.start = self.start or bytes(taken[: len(bgzf.START)])
        self.end = (self.end + bytes(taken[-len(bgzf.END) :]))[-len(bgzf.END) :]
        return size


def whole_lines(pieces: Iterable[bytes], path: Path) -> Iterator[Block]:
    """Pieces of `path` that are cut anywhere, as blocks. Any line end becomes a line feed."""
    row = 1
    with reading(path):
        for data in _cut_at_line_ends(pieces):
            if b"\r" in data:
                data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if not data.isascii():
                data.decode()
            if (zero := data.find(b"\0")) >= 0:
                raise zero_byte(path, row + data.count(b"\n", 0, zero))
            if data.find(b"\n") >= limits.MAX_LINE:
                raise line_too_long(path, row)
            yield Block(row, data)
            row += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _cut_at_line_ends(pieces: Iterable[bytes]) -> Iterator[bytes]:
    held: list[bytes | memoryview] = []
    size = 0
    for piece in pieces:
        # A return at the very end may be the first half of a line end.
        cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        size += len(piece)
        if cut and size >= BLOCK_BYTES:
            yield b"".join([*held, memoryview(piece)[:cut]])
            held, size = [piece[cut:]], len(piece) - cut
        else:
            held.append(piece)
        if size > limits.MAX_LINE + 2 * BLOCK_BYTES:  # A line that is about to be refused.
            break
    if rest := b"".join(held):
        yield rest.removesuffix(b"\n") + b"\n"


class Spool:
    """Pieces of bytes that wait on disk, in a file that no other process can find."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._places: list[tuple[int, int]] = []
        weakref.finalize(self, self._file.raw.close)

    def append(self, piece: bytes) -> None:
        self._places.append((self._file.seek(0, os.SEEK_END), len(piece)))
        self._file.write(piece)

    def __iter__(self) -> Iterator[bytes]:
        for start, size in self._places:
            self._file.seek(start)
            yield self._file.read(size)

"""Text files, gzipped or not, read line by line."""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from isal import isal_zlib

from cbexp.errors import InputError
from cbexp.files import bgzf, limits

UNREADABLE: tuple[Any, ...] = (OSError, EOFError, zlib.error, isal_zlib.error)
"""What a missing, cut or damaged file raises, gzipped or not."""
_BLOCK_BYTES = 2**20
_NO_CONTENT = b',;|"\t '


def format_of(path: Path) -> str:
    """The extension in lower case, without any `.gz` or `.bgz`."""
    return Path(path.stem if is_gzipped(path) else path.name).suffix.lower()


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() in (".gz", ".bgz")


def read_lines(path: Path) -> Iterator[str]:
    """Each line with its own line end."""
    longest = limits.MAX_LINE
    with _opened(path, "rt", encoding="utf-8-sig", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, longest), ""), 1):
            if len(line) == longest:
                raise line_too_long(path, number)
            if "\0" in line:
                raise zero_byte(path, number)
            yield line


def count_rows(path: Path) -> int:
    """The lines that hold a value. A file past the limits is refused before it is parsed."""
    rows = size = 0
    with _opened(path, "rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline(limits.MAX_LINE):
            rows += len(block.translate(None, _NO_CONTENT).split())
            size += len(block)
            limits.check_size(path, rows=rows, size=size)
    return rows


@contextmanager
def _opened(path: Path, mode: str, **options: str) -> Iterator[IO[Any]]:
    opener: Any = gzip.open if is_gzipped(path) else open
    with reading(path):
        if is_gzipped(path) and path.is_file() and bgzf.is_cut_off(path):
            raise cut_off(path)
        with opener(path, mode, **options) as file:
            yield file


def cut_off(path: Path) -> InputError:
    return InputError(
        f"{path} is cut off: it lacks the block that ends a bgzip file. Copy or download it again."
    )


def line_too_long(path: Path, row: int) -> InputError:
    return InputError(f"{path}, row {row}: over the limit of {limits.MAX_LINE:,} characters.")


def zero_byte(path: Path, row: int) -> InputError:
    return InputError(f"{path}, row {row}: a zero byte. Save it as UTF-8 text.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Say why a file cannot be read."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8'), or give it the "
            "extension of what it is, such as .xlsx or .gz."
        ) from error
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}.") from error

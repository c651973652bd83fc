"""Text files, gzipped or not, read line by line."""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from cbexp.errors import InputError
from cbexp.files import bgzf, limits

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
                raise InputError(f"{path}, row {number}: over the limit of {longest:,} characters.")
            if "\0" in line:
                raise InputError(f"{path}, row {number}: a zero byte. Save it as UTF-8 text.")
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
    try:
        if is_gzipped(path) and path.is_file() and bgzf.is_cut_off(path):
            raise InputError(f"{path} is cut off: it lacks the block that ends a bgzip file.")
        with opener(path, mode, **options) as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8'), or give it the "
            "extension of what it is, such as .xlsx or .gz."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}.") from error

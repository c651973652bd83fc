"""Text files, gzipped or not, read line by line within fixed limits."""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cbexp.errors import InputError

MAX_LINE = 64 * 2**20
"""Characters. A VCF record of a biobank's samples fits."""


def format_of(path: Path) -> str:
    """The extension in lower case, without any `.gz` or `.bgz`."""
    return Path(path.stem if is_gzipped(path) else path.name).suffix.lower()


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() in (".gz", ".bgz")


def read_lines(path: Path, max_size: float = float("inf")) -> Iterator[str]:
    """Each line with its own line end. `max_size` bounds the characters after decompression."""
    opener = gzip.open if is_gzipped(path) else open
    size = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            for line in iter(partial(file.readline, MAX_LINE), ""):
                size += len(line)
                if len(line) == MAX_LINE:
                    raise InputError(f"{path} has a line of over {MAX_LINE:,} characters.")
                if size > max_size:
                    raise InputError(f"{path} holds over {max_size:,} characters. Split it.")
                if "\0" in line:
                    raise UnicodeError
                yield line
    except UnicodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8'), or give it the "
            "extension of what it is, such as .xlsx or .gz."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}."
        ) from error

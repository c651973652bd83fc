"""Write a table in the format that its extension names. The file is complete or absent."""

from __future__ import annotations

import gzip
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TextIO

import pandas as pd

from cbexp.errors import ConfigError
from cbexp.files.atomic import atomic_path, scratch_folder
from cbexp.files.csv_lines import write_delimited
from cbexp.files.text import format_of, is_gzipped


def write_table(table: pd.DataFrame, path: Path, inputs: Iterable[Path] = ()) -> None:
    """Write the columns without the index, refusing to replace any of `inputs`."""
    write_chunks([table], path, inputs)


def write_chunks(chunks: Iterable[pd.DataFrame], path: Path, inputs: Iterable[Path] = ()) -> None:
    """Write one table that comes in at least one piece, each with the same columns and types."""
    path = Path(path)
    check_output(path, inputs)
    with atomic_path(path) as partial:
        _WRITERS[format_of(path)](iter(chunks), partial)


def check_output(path: Path, inputs: Iterable[Path] = (), also: Iterable[str] = ()) -> None:
    """Refuse a target before any work is done for it. `also` lists a caller's own formats."""
    formats = [*_WRITERS, *also]
    if format_of(path) not in formats or (is_gzipped(path) and format_of(path) in _BINARY):
        raise ConfigError(f"Cannot write {path}: end its name with one of {', '.join(formats)}.")
    _check_target(path, inputs)


@contextmanager
def output_folder(folder: Path, inputs: Collection[Path]) -> Iterator[Path]:
    """Yield an empty folder. Its files move into `folder` once all are written and allowed."""
    with scratch_folder(folder) as scratch:
        yield scratch
        files = (file for file in scratch.rglob("*") if file.is_file())
        targets = {file: folder / file.relative_to(scratch) for file in files}
        for target in targets.values():
            _check_target(target, inputs)
        for file, target in targets.items():
            with atomic_path(target) as partial:
                file.replace(partial)


def _check_target(path: Path, inputs: Iterable[Path]) -> None:
    # Resolved, because `new/../in.csv` exists only once its folders have been made.
    target = path.resolve()
    if target.is_dir():
        raise ConfigError(f"Cannot write {path}: it is a folder.")
    if target.exists() and any(Path(each).exists() and target.samefile(each) for each in inputs):
        raise ConfigError(f"{path} is an input. Name another file for the output.")


def _open_text(path: Path) -> TextIO:
    if is_gzipped(path):
        return gzip.open(path, "wt", compresslevel=4, encoding="utf-8", newline="")
    return path.open("w", encoding="utf-8", newline="")


def write_stream(chunks: Iterable[pd.DataFrame], file: TextIO, form: str) -> None:
    """Write to an open file, such as stdout, in the text format that an extension names."""
    if form == ".json":
        _write_json(chunks, file)
        return
    for position, chunk in enumerate(chunks):
        write_delimited(chunk, file, "," if form == ".csv" else "\t", header=position == 0)


def _write_text(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    with _open_text(path) as file:
        write_stream(chunks, file, format_of(path))


def _write_json(chunks: Iterable[pd.DataFrame], file: TextIO) -> None:
    before = "[\n"
    for chunk in filter(len, chunks):
        lines = chunk.to_json(orient="records", lines=True, double_precision=15, date_format="iso")
        file.write(before + lines.rstrip("\n").replace("\n", ",\n"))
        before = ",\n"
    file.write("[]\n" if before == "[\n" else "\n]\n")


def _write_parquet(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(chunk, preserve_index=False) for chunk in chunks)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _write_workbook(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    from cbexp.files.sheets import write_workbook

    write_workbook(chunks, path)


_WRITERS: dict[str, Callable[[Iterator[pd.DataFrame], Path], None]] = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".txt": _write_text,
    ".json": _write_text,
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
_BINARY = (".xlsx", ".parquet")

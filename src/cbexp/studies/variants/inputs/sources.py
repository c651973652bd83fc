"""Open whatever a user gives: a file, a table in memory, or names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, takewhile
from pathlib import Path

import pandas as pd

from cbexp.dataset import Source
from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.columns import IN_MEMORY, column_key
from cbexp.files.records import TITLE_ROWS
from cbexp.files.tables import WORKBOOKS, is_text
from cbexp.files.text import format_of, read_lines
from cbexp.files.workbooks import workbook_records
from cbexp.studies.variants.inputs.builds import header_build
from cbexp.studies.variants.inputs.layouts import HEADER_NAMES, table_queries
from cbexp.studies.variants.inputs.names import is_name
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.vcf import is_vcf, open_vcf, vcf_queries

Line = tuple[int, str]
_HEADER_KEYS = set(map(column_key, HEADER_NAMES))
_NAME_BYTES = 600
"""The memory that looking up one name takes."""


@dataclass(frozen=True)
class VariantSource:
    """An input that can be read more than once, with the build that its header declares."""

    name: str
    read: Callable[[], Iterator[Queries]]
    declared_build: str | None = None

    @cached_property
    def _start(self) -> list[Queries]:
        return list(islice(self.read(), 2))

    @property
    def first(self) -> Queries:
        return self._start[0]

    def pieces(self) -> Iterator[Queries]:
        """A short input is parsed only once."""
        return self.read() if len(self._start) > 1 else iter(self._start)


def open_source(source: Source, info: Sequence[str] = ()) -> VariantSource:
    """Recognise the kind of input. A VCF's rows carry the INFO keys in `info` as columns."""
    if isinstance(source, pd.DataFrame):
        return VariantSource(IN_MEMORY, partial(table_queries, source, IN_MEMORY))
    if not isinstance(source, Path):
        return VariantSource("The input", lambda: _name_queries(enumerate(source, 1)))
    if source.exists() and not source.is_file():
        raise InputError(f"{source} is not a file. A pipe will not do: the input is read twice.")
    return _open_text(source, info) if is_text(source) else _open_binary(source)


def _open_text(path: Path, info: Sequence[str]) -> VariantSource:
    name = str(path)
    if is_vcf(path):
        declared = header_build(open_vcf(path)[0], name)
        return VariantSource(name, partial(vcf_queries, path, info), declared)
    comments = takewhile(lambda line: line.startswith("##"), (line for _, line in _lines(path)))
    declared = header_build(comments, name)
    if _is_list(_lines(path)):
        return VariantSource(name, lambda: _listed(_lines(path)), declared)
    return VariantSource(name, partial(table_queries, path, name), declared)


def _open_binary(path: Path) -> VariantSource:
    table = VariantSource(str(path), partial(table_queries, path, str(path)))
    if format_of(path) in WORKBOOKS and not table.first.names_variants and _is_list(_rows(path)):
        return VariantSource(str(path), lambda: _listed(_rows(path)))
    return table


def _lines(path: Path) -> Iterator[Line]:
    """Without the quotes and the empty cells that a spreadsheet adds."""
    for number, line in enumerate(read_lines(path), 1):
        if text := line.replace('"', "").strip().strip(",;\t "):
            yield number, text


def _rows(path: Path) -> Iterator[Line]:
    return ((number, "\t".join(cells).strip()) for number, cells in workbook_records(path, ()))


def _is_list(lines: Iterable[Line]) -> bool:
    """Whether a variant comes before any header. A table's header may start with `#` too."""
    texts = (text for _, text in lines if not text.startswith("##"))
    for text in islice(texts, TITLE_ROWS):
        cells = re.split("[\t,;|]", text)
        is_header = not _HEADER_KEYS.isdisjoint(map(column_key, cells))
        if text[0] == "#":
            if is_header and len(cells) > 1:
                break
        elif is_name(text) or re.fullmatch(r"rs\d+", text):
            return True
        elif is_header or len(cells) > 1:
            break
    return False


def _listed(lines: Iterable[Line]) -> Iterator[Queries]:
    return _name_queries((number, text) for number, text in lines if text[0] != "#")


def _name_queries(names: Iterable[Line]) -> Iterator[Queries]:
    for batch in limits.batches(names, lambda line: len(line[1]) + _NAME_BYTES):
        given = pd.DataFrame({"variant": pd.Series(dict(batch), dtype="str")})
        yield Queries.of(given, name=given["variant"])

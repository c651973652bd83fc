"""Open whatever a user gives: a file, a table in memory, or names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, takewhile
from pathlib import Path

import pandas as pd

from cbexp.dataset import Source
from cbexp.errors import InputError
from cbexp.files.tables import is_text
from cbexp.files.text import read_lines
from cbexp.studies.variants.inputs.builds import header_build
from cbexp.studies.variants.inputs.layouts import table_queries
from cbexp.studies.variants.inputs.names import is_name
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.vcf import is_vcf, vcf_queries

_CHUNK_NAMES = 50_000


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
        return VariantSource("The table", partial(table_queries, source, "The table"))
    if not isinstance(source, Path):
        return VariantSource("The input", lambda: _name_queries(enumerate(source, 1)))
    name = str(source)
    if source.exists() and not source.is_file():
        raise InputError(f"{source} is not a file. A pipe will not do: the input is read twice.")
    as_table = partial(table_queries, source, name)
    if not is_text(source):
        return VariantSource(name, as_table)
    comments = takewhile(lambda line: line.startswith("##"), (line for _, line in _lines(source)))
    declared = header_build(comments, name)
    if is_vcf(source):
        return VariantSource(name, partial(vcf_queries, source, info), declared)
    if _is_list(source):
        return VariantSource(name, lambda: _name_queries(_listed(source)), declared)
    return VariantSource(name, as_table, declared)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((n, line.strip()) for n, line in enumerate(read_lines(path), 1) if line.strip())


def _is_list(path: Path) -> bool:
    """A variant stands where a header would. A table's header may start with `#` too."""
    comments = takewhile(lambda line: line[0] == "#", (line for _, line in _lines(path)))
    has_header = any("\t" in line or "," in line for line in comments if line[1:2] != "#")
    first = next(_listed(path), (0, ""))[1]
    return not has_header and bool(is_name(first) or re.fullmatch(r"rs\d+", first))


def _listed(path: Path) -> Iterator[tuple[int, str]]:
    return ((n, line.strip('"')) for n, line in _lines(path) if not line.startswith("#"))


def _name_queries(names: Iterator[tuple[int, str]]) -> Iterator[Queries]:
    while True:
        batch = dict(islice(names, _CHUNK_NAMES))
        given = pd.DataFrame({"variant": pd.Series(batch, dtype="str")})
        yield Queries.of(given, name=given["variant"])
        if len(batch) < _CHUNK_NAMES:
            return

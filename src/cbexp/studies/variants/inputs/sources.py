"""Open whatever a user gives: a file, a table in memory, or names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

import pandas as pd

from cbexp.dataset import Source
from cbexp.errors import ConfigError, InputError
from cbexp.files import limits
from cbexp.files.columns import IN_MEMORY, column_key
from cbexp.files.records import TITLE_ROWS
from cbexp.files.tables import WORKBOOKS, is_text
from cbexp.files.text import format_of, read_lines
from cbexp.files.workbooks import workbook_records
from cbexp.studies.variants.inputs.builds import header_build
from cbexp.studies.variants.inputs.layouts import HEADER_NAMES, Hints, Layout
from cbexp.studies.variants.inputs.names import RSID_PATTERN, is_name
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.table_queries import TableReader, queries_of
from cbexp.studies.variants.inputs.vcf import VcfFile, is_vcf, vcf_queries
from cbexp.studies.variants.symbols import PAPER_GENES, KnownGenes
from cbexp.studies.variants.vcf.scored_input import ScoredVcf

Line = tuple[int, str]
_HEADER_KEYS = set(map(column_key, HEADER_NAMES))
_R_HEADER = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')
_NAME_BYTES = 600
"""The memory that looking up one name takes."""


@dataclass(frozen=True)
class VariantSource:
    """An input that can be read more than once, with the build that its header declares.

    `takes_options` says whether its user can give `--gene` and `--column`, so that advice is true.
    `read_in_genes` may leave out rows that lie in none of the genes, where that saves time.
    """

    name: str
    read: Callable[[], Iterator[Queries]]
    declared_build: str | None = None
    takes_options: bool = False
    read_in_genes: Callable[[], Iterator[Queries]] | None = None

    @cached_property
    def _begun(self) -> list[Iterator[Queries]]:
        """The reading that gave `_start`, until `pieces` goes on with it."""
        return [self.read()]

    @cached_property
    def _start(self) -> list[Queries]:
        return list(islice(self._begun[0], 2))

    @property
    def first(self) -> Queries:
        return self._start[0]

    def pieces_in_genes(self) -> Iterator[Queries]:
        is_long = len(self._start) > 1
        return self.read_in_genes() if self.read_in_genes and is_long else self.pieces()

    def pieces(self) -> Iterator[Queries]:
        """A short input is parsed only once."""
        if len(self._start) == 1:
            return iter(self._start)
        return chain(self._start, self._begun.pop()) if self._begun else self.read()


def open_source(
    source: Source | ScoredVcf,
    info: Sequence[str] = (),
    options: Mapping[str, Any] | None = None,
    known: KnownGenes = PAPER_GENES,
) -> VariantSource:
    """Recognise the kind of input.

    Args:
        info: INFO keys that a VCF's rows are to carry as columns.
        options: Those of `predict`, of which `gene` and `columns` count here.
    """
    opened = _open(source, info, Hints.of(options or {}, known))
    return replace(opened, takes_options=options is not None)


def _open(source: Source | ScoredVcf, info: Sequence[str], hints: Hints) -> VariantSource:
    if isinstance(source, pd.DataFrame):
        return VariantSource(IN_MEMORY, TableReader(source, IN_MEMORY, hints))
    if isinstance(source, Path) and source.exists() and not source.is_file():
        raise InputError(f"{source} is not a file. A pipe will not do: the input is read twice.")
    if hints.columns and (not isinstance(source, Path) or is_vcf(source)):
        raise ConfigError("--column is for tables, not for a VCF or for names.")
    if isinstance(source, ScoredVcf):
        name = str(source.file.path)
        declared = header_build(source.file.header, name)
        read = partial(source.queries, hints.known)
        in_genes = partial(source.queries_in_genes, hints.known)
        return VariantSource(name, read, declared, read_in_genes=in_genes)
    if not isinstance(source, Path):
        return VariantSource("The input", lambda: _name_queries(enumerate(source, 1), hints))
    return _open_text(source, info, hints) if is_text(source) else _open_binary(source, hints)


def _open_text(path: Path, info: Sequence[str], hints: Hints) -> VariantSource:
    name = str(path)
    if is_vcf(path):
        declared = header_build(VcfFile(path).header, name)
        return VariantSource(name, partial(vcf_queries, path, info, hints.known), declared)
    comments = takewhile(lambda line: line.startswith("##"), (line for _, line in _lines(path)))
    declared = header_build(comments, name)
    is_from_r = _R_HEADER.fullmatch(next(read_lines(path), ""))
    if not (hints.columns or is_from_r) and _is_list(_lines(path), hints.known):
        return VariantSource(name, lambda: _listed(_lines(path), hints), declared)
    return VariantSource(name, TableReader(path, name, hints), declared)


def _open_binary(path: Path, hints: Hints) -> VariantSource:
    if format_of(path) in WORKBOOKS and not hints.columns and _is_list(_rows(path), hints.known):
        return VariantSource(str(path), lambda: _listed(_rows(path), hints))
    return VariantSource(str(path), TableReader(path, str(path), hints))


def _lines(path: Path) -> Iterator[Line]:
    """Without the quotes and the empty cells that a spreadsheet adds."""
    for number, line in enumerate(read_lines(path), 1):
        if text := line.replace('"', "").strip().strip(",;\t "):
            yield number, text


def _rows(path: Path) -> Iterator[Line]:
    return ((number, "\t".join(cells).strip()) for number, cells in workbook_records(path, ()))


def _is_list(lines: Iterable[Line], known: KnownGenes) -> bool:
    """Whether a variant comes before any header. A table's header may start with `#` too."""
    texts = (text for _, text in lines if not text.startswith("##"))
    for text in islice(texts, TITLE_ROWS):
        cells = re.split("[\t,;|]", text)
        is_header = not _HEADER_KEYS.isdisjoint(map(column_key, cells))
        if text[0] == "#":
            if is_header and len(cells) > 1:
                break
        elif is_name(text, known) or RSID_PATTERN.fullmatch(text.upper()):
            return True
        elif is_header or len(cells) > 1:
            break
    return False


def _listed(lines: Iterable[Line], hints: Hints) -> Iterator[Queries]:
    return _name_queries(((number, text) for number, text in lines if text[0] != "#"), hints)


def _name_queries(names: Iterable[Line], hints: Hints) -> Iterator[Queries]:
    layout = Layout({"variant": "variant"}, ("variant",), ("variant",), hints.gene, hints.known)
    for batch in limits.batches(names, lambda line: len(line[1]) + _NAME_BYTES):
        yield queries_of(pd.DataFrame({"variant": pd.Series(dict(batch), dtype="str")}), layout)

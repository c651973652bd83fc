"""AlphaMissense's own files (Cheng et al. 2023), streamed and matched to a panel's variants."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from Bio.Data.IUPACData import protein_letters_3to1
from pyarrow import csv

from cbexp import progress
from cbexp.dataset import hash_frame
from cbexp.errors import InputError
from cbexp.files import bgzf
from cbexp.files.cache import cached_table
from cbexp.files.columns import codes, find_each, listing
from cbexp.files.frames import frame_at
from cbexp.files.numbers import numbers, parse_numbers
from cbexp.files.tables import is_text, read_chunks
from cbexp.files.text import is_gzipped, read_lines
from cbexp.studies.variants.genes import VERSION
from cbexp.studies.variants.hgvs import residue_changes
from cbexp.studies.variants.inputs.builds import BUILDS, asked_build, named_build
from cbexp.studies.variants.inputs.lookup import POSITIONS
from cbexp.studies.variants.inputs.vcf import is_vcf
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.isoforms import shared_residues
from cbexp.training.fingerprint import digest

ALPHAMISSENSE = "AlphaMissense"
_SCORE, _CHANGE = "am_pathogenicity", "protein_variant"
_UNIPROT, _TRANSCRIPT = "uniprot_id", "transcript_id"
_PLACE = ["CHROM", "POS", "REF", "ALT"]
_COLUMNS = (*_PLACE, "genome", _UNIPROT, _TRANSCRIPT, _CHANGE, _SCORE, "am_class")
_LINES_ABOVE_HEADER = 50
_BLOCK_BYTES = 4 * 2**20
_LARGE_BYTES = 2**20
_ISOFORM = rf"{VERSION}|-[0-9]+$"


Columns = Collection[str]


class _Header(NamedTuple):
    columns: list[str]
    separator: str
    line: int


def native_columns(path: Path, asked: Sequence[str]) -> Columns | None:
    """Which of AlphaMissense's columns the file has. None for any other file of scores.

    Rows of its files may have been through a spreadsheet, and may have gained a column of notes.

    Args:
        asked: The score columns that the user named.
    """
    if is_vcf(path):
        return None
    if header := _plain_header(path):
        return header.columns
    try:
        head = next(read_chunks(path, _COLUMNS))
    except InputError:  # The reader of other scores may find another header, or names the fault.
        return None
    columns = find_each(head, _COLUMNS, path)
    if not {_SCORE, _CHANGE} <= columns.keys():
        return None
    others = head.drop(columns=list(columns.values())).dropna(axis="columns", how="all")
    if others.columns.empty:
        return columns
    names_proteins = set(_PLACE) <= columns.keys() or {_UNIPROT, _TRANSCRIPT} & columns.keys()
    if asked:
        has_other_scores = any(name.casefold() != _SCORE for name in asked)
    else:
        has_other_scores = any(parse_numbers(cells)[0].count() for _, cells in others.items())
    return columns if names_proteins and not has_other_scores else None


def read_alphamissense(
    path: Path, columns: Columns, genes: GeneSet, uniprot: Mapping[str, str], build: str | None
) -> tuple[pd.Series, str]:
    """The scores by variant id, and a sentence on any genes whose rows could not all be used."""
    ours = genes.catalogue.drop_duplicates("id")
    changes = residue_changes(ours["HGVSp"])
    letters = {side: changes[side].map(protein_letters_3to1) for side in ("old", "new")}
    ours = ours.assign(at=changes["at"], **letters)
    if set(_PLACE) <= set(columns):
        return _by_place(path, columns, ours, genes, asked_build(build)), ""
    return _by_protein(path, columns, ours, genes, uniprot)


def _by_place(
    path: Path, columns: Columns, ours: pd.DataFrame, genes: GeneSet, build: str | None
) -> pd.Series:
    positions = pd.concat([ours[column] for column in POSITIONS.values()]).dropna().unique()
    rows = _rows_with(path, columns, "POS", [str(position) for position in sorted(positions)])
    chromosomes = codes(rows["CHROM"]).str.upper().str.removeprefix("CHR")
    rows = rows.assign(CHROM=chromosomes, POS=rows["POS"].astype("Int64"))
    if "genome" in rows:
        builds = rows["genome"].map({name: named_build(name) for name in rows["genome"].unique()})
    elif build:
        builds = pd.Series(build, rows.index)
    else:
        raise InputError(f"{path} has lost its column genome. Put it back, or name the build.")
    # Another isoform numbers the residue otherwise, but must change it in the same way.
    same = [*_PLACE, "old", "new"]
    matched = pd.concat(
        rows[builds == each].merge(
            ours.assign(POS=ours[POSITIONS[each]])[[*same, "id", "at"]], on=same, suffixes=("", "_")
        )
        for each in BUILDS
    )
    named = matched.get(_TRANSCRIPT, pd.Series("", matched.index, "str"))
    is_known = named.str.replace(VERSION, "", regex=True).isin(list(genes.known.accessions))
    # Our own isoform's score comes first, and otherwise the most damaging.
    ranked = matched.assign(numbered_alike=matched["at"] == matched["at_"], known=is_known)
    ranked = ranked.sort_values(["numbered_alike", "known", _SCORE], ascending=False)
    return ranked.drop_duplicates("id").set_index("id")[_SCORE]


def _by_protein(
    path: Path, columns: Columns, ours: pd.DataFrame, genes: GeneSet, uniprot: Mapping[str, str]
) -> tuple[pd.Series, str]:
    key = next((column for column in (_UNIPROT, _TRANSCRIPT) if column in columns), None)
    owners = [(accession, gene) for gene, accession in uniprot.items()]
    owners += [(accession, gene) for accession, (gene, _) in genes.known.accessions.items()]
    owners = [(accession, gene) for accession, gene in owners if gene in genes.phenotypes]
    rows = _rows_with(path, columns, key, sorted({accession for accession, _ in owners}))
    found: dict[str, list[pd.DataFrame]] = {}
    for name, protein in rows.groupby(key) if key else [("", rows)]:
        accession = re.sub(_ISOFORM, "", str(name))
        candidates = [gene for own, gene in owners if own == accession] if key else genes.phenotypes
        for gene in candidates:
            found.setdefault(gene, []).append(
                _renumbered(protein, genes.proteins[gene], gene, path)
            )
    closest = {gene: max(isoforms, key=len) for gene, isoforms in found.items()}
    if not key:  # The file of one protein is known by its sequence. Paralogues share parts of it.
        closest = {gene: own for gene, own in closest.items() if len(own) > 0.9 * len(rows)}
    scores, doubts = [pd.Series(dtype="float64")], []
    for gene, own in closest.items():
        variants = ours[ours["gene"] == gene]
        scores.append(variants.merge(own, on=["at", "old", "new"]).set_index("id")[_SCORE])
        listed = max(each.attrs["residues"] for each in found[gene])
        if own["at"].nunique() < min(listed, len(genes.proteins[gene])):
            doubts.append(f"{gene} ({own['at'].nunique():,} of {len(genes.proteins[gene]):,})")
    note = (
        f"{path.name} seems to have another isoform of {listing(doubts)}, or too few rows to "
        "tell. The numbers in brackets count the residues that surely match, and only those get "
        "scores. AlphaMissense's files by genomic coordinates cover more."
    )
    return pd.concat(scores), note if doubts else ""


def _renumbered(rows: pd.DataFrame, protein: str, gene: str, path: Path) -> pd.DataFrame:
    """The rows whose residue is one of ours, with our number for it."""
    if (clash := rows.groupby(_CHANGE)[_SCORE].nunique() > 1).any():
        raise InputError(
            f"{path}: {clash.idxmax()} has different scores. For several proteins, keep the column "
            f"{_UNIPROT}."
        )
    theirs = rows.groupby("at")["old"].first()
    numbers = shared_residues(theirs.to_dict(), protein, gene)
    kept = rows.drop_duplicates(_CHANGE).assign(at=rows["at"].map(numbers)).dropna(subset="at")
    kept = kept[["at", "old", "new", _SCORE]]
    kept.attrs["residues"] = len(theirs)
    return kept


def _rows_with(path: Path, columns: Columns, key: str | None, wanted: list[str]) -> pd.DataFrame:
    """The scored rows with a wanted key, with `old`, `at` and `new`. A large file is read once."""

    def read(header: _Header | None = None) -> pd.DataFrame:
        if header is None:
            return pd.concat(_edited_rows(path, columns, key, wanted))
        rows = pa.concat_tables(_downloaded_rows(path, header, key, wanted)).to_pandas()
        return _with_numbers(rows.set_index("row"), path)

    if frame_at(path) or (status := path.stat()).st_size < _LARGE_BYTES:
        rows = read()
    else:
        version = [str(path.resolve()), status.st_size, status.st_mtime_ns, key]
        name = digest([*version, hash_frame(pd.DataFrame({"wanted": wanted}))])
        with progress.step(f"Reading {path.name} (once)", None):
            rows = cached_table(f"alphamissense-rows-{name}", lambda: read(_plain_header(path)))
    rows = rows.dropna(subset=_SCORE)
    parts = rows[_CHANGE].str.extract(r"^(?P<old>[A-Z])(?P<at>[1-9][0-9]{0,5})(?P<new>[A-Z])$")
    if (faulty := parts["at"].isna() | ~rows[_SCORE].between(0, 1)).any():
        row = rows[faulty].iloc[0]
        raise InputError(
            f"{path}, row {row.name}: {row[_CHANGE]} with {row[_SCORE]:g} is no change such as "
            "G316A with a score from 0 to 1."
        )
    return rows.join(parts.astype({"at": "int64"}))


def _with_numbers(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    return rows.assign(
        **{name: numbers(rows[name], path) for name in ("POS", _SCORE) if name in rows}
    )


def _edited_rows(
    path: Path, columns: Columns, key: str | None, wanted: list[str]
) -> Iterator[pd.DataFrame]:
    """Read as any table is, which is far too slow for the 71 million rows of a whole download."""
    values = pa.array(wanted, pa.string())
    for chunk in read_chunks(path, _COLUMNS):
        found = find_each(chunk, columns, path)
        rows = chunk[list(found.values())].set_axis(list(found), axis="columns")
        rows = _with_numbers(rows, path)
        if key:
            rows = rows.dropna(subset=key)
            cells = pa.array(codes(rows[key]).tolist(), pa.string())
            rows = rows[np.asarray(_is_wanted(cells, key, values))]
        yield rows


def _plain_header(path: Path) -> _Header | None:
    """Of a text file with AlphaMissense's own headings and no others, below any comments."""
    lines = islice(read_lines(path), _LINES_ABOVE_HEADER) if is_text(path) else ()
    for number, line in enumerate(lines, 1):
        separator = next((mark for mark in "\t," if mark in line), "\t")
        columns = [cell.strip().strip('#"') for cell in line.split(separator)]
        if {_SCORE, _CHANGE} <= set(columns) <= set(_COLUMNS):
            return _Header(columns, separator, number)
    return None


def _downloaded_rows(
    path: Path, header: _Header, column: str | None, wanted: list[str]
) -> Iterator[pa.Table]:
    if is_gzipped(path) and bgzf.is_cut_off(path):
        raise InputError(f"{path} is cut off: it lacks the block that ends a bgzip file.")
    types = dict.fromkeys(header.columns, pa.string())
    yield pa.schema({**types, "row": pa.int64()}).empty_table()
    values, first = pa.array(wanted, pa.string()), header.line + 1
    try:
        with pa.input_stream(path, "gzip" if is_gzipped(path) else None) as stream:
            for batch in csv.open_csv(
                stream,
                csv.ReadOptions(
                    skip_rows=header.line, column_names=header.columns, block_size=_BLOCK_BYTES
                ),
                csv.ParseOptions(delimiter=header.separator),
                csv.ConvertOptions(column_types=types),
            ):
                table = pa.table(batch).append_column("row", [np.arange(len(batch)) + first])
                first += len(batch)
                yield table.filter(_is_wanted(batch[column], column, values)) if column else table
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"Cannot read {path} beyond row {first - 1:,}: {error}.") from error


def _is_wanted(cells: pa.Array, column: str, values: pa.Array) -> pa.Array:
    if column == "POS":
        return pc.is_in(cells, values)
    names = cells.dictionary_encode()
    plain = pc.replace_substring_regex(names.dictionary, _ISOFORM, "")
    return pc.is_in(plain, values).take(names.indices)

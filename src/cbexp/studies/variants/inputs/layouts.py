"""Find the variants in a table: ANNOVAR's, VEP's, dbNSFP's, or somebody's own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path

import pandas as pd

from cbexp.files.columns import codes, find_columns
from cbexp.files.numbers import parse_numbers
from cbexp.files.tables import read_chunks
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.alleles import one_row_each
from cbexp.studies.variants.inputs.builds import named_build
from cbexp.studies.variants.inputs.names import is_name, read_coordinates
from cbexp.studies.variants.inputs.queries import Queries

_BUILD_NAMES = ("grch37", "hg19", "grch38", "hg38")
_ON_A_BUILD = ("{word}_{build}", "{build}_{word}", "{word} ({build})")
_SPELLINGS = {
    "chrom": ("chrom", "chr", "chromosome", "contig", "seqnames"),
    "pos": (
        *("pos", "position", "PositionVCF", "pos(1-based)", "start", "start_position"),
        *(
            form.format(word=word, build=build)
            for form, build, word in product(_ON_A_BUILD, _BUILD_NAMES, ("pos", "position"))
        ),
    ),
    "end": ("end", "end_position"),
    "ref": ("ref", "ReferenceAlleleVCF", "reference", "ref_allele", "reference_allele"),
    "alt": (
        *("alt", "AlternateAlleleVCF", "alternate", "alternative", "alt_allele"),
        *("alternate_allele", "Tumor_Seq_Allele2"),
    ),
    "build": (
        *("build", "assembly", "genome_build", "NCBI_Build", "genome_assembly"),
        *("genome_version", "reference_genome"),
    ),
    "location": ("location",),
    "allele": ("allele",),
    "uploaded": ("Uploaded_variation",),
    "gene": ("gene_symbol", "symbol", "gene", "gene_name", "Hugo_Symbol"),
    "transcript": ("transcript", "transcript_id"),
    "cdna": ("hgvsc", "cdna", "cdot", "cdna_change", "coding_change", "nucleotide_change", "c."),
    "protein": (
        *("hgvsp", "protein_change", "pdot", "aa_change", "protein", "HGVSp_Short", "p."),
        *("protein_variant", "aavar", "aa"),
    ),
}
_NAME_COLUMNS = (
    *("variant", "variants", "hgvs", "mutation", "change"),
    *("variant_id", "name", "id", "key"),
)
_TRANSCRIPT = r"(?i)^\s*([NX][MR]_\d+|ENST\d+|LRG_\d+t\d+|uc\d{3}[a-z]{3})"
_LOCATION = r"^([^:]+):([0-9]{1,10})(?:-([0-9]{1,10}))?$"
_CHANGES = ("name", "cdna", "protein")
_SAMPLED_ROWS = 200
HEADER_NAMES = (*chain.from_iterable(_SPELLINGS.values()), *_NAME_COLUMNS)


@dataclass(frozen=True)
class Layout:
    """Which column holds each part of a variant, by the keys of `_SPELLINGS` and `name`."""

    columns: dict[str, str]

    @classmethod
    def of(cls, table: pd.DataFrame, source: str) -> Layout:
        columns = find_columns(table, _SPELLINGS, source)
        # A lone C is not `c.` but an allele, in a file whose first row is no header.
        layout = cls({part: column for part, column in columns.items() if len(column) > 1})
        sample = table.head(_SAMPLED_ROWS)
        names = {name: [name] for name in (*_NAME_COLUMNS, *_BUILD_NAMES)}
        for name, column in find_columns(table, names, source).items():
            named = cls({**layout.columns, "name": column})
            # `id` and `name` often hold something else, so a column must show a variant first.
            lone = cls({part: named.columns[part] for part in ("gene", "name") if named._has(part)})
            if lone._names(sample).map(is_name).any() or (name == "variant" and not layout):
                return named
        return layout

    def __bool__(self) -> bool:
        return self._has_coordinates or self._is_vep or any(map(self._has, _CHANGES))

    def _has(self, *parts: str) -> bool:
        return all(part in self.columns for part in parts)

    @property
    def _has_coordinates(self) -> bool:
        return self._has("chrom", "pos", "ref", "alt")

    @property
    def _is_vep(self) -> bool:
        return self._has("location", "allele")

    @property
    def heading_build(self) -> str | None:
        return named_build(self.columns.get("pos") or self.columns.get("name") or "")

    def _text(self, table: pd.DataFrame, part: str) -> pd.Series:
        if not self._has(part):
            return pd.Series("", index=table.index, dtype="str")
        return codes(table[self.columns[part]]).fillna("")

    def queries(self, table: pd.DataFrame) -> Queries:
        is_placed = self._has_coordinates
        given, among_alts = one_row_each(table, self.columns["alt"]) if is_placed else (table, {})
        table = given.reset_index(drop=True)
        if is_placed:
            parts = self._coordinates(table)
        else:
            parts = self._vep_coordinates(table) if self._is_vep else {}
        stated = self._text(table, "build")
        builds = stated.map({text: named_build(text) for text in stated.unique()}).astype("str")
        faults = parts.pop("fault", pd.Series("", index=table.index, dtype="str"))
        unplaced = parts.get("pos", pd.Series(index=table.index, dtype="float64")).isna()
        return Queries.of(
            given,
            **parts,
            **among_alts,
            name=self._names(table[unplaced]).reindex(table.index) if unplaced.any() else "",
            build="" if self.heading_build else builds,
            fault=faults.mask((stated != "") & builds.isna(), reasons.OTHER_BUILD),
        )

    def _coordinates(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        positions, faults = parse_numbers(table[self.columns["pos"]])
        ref, alt = (self._text(table, part).replace("", "-") for part in ("ref", "alt"))
        faults = (f"{reasons.UNREADABLE}: " + faults).reindex(table.index, fill_value="")
        if self._has("end") and "start" in self.columns["pos"].lower():
            ends = parse_numbers(table[self.columns["end"]])[0]
            from_zero = (ends == positions + 1) & ref.str.fullmatch("[ACGTacgt]")
            faults[from_zero] = f"{reasons.UNREADABLE}: start must count from 1, not from 0"
        positions = positions.mask((ref == "-") & (alt == "-"))
        chrom = self._text(table, "chrom")
        return {"chrom": chrom, "pos": positions, "ref": ref, "alt": alt, "fault": faults}

    def _vep_coordinates(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """VEP gives the reference base only on request, or in the id of an unnamed variant."""
        place = self._text(table, "location").str.extract(_LOCATION)
        uploaded = self._text(table, "uploaded").str.extract(r"_[0-9]+_([ACGTN]+|-)/")[0]
        ref = self._text(table, "ref").replace("", None).fillna(uploaded)
        spans = place[2].notna() & (place[2] != place[1])
        return {
            "chrom": place[0],
            "pos": place[1].astype("float64"),
            "ref": ref.fillna(spans.map({True: "-", False: ""})),
            "alt": self._text(table, "allele"),
        }

    def _names(self, table: pd.DataFrame) -> pd.Series:
        name, cdna, protein = (self._text(table, part) for part in _CHANGES)
        # In a column of base changes, G947C is no protein change.
        cdna = cdna.str.replace(r"^([ACGTacgt][0-9]+[ACGTacgt])$", r"c.\1", regex=True)
        # And in a column of protein changes, 341A>G is no base change.
        protein = protein.str.replace(r"^([0-9]+[A-Za-z]+>)", r"p.\1", regex=True)
        # ClinVar lists a base change's protein change on every transcript.
        has_base = (name + cdna).str.contains(">")
        protein = protein.mask(has_base & protein.str.contains(","), "")
        words = [self._text(table, "transcript"), *self._accessions(table), name, cdna, protein]
        whole = self._text(table, "gene").str.cat(words, sep=" ").str.strip()
        return whole.mask(name.map(read_coordinates).notna(), name)

    def _accessions(self, table: pd.DataFrame) -> Iterator[pd.Series]:
        """A transcript counts under any heading, or names on it would be read as the paper's."""
        if any(map(self._has, _CHANGES)):
            for heading, column in table.items():
                if heading not in self.columns.values() and column.dtype.kind == "O":
                    text = column.astype("str")
                    if text.str.match(_TRANSCRIPT).any():
                        yield text.str.extract(_TRANSCRIPT)[0].fillna("")


def table_queries(source: Path | pd.DataFrame, name: str) -> Iterator[Queries]:
    chunks = read_chunks(source, expect=HEADER_NAMES)
    first = next(chunks)
    layout = Layout.of(first, name)
    for chunk in chain([first], chunks):
        queries = layout.queries(chunk)
        yield replace(queries, names_variants=bool(layout), heading_build=layout.heading_build)

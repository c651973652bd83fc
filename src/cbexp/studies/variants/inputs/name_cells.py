"""The cells of a table that describe its variants. Only the rows that matter are parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cbexp.files.columns import codes
from cbexp.files.stacking import in_each_column, stacked
from cbexp.studies.variants import hgvs
from cbexp.studies.variants.hgvs import Change, Name, read_name
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.coordinates import Coordinates
from cbexp.studies.variants.inputs.names import RSID_PATTERN, Description, is_name
from cbexp.studies.variants.symbols import PAPER_GENES, KnownGenes

Cells = Mapping[str, str]
"""One row's cells by role, without the empty ones."""

_ACCESSION = rf"(?i)^\W*(?:{hgvs.TRANSCRIPT}|{hgvs.PROTEIN})"
_INDEL = re.compile(r"(?i)frame_?shift|insertion|deletion|^(?:del|ins)$")
_LIKE_A_NAME = re.compile(r"(?i)>|:[cgnpr]\.")
_EFFECTS = {"synonymous_variant": reasons.SYNONYMOUS, "stop_gained": reasons.NONSENSE}
_EFFECTS |= dict.fromkeys(
    ["intron_variant", "splice_donor_variant", "splice_acceptor_variant"], reasons.INTRONIC
)
_IN_EXTRA = re.compile(r"(?:^|;)(HGVS[cpg]|STRAND|SYMBOL)=([^;]*)")
STRANDS = {"+": 1, "1": 1, "+1": 1, "plus": 1, "forward": 1}
STRANDS |= {"-": -1, "-1": -1, "−": -1, "–": -1, "minus": -1, "reverse": -1}
_ANNOTATORS = (
    *("feature", "codons", "cds_position", "amino_acids", "protein_position", "consequence"),
    *("extra", "uploaded", "aaref", "aapos", "aaalt"),
)


@dataclass(frozen=True, eq=False)
class NameCells:
    """A piece of a table, indexed from 0.

    Attributes:
        columns: The heading of each role, such as `gene` and `transcript`.
        names: The cells that hold a name, by heading.
        places: Any of `chrom`, `pos`, `ref` and `alt` that are not the row's own coordinates.
        gene: The gene of the names that give none.
    """

    table: pd.DataFrame
    columns: Mapping[str, str]
    names: Mapping[str, pd.Series]
    places: pd.DataFrame = field(default_factory=pd.DataFrame)
    gene: str | None = None
    known: KnownGenes = PAPER_GENES

    def say_anything(self) -> bool:
        has_role = any(role in self.columns for role in ("gene", "transcript", *_ANNOTATORS))
        has_name = any(cells.notna().any() for cells in self.names.values())
        return has_role or has_name or len(self.places) > 0

    def mention_our_genes(self) -> np.ndarray:
        roles = [role for role in ("gene", "transcript", "feature") if role in self.columns]
        cells = [*self.names.values(), *(self.table[self.columns[role]] for role in roles)]
        if not cells:
            return np.zeros(len(self.table), dtype=bool)
        ours = "|".join(map(re.escape, [*self.known.symbols, *self.known.accessions]))
        # One search, because the long pattern is compiled for each.
        found = pd.concat([column.astype("str") for column in cells]).str.contains(
            rf"(?i)\b(?:{ours})\b"
        )
        return found.to_numpy().reshape(len(cells), len(self.table)).any(axis=0)

    def are_variants(self, rows: Sequence[int] | pd.Index) -> Iterator[bool]:
        """Whether each row has a change, and something to find its gene by."""
        for row in self.describe(rows):
            yield bool(row.claims and not row.doubt and row.has_gene)

    def describe(self, rows: Sequence[int] | pd.Index | np.ndarray) -> Iterator[Description]:
        table = self.table.take(rows)
        roles = [role for role in ("gene", "transcript", *_ANNOTATORS) if role in self.columns]
        by_role = {role: _texts(table[self.columns[role]]) for role in roles}
        if "strand" in self.columns:
            by_role["strand"] = _texts(
                table[self.columns["strand"]].astype("str").replace("-", "-1")
            )
        names = [self._spelled_out(heading, rows) for heading in self.names]
        accessions = list(self._accession_columns(table)) if names or len(roles) > 1 else []
        places = self.places.take(rows).to_numpy().tolist() if len(self.places) else None
        describer = _Describer(self.known)
        for at in range(len(table)):
            cells = {role: column[at] for role, column in by_role.items() if column[at]}
            others = [column[at] for column in accessions if column[at]]
            row = describer([column[at] for column in names if column[at]], cells, others)
            if places and any(places[at]):
                row.places.append(Coordinates(*places[at]))
            if self.gene and row.claims and not (row.genes or row.other_genes):
                row.genes.add(self.gene)
            yield row

    def _spelled_out(self, heading: str, rows: Sequence[int] | pd.Index | np.ndarray) -> list[str]:
        text = codes(self.names[heading].take(rows)).fillna("")
        if heading == self.columns.get("cdna"):  # There, G947C is no protein change.
            text = text.str.replace(r"^([ACGTacgt][0-9]+[ACGTacgt])$", r"c.\1", regex=True)
        if heading == self.columns.get("protein"):  # And there, 341A>G is no base change.
            text = text.str.replace(r"^([0-9]+[A-Za-z]+>)", r"p.\1", regex=True)
        # A remark such as `unknown` names nothing.
        return text.where(text.str.contains("[0-9]"), "").tolist()

    def _accession_columns(self, table: pd.DataFrame) -> Iterator[list[str]]:
        """A transcript counts under any heading, or names on it would be read as the paper's."""
        taken = {*self.columns.values(), *self.names}
        columns = [
            own for name, own in table.items() if name not in taken and own.dtype.kind == "O"
        ]
        cells = stacked(columns)
        is_accession = cells.str.contains(_ACCESSION)
        for place in np.flatnonzero(in_each_column(is_accession, len(columns))).tolist():
            own = slice(place * len(table), (place + 1) * len(table))
            yield cells.iloc[own].where(is_accession.iloc[own], "").tolist()


def _texts(column: pd.Series) -> list[str]:
    return codes(column).fillna("").tolist()


class _Describer:
    """Most rows differ from an earlier one only in their changes, and need not be parsed again."""

    def __init__(self, known: KnownGenes) -> None:
        self._known = known
        self._earlier: dict[tuple[object, ...], Description] = {}

    def __call__(self, names: list[str], cells: Cells, accessions: list[str]) -> Description:
        parts = [part for name in names if (part := hgvs.split_standard(name))]
        if len(parts) < len(names):
            return _described(names, cells, accessions, self._known)
        changes = [change for _, change in parts]
        rest = (tuple([start for start, _ in parts]), tuple(cells.items()), tuple(accessions))
        if earlier := self._earlier.get(rest):
            return earlier.with_changes(changes)
        row = _described(names, cells, accessions, self._known)
        if [claim.change for claim in row.claims] == changes:
            self._earlier[rest] = row.with_changes(changes)
        return row


def _described(
    names: list[str], cells: Cells, accessions: list[str], known: KnownGenes
) -> Description:
    extra = dict(_IN_EXTRA.findall(cells["extra"])) if "extra" in cells else {}
    described: list[str | Name] = [*names, *(extra[key] for key in extra if "HGVS" in key)]
    if extra.get("SYMBOL") in known.symbols:
        described.append(extra["SYMBOL"])
    if len(cells) > ("gene" in cells):
        described += _annotations(cells, known)
    # The other columns of VEP's row may name any transcript of the gene.
    is_on_feature = bool(read_name(cells["feature"]).accessions) if "feature" in cells else False
    if is_on_feature:
        transcripts = [cells["feature"]]
        effect = _EFFECTS.get(cells.get("consequence", ""))
        if effect and cells["feature"].partition(".")[0] in known.accessions:
            described.append(Name(residues=(Change(fault=effect),)))
    else:
        transcripts = [cells["transcript"], *accessions] if "transcript" in cells else accessions
    row = Description.of(described, cells.get("gene", ""), transcripts, known)
    if is_on_feature and ("STRAND" in extra or "strand" in cells) and "uploaded" in cells:
        row.strand = STRANDS.get(extra.get("STRAND") or cells["strand"], 0)
    return row


def _annotations(cells: Cells, known: KnownGenes) -> Iterator[str | Name]:
    """What the columns of VEP and dbNSFP say, as names."""
    uploaded = cells.get("uploaded", "")
    if RSID_PATTERN.fullmatch(uploaded.upper()) or is_name(uploaded, known):  # It may be any id.
        yield uploaded
    elif _LIKE_A_NAME.search(uploaded):  # Its allele may then be on either strand.
        yield Name(bases=(Change(fault=reasons.UNREADABLE),))
    if codons := re.fullmatch(
        r"[a-z]*([A-Z]*|-)[a-z]*/[a-z]*([A-Z]*|-)[a-z]*", cells.get("codons", "")
    ):
        old, new = codons.groups()
        if re.fullmatch("[ACGT]{2}", old + new) and old and new:
            yield Name(bases=(Change(_number(cells.get("cds_position", "")), old, new),))
        elif len(old) != len(new) or "-" in (old, new):
            yield Name(bases=(Change(fault=reasons.NOT_SNV),))
    if residues := re.fullmatch(r"([A-Z*])(?:/([A-Z*]))?", cells.get("amino_acids", "")):
        at = _number(cells.get("protein_position", ""))
        name = read_name(f"p.{residues[1]}{at or 2}{residues[2] or '='}")
        yield Name(residues=(name.residues[0]._replace(at=at),))
    if "aaref" in cells and "aaalt" in cells and re.fullmatch("[0-9;]+", cells.get("aapos", "")):
        yield ";".join(
            f"p.{cells['aaref']}{at}{cells['aaalt']}" for at in cells["aapos"].split(";")
        )
    if _INDEL.search(cells.get("consequence", "")):
        yield Name(bases=(Change(fault=reasons.NOT_SNV),))


def _number(position: str) -> int:
    """VEP may add the length, as in `947/2031`."""
    found = re.fullmatch(r"([0-9]{1,9})(?:/[0-9]+)?", position)
    return int(found[1]) if found else 0

"""Gather what a row's names say of its variant, before any of it is looked up."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from cbexp.studies.variants import hgvs
from cbexp.studies.variants.hgvs import Change, Name, plain, read_name
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.builds import read_chromosome
from cbexp.studies.variants.inputs.coordinates import (
    Coordinates,
    is_spdi,
    position_alone,
    split_coordinates,
)
from cbexp.studies.variants.symbols import (
    PAPER_GENES,
    KnownGenes,
    is_other_gene,
    mistyped_gene,
    overlaps,
)

UNKNOWN = "unknown"
"""The numbering of a transcript whose exons cbexp does not have."""
BASE, RESIDUE = 1, 3
"""How many bases a change's number counts."""
_TRANSCRIPT, _PROTEIN = re.compile(hgvs.TRANSCRIPT), re.compile(hgvs.PROTEIN)
_LIST = re.compile(hgvs.LIST_SEPARATOR)
RSID_PATTERN = re.compile(r"RS[0-9]+")
_SEVERAL = "it names several changes"
_EXAMPLES = {
    BASE: "a base change is written like c.947G>C",
    RESIDUE: "a protein change is written like p.Gly316Ala",
}


class Claim(NamedTuple):
    """One change that a row names. `numbering` is None where it names no transcript."""

    change: Change
    width: int
    numbering: str | None

    def __str__(self) -> str:
        at, old, new, fault = self.change
        if not at:
            return f"{old}>{new}" if old and not fault else f"its name ({fault})"
        return f"c.{at}{old}>{new}" if self.width == BASE else f"p.{old}{at}{new}"


@dataclass
class Description:
    """All that a row says beside its own coordinates.

    Attributes:
        genes: The panels' genes that it names, by symbol or accession.
        other_genes: Any others that it names in their place.
        places: Further coordinates, or a part of them.
        alternatives: Changes of which only one need be this variant, as in a cell with several.
        chromosomes: Those of its accessions, as in `NC_000011.9(NM_000218.2):c.947G>C`.
        unknown: Its transcripts whose exons cbexp does not have.
        doubt: What was not understood. Such a row is scored only by its coordinates.
        lists_residues: A cell has several protein changes. ClinVar gives one for each transcript.
        strand: The strand that it gives for its transcript, or 0.
    """

    genes: set[str] = field(default_factory=set)
    other_genes: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    places: list[Coordinates] = field(default_factory=list)
    alternatives: list[Claim] = field(default_factory=list)
    chromosomes: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    doubt: str = ""
    lists_residues: bool = False
    has_rsid: bool = False
    strand: int = 0
    known: KnownGenes = field(default=PAPER_GENES, repr=False, compare=False)

    @property
    def has_gene(self) -> bool:
        """Whether it names a gene or a transcript, of the panels or not."""
        return bool(self.genes or self.other_genes or self.unknown)

    @classmethod
    def of(
        cls,
        names: Iterable[str | Name],
        gene: str = "",
        transcripts: Sequence[str] = (),
        known: KnownGenes = PAPER_GENES,
    ) -> Description:
        """A name without an accession is on the row's `transcripts`, or on another name's."""
        row = cls(known=known)
        listed = [row._transcripts(cell) for cell in transcripts]
        entries = [entry for name in names for entry in row._entries(name, listed)]
        if gene:
            entries.append(row._gene_cell(gene))
        shared = [accession for cell in listed for entry in cell for accession in entry]
        own = [accession for entry in entries for accession in entry.accessions]
        # Where every name has its own accession, a column of transcripts names no further gene.
        is_bare = [not entry.accessions for entry in entries if entry.bases or entry.residues]
        counts = any(is_bare) or not is_bare
        for accession in own + [each for each in shared if counts or each not in known.accessions]:
            row._add_accession(accession)
        for entry in entries:
            for width, changes in ((BASE, entry.bases), (RESIDUE, entry.residues)):
                if changes:
                    row._add_claim(changes[0], width, (entry.accessions, shared, own))
        if row.lists_residues and all(claim.width == RESIDUE for claim in row.claims):
            row._doubt(_SEVERAL)
        return row

    def with_changes(self, changes: Sequence[Change]) -> Description:
        """A copy with a new change in each claim. Its genes and places may be added to."""
        pairs = zip(changes, self.claims, strict=True)
        claims = [Claim(change, claim.width, claim.numbering) for change, claim in pairs]
        own: dict[str, Any] = {"claims": claims, "genes": {*self.genes}, "places": [*self.places]}
        return Description(**vars(self) | own)

    def _doubt(self, text: str) -> None:
        self.doubt = self.doubt or text

    def _transcripts(self, cell: str) -> list[tuple[str, ...]]:
        """The accessions of each entry. Other text may mean any transcript, such as `isoform 2`."""
        entries = [entry.strip() for entry in _LIST.split(cell[: hgvs.MAX_LENGTH * 10])]
        return [read_name(entry).accessions or (f"'{entry[:40]}'",) for entry in entries]

    def _entries(self, text: str | Name, listed: list[list[tuple[str, ...]]]) -> Iterator[Name]:
        """The names in one cell, each with at most one base change and one protein change."""
        if isinstance(text, Name):
            yield text
            return
        place, text = split_coordinates(text, self.known)
        if not place and (place := position_alone(text)):
            text = ""
        if place:
            self.places.append(place)
        parts = _LIST.split(text)
        if max(map(len, parts)) > hgvs.MAX_LENGTH or len(parts) > hgvs.MAX_LENGTH:
            self._doubt(f"over {hgvs.MAX_LENGTH} characters")
        elif is_spdi(text.upper()):
            self._doubt(
                "its position counts from 0 if it is SPDI. Write it like NC_000011.10:g.2583460G>C"
            )
        elif len(parts) > 1 and (paired := [cell for cell in listed if len(cell) == len(parts)]):
            for part, accessions in zip(parts, paired[0], strict=True):
                name = self._name(part)
                yield from self._alone(name._replace(accessions=name.accessions or accessions))
        else:
            whole = read_name(text)
            is_list = len(whole.bases) > 1 or len(whole.residues) > 1
            if is_list and all(read_name(part).accessions for part in parts if part.strip()):
                for part in parts:
                    yield from self._alone(self._name(part))
            else:
                yield from self._alone(self._name(text))

    def _alone(self, name: Name) -> Iterator[Name]:
        for width, changes in ((BASE, name.bases), (RESIDUE, name.residues)):
            if len(changes) > 1:
                numbering = _numbering([name.accessions], width, self.known)
                self.alternatives += [Claim(change, width, numbering) for change in changes]
        if len(name.bases) > 1 and len(set(name.bases)) > 1:
            self._doubt(_SEVERAL)
            name = name._replace(bases=(), residues=())
        if len(name.residues) > 1 and len(set(name.residues)) > 1:
            self.lists_residues = True
            name = name._replace(residues=())
        yield name

    def _name(self, text: str) -> Name:
        name = read_name(text)
        if name.words:
            # A gene is written in capitals or before a colon, which tells it from a remark.
            marked = text + " " + plain(text.rpartition(":")[0])
            self._add_words(name.words, marked if name.bases or name.residues else "")
        return name

    def _gene_cell(self, text: str) -> Name:
        name = read_name(text[: hgvs.MAX_LENGTH])
        if not (name.words or name.accessions):  # S100P is a gene here.
            name = Name(words=(plain(text[:40]),))
        # An annotator gives some genes by their number.
        self._add_words([word for word in name.words if not _is_gene_id(word)], plain(text))
        return name

    def _add_words(self, words: Sequence[str], marked: str) -> None:
        symbols = self.known.symbols
        ours = {symbols[word] for word in words if word in symbols}
        self.genes |= ours
        for word in words:
            if word in symbols or (ours and overlaps(word)):
                continue
            if RSID_PATTERN.fullmatch(word):
                self.has_rsid = True
            elif not ours and word in marked and is_other_gene(word):
                self.other_genes.append(word)
            elif symbol := mistyped_gene(word):
                self._doubt(f"'{word}' is not a known gene. Is it {symbol}?")
            else:
                self._doubt(f"'{word[:40]}' is not understood")

    def _add_accession(self, accession: str) -> None:
        # LRG_287t2 is no known transcript, but it is one of LRG_287's gene.
        record = re.split("[TP]", accession)[0] if accession.startswith("LRG") else accession
        if record in self.known.accessions:
            self.genes.add(self.known.accessions[record][0])
        elif accession.startswith("NC_"):
            self.chromosomes.append(read_chromosome(accession)[0])
        if accession not in self.known.accessions and _numbers(accession, RESIDUE):
            self.unknown.append(accession)

    def _add_claim(self, change: Change, width: int, sources: Sequence[Sequence[str]]) -> None:
        if change.fault == reasons.UNREADABLE:
            self._doubt(_EXAMPLES[width])
        else:
            self.claims.append(Claim(change, width, _numbering(sources, width, self.known)))


def _is_gene_id(word: str) -> bool:
    return word.isdigit() or word in ("HGNC", "UNKNOWN")


@lru_cache(maxsize=4096)
def _numbers(accession: str, width: int) -> bool:
    """A protein's accession does not show how bases are numbered, and a gene's shows neither."""
    if _PROTEIN.fullmatch(accession):
        return width == RESIDUE
    return bool(_TRANSCRIPT.fullmatch(accession)) or accession[0] == "'"


def _numbering(sources: Sequence[Sequence[str]], width: int, known: KnownGenes) -> str | None:
    """By the first source that names a transcript."""
    for accessions in sources:
        if named := [accession for accession in accessions if _numbers(accession, width)]:
            found = {known.accessions.get(name, ("", UNKNOWN))[1] for name in named}
            return UNKNOWN if UNKNOWN in found else found.pop() if len(found) == 1 else None
    return None


def is_name(text: str, known: KnownGenes = PAPER_GENES) -> bool:
    """Whether this names some variant, as opposed to being a title or a column's name."""
    row = Description.of([text], known=known)
    is_read = row.doubt == _SEVERAL or (row.claims and not row.doubt)
    return bool(is_read or row.places or is_spdi(text.upper()))


def is_explicit_name(text: str, known: KnownGenes = PAPER_GENES) -> bool:
    """Whether this is a name that nothing else looks like. `A12C` could be a sample."""
    is_bare = re.fullmatch(r"(?:[A-Z][0-9]+[A-Z*][\s;,|&.]*)+", plain(text))
    return not is_bare and not is_spdi(text.upper()) and is_name(text, known)

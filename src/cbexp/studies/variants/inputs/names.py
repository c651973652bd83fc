"""Read a variant's name: coordinates, or HGVS as people write it."""

from __future__ import annotations

import re
from typing import NamedTuple

from Bio.Data.IUPACData import protein_letters_1to3

from cbexp.studies.variants.genes import ACCESSIONS, GENES
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.builds import named_build
from cbexp.studies.variants.inputs.reasons import Unscorable

MAX_LENGTH = 500
AMINO_ACIDS: dict[str, str] = protein_letters_1to3
_RESIDUE = "|".join([*AMINO_ACIDS.values(), *AMINO_ACIDS]).upper()
_CHROMOSOME = r"(?P<chrom>(?:CHR)?(?:\d\d?|X|Y|MT?)|NC_\d{6}(?:\.\d+)?)"
_GAP = r"[-_:,;\s/]+"
_COORDINATES = re.compile(
    rf"(?:(?P<build>GRCH3[78]|HG19|HG38){_GAP})?{_CHROMOSOME}{_GAP}(?:G\.)?"
    rf"(?P<pos>\d{{1,10}}|\d{{1,3}}(?:,\d{{3}}){{2}})(?P<end>{_GAP}(?P=pos))?[-_:,;\s/]{{0,9}}?"
    r"(?P<ref>[ACGTN]+|-)(?:\s*+(?:->|[-_:,;/>])\s*+|\s++)(?P<alt>[ACGTN]+|-)"
    # ANNOVAR's input has no header, and any columns after the alleles. Elsewhere, `,T` is an ALT.
    r"(?:(?(end)[\t,;]|\t).*)?",
    re.ASCII,
)
_SPDI = re.compile(r"NC_\d{6}\.\d+:\d+:[ACGTN]*:[ACGTN]*")
_SYMBOL = re.compile(r"[A-Z][A-Z0-9_.@-]*")
_BASE_CHANGE = re.compile(
    r"(?:C\.?)?(?P<at>\d{1,9})(?P<old>[ACGT])>(?P<new>[ACGT])"
    r"|C\.(?P<old2>[ACGT])(?P<at2>\d{1,9})(?P<new2>[ACGT])",  # The second is ANNOVAR's spelling.
    re.ASCII,
)
_RESIDUE_CHANGE = re.compile(rf"(?:P\.?)??({_RESIDUE})(\d{{1,9}})({_RESIDUE})", re.ASCII)
_OTHER_PROTEIN_CHANGE = re.compile(rf"P\..+|(?:{_RESIDUE})\d+(?:TER|X|\*|=|\?|.*(?:FS|DEL|DUP).*)")
_ACCESSION = re.compile(r"([NX][MPRG]_\d+|ENS[TP]\d+|LRG_\w+|UC\d{3}[A-Z]{3})(?:\.\d+)?")
_NOT_ONE_BASE = re.compile(r"DEL|INS|DUP|INV|FS|_|\[|[ACGT]{2}>|>[ACGT]{2}")


class Coordinates(NamedTuple):
    chrom: str
    pos: int
    ref: str
    alt: str
    build: str | None


class Change(NamedTuple):
    """One base or one residue for another. Residues have their three-letter names."""

    at: int
    old: str
    new: str


class Hgvs(NamedTuple):
    """A change of a base, a residue or both. `numbering` is None where no transcript is named."""

    gene: str
    numbering: str | None
    base: Change | None
    residue: Change | None


def read_coordinates(name: str) -> Coordinates | None:
    """`11-2604690-G-C`, `chr11:2604690 G>C`, `NC_000011.9:g.2604690G>C` and the like."""
    text = name.strip().upper()
    found = len(text) <= MAX_LENGTH and not _SPDI.fullmatch(text) and _COORDINATES.fullmatch(text)
    if not found:
        return None
    position, build = int(found["pos"].replace(",", "")), named_build(found["build"] or "")
    return Coordinates(found["chrom"], position, found["ref"], found["alt"], build)


def is_name(text: str) -> bool:
    """Whether this names some variant, as opposed to being a title or a column's name."""
    try:
        return bool(read_coordinates(text) or _SPDI.fullmatch(text.upper()) or read_hgvs(text))
    except Unscorable as fault:
        return fault.reason != reasons.UNREADABLE


def read_hgvs(name: str) -> Hgvs:
    """A gene or a transcript or both, then a change. The parts may come in any order.

    Raises:
        Unscorable: The name cannot be one of the catalogue's.
    """
    if len(name) > MAX_LENGTH:
        raise Unscorable(reasons.UNREADABLE, f"over {MAX_LENGTH} characters")
    if any(map(_SPDI.fullmatch, name.upper().split())):
        raise Unscorable(
            reasons.UNREADABLE,
            "its position counts from 0 if it is SPDI. Write it like NC_000011.10:g.2583460G>C",
        )
    accessions, symbols, cdna, protein = _sorted_words(name)
    if cdna:
        # A protein's accession says nothing about how the bases are numbered.
        accessions = [name for name in accessions if name[1] != "P" and name[:4] != "ENSP"]
    # Without a position, `c.` heads a column and `P. Smith` signs a title.
    is_placed = re.search(r"\d", "".join(cdna + protein))
    if not is_placed or not (accessions or symbols):
        raise Unscorable(reasons.UNREADABLE, "it needs coordinates, or a gene and a change")
    gene, numbering = _gene_and_numbering(symbols, accessions)
    bases = {_base_change(word) for word in cdna}
    residues = {_residue_change(word) for word in protein}
    if len(bases) > 1 or len(residues) > 1:
        raise Unscorable(reasons.UNREADABLE, "it names several changes")
    return Hgvs(gene, numbering, next(iter(bases), None), next(iter(residues), None))


def _sorted_words(name: str) -> tuple[list[str], list[str], list[str], list[str]]:
    """The accessions, the genes, the base changes and the protein changes."""
    accessions, symbols, cdna, protein = [], [], [], []
    for word in _words(name):
        if accession := _ACCESSION.fullmatch(word):
            accessions.append(accession[1])
        elif word in GENES:
            symbols.append(word)
        elif word.startswith(("C.", "G.", "N.")) or ">" in word:
            cdna.append(word)
        elif _RESIDUE_CHANGE.fullmatch(word) or _OTHER_PROTEIN_CHANGE.fullmatch(word):
            protein.append(word)
        elif not re.fullmatch(r"EXON\d+|ENSG[\d.]+", word):
            symbols.append(word)
    return accessions, symbols, cdna, protein


def _words(name: str) -> list[str]:
    text = name.upper().replace("%3D", "=").replace("→", ">").replace("->", ">")
    text = re.sub(r"\s*>\s*", ">", text)
    text = re.sub(r"\b([CP]\.)[\s(]+", r"\1", text)
    text = re.sub(r"(\d)\s+(?=[ACGT]>)", r"\1", text)
    return re.findall(r"[^\s:()|,;]+", text)


def _gene_and_numbering(symbols: list[str], accessions: list[str]) -> tuple[str, str | None]:
    known = {ACCESSIONS[name] for name in accessions if name in ACCESSIONS}
    genes = {*symbols, *(gene for gene, _ in known)}
    if not genes:
        raise Unscorable(reasons.OTHER_TRANSCRIPT, f"{accessions[0]} is none that the model reads")
    if genes.isdisjoint(GENES):
        if not any(map(_SYMBOL.fullmatch, symbols)):
            raise Unscorable(reasons.UNREADABLE, f"'{symbols[0][:40]}' is no gene")
        raise Unscorable(reasons.OUTSIDE)
    if len(genes) > 1:
        raise Unscorable(reasons.UNREADABLE, f"{' and '.join(sorted(genes))} are not one gene")
    (gene,) = genes
    others = [name for name in accessions if name not in ACCESSIONS]
    if others:
        ours = [name for name, (of, _) in ACCESSIONS.items() if of == gene and name[:4] != "ENSP"]
        raise Unscorable(reasons.OTHER_TRANSCRIPT, f"{others[0]} is none of {', '.join(ours)}")
    return gene, known.pop()[1] if len(known) == 1 else None


def _base_change(word: str) -> Change:
    if found := _BASE_CHANGE.fullmatch(word):
        at, old, new = (found[part] or found[f"{part}2"] for part in Change._fields)
        return Change(int(at), old, new)
    if _NOT_ONE_BASE.search(word):
        raise Unscorable(reasons.NOT_SNV)
    if re.fullmatch(r"C\.[-*]?\d+(?:[+-]\d+)?(?:[ACGT]>[ACGT]|[ACGT]?=)", word):
        raise Unscorable(reasons.NOT_RARE_MISSENSE)
    raise Unscorable(reasons.UNREADABLE, "a base change is written like c.947G>C")


def _residue_change(word: str) -> Change:
    if found := _RESIDUE_CHANGE.fullmatch(word):
        old, new = (AMINO_ACIDS.get(found[part]) or found[part].title() for part in (1, 3))
        return Change(int(found[2]), old, new)
    if _NOT_ONE_BASE.search(word):
        raise Unscorable(reasons.NOT_SNV)
    if re.search(r"TER|[X*=?]", word):
        raise Unscorable(reasons.NOT_RARE_MISSENSE)
    raise Unscorable(reasons.UNREADABLE, "a protein change is written like p.Gly316Ala")

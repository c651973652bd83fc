"""Find the one variant that all of a row's descriptions agree on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from cbexp.studies.variants.genes import MANE, MANE_SHIFTS, PAPER
from cbexp.studies.variants.hgvs import STOP, Change
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.builds import BUILDS, read_chromosome
from cbexp.studies.variants.inputs.coordinates import Coordinates, one_base, turned
from cbexp.studies.variants.inputs.lookup import GeneLookup, Lookup, Numberings
from cbexp.studies.variants.inputs.names import BASE, RESIDUE, UNKNOWN, Claim, Description
from cbexp.studies.variants.inputs.queries import MINUS, NAMED_STRAND
from cbexp.studies.variants.inputs.reasons import Unscorable
from cbexp.studies.variants.symbols import NEIGHBOURS, KnownGenes, overlaps

_LEAST_ISOFORM_SHIFT = 9
"""Bases. A number that is off by less is taken for a slip, not for another isoform's."""
_ONE_ISOFORM = ("ACTC1", "MYBPC3", "MYH7", "MYL3", "PLN", "TNNI3")


class Found(NamedTuple):
    ids: list[str]
    note: str = ""


class Placed(NamedTuple):
    """A row's own coordinates, which lie in `gene`."""

    gene: str
    build: str
    pos: int
    ref: str
    alt: str
    strand: str


class Matcher:
    """Looks rows up in `genes`. Each method gives a row's ids, or raises `Unscorable`."""

    def __init__(self, lookup: Lookup, genes: Collection[str], numberings: Numberings) -> None:
        self._lookup = lookup
        self._genes = genes
        self._numberings = numberings

    def by_name(self, row: Description) -> Found:
        """For a row without coordinates. A protein change may have several ids."""
        gene = self._gene(_named_gene(row, self._lookup.known))
        claims = [claim for claim in row.claims if _is_numbered(claim)]
        if not claims:
            unknown = row.unknown[0] if row.unknown else "its transcript"
            ours = self._lookup.known.readable_transcripts(gene.symbol)
            are = f"neither {' nor '.join(ours)}" if len(ours) > 1 else f"not {ours[0]}"
            raise Unscorable(reasons.OTHER_TRANSCRIPT, f"{unknown} is {are}")
        claims.sort(key=lambda claim: (claim.numbering is None, claim.width))
        numbering, note = self._numberings.only(gene, claims)
        first = claims[0].change
        if first.fault and first.at > 1 and first.old != STOP and claims[0].width == RESIDUE:
            possible = [claims[0].numbering] if claims[0].numbering else [PAPER, MANE]
            if not any(gene.has_residue(claims[0], each) for each in possible):
                raise Unscorable(reasons.MISMATCH, f"residue {first.at} is not {first.old}")
        try:
            ids = gene.named(claims[0], numbering)
        except Unscorable as fault:
            raise self._fault_or_conflict(fault, gene, claims[1:]) from None
        return Found(self._agreeing(gene, ids, row, claims[0]), note)

    def by_place(self, place: Placed, row: Description | None) -> Found:
        if row is not None:
            row = _about_gene(place, row)
        gene = self._gene(place.gene)
        if row is None and place.strand != MINUS:
            return Found(gene.at(place.build, one_base(place.pos, place.ref, place.alt)))
        row = row or Description()
        try:
            ids = self._on_its_strand(gene, place, row)
        except Unscorable as fault:
            raise self._fault_or_conflict(fault, gene, row.claims) from None
        self._check_alternatives(gene, ids[0], row.alternatives)
        apart = [claim for claim in row.claims if self._is_of_an_isoform(gene, ids[0], claim)]
        if place.ref and apart:
            ids = self._agreeing(gene, ids, row, *apart)
            return Found(ids, f"{apart[0]} is taken for its name on another transcript")
        return Found(self._agreeing(gene, ids, row))

    def fits(self, place: Placed) -> bool | None:
        """Whether the reference base is right, or None where the catalogue cannot tell."""
        try:
            change = one_base(place.pos, place.ref, place.alt)
        except Unscorable:
            return None
        gene = self._lookup.gene(place.gene)
        fits = gene.fits(place.build, change)
        may_turn = place.strand == MINUS or (place.strand == NAMED_STRAND and gene.strand < 0)
        return gene.fits(place.build, turned(change)) if fits is False and may_turn else fits

    def elsewhere(self, chromosome: str, row: Description) -> Unscorable:
        """The reason of a row whose coordinates lie in none of the catalogue's genes."""
        if len(row.genes) == 1:
            (symbol,) = row.genes
            if self._lookup.known.chromosome(symbol) != chromosome:
                return Unscorable(reasons.CONFLICT, f"{symbol} is not on chromosome {chromosome}")
            if symbol in self._genes:
                gene = self._lookup.gene(symbol)
                for claim in row.claims:
                    if self._ids(gene, claim):
                        return Unscorable(
                            reasons.CONFLICT, f"{symbol} {claim} does not lie at these coordinates"
                        )
                detail = f"it is not between the start and stop codons of {symbol}"
                return Unscorable(reasons.OUTSIDE, detail)
        return Unscorable(reasons.OUTSIDE)

    def _gene(self, symbol: str) -> GeneLookup:
        if symbol not in self._genes:
            raise Unscorable(reasons.OUTSIDE)
        return self._lookup.gene(symbol)

    def _on_its_strand(self, gene: GeneLookup, place: Placed, row: Description) -> list[str]:
        """The reference base shows which strand the alleles are on, or else the names must."""
        forward = one_base(place.pos, place.ref, place.alt)
        on_gene = not row.unknown and not row.other_genes
        if on_gene and row.strand == -gene.strand:
            raise Unscorable(reasons.CONFLICT, f"{gene.symbol} lies on the other strand")
        if forward.old and not (place.strand or row.places):
            return gene.at(place.build, forward)
        bases = _letters(row, BASE) + [_base_change(at) for at in row.places if at.ref and at.alt]
        residues = _letters(row, RESIDUE)
        # VEP gives an rsID's alleles on the forward strand.
        is_named = bool(bases or any(claim.change.new for claim in row.claims)) and not row.has_rsid
        may_turn = place.strand == NAMED_STRAND and gene.strand < 0 and is_named
        changes = [forward, turned(forward)] if may_turn or place.strand == MINUS else [forward]
        if not forward.old:
            if any(claim.change.fault == reasons.NOT_SNV for claim in row.claims):
                raise Unscorable(reasons.NOT_SNV)
            if bases:
                changes = _with_reference(changes, bases[0])
            elif residues or row.claims or row.doubt:
                return self._by_residues(gene, place.build, changes, row)
        fitting = [change for change in changes if gene.fits(place.build, change) is not False]
        change = (fitting or changes)[0]
        if place.strand == MINUS and fitting == [forward] and gene.strand > 0 and on_gene:
            raise Unscorable(reasons.CONFLICT, "neither the gene nor its alleles are on strand -")
        return gene.at(place.build, change)

    def _by_residues(
        self, gene: GeneLookup, build: str, changes: Sequence[Change], row: Description
    ) -> list[str]:
        """Without a reference base, only a name can show the strand."""
        named = {change[1:3] for change in _letters(row, RESIDUE)}
        meant = {variant for claim in row.claims for variant in self._ids(gene, claim)}
        there = [variant for change in changes for variant in gene.genome[build].find(change)]
        if ids := [v for v in there if v in meant or gene.change(v, RESIDUE)[1:3] in named]:
            return ids
        # A consequence alone, which has no number, cannot outweigh a catalogued variant.
        numbered = [c for c in row.claims if _is_numbered(c) and (c.change.at or not there)]
        if row.doubt or row.unknown or numbered:
            self.by_name(row)  # It raises the name's own reason, if there is one.
        raise Unscorable(reasons.CONFLICT, "its name gives another change than its allele")

    def _ids(self, gene: GeneLookup, claim: Claim) -> list[str]:
        """What a claim may mean, on any numbering that it can be on."""
        ids = []
        if _is_numbered(claim):
            for numbering in self._numberings.possible(gene.symbol, claim):
                with suppress(Unscorable):
                    ids += gene.named(claim, numbering)
        return ids

    def _fault_or_conflict(
        self, fault: Unscorable, gene: GeneLookup, claims: Sequence[Claim]
    ) -> Unscorable:
        """A variant without a score, where another description names one that has a score."""
        if fault.reason in reasons.NOT_CATALOGUED:
            for claim in claims:
                # Several bases may well change one residue.
                is_apart = claim.width == BASE or fault.reason != reasons.NOT_SNV
                if is_apart and self._ids(gene, claim):
                    return Unscorable(
                        reasons.CONFLICT, f"{claim} does not fit the rest ({fault.reason})"
                    )
        return fault

    def _agreeing(
        self, gene: GeneLookup, ids: list[str], row: Description, *but: Claim
    ) -> list[str]:
        for claim in row.claims:
            if claim not in but:
                kept = [variant for variant in ids if self._agrees(gene, variant, claim)]
                is_shifted = claim.numbering == MANE and gene.symbol in MANE_SHIFTS
                ids = _at_least_one(kept, f"MANE's {claim}" if is_shifted else claim, gene, ids[0])
        for place in row.places:
            kept = [variant for variant in ids if _lies_at(gene, variant, place)]
            ids = _at_least_one(kept, _spelled(place), gene, ids[0])
        return ids

    def _agrees(self, gene: GeneLookup, variant: str, claim: Claim) -> bool:
        if _is_numbered(claim) and not _is_split_codon(gene, variant, claim):
            return variant in self._ids(gene, claim)
        if claim.numbering == UNKNOWN:
            return True
        return gene.change(variant, claim.width)[1:3] == claim.change[1:3]

    def _check_alternatives(self, gene: GeneLookup, variant: str, claims: Sequence[Claim]) -> None:
        """They conflict if some is a variant elsewhere, and none can be of this site."""
        elsewhere = []
        for claim in claims:
            ours = gene.change(variant, claim.width)
            sites = [gene.change(each, claim.width).at for each in self._ids(gene, claim)]
            if ours.at in sites or (not sites and ours[1:3] == claim.change[1:3]):
                return
            if sites:
                elsewhere.append(claim)
        if elsewhere:
            _at_least_one([], elsewhere[0], gene, variant)

    def _is_of_an_isoform(self, gene: GeneLookup, variant: str, claim: Claim) -> bool:
        """The same change under another number, which fits no transcript that cbexp knows."""
        if claim.numbering is not None or not claim.change.at or self._ids(gene, claim):
            return False
        if gene.symbol in _ONE_ISOFORM:
            return False
        ours = gene.change(variant, claim.width)
        shift = abs(ours.at - claim.change.at) * claim.width
        return ours[1:] == claim.change[1:] and shift % 3 == 0 and shift >= _LEAST_ISOFORM_SHIFT


def _is_numbered(claim: Claim) -> bool:
    """Whether it can be looked up. An insertion or a deletion is one on any transcript."""
    if claim.change.fault == reasons.NOT_SNV and claim.width == BASE:
        return True
    return claim.numbering != UNKNOWN and bool(claim.change.at or claim.change.fault)


def _is_split_codon(gene: GeneLookup, variant: str, claim: Claim) -> bool:
    """An exon that only MANE has may part a codon, which then has two numbers there."""
    shift = MANE_SHIFTS.get(gene.symbol)
    if not (shift and shift.last_shared % 3 and claim.width == RESIDUE):
        return False
    at = shift.last_shared // 3 + 1
    return gene.change(variant, RESIDUE).at == at and claim.change.at - at in (0, shift.extra // 3)


def _letters(row: Description, width: int) -> list[Change]:
    return [claim.change for claim in row.claims if claim.width == width and claim.change.old]


def _base_change(place: Coordinates) -> Change:
    return one_base(place.pos, place.ref, place.alt)


def _with_reference(changes: Sequence[Change], named: Change) -> list[Change]:
    """A base change has the same two bases on every transcript, on one strand or the other."""
    references = {each.new: each.old for each in (named, turned(named))}
    if changes[0].new not in references:
        raise Unscorable(
            reasons.CONFLICT, f"its allele is {changes[0].new}, but its name has {named.new}"
        )
    return [change._replace(old=references[change.new]) for change in changes]


def _at_least_one(ids: list[str], described: object, gene: GeneLookup, variant: str) -> list[str]:
    if not ids:
        base, residue = (Claim(gene.change(variant, w), w, None) for w in (BASE, RESIDUE))
        raise Unscorable(reasons.CONFLICT, f"{described} is not {gene.symbol} {base} ({residue})")
    return ids


def _spelled(place: Coordinates) -> str:
    return "-".join(filter(None, [place.chrom, str(place.pos or ""), place.ref, place.alt]))


def _lies_at(gene: GeneLookup, variant: str, place: Coordinates) -> bool:
    """Further coordinates may be on the other build, and their alleles on the gene's strand."""
    chromosome, build = read_chromosome(place.chrom)
    try:
        given = _base_change(place) if place.alt else Change(place.pos, place.ref)
    except Unscorable:
        return False
    readings = [given, turned(given)] if gene.strand < 0 else [given]
    stated = build or place.build
    changes = [gene.genome[each].change(variant) for each in ([stated] if stated else BUILDS)]
    return chromosome in ("", gene.chromosome) and any(
        reading.at in (0, at) and reading.old in ("", old) and reading.new in ("", new)
        for reading in readings
        for at, old, new, _ in changes
    )


def _named_gene(row: Description, known: KnownGenes) -> str:
    if row.has_rsid and not row.claims:
        raise Unscorable(reasons.RSID, "give the variant's coordinates or its name")
    if row.doubt:
        raise Unscorable(reasons.UNREADABLE, row.doubt)
    if not row.claims:
        raise Unscorable(reasons.UNREADABLE, "it needs coordinates, or a gene and a change")
    if not row.genes:
        if row.other_genes:
            raise Unscorable(reasons.OUTSIDE)
        if row.unknown:
            raise Unscorable(
                reasons.OTHER_TRANSCRIPT, f"{row.unknown[0]} is not a known transcript"
            )
        raise Unscorable(reasons.UNREADABLE, "it names no gene")
    genes = row.genes | {gene for gene in row.other_genes if not overlaps(gene)}
    if len(genes) > 1:
        raise Unscorable(reasons.CONFLICT, f"it names {' and '.join(sorted(genes))}")
    (symbol,) = genes
    for chromosome in row.chromosomes:
        if chromosome != known.chromosome(symbol):
            raise Unscorable(reasons.CONFLICT, f"{symbol} is not on chromosome {chromosome}")
    return symbol


def _about_gene(place: Placed, row: Description) -> Description:
    """An annotator's row may be about a gene nearby. Then its names are on other transcripts."""
    others = [gene for gene in row.other_genes if gene not in NEIGHBOURS and not overlaps(gene)]
    is_annotators = place.strand == NAMED_STRAND and row.unknown
    if strangers := sorted(row.genes - {place.gene}) or ([] if is_annotators else others):
        raise Unscorable(
            reasons.CONFLICT, f"it names {strangers[0]}, but its coordinates lie in {place.gene}"
        )
    if row.other_genes and not row.genes:
        return replace(row, claims=[claim._replace(numbering=UNKNOWN) for claim in row.claims])
    return row

"""Find one change in the catalogue by its position or its number, or say why it is not there."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from cbexp.errors import ConfigError
from cbexp.studies.variants.genes import (
    GENES,
    LONE_START_CODONS,
    MANE,
    MANE_SHIFTS,
    PAPER,
    SILENT_EXON_STARTS,
)
from cbexp.studies.variants.hgvs import THREE_LETTERS, Change, base_changes, residue_changes
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.builds import GRCH37, GRCH38, POSITIONS
from cbexp.studies.variants.inputs.codons import (
    HIDDEN_CODONS,
    base_fault,
    possible_codons,
    residue_fault,
    with_base,
)
from cbexp.studies.variants.inputs.coordinates import turned
from cbexp.studies.variants.inputs.names import BASE, RESIDUE, Claim
from cbexp.studies.variants.inputs.reasons import Advice, Unscorable
from cbexp.studies.variants.symbols import KnownGenes
from cbexp.studies.variants.transcripts.transcript import UNKNOWN_STOP, Transcript

_START_OR_STOP = 6
"""Bases by which a gene's coding span reaches beyond its catalogued variants."""
_BEYOND_ANY_CHROMOSOME = 10**10


class Region(NamedTuple):
    """Both ends count from 1, and belong to it."""

    chromosome: str
    first: int
    last: int


def _lone_start(symbol: str, build: str) -> int | None:
    start = LONE_START_CODONS.get(symbol)
    return start + GENES[symbol].to_grch38 if start and build == GRCH38 else start


class _Sites:
    """What the reference has at each site of one numbering, and the ids of its changes."""

    def __init__(self, changes: pd.DataFrame, ids: list[str]) -> None:
        self._ids = ids
        self._columns = sites, old, new = [column.tolist() for _, column in changes.items()]
        self.reference = dict(zip(sites, old, strict=True))
        # The garbage collector would go through a list for each change again and again.
        self._by_change: dict[tuple[int, str], tuple[str, ...]] = {}
        for change, variant in zip(zip(sites, new, strict=True), ids, strict=True):
            self._by_change[change] = (*self._by_change.get(change, ()), variant)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {variant: row for row, variant in enumerate(self._ids)}

    def change(self, variant: str) -> Change:
        row = self._rows[variant]
        return Change(*(column[row] for column in self._columns))

    def at(self, site: int, replacements: Iterable[str]) -> list[str]:
        return [variant for new in replacements for variant in self._by_change.get((site, new), ())]

    def find(self, change: Change) -> list[str]:
        """An empty `change.old` is one that the user's file does not give."""
        expected = self.reference.get(change.at)
        if expected and change.old not in ("", expected):
            raise Unscorable(reasons.MISMATCH, f"the reference has {expected}, not {change.old}")
        return list(self._by_change.get((change.at, change.new), ()))


class GeneLookup:
    """One gene's variants, and what they show of its exons and codons.

    Each index is built when it is first needed.
    """

    def __init__(self, symbol: str, variants: pd.DataFrame, known: KnownGenes) -> None:
        self.symbol = symbol
        self.chromosome = known.chromosome(symbol)
        self.residues = known.residues(symbol)
        self._variants = variants
        self._ids = variants["id"].tolist()
        hidden = HIDDEN_CODONS.get(symbol, {})
        self._known_codons = {residue: [codon] for residue, codon in hidden.items()}

    @cached_property
    def genome(self) -> dict[str, _Sites]:
        """A variant that a build lacks has a negative position there, which nothing matches."""
        nowhere = pd.Series(-1 - np.arange(len(self._ids)), self._variants.index)
        return {
            build: _Sites(
                self._variants[[column, "REF", "ALT"]].fillna({column: nowhere}), self._ids
            )
            for build, column in POSITIONS.items()
        }

    @cached_property
    def _cdna(self) -> _Sites:
        return _Sites(base_changes(self._variants["HGVSc"]).astype({"at": int}), self._ids)

    @cached_property
    def _protein(self) -> _Sites:
        return _Sites(residue_changes(self._variants["HGVSp"]).astype({"at": int}), self._ids)

    @cached_property
    def _coding_bases(self) -> dict[str, list[tuple[int, int]]]:
        """On each build, rising positions with their coding numbers, up to each exon's edges."""
        numbers = base_changes(self._variants["HGVSc"])["at"].astype(int).tolist()
        bases = {}
        for build, column in POSITIONS.items():
            places = dict(zip(numbers, self._variants[column].tolist(), strict=True))
            for before, after in pairwise(sorted(places)):
                if after == before + 2:
                    starts_exon = before + 1 in SILENT_EXON_STARTS.get(self.symbol, ())
                    beside = after if starts_exon else before
                    places[before + 1] = places[beside] + self.strand * (before + 1 - beside)
            if start := _lone_start(self.symbol, build):
                places |= {1: start, 3: start + 2 * self.strand}
            bases[build] = sorted((position, number) for number, position in places.items())
        return bases

    @cached_property
    def strand(self) -> int:
        first = self._variants.iloc[:1]
        return 1 if base_changes(first["HGVSc"])["old"].item() == first["REF"].item() else -1

    def change(self, variant: str, width: int) -> Change:
        """A variant's base or residue change, on the paper's transcript."""
        return self._sites(width).change(variant)

    def _sites(self, width: int) -> _Sites:
        return self._cdna if width == BASE else self._protein

    def at(self, build: str, change: Change) -> list[str]:
        if found := self.genome[build].find(change):
            return found
        raise self._fault(self._on_transcript(build, change), BASE)

    def fits(self, build: str, change: Change) -> bool | None:
        """Whether the reference base is right, or None where the catalogue cannot tell."""
        if expected := self.genome[build].reference.get(change.at):
            return change.old == expected if change.old else change.new != expected
        try:
            base = self._on_transcript(build, change)
        except Unscorable:
            return None
        codons = self._codons((base.at + 2) // 3)
        return bool(with_base(codons, base)) if codons else None

    def named(self, claim: Claim, numbering: str) -> list[str]:
        if claim.change.fault:
            raise Unscorable(claim.change.fault)
        change = self._on_paper(claim, numbering)
        if found := self._sites(claim.width).find(change):
            return found
        raise self._fault(change, claim.width)

    def has_residue(self, claim: Claim, numbering: str) -> bool:
        """Whether a protein change starts from the residue that this numbering has there."""
        try:
            at = self._on_paper(claim, numbering).at
        except Unscorable:
            shift = MANE_SHIFTS[self.symbol]
            letter = shift.own_residues[claim.change.at - shift.last_shared // RESIDUE - 1]
            return THREE_LETTERS[letter] == claim.change.old
        return self._protein.reference.get(at) == claim.change.old

    def _on_paper(self, claim: Claim, numbering: str) -> Change:
        change, width, shift = claim.change, claim.width, MANE_SHIFTS.get(self.symbol)
        if numbering != MANE or not shift or change.at * width <= shift.last_shared:
            return change
        if (change.at - 1) * width < shift.last_shared + max(shift.extra, 0):
            raise Unscorable(reasons.NOT_RARE_MISSENSE, "it is in an exon that only MANE has")
        return change._replace(at=change.at - shift.extra // width)

    def _on_transcript(self, build: str, change: Change) -> Change:
        """A position lies in an exon if the catalogued bases on its two sides lie in one."""
        known = self._coding_bases[build]
        after = bisect(known, (change.at, 0))
        position, number = known[min(after, len(known) - 1)]
        is_between = position != change.at and 0 < after < len(known)
        if is_between and position - known[after - 1][0] != abs(number - known[after - 1][1]):
            raise Unscorable(reasons.INTRONIC)
        number += self.strand * (change.at - position)
        if not 0 < number <= 3 * (self.residues + 1):
            raise Unscorable(reasons.UTR)
        return (change if self.strand > 0 else turned(change))._replace(at=number)

    def _fault(self, change: Change, width: int) -> Unscorable:
        residue = (change.at * width + 2) // 3
        length = self.residues
        if residue == 1 or (residue == length + 1 and width == BASE):
            return Unscorable(reasons.END_CODON)
        if residue > length:
            return Unscorable(reasons.MISMATCH, f"it lies beyond the last residue of {self.symbol}")
        return (base_fault if width == BASE else residue_fault)(self._codons(residue), change)

    def _codons(self, residue: int) -> list[str]:
        if residue not in self._known_codons:
            ids = self._protein.at(residue, set(THREE_LETTERS.values()))
            known = [(self._cdna.change(each), self._protein.change(each)) for each in ids]
            self._known_codons[residue] = possible_codons(known)
        return self._known_codons[residue]


class TranscriptLookup(GeneLookup):
    """A gene beyond the paper's, whose exons and codons are known."""

    def __init__(self, symbol: str, variants: pd.DataFrame, known: KnownGenes) -> None:
        super().__init__(symbol, variants, known)
        self._transcript = known.transcripts[symbol]

    @cached_property
    def _coding_bases(self) -> dict[str, list[tuple[int, int]]]:
        numbers = range(1, len(self._transcript.bases) + 1)
        return {
            build: sorted(zip(self._transcript.positions(build).tolist(), numbers, strict=True))
            for build in self._transcript.exons
        }

    def _codons(self, residue: int) -> list[str]:
        codon = self._transcript.bases[3 * residue - 3 : 3 * residue]
        return [] if codon == UNKNOWN_STOP else [codon]

    def at(self, build: str, change: Change) -> list[str]:
        with suppress(Unscorable):
            if found := self.genome[build].find(change):
                return found
        number = self._on_transcript(build, change).at
        for differing, base in self._differences(build).items():
            if (differing + 2) // 3 == (number + 2) // 3:
                raise Unscorable(
                    reasons.BUILDS_DIFFER,
                    f"{GRCH37} has {base} at c.{differing}, and the model has {GRCH38}'s base. "
                    f"Give the variant on {GRCH38}, or by its name",
                )
        return super().at(build, change)

    def fits(self, build: str, change: Change) -> bool | None:
        with suppress(Unscorable):
            base = self._on_transcript(build, change)
            if there := self._differences(build).get(base.at):
                return base.old == there if base.old else base.new != there
        return super().fits(build, change)

    def _differences(self, build: str) -> dict[int, str]:
        return dict(self._transcript.on_grch37) if build == GRCH37 else {}


class Lookup:
    """The genes of a catalogue."""

    def __init__(self, variants: pd.DataFrame, known: KnownGenes) -> None:
        self.known = known
        self._variants = variants
        self._genes: dict[str, GeneLookup] = {}
        spans = variants.groupby("gene")[list(POSITIONS.values())].agg(["min", "max"])
        self._transcripts = [known.transcripts[s] for s in spans.index if s in known.transcripts]
        self._spans = spans.drop(index=list(known.transcripts), errors="ignore")

    def gene(self, symbol: str) -> GeneLookup:
        if symbol not in self._genes:
            variants = self._variants[self._variants["gene"] == symbol]
            kind = TranscriptLookup if symbol in self.known.transcripts else GeneLookup
            self._genes[symbol] = kind(symbol, variants, self.known)
        return self._genes[symbol]

    def genes_at(
        self, build: str, chromosomes: ExtensionArray, positions: np.ndarray
    ) -> np.ndarray:
        """The gene whose coding span holds each position, or an empty string."""
        found = np.full(len(positions), "", dtype=object)
        for symbol, (chromosome, first, last) in self._catalogued_spans(build):
            rows = np.flatnonzero((positions >= first) & (positions <= last))
            found[rows[chromosomes[rows] == chromosome]] = symbol
        for transcript in [each for each in self._transcripts if build in each.exons]:
            coding = transcript.positions(build)
            rows = np.flatnonzero((positions >= coding.min()) & (positions <= coding.max()))
            rows = rows[chromosomes[rows] == transcript.chromosome]
            # Another gene may lie in an intron of this one.
            found[rows[(found[rows] == "") | np.isin(positions[rows], coding)]] = transcript.gene
        return found

    def _catalogued_spans(self, build: str) -> Iterator[tuple[str, Region]]:
        for symbol, first, last in self._spans[POSITIONS[build]].itertuples():
            if start := _lone_start(symbol, build):
                first, last = min(first, start), max(last, start)
            first, last = int(first) - _START_OR_STOP, int(last) + _START_OR_STOP
            yield symbol, Region(GENES[symbol].chromosome, first, last)

    def regions(self) -> Iterator[Region]:
        """Wherever a position may lie in a gene, on either build."""
        for build in POSITIONS:
            yield from (region for _, region in self._catalogued_spans(build))
            for each in self._transcripts:
                if build in each.exons:
                    coding = each.positions(build)
                    yield Region(each.chromosome, int(coding.min()), int(coding.max()))
                else:
                    yield Region(each.chromosome, 0, _BEYOND_ANY_CHROMOSOME)

    def unplaced(self, build: str) -> list[Transcript]:
        return [each for each in self._transcripts if build not in each.exons]


class Numberings:
    """`transcript` is the user's choice: `paper`, `mane`, or accessions separated by commas."""

    def __init__(self, transcript: str | None, advice: Advice, known: KnownGenes) -> None:
        self._advice = advice
        self._chosen: dict[str, str] = {}
        for word in (transcript or "").replace(",", " ").split():
            if word.lower() in (PAPER, MANE):
                self._chosen = dict.fromkeys(MANE_SHIFTS, word.lower()) | self._chosen
            elif named := known.accessions.get(word.upper().partition(".")[0]):
                self._chosen[named[0]] = named[1]
            else:
                raise ConfigError(
                    f"The transcript must be {PAPER}, {MANE}, or the accession of the paper's or "
                    f"the MANE Select transcript, got {word!r}. Names on other transcripts cannot "
                    "be read."
                )

    def possible(self, symbol: str, claim: Claim) -> tuple[str, ...]:
        if numbering := claim.numbering or self._chosen.get(symbol):
            return (numbering,)
        shift = MANE_SHIFTS.get(symbol)
        is_shared = not shift or claim.change.at * claim.width <= shift.last_shared
        return (PAPER,) if is_shared or claim.change.fault else (PAPER, MANE)

    def only(self, gene: GeneLookup, claims: Sequence[Claim]) -> tuple[str, str]:
        """The numbering of the first claim, and a note if a reference residue had to show it."""
        possible = self.possible(gene.symbol, claims[0])
        if len(possible) == 1:
            return possible[0], ""
        residues = [claim for claim in claims if claim.width == RESIDUE and claim.change.at]
        fitting = [n for n in possible if all(gene.has_residue(claim, n) for claim in residues)]
        if not fitting:
            raise Unscorable(
                reasons.MISMATCH, f"{residues[0]} fits neither the paper's numbering nor MANE's"
            )
        if len(fitting) > 1:
            raise Unscorable(
                reasons.NEEDS_TRANSCRIPT,
                f"the paper and MANE Select number {gene.symbol} differently here. Name the "
                f"transcript, or give {self._advice.for_transcript(PAPER)} or "
                f"{self._advice.for_transcript(MANE)}",
            )
        transcripts = {
            PAPER: f"the paper's transcript {MANE_SHIFTS[gene.symbol].paper}",
            MANE: f"the MANE Select transcript {GENES[gene.symbol].mane}",
        }
        note = f"read on {transcripts[fitting[0]]}, because the residue fits only that one"
        return fitting[0], note

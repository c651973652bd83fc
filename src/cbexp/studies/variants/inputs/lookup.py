"""Find one variant in the catalogue by its coordinates or its HGVS name."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from cbexp.studies.variants.genes import GENES, MANE, MANE_SHIFTS, PAPER
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.builds import GRCH37, GRCH38
from cbexp.studies.variants.inputs.names import Change, Hgvs
from cbexp.studies.variants.inputs.reasons import Unscorable

POSITIONS = {GRCH37: "POS", GRCH38: "POS38"}
_START_OR_STOP = 6
"""Bases by which a gene's coding span reaches beyond its catalogued variants."""
# Bases, the marks for none, and what VCF and VEP write for structural changes.
_ALLELE = re.compile(
    r"[ACGTN.]*|[-*0]|<.+>|[ACGTN]*[\[\]].+|(?:TANDEM_)?(?:DEL|INS|DUP|INV|INDEL|CNV|COPY_)[A-Z_]*"
)


class _Sites:
    """What the reference has at each site of one numbering, and the ids of its changes."""

    def __init__(self, sites: list[int], old: list[str], new: list[str], ids: list[str]) -> None:
        self.reference = dict(zip(sites, old, strict=True))
        self._ids = defaultdict(list)
        for site, replacement, variant in zip(sites, new, ids, strict=True):
            self._ids[site, replacement].append(variant)

    def find(self, change: Change) -> list[str]:
        """An empty `change.old` is one that the user's file does not give."""
        expected = self.reference.get(change.at)
        if expected and change.old not in ("", expected):
            raise Unscorable(reasons.MISMATCH, f"the reference has {expected}, not {change.old}")
        if (change.at, change.new) not in self._ids:
            raise Unscorable(reasons.NOT_RARE_MISSENSE)
        return self._ids[change.at, change.new]


class GeneLookup:
    """One gene's variants. Each index is built when it is first needed."""

    def __init__(self, symbol: str, variants: pd.DataFrame) -> None:
        self.symbol = symbol
        self._variants = variants

    @cached_property
    def genome(self) -> dict[str, _Sites]:
        rest = [self._variants[name].tolist() for name in ("REF", "ALT", "id")]
        return {b: _Sites(self._variants[name].tolist(), *rest) for b, name in POSITIONS.items()}

    @cached_property
    def _cdna(self) -> _Sites:
        return self._named_sites("HGVSc", r":c\.(?P<at>\d+)(?P<old>.)>(?P<new>.)")

    @cached_property
    def _protein(self) -> _Sites:
        return self._named_sites("HGVSp", r":p\.(?P<old>\D+)(?P<at>\d+)(?P<new>\D+)")

    def _named_sites(self, column: str, pattern: str) -> _Sites:
        parts = [m for m in map(re.compile(pattern).search, self._variants[column].tolist()) if m]
        old, new = ([part[name] for part in parts] for name in ("old", "new"))
        return _Sites([int(part["at"]) for part in parts], old, new, self._variants["id"].tolist())

    def at(self, build: str, position: int, ref: str, alt: str) -> list[str]:
        return self.genome[build].find(_one_base(position, ref, alt))

    def fits(self, build: str, position: int, ref: str, alt: str) -> bool | None:
        """Whether the reference base is right, or None where the catalogue cannot tell."""
        try:
            change = _one_base(position, ref, alt)
        except Unscorable:
            return None
        expected = self.genome[build].reference.get(change.at)
        if expected is None:
            return None
        return change.old == expected if change.old else change.new != expected

    def named(self, name: Hgvs, default_numbering: str | None) -> list[str]:
        numbering = name.numbering or default_numbering
        shift = MANE_SHIFTS.get(self.symbol)
        if numbering or not shift or _last_base(name) <= shift.last_shared:
            return self._read(name, numbering or PAPER)
        raise Unscorable(
            reasons.NEEDS_TRANSCRIPT,
            f"the paper and MANE Select number {self.symbol} differently here. Name the "
            f"transcript, or give --transcript {PAPER} or --transcript {MANE}",
        )

    def _read(self, name: Hgvs, numbering: str) -> list[str]:
        readings = [
            sites.find(self._on_paper(change, width) if numbering == MANE else change)
            for change, sites, width in self._parts(name)
        ]
        found = [variant for variant in readings[0] if variant in readings[-1]]
        if not found:
            raise Unscorable(reasons.MISMATCH, "the base change gives another protein change")
        return found

    def _parts(self, name: Hgvs) -> list[tuple[Change, _Sites, int]]:
        parts = [(name.base, self._cdna, 1)] if name.base else []
        return parts + ([(name.residue, self._protein, 3)] if name.residue else [])

    def _on_paper(self, change: Change, width: int) -> Change:
        """Renumber a MANE base (width 1) or codon (width 3) for the paper's transcript."""
        shift = MANE_SHIFTS.get(self.symbol)
        if not shift or change.at * width <= shift.last_shared:
            return change
        if (change.at - 1) * width < shift.last_shared + max(shift.extra, 0):
            raise Unscorable(reasons.NOT_RARE_MISSENSE, "it is in an exon that only MANE has")
        return change._replace(at=change.at - shift.extra // width)


class Lookup:
    """The genes of a catalogue."""

    def __init__(self, variants: pd.DataFrame) -> None:
        self._variants = variants
        self._genes: dict[str, GeneLookup] = {}
        self._spans = variants.groupby("gene")[list(POSITIONS.values())].agg(["min", "max"])

    def gene(self, symbol: str) -> GeneLookup:
        if symbol not in self._genes:
            variants = self._variants[self._variants["gene"] == symbol]
            self._genes[symbol] = GeneLookup(symbol, variants)
        return self._genes[symbol]

    def genes_at(
        self, build: str, chromosomes: ExtensionArray, positions: np.ndarray
    ) -> np.ndarray:
        """The gene whose coding span holds each position, or an empty string."""
        found = np.full(len(positions), "", dtype=object)
        for symbol, first, last in self._spans[POSITIONS[build]].itertuples():
            within = (positions >= first - _START_OR_STOP) & (positions <= last + _START_OR_STOP)
            rows = np.flatnonzero(within)
            found[rows[chromosomes[rows] == GENES[symbol].chromosome]] = symbol
        return found


def _last_base(name: Hgvs) -> int:
    return max(name.base.at if name.base else 0, 3 * name.residue.at if name.residue else 0)


def _one_base(position: int, ref: str, alt: str) -> Change:
    """The change without the bases that both alleles share, as multi-allelic records pad them."""
    for allele in (ref, alt):
        if not _ALLELE.fullmatch(allele):
            raise Unscorable(reasons.UNREADABLE, f"'{allele[:40]}' is no allele")
    if not re.fullmatch("[ACGTN]*", ref) or not re.fullmatch("[ACGT]+", alt):
        raise Unscorable(reasons.NOT_SNV)
    if not ref and len(alt) == 1:
        return Change(position, "", alt)
    if len(ref) == len(alt):
        differing = [i for i in range(len(ref)) if ref[i] != alt[i]]
        if len(differing) == 1:
            return Change(position + differing[0], ref[differing[0]], alt[differing[0]])
    raise Unscorable(reasons.NOT_SNV)

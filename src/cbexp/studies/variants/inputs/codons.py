"""Say why a change of a codon is not in the catalogue, which has every rare missense change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cbexp.studies.variants.hgvs import STOP, THREE_LETTERS, Change
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.reasons import Unscorable
from cbexp.studies.variants.transcripts.transcript import GENETIC_CODE

_CODE = {codon: THREE_LETTERS[letter] for codon, letter in GENETIC_CODE.items()}
_COMMON = "variants above 0.1% in gnomAD are not scored"
HIDDEN_CODONS = {
    "CACNA1C": {1787: "ACG", 1870: "ACG"},
    "KCNH2": {148: "CGG"},
    "MYBPC3": {158: "GTG", 160: "CGG", 382: "CGG", 896: "GTG"},
    "SCN5A": {481: "CGG", 572: "GCC"},
}
"""Codons whose third base only a common change would show (from the genes' LRG sequences)."""


def possible_codons(known: Sequence[tuple[Change, Change]]) -> list[str]:
    """The codons that have the catalogue's base and residue changes, and the fewest others.

    A third base with no missense change is not in the catalogue, so several codons may remain.
    """
    fitting = [
        codon
        for codon in _CODE
        if known and all(_gives(codon, base, residue) for base, residue in known)
    ]
    missense = {
        codon: sum(_effect(codon, new) == reasons.COMMON for new in _neighbours(codon))
        for codon in fitting
    }
    return [codon for codon in fitting if missense[codon] == min(missense.values())]


def with_base(codons: Sequence[str], change: Change) -> list[str]:
    """Those that have the change's reference base, or, without one, not its new base."""
    place = (change.at - 1) % 3
    if change.old:
        return [codon for codon in codons if codon[place] == change.old]
    return [codon for codon in codons if codon[place] != change.new]


def base_fault(codons: Sequence[str], change: Change) -> Unscorable:
    fitting = with_base(codons, change)
    if codons and not fitting:
        if not change.old:
            return Unscorable(reasons.NO_CHANGE)
        return Unscorable(reasons.MISMATCH, f"the transcript has no {change.old} at c.{change.at}")
    return _fault({_effect(codon, _changed(codon, change)) for codon in fitting})


def residue_fault(codons: Sequence[str], change: Change) -> Unscorable:
    reach = {change.new in map(_CODE.get, _neighbours(codon)) for codon in codons}
    return _fault({reasons.COMMON if is_near else reasons.NEEDS_TWO_BASES for is_near in reach})


def _fault(possible: set[str]) -> Unscorable:
    if len(possible) != 1:
        return Unscorable(reasons.NOT_RARE_MISSENSE, " or ".join(sorted(possible)))
    (reason,) = possible
    return Unscorable(reason, _COMMON if reason == reasons.COMMON else "")


def _effect(codon: str, changed: str) -> str:
    effects = {_CODE[codon]: reasons.SYNONYMOUS, STOP: reasons.NONSENSE}
    return effects.get(_CODE[changed], reasons.COMMON)


def _gives(codon: str, base: Change, residue: Change) -> bool:
    is_before = _CODE[codon] == residue.old and codon[(base.at - 1) % 3] == base.old
    return is_before and _CODE[_changed(codon, base)] == residue.new


def _changed(codon: str, change: Change) -> str:
    place = (change.at - 1) % 3
    return codon[:place] + change.new + codon[place + 1 :]


def _neighbours(codon: str) -> Iterator[str]:
    for place, old in enumerate(codon):
        yield from (codon[:place] + new + codon[place + 1 :] for new in "ACGT" if new != old)

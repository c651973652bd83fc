"""Give every variant of a user's input its id in the catalogue, or the reason that it has none."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbexp.dataset import Source
from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import listing
from cbexp.studies.variants.genes import ACCESSIONS, MANE, MANE_SHIFTS, PANELS, PAPER
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.alleles import AMONG_ALTS
from cbexp.studies.variants.inputs.builds import BUILDS, Evidence, asked_build, choose_build
from cbexp.studies.variants.inputs.lookup import GeneLookup, Lookup
from cbexp.studies.variants.inputs.names import read_hgvs
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.reasons import Unscorable
from cbexp.studies.variants.inputs.sources import VariantSource, open_source
from cbexp.studies.variants.sources.catalogue import catalogue


@dataclass(frozen=True, eq=False)
class Resolved:
    """A piece of the input. Both tables are indexed from 0 and have one row a result.

    Attributes:
        given: The user's own columns.
        variants: `row` (the number in the file); `id` or else `reason`; `matches` (how many SNVs
            give the row's protein change, each a result of its own); and the coordinates as
            given, if any: `chrom`, `pos`, `ref`, `alt`, `build` and `AMONG_ALTS`.
    """

    given: pd.DataFrame
    variants: pd.DataFrame


def resolve_variants(
    source: Source,
    panels: Sequence[str] = tuple(PANELS),
    *,
    build: str | None = None,
    transcript: str | None = None,
    info: Sequence[str] = (),
) -> Iterator[Resolved]:
    """Every row of a file, a table or a list of names, in order and in at least one piece.

    Args:
        build: The genome build, where neither the header nor the rows show it.
        transcript: How TNNT2 and SCN5A names without a transcript are numbered: `paper`, `mane`,
            or accessions separated by commas.
        info: INFO keys that a VCF's rows are to carry as columns.
    """
    variants = pd.concat(map(catalogue, panels)).drop_duplicates("id")
    resolver = Resolver(variants, set(variants["gene"].unique()), transcript)
    return resolver.resolve(open_source(source, info), build)


def resolve_all(variants: pd.DataFrame) -> Iterator[Resolved]:
    """Rows of the catalogue, as if a user had asked for each in the order of the genome."""
    variants = variants.sort_values(["CHROM", "POS", "ALT"], ignore_index=True)
    asked = variants[["CHROM", "POS", "REF", "ALT"]].rename(columns=str.lower)
    no_reason = pd.Series(index=variants.index, dtype="str")
    results = asked.assign(
        build=BUILDS[0], row=variants.index + 1, reason=no_reason, matches=1, id=variants["id"]
    )
    yield Resolved(variants[[]], results)


class Resolver:
    """Looks variants up in `genes`. The catalogue's other genes still help to tell the build."""

    def __init__(
        self, variants: pd.DataFrame, genes: Collection[str], transcript: str | None
    ) -> None:
        self._lookup = Lookup(variants)
        self._genes = genes
        self._numberings = _numberings(transcript)

    def resolve(self, source: VariantSource, build: str | None) -> Iterator[Resolved]:
        asked = asked_build(build)
        if not source.first.names_variants:
            raise InputError(
                f"{source.name} names no variants. It needs a header with chrom, pos, ref and alt; "
                "or gene with hgvs_c or hgvs_p; or variant. It has: "
                f"{listing(source.first.given)}."
            )
        evidence = self._evidence(source.pieces())
        declared = source.first.heading_build or source.declared_build
        chosen = choose_build(asked, declared, evidence, source.name)
        is_known = bool(asked or declared or evidence.fitting.total())
        for queries in source.pieces():
            yield self._resolved(queries, chosen, is_known)

    def _located(self, variants: pd.DataFrame, build: str) -> Iterator[tuple[int, str, tuple]]:
        """The rows that lie in a gene on this build: row, gene, and position with alleles."""
        positions = variants["pos"].to_numpy()
        genes = self._lookup.genes_at(build, variants["chrom"].array, positions)
        inside = variants[(genes != "") & (positions % 1 == 0) & (variants["fault"] == "")]
        changes = zip(*(inside[name].tolist() for name in ("pos", "ref", "alt")), strict=True)
        for row, (position, ref, alt) in zip(inside.index, changes, strict=True):
            yield row, genes[row], (int(position), ref, alt)

    def _evidence(self, pieces: Iterable[Queries]) -> Evidence:
        evidence = Evidence()
        for queries in pieces:
            has_own = queries.variants["build"] != ""
            variants = queries.variants.assign(pos=queries.variants["pos"].mask(has_own))
            fits: dict[int, dict[str, bool | None]] = {}
            for build in BUILDS:
                for row, gene, change in self._located(variants, build):
                    fits.setdefault(row, {})[build] = self._lookup.gene(gene).fits(build, *change)
            for row_fits in fits.values():
                evidence.add(row_fits)
        return evidence

    def _resolved(self, queries: Queries, build: str, build_is_known: bool) -> Resolved:
        variants = queries.variants
        builds = variants["build"].replace("", build)
        has_place = (variants["pos"] % 1 == 0) & (variants["chrom"] != "")
        why = np.full(len(variants), reasons.OUTSIDE, dtype=object)
        found: dict[int, list[str]] = {}
        for own_build in builds.unique():
            on_build = variants.assign(pos=variants["pos"].where(builds == own_build))
            for row, gene, change in self._located(on_build, own_build):
                try:
                    found[row] = self._gene(gene).at(own_build, *change)
                except Unscorable as fault:
                    why[row] = str(fault)
        for row, name in variants["name"][~has_place & (variants["fault"] == "")].items():
            try:
                hgvs = read_hgvs(name)
                found[row] = self._gene(hgvs.gene).named(hgvs, self._numberings.get(hgvs.gene))
            except Unscorable as fault:
                why[row] = str(fault)
        results = variants[["chrom", "pos", "ref", "alt", *AMONG_ALTS]].assign(
            build=builds if build_is_known else variants["build"],
            row=queries.given.index,
            reason=variants["fault"].mask(variants["fault"] == "", why).astype("str"),
        )
        return _one_row_a_match(queries.given, results, found)

    def _gene(self, symbol: str) -> GeneLookup:
        if symbol not in self._genes:
            raise Unscorable(reasons.OUTSIDE)
        return self._lookup.gene(symbol)


def _one_row_a_match(
    given: pd.DataFrame, results: pd.DataFrame, found: dict[int, list[str]]
) -> Resolved:
    matches = np.zeros(len(results), dtype=np.int64)
    matches[list(found)] = [len(ids) for ids in found.values()]
    rows = np.repeat(np.arange(len(results)), np.maximum(matches, 1))
    ids = np.full(len(rows), None, dtype=object)
    ids[matches[rows] > 0] = [variant for row in sorted(found) for variant in found[row]]
    results = results.assign(matches=matches, reason=results["reason"].mask(matches > 0))
    results = results.take(rows).reset_index(drop=True).assign(id=pd.array(ids, dtype="str"))
    return Resolved(given.take(rows).reset_index(drop=True), results)


def _numberings(transcript: str | None) -> dict[str, str]:
    numberings: dict[str, str] = {}
    for word in (transcript or "").replace(",", " ").split():
        if word.lower() in (PAPER, MANE):
            numberings = dict.fromkeys(MANE_SHIFTS, word.lower()) | numberings
        elif known := ACCESSIONS.get(word.upper().partition(".")[0]):
            numberings[known[0]] = known[1]
        else:
            raise ConfigError(
                f"--transcript must be {PAPER}, {MANE}, or the accession of the paper's or the "
                f"MANE Select transcript, got {word!r}. Names on other transcripts cannot be read."
            )
    return numberings

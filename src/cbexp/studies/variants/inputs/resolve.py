"""Give every variant of a user's input its id in the catalogue, or the reason that it has none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
import pandas as pd

from cbexp.dataset import Source
from cbexp.errors import InputError
from cbexp.files.columns import listing
from cbexp.studies.variants.genes import PANELS
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.agreement import Found, Matcher, Placed
from cbexp.studies.variants.inputs.alleles import AMONG_ALTS
from cbexp.studies.variants.inputs.builds import (
    BUILDS,
    POSITIONS,
    BuildEvidence,
    asked_build,
    choose_build,
    other_build,
)
from cbexp.studies.variants.inputs.lookup import Lookup, Numberings, Region
from cbexp.studies.variants.inputs.names import Description
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.reasons import AS_OPTIONS, Advice, Unscorable
from cbexp.studies.variants.inputs.sources import VariantSource, open_source
from cbexp.studies.variants.sources.catalogue import catalogue
from cbexp.studies.variants.symbols import PAPER_GENES, KnownGenes

_IN_NO_GENE = (reasons.OUTSIDE, reasons.CONFLICT, reasons.UNREADABLE)


@dataclass(frozen=True, eq=False)
class Resolved:
    """A piece of the input. Both tables are indexed from 0 and have one row a result.

    Attributes:
        given: The user's own columns.
        variants: `row` (the number in the file); `id`, or else `reason` and `reason_kind` (without
            its details); `gene`, where the row is known to be in one of the model's; `note`;
            `matches` (how many SNVs give the row's protein change, each a result of its own); and
            the coordinates as given, if any: `chrom`, `pos`, `ref`, `alt`, `build`, `AMONG_ALTS`.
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
    advice: Advice = AS_OPTIONS,
    known: KnownGenes = PAPER_GENES,
) -> Iterator[Resolved]:
    """Every row of a file, a table or a list of names, in order and in at least one piece.

    Args:
        build: The genome build, where neither the header nor the rows show it.
        transcript: How TNNT2 and SCN5A names without a transcript are numbered: `paper`, `mane`,
            or accessions separated by commas.
        info: INFO keys that a VCF's rows are to carry as columns.
    """
    further = [each.missense_snvs() for each in known.transcripts.values()]
    variants = pd.concat([*map(catalogue, panels), *further]).drop_duplicates("id")
    resolver = Resolver(variants, set(variants["gene"].unique()), transcript, advice, known)
    return resolver.resolve(open_source(source, info, known=known), build)


def resolve_all(variants: pd.DataFrame) -> Iterator[Resolved]:
    """Rows of the catalogue, as if a user had asked for each in the order of the genome."""
    build = min(BUILDS, key=lambda each: variants[POSITIONS[each]].isna().sum())
    position = POSITIONS[build]
    variants = variants.sort_values(["CHROM", position, "ALT"], ignore_index=True)
    asked = variants[["CHROM", position, "REF", "ALT"]].astype({position: "float64"})
    asked = asked.set_axis(["chrom", "pos", "ref", "alt"], axis="columns")
    texts = dict.fromkeys(
        ["reason", "reason_kind", "note"], pd.Series(index=asked.index, dtype="str")
    )
    results = asked.assign(build=build, row=asked.index + 1, matches=1, **texts)
    results = results.join(variants[["id", "gene"]])
    yield Resolved(variants[[]], results)


class Resolver:
    """Looks variants up in `genes`. The catalogue's other genes still help to tell the build."""

    def __init__(
        self,
        variants: pd.DataFrame,
        genes: Collection[str],
        transcript: str | None,
        advice: Advice = AS_OPTIONS,
        known: KnownGenes = PAPER_GENES,
    ) -> None:
        self._lookup = Lookup(variants, known)
        self._genes = genes
        self._matcher = Matcher(self._lookup, genes, Numberings(transcript, advice, known))
        self._advice = advice

    def regions(self) -> list[Region]:
        return list(self._lookup.regions())

    def resolve(self, source: VariantSource, build: str | None) -> Iterator[Resolved]:
        asked = asked_build(build)
        _refuse_without_variants(source)
        by_build = self._evidence(source.pieces_in_genes())
        evidence = by_build.pop("", BuildEvidence())
        for stated, rows in by_build.items():
            if rows.refute(stated):
                raise InputError(
                    f"{source.name}: of the rows that say they are on {stated}, {rows}. If they "
                    f"are on {other_build(stated)}, write that in them."
                )
        declared = source.first.heading_build or source.declared_build
        chosen = choose_build(asked, declared, evidence, source.name, self._advice)
        is_known = bool(asked or declared or evidence.fitting.total())
        for queries in source.pieces():
            yield self._resolved(queries, chosen, is_known)

    def _located(self, variants: pd.DataFrame, build: str) -> dict[int, Placed]:
        """The rows that lie in a gene on this build."""
        positions = variants["pos"].to_numpy()
        genes = self._lookup.genes_at(build, variants["chrom"].array, positions)
        inside = variants[(genes != "") & (positions % 1 == 0) & (variants["fault"] == "")]
        parts = (inside[name].tolist() for name in ("pos", "ref", "alt", "strand"))
        return {
            row: Placed(genes[row], build, int(position), ref, alt, strand)
            for row, position, ref, alt, strand in zip(inside.index, *parts, strict=True)
        }

    def _evidence(self, pieces: Iterable[Queries]) -> dict[str, BuildEvidence]:
        """By the build that the rows state for themselves, which is mostly none."""
        evidence: dict[str, BuildEvidence] = defaultdict(BuildEvidence)
        on_one_build = {each.gene for build in BUILDS for each in self._lookup.unplaced(build)}
        for queries in pieces:
            located = {build: self._located(queries.variants, build) for build in BUILDS}
            fits: dict[int, dict[str, bool | None]] = defaultdict(dict)
            for build, places in located.items():
                for row, place in places.items():
                    fits[row][build] = self._matcher.fits(place)
            twofold = [row for row, fit in fits.items() if all(map(fit.get, BUILDS))]
            for row, described in zip(twofold, _described(queries, twofold), strict=True):
                # Its names may agree with only one of the two readings.
                agreeing = [b for b in BUILDS if self._is_found(located[b][row], described)]
                if len(agreeing) == 1:
                    fits[row] = {agreeing[0]: True}
            stated = queries.variants["build"].take(list(fits)).tolist()
            for own, (row, row_fits) in zip(stated, fits.items(), strict=True):
                evidence[own].add(row_fits)
                evidence[own].unchecked += any(
                    fit and located[build][row].gene in on_one_build
                    for build, fit in row_fits.items()
                )
        return evidence

    def _is_found(self, place: Placed, row: Description | None) -> bool:
        with suppress(Unscorable):
            return bool(self._matcher.by_place(place, row))
        return False

    def _resolved(self, queries: Queries, build: str, build_is_known: bool) -> Resolved:
        variants = queries.variants
        builds = variants["build"].replace("", build)
        located: dict[int, Placed] = {}
        for own in builds.unique():
            located |= self._located(variants.assign(pos=variants["pos"].where(builds == own)), own)
        is_sound = (variants["fault"] == "").to_numpy()
        has_place = ((variants["pos"] % 1 == 0) & (variants["chrom"] != "")).to_numpy()
        matters = is_sound & ~has_place
        matters[list(located)] = True
        if queries.names and not matters.all():
            matters |= is_sound & queries.names.mention_our_genes()
        rows = np.flatnonzero(matters).tolist()
        chromosomes = variants["chrom"].take(rows).tolist()
        outcomes = _Outcomes(variants["fault"])
        unplaced = self._unplaced(
            variants["chrom"][is_sound & has_place], builds if build_is_known else variants["build"]
        )
        outcomes.faults |= {row: fault for row, fault in unplaced.items() if row not in located}
        for row, chromosome, names in zip(
            rows, chromosomes, _described(queries, rows), strict=True
        ):
            place = located.get(row)
            try:
                if place:
                    outcomes.found[row] = self._matcher.by_place(place, names)
                elif row in unplaced:
                    continue
                elif has_place[row]:
                    raise self._matcher.elsewhere(chromosome, names or Description())
                else:
                    outcomes.found[row] = self._matcher.by_name(names or Description())
            except Unscorable as fault:
                outcomes.faults[row] = fault.with_traceback(None)
                if fault.reason in _IN_NO_GENE:
                    continue
            gene = place.gene if place else next(iter(names.genes), None) if names else None
            if gene in self._genes:
                outcomes.genes[row] = gene
        results = variants[["chrom", "pos", "ref", "alt", *AMONG_ALTS]].assign(
            build=builds if build_is_known else variants["build"], row=queries.given.index
        )
        return outcomes.one_row_a_match(queries.given, results)

    def _unplaced(self, chromosomes: pd.Series, builds: pd.Series) -> dict[int, Unscorable]:
        """Where a gene has no exons on a row's build, any row on its chromosome may lie in it."""
        faults: dict[int, Unscorable] = {}
        for build in BUILDS:
            for lacking in [t for t in self._lookup.unplaced(build) if t.gene in self._genes]:
                rows = (chromosomes == lacking.chromosome) & builds.isin([build, ""])
                fault = Unscorable(
                    reasons.NO_EXONS,
                    f"the model has {lacking.gene} only on {other_build(build)}, so it cannot "
                    f"tell whether a position on {build} lies in it",
                )
                faults |= dict.fromkeys(rows.index[rows], fault)
        return faults


class _Outcomes:
    """What the rows of a piece turned out to be. Most of a genome's lie outside the genes."""

    def __init__(self, faults: pd.Series) -> None:
        self._reasons = faults.replace("", reasons.OUTSIDE)
        self._kinds = faults.where(faults == "", reasons.UNREADABLE).replace("", reasons.OUTSIDE)
        self._kinds[faults.isin(reasons.CONFLICTING_COORDINATES)] = reasons.CONFLICT
        self.found: dict[int, Found] = {}
        self.faults: dict[int, Unscorable] = {}
        self.genes: dict[int, str | None] = {}

    def one_row_a_match(self, given: pd.DataFrame, results: pd.DataFrame) -> Resolved:
        def column(values: dict) -> pd.Series:
            return pd.Series(values, dtype="str").reindex(results.index)

        matches = np.zeros(len(results), dtype=np.int64)
        matches[list(self.found)] = [len(found.ids) for found in self.found.values()]
        why = column({row: str(fault) for row, fault in self.faults.items()})
        kinds = column({row: fault.reason for row, fault in self.faults.items()})
        results = results.assign(
            matches=matches,
            reason=why.fillna(self._reasons).mask(matches > 0),
            reason_kind=kinds.fillna(self._kinds).mask(matches > 0),
            gene=column(self.genes),
            note=column({row: found.note for row, found in self.found.items() if found.note}),
        )
        rows = np.repeat(np.arange(len(results)), np.maximum(matches, 1))
        ids = np.full(len(rows), None, dtype=object)
        ids[matches[rows] > 0] = [variant for found in self.found.values() for variant in found.ids]
        results = results.take(rows).reset_index(drop=True).assign(id=pd.array(ids, dtype="str"))
        return Resolved(given.take(rows).reset_index(drop=True), results)


def _described(queries: Queries, rows: list[int]) -> Iterator[Description | None]:
    if not (queries.names and rows):
        yield from repeat(None, len(rows))
        return
    counts = queries.variants["alts"].take(rows).tolist()
    for row, alts in zip(queries.names.describe(rows), counts, strict=True):
        # The names beside several ALTs may be of any one of them.
        yield replace(row, claims=[], places=[], alternatives=row.claims) if alts > 1 else row


def _refuse_without_variants(source: VariantSource) -> None:
    first = source.first
    if not first.names_variants:
        option = " Or name a column with --column ROLE=NAME." if source.takes_options else ""
        raise InputError(
            f"{source.name} names no variants. It needs a header with chrom, pos, ref and alt, or "
            f"a column of names such as KCNQ1:c.947G>C.{option} It has: {listing(first.given)}."
        )
    if first.lacks_genes():
        option = ", or give --gene SYMBOL" if source.takes_options else ""
        raise InputError(
            f"{source.name} gives changes, but not their gene. Add a column gene, or write the "
            f"gene before each change, as in KCNQ1:G316A{option}."
        )

"""From a user's input to rows that a variant model can score."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from cbexp.dataset import TRAIN, Batch, Request, Source, side_by_side
from cbexp.errors import ConfigError, InputError
from cbexp.files.columns import find_column, find_columns, listing, texts
from cbexp.studies.variants.features.columns import TABLE_COLUMNS
from cbexp.studies.variants.features.extended import ExtendedFeatures
from cbexp.studies.variants.features.sites import Sites
from cbexp.studies.variants.genes import PANELS
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.alleles import own_numbers
from cbexp.studies.variants.inputs.builds import asked_build
from cbexp.studies.variants.inputs.details import (
    NEAR_JUNCTION,
    described_batch,
    gene_facts,
    joined_coordinates,
    refused,
    with_entries,
)
from cbexp.studies.variants.inputs.feature_columns import (
    NEVER_IMPUTED,
    find_features,
    read_features,
    refuse_empty_columns,
)
from cbexp.studies.variants.inputs.queries import Queries
from cbexp.studies.variants.inputs.reading import (
    PUBLISHED_PANELS,
    Reading,
    full_reading,
    published_reading,
)
from cbexp.studies.variants.inputs.resolve import Resolved, Resolver, resolve_all
from cbexp.studies.variants.inputs.sources import VariantSource, open_source
from cbexp.studies.variants.inputs.vcf import VcfFile, is_vcf
from cbexp.studies.variants.sources.catalogue import catalogue, features_by_gene, panel_of
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.pin import (
    check_catalogue,
    pinned_edges,
    pinned_genes,
    pinned_panel,
)
from cbexp.studies.variants.symbols import KnownGenes
from cbexp.studies.variants.transcripts.transcript import Transcript
from cbexp.studies.variants.vcf.scored_input import ScoredVcf

logger = logging.getLogger(__name__)

_NAMING = ("gene", "HGVSc", "HGVSp")
"""Inputs that say which variant a row is. All others are numbers."""


def variant_batches(
    requests: Sequence[Request], info: Sequence[str] = ()
) -> Iterator[Sequence[Batch]]:
    """The input is read once for all models. A VCF's rows carry the INFO keys in `info`."""
    options = requests[0].options
    asked: Source | ScoredVcf | None = requests[0].source
    scored_only = bool(options.get("scored_only"))
    if isinstance(asked, Path) and is_vcf(asked) and not info:
        asked = ScoredVcf(VcfFile(asked), scored_only)
    known = _known_genes(requests)
    source = None if asked is None else open_source(asked, info, options=options, known=known)
    looking_up = [each for each in requests if not (source and _is_by_features(each, source))]
    if source and not looking_up:
        return side_by_side(partial(_uncatalogued, source), requests)
    readings = [_reading(request, source) for request in looking_up]
    if len(readings) < len(requests):
        raise ConfigError(
            "One model would score the input's features alone, and another would look its "
            "variants up. Give one of them at a time."
        )
    variants = pd.concat(reading.entries for reading in readings).drop_duplicates("id")
    genes = {gene for reading in readings for gene in reading.genes}
    if source is None:
        pieces = resolve_all(variants[variants["gene"].isin(genes)])
    else:
        resolver = Resolver(variants, genes, options.get("transcript"), known=known)
        if isinstance(asked, ScoredVcf):
            asked_build(options.get("build"))  # A typing error need not wait for the whole file.
            asked.read(resolver.regions(), known)
            source = replace(source)  # It has seen only the header so far.
        pieces = resolver.resolve(source, options.get("build"))
    if scored_only:
        pieces = map(_in_genes, pieces)
    batches = ([reading.batch(piece) for reading in readings] for piece in pieces)
    if isinstance(asked, ScoredVcf) and asked.for_table and not asked.knows_rows:
        return ([replace(batch, numbers=None) for batch in each] for each in batches)
    return batches


def _in_genes(piece: Resolved) -> Resolved:
    """Without the rows whose every allele is outside the genes. An unreadable one may be inside."""
    rows = piece.variants["row"]
    kept = rows.isin(rows[piece.variants["reason_kind"] != reasons.OUTSIDE])
    return Resolved(*(part[kept].reset_index(drop=True) for part in (piece.given, piece.variants)))


def _known_genes(requests: Sequence[Request]) -> KnownGenes:
    transcripts: dict[str, Transcript] = {}
    for genes in filter(None, (pinned_genes(request.about) for request in requests)):
        for gene, own in genes.transcripts.items():
            first = transcripts.setdefault(gene, own)
            if (own.bases, own.exons) != (first.bases, first.exons):
                raise ConfigError(
                    f"The models have different transcripts or builds of {gene}. Give one of them "
                    "at a time."
                )
    return KnownGenes(transcripts.values())


def scored_genes(request: Request) -> GeneSet | None:
    """The genes that a model scores, unless its variants are in no catalogue."""
    if genes := pinned_genes(request.about):
        return genes
    panel, own = _panel(request), _genes(request)
    if panel is None or request.about["simulated"]:
        return None
    return GeneSet(panel, {gene: disease for gene, disease in PANELS[panel].items() if gene in own})


def _genes(request: Request) -> set[str]:
    return set(request.training.loc[request.training["part"] == TRAIN, "gene"])


def _panel(request: Request) -> str | None:
    genes, panel = _genes(request), pinned_panel(request.about)
    return panel if genes <= set(PANELS.get(panel, ())) else panel_of(genes)


def _features(request: Request) -> list[str]:
    return [name for name in request.inputs if name not in _NAMING]


def _own_columns(request: Request, source: VariantSource) -> dict[str, str]:
    return find_features(source.first.given, _features(request), source.name)


def _is_by_features(request: Request, source: VariantSource) -> bool:
    """Whether the input has all of the model's features, and no variant to look up."""
    if PUBLISHED_PANELS in request.about or pinned_genes(request.about):
        return False
    if len(_own_columns(request, source)) < len(_features(request)):
        return False
    # A simulated model's own variants are in no catalogue.
    return request.about["simulated"] or not _panel(request) or not source.first.has_variants()


def _reading(request: Request, source: VariantSource | None) -> Reading:
    """Features come from the input if it has them all, and otherwise from the catalogue."""
    if PUBLISHED_PANELS in request.about:
        return published_reading(request.about[PUBLISHED_PANELS])
    if genes := pinned_genes(request.about):
        return full_reading(request, genes)
    panel, wanted = _panel(request), _features(request)
    name = source.name if source else "The catalogue"
    columns = _own_columns(request, source) if source else {}
    absent = [feature for feature in wanted if feature not in columns]
    can_look_up = source is None or source.first.names_variants
    if panel is None or (columns and not can_look_up):
        raise InputError(f"{name} lacks {listing(absent)}. {NEVER_IMPUTED}")
    if absent and columns.keys() & TABLE_COLUMNS:
        logger.info(
            "%s has only some of the model's features, so all of them are looked up in the "
            "CardioBoost authors' files instead. It lacks %s.",
            name,
            listing(absent),
        )
        columns = {key: column for key, column in columns.items() if key not in TABLE_COLUMNS}
    if beyond := [feature for feature in absent if feature not in TABLE_COLUMNS]:
        raise InputError(f"{name} lacks {listing(beyond)}. {NEVER_IMPUTED}")
    if columns:
        logger.info("%d of %d features are read from the input.", len(columns), len(wanted))
    entries = catalogue(panel).merge(gene_facts(PANELS[panel], request.training))
    stored = None
    if from_catalogue := [feature for feature in wanted if feature not in columns]:
        features = features_by_gene(panel)
        check_catalogue(request.about, features)
        stored = features[from_catalogue]
    return Reading(entries, _genes(request), _Catalogued(entries, stored, columns, name))


def feature_batch(request: Request, table: pd.DataFrame) -> Batch:
    """A model that reads the variants' names carries their exon edges. No other can know them."""
    if genes := pinned_genes(request.about):
        is_ours = table["gene"].isin(list(genes.phenotypes))
        why = pd.Series(reasons.OUTSIDE, index=table.index[~is_ours], dtype="str")
        at_edge = table.index[pinned_edges(request.about, table)]
        near = pd.Series(NEAR_JUNCTION, index=at_edge, dtype="str")
        return Batch(table, table.index, table[is_ours], why, no_low_call=near)
    usable = _has_features(table[_features(request)])
    why = pd.Series(reasons.NO_FEATURES, index=table.index[~usable], dtype="str")
    rows, edges = table[usable], None
    builder = getattr(request.transformer, "inner", request.transformer)
    if isinstance(builder, ExtendedFeatures):
        at_edge = builder.landscape.at_exon_edge(Sites.of(rows))
        edges = pd.Series(NEAR_JUNCTION, index=rows.index[at_edge], dtype="str")
    return Batch(table, table.index, rows, why, no_low_call=edges)


@dataclass(eq=False)
class _Catalogued:
    """Gives variants their features: the catalogue's `stored` ones, and the input's `columns`."""

    entries: pd.DataFrame
    stored: pd.DataFrame | None
    columns: Mapping[str, str]
    source: str
    is_checked: bool = False

    def __call__(self, piece: Resolved) -> Batch:
        resolved, found = with_entries(piece, self.entries)
        given = own_numbers(resolved.given, resolved.variants) if self.columns else resolved.given
        given = given.loc[found.index].set_axis(resolved.variants["row"][found.index])
        features = read_features(given, self.columns, self.source).set_axis(found.index)
        if len(found) and not self.is_checked:
            refuse_empty_columns(features, found["gene"], self.source)
            self.is_checked = True
        if self.stored is not None:
            features = features.join(self.stored.reindex(found["id"]).set_axis(found.index))
        has_features = _has_features(features)
        rows = found[["id", *_NAMING]].join(features)[has_features]
        resolved = refused(resolved, found.index[~has_features], reasons.NO_FEATURES)
        return described_batch(resolved, found, rows)


def _uncatalogued(source: VariantSource, request: Request) -> Iterator[Batch]:
    """Rows that are known by their features alone."""
    columns, genes = _own_columns(request, source), _genes(request)
    naming = find_columns(source.first.given, {name: [name] for name in _NAMING}, source.name)
    absent = [name for name in request.inputs if name in _NAMING and name not in naming]
    if absent:
        raise InputError(f"{source.name} lacks {listing(absent)}, which the model reads.")
    logger.warning(
        "Scored from the input's features alone. Nothing checks that its variants are rare, "
        "missense, or away from splice junctions."
    )
    for position, queries in enumerate(source.pieces()):
        given = queries.given.reset_index(drop=True)
        own = own_numbers(queries.given, queries.variants)
        features = read_features(own, columns, source.name).reset_index(drop=True)
        names = {name: texts(given[column]) for name, column in naming.items()}
        unnamed = pd.Series(index=given.index, dtype="str")
        gene = names["gene"] = names.get("gene", unnamed).str.upper()
        why = pd.Series(index=given.index, dtype="str")
        why[~_has_features(features)] = reasons.NO_FEATURES
        why[gene.notna() & ~gene.isin([symbol.upper() for symbol in genes])] = reasons.OUTSIDE
        if position == 0:
            refuse_empty_columns(features[why.isna()], gene[why.isna()], source.name)
        rows, numbers = features.assign(**names, id=_own_ids(queries)), queries.given.index
        if request.options.get("scored_only"):
            kept = (why != reasons.OUTSIDE).to_numpy()
            given, rows, why = (part[kept].reset_index(drop=True) for part in (given, rows, why))
            numbers = numbers[kept]
        outside = why.index[why == reasons.OUTSIDE]
        yield Batch(given, numbers, rows[why.isna()], why.dropna(), outside=outside)


def _own_ids(queries: Queries) -> pd.Series:
    placed = queries.variants[queries.variants["pos"] % 1 == 0]
    ids = joined_coordinates(placed[["chrom", "pos", "ref", "alt"]], "_")
    column = find_column(queries.given, "id")
    own = texts(queries.given[column]).reset_index(drop=True) if column else None
    return ids if own is None else ids.combine_first(own)


def _has_features(features: pd.DataFrame) -> pd.Series:
    """With most of its features imputed, a score would describe the training mean."""
    return features.notna().mean(axis="columns") >= 0.5

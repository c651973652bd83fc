"""A labelled file of variants for `evaluate`: what counts as trained on, and the other tools."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbexp.dataset import CLUSTER, TRAIN, Batch, Request
from cbexp.errors import ConfigError
from cbexp.files.columns import codes, find_column, refuse_rows, require_column
from cbexp.stats.partition import linked_rows, value_codes
from cbexp.studies.variants.dataset import COMPARATORS
from cbexp.studies.variants.features.columns import TABLE_COLUMNS
from cbexp.studies.variants.features.joined import JoinedScores
from cbexp.studies.variants.genes import GENES
from cbexp.studies.variants.inputs.batches import variant_batches
from cbexp.studies.variants.inputs.feature_columns import ALIASES, read_features
from cbexp.studies.variants.inputs.reading import PUBLISHED_PANELS
from cbexp.studies.variants.inputs.vcf import VcfFile, is_vcf
from cbexp.studies.variants.panels import Panel
from cbexp.studies.variants.settings import LabelFile, OwnVariants, ScoreFile, VariantsGrouping
from cbexp.studies.variants.sources import clinvar
from cbexp.studies.variants.sources.additional import PUBLISHED
from cbexp.studies.variants.sources.alphamissense import ALPHAMISSENSE
from cbexp.studies.variants.sources.clinvar_columns import (
    ClinVarColumns,
    info_keys,
    with_vep_fields,
)
from cbexp.studies.variants.sources.extra_scores import read_scores
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.labelled import panel_variants
from cbexp.studies.variants.sources.pin import pinned_genes
from cbexp.tables.cases import (
    TRAINED_ON,
    Cases,
    Cutoffs,
    Question,
    label_column,
    labels_of,
    narrowed,
    numbered,
    place_of,
    table_cases,
    whole_batches,
)
from cbexp.tables.labels import ON_COMMAND_LINE
from cbexp.tables.roles import matching_columns

logger = logging.getLogger(__name__)

CLINICAL_THRESHOLDS = {
    "REVEL": (
        Cutoffs("supporting: ≤ 0.290, ≥ 0.644", 0.290, 0.644),
        Cutoffs("moderate: ≤ 0.183, ≥ 0.773", 0.183, 0.773),
        Cutoffs("strong: ≤ 0.016, ≥ 0.932", 0.016, 0.932),
    ),
    ALPHAMISSENSE: (
        Cutoffs("its classes: < 0.34, > 0.564", np.nextafter(0.34, 0), np.nextafter(0.564, 1)),
        Cutoffs("supporting: ≤ 0.169, ≥ 0.792", 0.169, 0.792),
        Cutoffs("moderate: ≤ 0.099, ≥ 0.906", 0.099, 0.906),
        Cutoffs("strong: no low call, ≥ 0.990", -1, 0.990),
    ),
}
_SOURCES = {
    "REVEL": "REVEL's thresholds are those for ACMG BP4 and PP3 of Pejaver et al. 2022.",
    ALPHAMISSENSE: (
        "AlphaMissense's classes are those of Cheng et al. 2023, and its thresholds for ACMG BP4 "
        "and PP3 those of Bergquist et al. 2025."
    ),
}
_HEADINGS = {
    "REVEL": ("REVEL", *ALIASES["REVEL"]),
    ALPHAMISSENSE: (ALPHAMISSENSE, "am_pathogenicity", "AlphaMissense_score"),
}
_CIRCULAR = (
    "Whoever classified these variants may have used REVEL or other scores as evidence, and those "
    "tools may have been trained on them. That flatters the tools, and any model that reads them."
)


def variant_cases(requests: Sequence[Request], question: Question) -> list[Cases]:
    source = requests[0].source
    header = VcfFile(source).header if isinstance(source, Path) and is_vcf(source) else []
    labels = [question.label, *(_grouping(request).get("label") for request in requests)]
    asked = [*filter(None, [*labels, question.group]), *question.scores]
    declared = "\n".join(header)
    tools = [key for keys in _HEADINGS.values() for key in keys if f"<ID={key}," in declared]
    keys = list(dict.fromkeys([*info_keys(header), *asked, *tools])) if header else []
    batches, outside = whole_batches(variant_batches(requests, keys))
    results, is_ambiguous = _one_result_a_row(batches)
    # A VCF gives a column for every key that is asked of it.
    given = batches[0].given
    absent = [key for key in keys if key in given and len(given) and given[key].isna().all()]
    given = with_vep_fields(given.drop(columns=absent), header)
    found = []
    for request, whole in zip(requests, batches, strict=True):
        batch = narrowed(replace(whole, given=given), results)
        batch, own, rejected = _screened(request, batch, question, looked_up=True)
        if batch.details is None:  # It was scored by the file's features, so nothing is looked up.
            cases = _with_file_tools(table_cases(request, batch, own, outside), request)
        else:
            cases = _catalogued_cases(request, batch, own, outside)
        rejected["with one label for several alleles"] = is_ambiguous
        found.append(replace(cases, rejected=rejected))
    return _without_published_twice(requests, found)


def _without_published_twice(requests: Sequence[Request], found: list[Cases]) -> list[Cases]:
    """The paper's score is no further comparator where its models are judged on the same rows."""
    judged = pd.Series(False, found[0].rows.index)
    for request, cases in zip(requests, found, strict=True):
        if PUBLISHED_PANELS in request.about:
            judged |= cases.rows["id"].notna()
    return [
        replace(cases, scores={name: s for name, s in cases.scores.items() if name != PUBLISHED})
        if PUBLISHED in cases.scores and judged[cases.scores[PUBLISHED].notna()].all()
        else cases
        for cases in found
    ]


def variant_table_cases(
    requests: Sequence[Request], pieces: Iterable[Sequence[Batch]], question: Question
) -> list[Cases]:
    """For models of a table with features of its own."""
    (batches, outside), found = whole_batches(pieces), []
    for request, whole in zip(requests, batches, strict=True):
        batch = replace(whole, given=with_vep_fields(whole.given))
        batch, own, rejected = _screened(request, batch, question, looked_up=False)
        cases = _with_file_tools(table_cases(request, batch, own, outside), request)
        found.append(replace(cases, rejected=rejected))
    return found


def _one_result_a_row(batches: Sequence[Batch]) -> tuple[pd.Index, pd.Series]:
    """A protein change that several SNVs give counts once. Also marks rows of several alleles."""
    index, changes = batches[0].given.index, pd.Series(dtype="str")
    for batch in batches:
        if batch.details is not None:
            changes = changes.combine_first(batch.details["hgvs_p"].dropna())
    rows = pd.Series(np.asarray(batches[0].numbers), index)
    scored = pd.Series(sum(index.isin(batch.rows.index) for batch in batches), index)
    chosen = pd.Index(scored.groupby(rows).idxmax())
    # The SNVs of one protein change have the same cells, but the alleles of one row differ.
    cells = pd.util.hash_pandas_object(batches[0].given, index=False)
    is_ambiguous = cells.groupby(rows).nunique() > 1
    is_ambiguous |= changes.reindex(index).groupby(rows).nunique() > 1
    return chosen, is_ambiguous.reset_index(drop=True)


def _grouping(request: Request) -> Mapping[str, Any]:
    if PUBLISHED_PANELS in request.about:
        return {"panel": request.about[PUBLISHED_PANELS][0]}
    return request.about["config"]["grouping"]


def _screened(
    request: Request, batch: Batch, question: Question, looked_up: bool
) -> tuple[Batch, Question, clinvar.Rejected]:
    """With the label found and unescaped, and ClinVar's filters for the model's own diseases."""
    table, trained = numbered(batch), _grouping(request)
    named = question.label or trained.get("label")
    if not question.label and not (named and find_column(table, named)):
        question = replace(question, label=ClinVarColumns.of(table).significance)
    label = label_column(table, request, question)
    options = request.options
    filters = {n: options[n] for n in ("stars", "condition") if options.get(n) is not None}
    if str(filters.get("stars", 0)) not in list("01234"):
        raise ConfigError(f"--stars must be from 0 to 4, got {filters['stars']}.")
    if "stars" in filters:
        filters["stars"] = int(filters["stars"])
    labels = LabelFile.of({"path": str(place_of(request)), "positive": question.positive} | filters)
    disease = {
        name: trained[name] for name in ("panel", "panel_file", "syndrome") if name in trained
    }
    settings = {name: value for name, value in disease.items() if value} | {"labels": labels}
    if looked_up:
        ids = _ids(batch).fillna(batch.given.index.to_series().astype("str")).set_axis(table.index)
        grouping = VariantsGrouping.of(settings)
        table, rejected = clinvar.screen_list(table, label, ids, grouping, ON_COMMAND_LINE)
    else:
        own = OwnVariants.of(settings | {"path": labels.path, "label": label})
        table, rejected = clinvar.screen_table(table, own, ON_COMMAND_LINE)
    return (
        replace(batch, given=table.reset_index(drop=True)),
        replace(question, label=label),
        {reason: holds.reset_index(drop=True) for reason, holds in rejected.items()},
    )


def _ids(batch: Batch) -> pd.Series:
    return batch.rows["id"].astype("str").reindex(batch.given.index)


def _catalogued_cases(request: Request, batch: Batch, question: Question, outside: int) -> Cases:
    table, place, ids = numbered(batch), place_of(request), _ids(batch)
    panel = VariantsGrouping.of(
        {name: value for name in ("panel", "panel_file") if (value := _grouping(request).get(name))}
    ).chosen_panel
    genes = _genes_of(request, panel)
    catalogue = genes.catalogue.set_index("id")
    all_changes = genes.protein_changes
    changes, is_published = ids.map(all_changes), PUBLISHED_PANELS in request.about
    published = catalogue.index[catalogue["published_in_sample"].astype(bool)]
    if is_published:
        paper = panel_variants(panel.name)
        training = published.union(pd.Index(paper.loc[paper["part"] == TRAIN, "id"]))
    else:
        training = pd.Index(request.training["id"])
    links = [changes]
    if question.group:
        links.append(codes(batch.given[require_column(table, question.group, source=place)]))
    rows = pd.DataFrame(
        {
            "id": ids,
            "label": labels_of(table[question.label], request, question),
            "subject": ids,
            "case": ids,
            CLUSTER: linked_rows(list(map(value_codes, links))),
        }
    )
    scores = {}
    if genes.phenotypes.keys() - genes.transcripts.keys():
        tools = genes.features.reindex(ids).set_axis(ids.index)
        scores = {tool.title: tools[n] for n, tool in COMPARATORS.items() if n in TABLE_COLUMNS}
    if not is_published:
        is_new = ~changes.isin(all_changes[published])
        scores[PUBLISHED] = ids.map(catalogue["published_score"]).astype("float64").where(is_new)
    cases = Cases(
        batch,
        rows,
        outside,
        trained={
            TRAINED_ON: ids.isin(training),
            "with the protein change of a training variant": changes.isin(
                all_changes.reindex(training.unique()).dropna()
            ),
        },
        within=ids.map(catalogue["gene"]).rename("gene"),
        scores=scores,
        comparators={tool.title: tool for tool in COMPARATORS.values() if tool.title in scores},
        notes=[_CIRCULAR],
    )
    columns = {name: name for name in matching_columns(table, question.scores, place)}
    own = read_features(table, columns, str(place)).set_axis(ids.index)
    cases = cases.with_scores(_carried(request, batch))
    cases = cases.with_scores({str(name): column for name, column in own.items()})
    return _with_file_tools(cases.with_scores(_joined(request, ids, panel, genes)), request)


def _genes_of(request: Request, panel: Panel) -> GeneSet:
    """Those that it scores, and any others of the paper's that it learned from."""
    if PUBLISHED_PANELS in request.about:
        return GeneSet.of(panel)
    trained = set(request.training["gene"])
    own = pinned_genes(request.about) or GeneSet.of(panel, trained)
    pooled = dict.fromkeys(sorted(trained & GENES.keys()), "")
    return replace(own, phenotypes={**pooled, **own.phenotypes})


def _carried(request: Request, batch: Batch) -> dict[str, pd.Series]:
    """The further scores that are features of the model."""
    if not isinstance(carrier := request.transformer, JoinedScores) or batch.rows.empty:
        return {}
    joined = carrier.joined(batch.rows).reindex(batch.given.index)
    return {name: joined[name] for name in carrier.names}


def _joined(request: Request, ids: pd.Series, panel: Panel, genes: GeneSet) -> dict[str, pd.Series]:
    if not (path := request.options.get("score_file")):
        return {}
    settings = ScoreFile(path=str(path))
    scores, doubts = read_scores(settings, panel, genes, "--score-file")
    joined = scores.reindex(ids).set_axis(ids.index)
    if doubts or joined.isna().all(axis=None):
        logger.warning("%s", doubts or f"{path} scores no variant in the genes of {genes.name}.")
    return {str(name): column for name, column in joined.items()}


def _with_file_tools(cases: Cases, request: Request) -> Cases:
    """REVEL and AlphaMissense under their own names. The file's value precedes any other."""
    table, place = numbered(cases.batch), place_of(request)
    scores, tools = dict(cases.scores), {}
    for tool, headings in _HEADINGS.items():
        found = [scores.pop(name) for name in headings[::-1] if name in scores]
        if column := find_column(table, *headings, source=place):
            own = read_features(table, {tool: column}, str(place))[tool]
            found.insert(0, own.reset_index(drop=True))
        if found:
            tools[tool] = pd.concat(found, axis=1).bfill(axis=1).iloc[:, 0]
            by_row = tools[tool].reindex(cases.batch.given.index).set_axis(table.index)
            refuse_rows((by_row < 0) | (by_row > 1), place, f"{column or tool} is outside 0 to 1")
    tools = {tool: column for tool, column in tools.items() if column.notna().any()}
    scores = {title: column for title, column in scores.items() if column.notna().any()}
    ordered = replace(cases, scores={}).with_scores(tools)
    return replace(
        ordered,
        scores=tools | scores,
        cutoffs={tool: CLINICAL_THRESHOLDS[tool] for tool in tools},
        notes=[*cases.notes, *(_SOURCES[tool] for tool in tools)],
    )

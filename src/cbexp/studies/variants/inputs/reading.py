"""How each model, or the paper's table of scores, reads an input that several share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cbexp.dataset import TRAIN, Batch, Request
from cbexp.errors import ConfigError
from cbexp.model.thresholds import Thresholds
from cbexp.studies.base import Study
from cbexp.studies.variants.features.columns import TABLE_COLUMNS
from cbexp.studies.variants.genes import PANELS
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.details import described_batch, gene_facts, refused, with_entries
from cbexp.studies.variants.inputs.resolve import Resolved
from cbexp.studies.variants.sources.catalogue import catalogue
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.labelled import panel_variants
from cbexp.studies.variants.sources.pin import check_catalogue
from cbexp.workflows.scoring import Scorer

PUBLISHED_PANELS = "published_panels"
"""In the `about` of a request for the paper's scores, which have no stored model."""
PRESUMES_RARE = "no frequency is known, so the score presumes a rare variant"


@dataclass(frozen=True, eq=False)
class Reading:
    """How a model reads variants.

    Attributes:
        entries: Its panel's catalogue, with the facts of each gene.
        genes: Those that it scores.
        describe: Makes its batch of a piece in which only its own variants have an `id`.
    """

    entries: pd.DataFrame
    genes: Collection[str]
    describe: Callable[[Resolved], Batch]

    @cached_property
    def _ids(self) -> pd.Index:
        return pd.Index(self.entries["id"].unique())

    def batch(self, piece: Resolved) -> Batch:
        """`piece` may have been resolved in other models' genes too."""
        genes, ids = piece.variants["gene"].dropna(), piece.variants["id"].dropna()
        piece = refused(piece, ids.index[self._ids.get_indexer(ids) < 0], reasons.NO_FEATURES)
        piece = refused(piece, genes.index[~genes.isin(list(self.genes))], reasons.OUTSIDE)
        return self.describe(piece)


def full_reading(request: Request, genes: GeneSet) -> Reading:
    """For a model that needs only the sequence. It gets any of the paper's features too."""
    facts = gene_facts(genes.phenotypes, request.training)
    entries = genes.catalogue.merge(facts.assign(caveat=_caveats(facts, genes)))
    wanted = [name for name in request.inputs if name in TABLE_COLUMNS]
    features = genes.features if wanted else None
    if features is not None:
        check_catalogue(request.about, features)

    def describe(piece: Resolved) -> Batch:
        resolved, found = with_entries(piece, entries)
        rows = found if features is None else found.join(features[wanted], on="id")
        return described_batch(resolved, found, rows)

    return Reading(entries, set(genes.phenotypes), describe)


def _caveats(facts: pd.DataFrame, genes: GeneSet) -> pd.Series:
    labelled = set(facts.loc[facts["gene_positives"] + facts["gene_negatives"] > 0, "gene"])
    caveats = {gene: [PRESUMES_RARE] if gene in genes.transcripts else [] for gene in facts["gene"]}
    for gene in caveats.keys() - labelled:
        caveats[gene].append(
            f"{gene} has no training variant, so expect the score to be no better than the "
            "protein language model's"
        )
    return pd.Series(["; ".join(texts) or None for texts in caveats.values()], dtype="str")


def published_scorer(name: str, study: Study) -> Scorer:
    """`published/PANEL`, or `published` for both panels in one."""
    panel = name.partition("/")[2]
    if panel and panel not in PANELS:
        choices = ", ".join(f"published/{panel}" for panel in PANELS)
        raise ConfigError(f"The paper's models are {choices}, or published for both.")
    about = {PUBLISHED_PANELS: [panel] if panel else list(PANELS)}
    return Scorer(
        label=f"{name} (CardioBoost, Zhang et al. 2021)",
        name=panel or "CardioBoost",
        study=study,
        request=Request(None, ["published_score"], about, pd.DataFrame()),
        score=lambda rows: rows["published_score"],
        thresholds=Thresholds(),
        call_names=("benign", "indeterminate", "disease-causing"),
    )


def published_reading(panels: Sequence[str]) -> Reading:
    """The rows hold `published_score`. A gene of two panels gets one result for each."""
    entries = pd.concat(map(_entries, panels))

    def describe(piece: Resolved) -> Batch:
        resolved, found = with_entries(piece, entries)
        return described_batch(resolved, found, found)

    return Reading(entries, set(entries["gene"].unique()), describe)


def _entries(panel: str) -> pd.DataFrame:
    labelled = panel_variants(panel)
    return catalogue(panel).merge(gene_facts(PANELS[panel], labelled[labelled["part"] == TRAIN]))

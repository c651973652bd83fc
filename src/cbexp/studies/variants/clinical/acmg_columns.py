"""ACMG PP3 and BP4 evidence, of the strengths that out-of-fold scores support within a gene."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from cbexp.dataset import Batch, out_of_fold
from cbexp.model.calibration import log_odds
from cbexp.model.storage import StoredModel
from cbexp.model.thresholds import Thresholds
from cbexp.studies.variants.clinical.likelihood import (
    EvidenceThresholds,
    curve_thresholds,
    evidence_thresholds,
)
from cbexp.studies.variants.explanation.known import KnownVariants, without_accession
from cbexp.studies.variants.explanation.themes import NEARBY
from cbexp.studies.variants.features.columns import NEARBY_LABELS, NEIGHBOUR_WIDTHS
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.pin import pinned_proteins

NO_EVIDENCE = "none"
GIVEN, UNINFORMATIVE, WITHHELD = "given", "uninformative", "withheld"
_AMPLE = "moderate"
"""Where the labels support this strength, they are enough for a curve for each gene."""
MIN_PER_CLASS = 5
"""The pathogenic and the benign training variants that a gene needs to get any evidence."""


@dataclass(frozen=True, eq=False)
class EvidenceScale:
    """Grades a score by how far it stands above or below its own gene's centre.

    Most rare MYH7 variants in training are pathogenic and most SCN5A ones are benign, so a pooled
    scale would count the gene as evidence. Here each gene's log odds are centred, and its two
    classes weigh the same.

    Attributes:
        centres: By gene, the log odds midway between the means of its two classes.
        thresholds: On the centred log odds, from all genes together.
        by_gene: Those that grade each gene: from a curve of its own where labels are ample.
        counts: By gene, the numbers of benign (0) and pathogenic (1) training variants.
    """

    centres: pd.Series
    thresholds: EvidenceThresholds
    by_gene: Mapping[str, EvidenceThresholds]
    counts: pd.DataFrame

    @classmethod
    def fit(cls, training: pd.DataFrame) -> Self:
        """Read each training variant's `gene`, `label` and out-of-fold `score`."""
        rows = training.dropna(subset="score")
        classes = rows.assign(margin=log_odds(rows["score"].to_numpy())).groupby(["gene", "label"])
        counts, means = (
            classes["margin"].agg(statistic).unstack().reindex(columns=[0, 1])
            for statistic in ("size", "mean")
        )
        usable = (counts >= MIN_PER_CLASS).all(axis=1) & (means[1] > means[0])
        centres = means[usable].mean(axis=1)
        rows = rows[rows["gene"].isin(centres.index)]
        # Weighing a row by the other class's share balances a gene as Mantel and Haenszel do.
        weights = (rows["label"] - rows.groupby("gene")["label"].transform("mean")).abs()
        centred = _centred(centres, rows["gene"], rows["score"])
        thresholds = evidence_thresholds(centred, rows["label"].to_numpy(), weights.to_numpy())
        by_gene = dict.fromkeys(centres.index, thresholds)
        if _AMPLE in thresholds.pathogenic | thresholds.benign:
            places = centres.index.get_indexer(rows["gene"])
            curves = curve_thresholds(centred, rows["label"].to_numpy(), places)
            for gene, own in zip(centres.index, curves, strict=True):
                by_gene[gene] = EvidenceThresholds(
                    _capped(own.pathogenic, thresholds.pathogenic),
                    _capped(own.benign, thresholds.benign),
                )
        return cls(centres, thresholds, by_gene, counts.fillna(0).astype(int))

    def why_unusable(self, gene: str) -> str:
        """For a gene that has no centre."""
        benign, pathogenic = self.counts.reindex([gene], fill_value=0).iloc[0]
        count, kind = min((benign, "benign"), (pathogenic, "pathogenic"))
        if count >= MIN_PER_CLASS:
            return f"in {gene}, pathogenic training variants score no higher than benign ones"
        has = {0: f"no {kind} training variant", 1: f"only 1 {kind} training variant"}.get(
            count, f"only {count} {kind} training variants"
        )
        return f"{gene} has {has}, and {MIN_PER_CLASS} are needed"

    def grade(self, genes: pd.Series, scores: pd.Series) -> pd.Series:
        """Codes such as `PP3_moderate`, `BP4_supporting` and `none`."""
        centred = _centred(self.centres, genes, scores)
        grades = pd.Series(NO_EVIDENCE, index=scores.index, dtype="str")
        places = self.centres.index.get_indexer(genes)  # A gene without a centre is never graded.
        for strength in self.thresholds.pathogenic:
            limits = np.array(
                [own.pathogenic.get(strength, np.inf) for own in self.by_gene.values()]
            )
            grades[centred >= limits[places]] = f"PP3_{strength}"
        for strength in self.thresholds.benign:
            limits = np.array([own.benign.get(strength, -np.inf) for own in self.by_gene.values()])
            grades[centred <= limits[places]] = f"BP4_{strength}"
        return grades


def _capped(own: dict[str, float], shared: dict[str, float]) -> dict[str, float]:
    """A curve adds no strength that the local ratios lack: far out, it is only extrapolated."""
    return {strength: at for strength, at in own.items() if strength in shared}


def _centred(centres: pd.Series, genes: pd.Series, scores: pd.Series) -> np.ndarray:
    return log_odds(scores.to_numpy()) - genes.map(centres).to_numpy(dtype=float, na_value=np.nan)


class AcmgColumns:
    """Gives `evidence` with its status and note and, where labels are features, `overlaps`.

    Args:
        thresholds: Those of the calls that the evidence will stand beside.
        genes: The model's, unless its variants are in no catalogue.
    """

    def __init__(
        self, stored: StoredModel, thresholds: Thresholds, genes: GeneSet | None = None
    ) -> None:
        self._stored = stored
        self._genes = genes
        self._thresholds = thresholds
        self._scale = EvidenceScale.fit(out_of_fold(stored.training))
        features = {name for group in stored.about.get("features", {}).values() for name in group}
        reads_neighbours = features & {NEARBY_LABELS, *NEIGHBOUR_WIDTHS}
        self._known = KnownVariants(stored) if reads_neighbours else None

    def __call__(self, batch: Batch, scores: pd.Series) -> pd.DataFrame:
        grades = self._scale.grade(batch.rows["gene"], scores)
        notes = self._reasons_to_withhold(batch, scores, grades)
        statuses = {WITHHELD: notes.notna(), UNINFORMATIVE: grades == NO_EVIDENCE}
        columns = {
            "evidence": grades.mask(notes.notna(), NO_EVIDENCE),
            "evidence_status": _first_that_holds(statuses, scores.index).fillna(GIVEN),
            "evidence_note": "withheld, because " + notes,
        }
        if self._known:
            columns["overlaps"] = _overlaps(self._known, batch.rows)
        return pd.DataFrame(columns)

    @cached_property
    def _trained_changes(self) -> pd.Series:
        """The ids of all variants that give the protein change of a training variant."""
        assert self._genes
        variants = self._genes.catalogue
        proteins = variants["gene"].replace(pinned_proteins(self._stored.about))
        changes = proteins + " " + without_accession(variants["HGVSp"])
        trained = changes[variants["id"].isin(self._stored.training["id"])]
        return variants.loc[changes.isin(trained), "id"]

    def _reasons_to_withhold(self, batch: Batch, scores: pd.Series, grades: pd.Series) -> pd.Series:
        rows, thresholds = batch.rows, self._scale.thresholds
        is_pp3, is_bp4 = (grades.str.startswith(code).to_numpy() for code in ("PP3", "BP4"))
        bands = self._thresholds.bands(scores.to_numpy())
        # Rows that came with features alone were never checked against the exon boundaries.
        may_splice = batch.no_low_call is None or rows.index.isin(batch.no_low_call.index)
        was_looked_up = self._genes is not None and batch.no_low_call is not None
        reasons = {
            **{
                self._scale.why_unusable(gene): rows["gene"] == gene
                for gene in set(rows["gene"].dropna().unique()) - set(self._scale.centres.index)
            },
            "the variant's gene is not given": rows["gene"].isna(),
            "the model barely separates pathogenic from benign variants of the same gene": np.full(
                len(rows), not (thresholds.pathogenic or thresholds.benign)
            ),
            "the model was trained on this variant's label": (
                rows["id"].isin(self._stored.training["id"])
            ),
            "the model was trained on another variant with the same protein change": (
                rows["id"].isin(self._trained_changes if was_looked_up else [])
            ),
            "a syndrome model gives no BP4: its negatives may cause another syndrome": (
                is_bp4 & (self._stored.model.call_names[0] != "benign")
            ),
            "BP4 needs an effect on splicing to be ruled out": is_bp4 & may_splice,
            "its rank within the gene contradicts the call": (
                (is_pp3 & (bands == 0)) | (is_bp4 & (bands == 2))
            ),
        }
        return _first_that_holds(reasons, rows.index)


def _overlaps(known: KnownVariants, rows: pd.DataFrame) -> pd.Series:
    """The criteria that rest on the same pathogenic variants as the score does."""
    at_residue = known.count(rows, 1, reach=0)
    nearby = known.count(rows, 1, NEARBY) > at_residue
    criteria = {
        "do not count PM1 or PM5 again": (at_residue > 0) & nearby,
        "do not count PM5 again": at_residue > 0,
        "do not count PM1 again": nearby,
    }
    return _first_that_holds(criteria, rows.index)


def _first_that_holds(conditions: dict[str, np.ndarray], index: pd.Index) -> pd.Series:
    unset = pd.Series(index=index, dtype="str")
    return unset.case_when([(holds, text) for text, holds in conditions.items()])

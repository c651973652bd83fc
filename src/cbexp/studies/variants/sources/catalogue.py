"""The catalogue: every possible rare missense variant of a panel, by all its names."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import DataUnavailableError
from cbexp.files.cache import cached_table
from cbexp.studies.variants import genes
from cbexp.studies.variants.features.columns import TABLE_COLUMNS
from cbexp.studies.variants.genes import GENES, GRCH38_STEPS, MANE_SHIFTS, PANELS
from cbexp.studies.variants.hgvs import base_changes
from cbexp.studies.variants.sources.authors import cache_key, read_authors_table
from cbexp.studies.variants.sources.download import locate
from cbexp.studies.variants.transcripts.transcript import EDGE_BASES

logger = logging.getLogger(__name__)

POSSIBLE_FILES = {
    "cm": "cardiomyopathy/prediction/cm_prediction.RData",
    "arrhythmia": "arrhythmia/prediction/arm_prediction.RData",
}

_FEATURE_FILES = {
    "cm": "cardiomyopathy/cm_all_rare_mutation.RData",
    "arrhythmia": "arrhythmia/arm_all_rare_mutation.RData",
}
# Between them these hold every cm variant that has features outside that panel's own table.
_CM_FALLBACK = (
    _FEATURE_FILES["arrhythmia"],
    "cardiomyopathy/cm_train.RData",
    "cardiomyopathy/cm_holdout_test.RData",
    "cardiomyopathy/cm_cohort.RData",
)
# The table has no variant of a start codon, so it cannot show the intron that follows one.
_OUTER_JUNCTIONS = dict.fromkeys(genes.LONE_START_CODONS, ((3, 4),))


def possible_variants(panel: str) -> pd.DataFrame:
    """These tables have no features. `pathogenicity` is the published CardioBoost score."""
    return read_authors_table(POSSIBLE_FILES[panel], ("id", "gene", "HGVSc", "HGVSp", "gnomAD_AF"))


def panel_of(symbols: Iterable[str]) -> str | None:
    """The first panel that has all of these genes."""
    wanted = set(symbols)
    return next((panel for panel, members in PANELS.items() if wanted <= set(members)), None)


def paper_panels(symbols: Iterable[str], own: str = "") -> dict[str, list[str]]:
    """The paper's genes among these, by the panel whose tables are read for them.

    SCN5A is in both. It counts as an arrhythmia gene, unless `own` is the other panel.
    """
    by_panel: dict[str, list[str]] = {}
    for symbol in symbols:
        having = [panel for panel in (own, "arrhythmia", "cm") if symbol in PANELS.get(panel, ())]
        if having:
            by_panel.setdefault(having[0], []).append(symbol)
    return by_panel


def catalogue(panel: str) -> pd.DataFrame:
    """One row a variant, in the order of the genome within each gene.

    The columns are `id` (on GRCh37), `CHROM`, `POS`, `POS38`, `REF`, `ALT`, `gene`, `HGVSc`,
    `HGVSp`, `AF_Adj`, `gnomAD_AF`, `exon_edge`, `published_score`, and `published_in_sample` for
    the variants that the published model was trained on.
    """
    return _cached(f"catalogue-{panel}", [POSSIBLE_FILES[panel]], lambda: _describe(panel))


def catalogue_features(panel: str) -> pd.DataFrame:
    """The paper's 74 feature columns by `id`, for those of the panel's variants that have them."""
    return features_by_gene(panel).drop(columns="gene")


def features_by_gene(panel: str, *, warn: bool = True) -> pd.DataFrame:
    """The same with the column `gene`."""
    names: tuple[str, ...] = (_FEATURE_FILES[panel],)
    try:
        locate(names[0])
    except DataUnavailableError as error:
        if panel != "cm":
            raise
        if warn:
            logger.warning(
                "%s is not available. So of the cardiomyopathy variants, only those in SCN5A and "
                "about 580 others can be scored. %s",
                Path(names[0]).name,
                error,
            )
        names = _CM_FALLBACK

    def pooled() -> pd.DataFrame:
        tables = [read_authors_table(name, ("id", "gene", *TABLE_COLUMNS)) for name in names]
        table = pd.concat(tables).drop_duplicates("id")
        return table[table["gene"].isin(PANELS[panel])].set_index("id")[["gene", *TABLE_COLUMNS]]

    return _cached(f"features-{panel}", names, pooled)


def _cached(stem: str, names: Iterable[str], build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    sources = [*map(locate, names), Path(__file__), Path(genes.__file__)]
    return cached_table(cache_key(stem, sources), build)


def _describe(panel: str) -> pd.DataFrame:
    possible = possible_variants(panel).astype({"POS": "int64"})
    table = possible[["id", "CHROM", "POS", "REF", "ALT", "gene", "HGVSc", "HGVSp"]].assign(
        AF_Adj=possible["AF_Adj"],
        gnomAD_AF=possible["gnomAD_AF"],
        POS38=possible["POS"] + possible["gene"].map({s: g.to_grch38 for s, g in GENES.items()}),
        published_score=possible["pathogenicity"],
        published_in_sample=possible["isTrain"].astype(bool),
        exon_edge=False,
    )
    for symbol, (start, step) in GRCH38_STEPS.items():
        table.loc[(table["gene"] == symbol) & (table["POS"] >= start), "POS38"] += step
    for symbol, rows in table.groupby("gene"):
        table.loc[rows.index, "exon_edge"] = _at_exon_edge(symbol, rows)
    return table.sort_values(["CHROM", "POS", "ALT"], ignore_index=True)


def _at_exon_edge(symbol: str, rows: pd.DataFrame) -> np.ndarray:
    """Whether each variant may lie within three exonic bases of a splice junction.

    An intron lies wherever the genome advances further than the coding sequence. A base with no
    missense change is not in the table, so a junction beside it is placed on both of its sides.
    """
    cdna = base_changes(rows["HGVSc"])["at"].to_numpy(dtype="int64")
    bases, first = np.unique(cdna, return_index=True)
    introns = np.abs(np.diff(rows["POS"].to_numpy()[first])) != np.diff(bases)
    junctions = list(zip(bases[:-1][introns], bases[1:][introns], strict=True))
    junctions += _OUTER_JUNCTIONS.get(symbol, ())
    if (shift := MANE_SHIFTS.get(symbol)) and shift.extra < 0:
        # Where MANE's exon starts later, its first bases are an edge as well.
        junctions.append((shift.last_shared - shift.extra, shift.last_shared - shift.extra + 1))
    near = [range(before + 1 - EDGE_BASES, after + EDGE_BASES) for before, after in junctions]
    return np.isin(cdna, [base for stretch in near for base in stretch])

"""The paper's additional test sets, and its published scores wherever they are out of sample."""

from __future__ import annotations

import logging
from collections.abc import Collection
from pathlib import Path
from typing import cast

import pandas as pd

from cbexp.config.settings import Config
from cbexp.dataset import POOL, TRAIN
from cbexp.errors import ConfigError, DataUnavailableError
from cbexp.studies.variants.features.columns import needs_only_sequence
from cbexp.studies.variants.settings import VariantsConfig, VariantTests
from cbexp.studies.variants.sources.authors import read_authors_table
from cbexp.studies.variants.sources.calmodulin import (
    CALMODULIN,
    CALMODULIN_GENES,
    scanned_variants,
    shares_calmodulin_change,
)
from cbexp.studies.variants.sources.catalogue import catalogue, features_by_gene, paper_panels
from cbexp.studies.variants.sources.gene_set import NAMES

logger = logging.getLogger(__name__)

PUBLISHED = "CardioBoost"
"""The column of the published score."""
EXTERNAL = "external"

_FILES = {
    "cm": {
        1: "cardiomyopathy/cm_additional_test_pathogenic.RData",
        0: "cardiomyopathy/cm_additional_test_benign.RData",
    },
    "arrhythmia": {
        1: "arrhythmia/arm_additional_patho_test.RData",
        0: "arrhythmia/arm_additional_benign_test.RData",
    },
}
# Every SHaRe variant comes from a patient with HCM. The other pathogenic ones name no syndrome.
_LABELLED_FOR = {"HCM": ("SHaRe", "gnomAD"), "DCM": ("gnomAD",)}


def additional_sets(panel: str) -> pd.DataFrame:
    """The authors' tables as one, with `source`, `label` and their stored scores."""
    tables = [read_authors_table(name).assign(label=label) for label, name in _FILES[panel].items()]
    table = pd.concat(tables, ignore_index=True)
    return table.assign(source=table["source"].fillna("gnomAD").replace("Oxford", "OMGL"))


def with_additions(
    variants: pd.DataFrame, config: VariantsConfig
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The variants with the additional sets and `PUBLISHED`, and an account of each set."""
    if PUBLISHED in config.grouping.selection.beat:
        raise ConfigError(
            f"{PUBLISHED} was trained on these variants, so it is no fair baseline. Take it out "
            "of grouping.selection.beat."
        )
    if reason := _switched_off(config):
        return variants, _unavailable("all", reason)
    genes = variants.loc[variants["part"] == TRAIN, "gene"]
    by_sequence = needs_only_sequence(config.features)
    panels = paper_panels(genes.unique(), config.grouping.panel)
    if not panels:
        return variants, _unavailable("all", "none of the genes is the paper's")
    try:
        known = pd.concat(_in_genes(catalogue(panel), own) for panel, own in panels.items())
        features = pd.concat(
            _in_genes(features_by_gene(panel, warn=not by_sequence), own).drop(columns="gene")
            for panel, own in panels.items()
        )
        listed = pd.concat(
            [_listed(config, panel, _in_genes(known, own)) for panel, own in panels.items()],
            ignore_index=True,
        )
    except DataUnavailableError as error:
        logger.warning("The published scores and the additional test sets are left out. %s", error)
        return variants, _unavailable("all", "the CardioBoost authors' files are not available")

    scorable = known["id"] if by_sequence else features.index
    causes = _causes(listed, variants, scorable, config.grouping.syndrome)
    features = features[[name for name in features if name in variants]]
    joined = pd.concat([variants, listed[causes.isna()].join(features, on="id")], ignore_index=True)
    # On training rows it would be a cross-validated comparator, which selection and gates can read.
    published = known[~known["published_in_sample"]].set_index("id")["published_score"]
    joined[PUBLISHED] = joined["id"].map(published).mask(joined["part"].isin([TRAIN, POOL]))

    account = _account(listed["source"], causes)
    if genes.isin(CALMODULIN_GENES).any() and not _tests(config).calmodulin:
        account = pd.concat(
            [account, _unavailable(CALMODULIN, "evaluate.calmodulin names no file")]
        )
    return joined, account


def _in_genes(rows: pd.DataFrame, genes: list[str]) -> pd.DataFrame:
    return rows[rows["gene"].isin(genes)]


def _tests(config: Config) -> VariantTests:
    return cast(VariantTests, config.evaluate)


def _switched_off(config: VariantsConfig) -> str | None:
    evaluate = _tests(config)
    if config.data.simulated:
        return "the data is simulated"
    if not evaluate.holdout:
        return "evaluate.holdout is false"
    return None if evaluate.published or evaluate.calmodulin else "evaluate.published is false"


def _listed(config: VariantsConfig, panel: str, known: pd.DataFrame) -> pd.DataFrame:
    """The sets' variants that lie in the grouping's genes, with their names and their part."""
    evaluate = _tests(config)
    sets = additional_sets(panel)[["id", "source", "label"]]
    # The cardiomyopathy sets overlap, and may have features for different genes, so none is pooled.
    sets["part"] = EXTERNAL if panel == "arrhythmia" else sets["source"]
    if evaluate.calmodulin and known["gene"].isin(CALMODULIN_GENES).any():
        scan = scanned_variants(Path(evaluate.calmodulin), evaluate.calmodulin_cutoff, known)
        sets = pd.concat([sets, scan.assign(source=CALMODULIN, part=CALMODULIN)])
    return sets.merge(known[["id", *NAMES]], on="id")


def _causes(
    listed: pd.DataFrame, variants: pd.DataFrame, scorable: Collection[str], syndrome: str | None
) -> pd.Series:
    """Why a listed variant cannot be tested. It is missing for those that can."""
    fitted = variants[variants["part"].isin([TRAIN, POOL])]
    causes = {
        "not labelled for this syndrome": bool(syndrome)
        & ~listed["source"].isin(_LABELLED_FOR.get(syndrome or "", ())),
        "in the training set": listed["id"].isin(fitted["id"])
        | (listed["source"].eq(CALMODULIN) & shares_calmodulin_change(listed, fitted)),
        "without features in the files at hand": ~listed["id"].isin(scorable),
    }
    unset = pd.Series(index=listed.index, dtype="str")
    return unset.case_when([(rows, cause) for cause, rows in causes.items()])


def _account(sources: pd.Series, causes: pd.Series) -> pd.DataFrame:
    records = []
    for source, own in causes.groupby(sources, sort=False):
        why = ", ".join(f"{count:,} {cause}" for cause, count in own.value_counts().items())
        scored = own.isna().sum()
        note = why if scored else f"not available: {why}"
        records.append({"set": source, "listed": len(own), "scored": scored, "left_out": note})
    return pd.DataFrame(records)


def _unavailable(name: str, reason: str) -> pd.DataFrame:
    return pd.DataFrame([{"set": name, "scored": 0, "left_out": f"not available: {reason}"}])

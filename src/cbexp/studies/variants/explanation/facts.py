"""The values that stand behind each theme."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd
from Bio.Data.IUPACData import protein_letters_3to1

from cbexp.errors import DataUnavailableError
from cbexp.model.storage import StoredModel
from cbexp.studies.variants.annotation.substitution import substitution_scores
from cbexp.studies.variants.explanation.known import KnownVariants
from cbexp.studies.variants.explanation.themes import FACTS, NEARBY, themes_by_name
from cbexp.studies.variants.features.chemistry import AMINO_ACIDS, chemistry_features
from cbexp.studies.variants.features.joined import JoinedScores
from cbexp.studies.variants.hgvs import residue_changes
from cbexp.studies.variants.protein.features import ProteinFeatures
from cbexp.studies.variants.sources.clinvar_labels import ALPHAMISSENSE, pinned_variants
from cbexp.studies.variants.sources.gene_set import GeneSet

_ALPHAMISSENSE_NAMES = r"(?i)alpha_?missense|am_pathogenicity"


_AUTHORS_COLUMNS = {fact.column: name for name, fact in FACTS.items() if fact.column}


class Facts:
    """`genes` are the model's, and None where its variants are in no catalogue."""

    def __init__(self, stored: StoredModel, genes: GeneSet | None, known: KnownVariants) -> None:
        self._stored, self._genes, self._known = stored, genes, known

    @cached_property
    def unread(self) -> list[str]:
        """The other tools' scores that are shown beside the model's, but are not its features."""
        features = pd.Series(list(themes_by_name(self._stored)), dtype="str")
        is_read = {name: features.eq(FACTS[name].column).any() for name in ("revel", "cadd")}
        is_read["alphamissense"] = features.str.contains(_ALPHAMISSENSE_NAMES).any()
        return [name for name, read in is_read.items() if not read]

    def of(self, rows: pd.DataFrame, with_source_values: bool) -> pd.DataFrame:
        """A column for each of `FACTS`, empty where the value is not known."""
        facts = pd.DataFrame(index=rows.index, columns=list(FACTS), dtype="float64")
        if with_source_values:
            if self._genes:
                facts.update(self._source_values.reindex(rows["id"]).set_axis(rows.index))
            # What the model read may be the user's own value.
            facts.update(rows.filter(items=list(_AUTHORS_COLUMNS)).rename(columns=_AUTHORS_COLUMNS))
        themes = themes_by_name(self._stored)
        predictors = [name for name in rows if themes.get(name) == "other_predictors"]
        missing = rows[predictors].isna().sum(axis="columns")
        facts["predictors_missing"] = missing.where(missing > 0).astype("float64")
        if "HGVSp" in rows:
            changes = residue_changes(rows["HGVSp"])
            is_missense = changes[["old", "new"]].isin(AMINO_ACIDS).all(axis="columns")
            if is_missense.any():
                facts.update(self._computed(rows[is_missense], changes[is_missense]))
        return facts

    @cached_property
    def _source_values(self) -> pd.DataFrame:
        assert self._genes
        catalogue = self._genes.catalogue.set_index("id")
        frequency = catalogue["gnomAD_AF"].fillna(0).where(catalogue["frequency_known"])
        table = frequency.to_frame()
        with suppress(DataUnavailableError):  # A model of the sequence alone scores without them.
            table = table.join(self._genes.features.filter(items=list(_AUTHORS_COLUMNS)))
        if self._stored.about["config"]["grouping"].get("clinvar") == "pinned":
            with suppress(DataUnavailableError):
                pinned = pinned_variants(self._genes).groupby("id")[ALPHAMISSENSE].first()
                table["alphamissense"] = pinned
        return table.rename(columns=_AUTHORS_COLUMNS)

    def _computed(self, rows: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
        sides = changes["old"], changes["new"]
        scores = substitution_scores(*(side.map(protein_letters_3to1) for side in sides))
        chemistry = chemistry_features(*map(pd.Index(AMINO_ACIDS).get_indexer, sides))
        values: dict[str, np.ndarray | pd.Series] = {
            "pathogenic_nearby": self._known.count(rows, 1, NEARBY),
            "benign_nearby": self._known.count(rows, 0, NEARBY),
            "grantham": scores["grantham_score"],
            "blosum62": scores["blosum62"],
            "charge_change": chemistry["charge_change"],
            "hydropathy_change": chemistry["hydropathy_change"].round(1),
        }
        transformer = self._stored.model.transformer
        if isinstance(transformer, JoinedScores):
            joined = transformer.joined(rows)[list(transformer.names)]
            for _, column in joined.filter(regex=_ALPHAMISSENSE_NAMES).items():
                values.setdefault("alphamissense", column)
            transformer = transformer.inner
        if isinstance(transformer, ProteinFeatures):
            residues = transformer.residues
            values["esm_ratio"] = residues.likelihoods(residues.changes(rows))[:, 1].round(1)
        return pd.DataFrame(values, index=rows.index, dtype="float64")

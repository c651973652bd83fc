"""What `predict --explain` and the look-up page say of a variant's score."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from cbexp.dataset import Batch
from cbexp.errors import InputError
from cbexp.model.explanation import BASE_MARGIN, MARGIN, group_contributions
from cbexp.model.storage import StoredModel
from cbexp.report.views import View, figure
from cbexp.studies.variants.explanation.facts import Facts
from cbexp.studies.variants.explanation.known import KnownVariants
from cbexp.studies.variants.explanation.themes import (
    AROUND,
    AT_RESIDUE,
    FACT,
    FACTS,
    KNOWN_COLUMNS,
    NEARBY,
    THEME,
    THEMES,
    feature_themes,
)
from cbexp.studies.variants.hgvs import residue_changes
from cbexp.studies.variants.inputs.batches import scored_genes, variant_batches
from cbexp.workflows.scoring import request_to

_PLOT_WIDTH = 64


class VariantExplainer:
    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored
        self.genes = scored_genes(request_to(stored))
        self.known = KnownVariants(stored)
        self.facts = Facts(stored, self.genes, self.known)

    def themes(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The base margin, and what each theme that the model reads adds to it."""
        if self._stored.model.typical is None:  # Its estimator reads raw columns.
            return pd.DataFrame({BASE_MARGIN: np.nan}, index=rows.index)
        parts = group_contributions(self._stored.model, rows, feature_themes(self._stored))
        return parts.filter(items=[BASE_MARGIN, *THEMES])

    @cached_property
    def named(self) -> pd.DataFrame:
        no_names = pd.DataFrame(columns=["id", "HGVSc", "HGVSp"], dtype="str")
        return self.known.named(self.genes.catalogue if self.genes else no_names)

    def columns(self, batch: Batch, scores: pd.Series) -> pd.DataFrame:
        rows = batch.rows
        parts = [
            self.themes(rows).drop(columns=BASE_MARGIN).add_prefix(THEME),
            self.facts.of(rows, with_source_values=True).add_prefix(FACT),
            self._neighbours(rows.reindex(columns=["id", "gene", "HGVSp"]).astype("str")),
        ]
        return pd.concat(parts, axis="columns")

    def _neighbours(self, rows: pd.DataFrame) -> pd.DataFrame:
        sites = self.known.protein_of(rows["gene"]), residue_changes(rows["HGVSp"])["at"]
        by_protein = dict(list(self.named.groupby("protein")))
        texts = []
        for protein, at in zip(*sites, strict=True):
            known = by_protein.get(protein, self.named[:0])
            distance = (known["at"] - at).abs()
            texts.append(
                [_listed(known[distance == 0]), _listed(known[distance.between(1, NEARBY)])]
            )
        return pd.DataFrame(texts, index=rows.index, columns=KNOWN_COLUMNS, dtype="str")

    def views(self, result: pd.Series, row: str) -> list[View]:
        views = [_theme_view(result, row, self.facts.unread)]
        if pd.notna(result.get("hgvs_p")):
            views.append(self._protein_view(result, row))
        return views

    @cached_property
    def _catalogue_scores(self) -> pd.DataFrame:
        """Of every variant that the model can score from the catalogue alone."""
        try:
            rows = pd.concat(batch.rows for (batch,) in variant_batches([request_to(self._stored)]))
        except InputError:  # It needs features of the user's own.
            return pd.DataFrame({"gene": [], "at": [], "score": []})
        scores = self._stored.model.predict(rows)["score"]
        return rows[["gene"]].assign(at=residue_changes(rows["HGVSp"])["at"], score=scores)

    def _protein_view(self, result: pd.Series, row: str) -> View:
        assert self.genes
        gene, length = result["gene"], self.genes.known.residues(result["gene"])
        step = -(-length // _PLOT_WIDTH)

        def track(residues: pd.Series, marks: pd.Series | str) -> str:
            line = np.full(-(-length // step), ".")
            line[(residues.to_numpy(dtype=int) - 1) // step] = marks
            return "".join(line)

        scored = self._catalogue_scores.query("gene == @gene")
        means = scored.groupby((scored["at"] - 1) // step * step + 1)["score"].mean()
        known = self.named[self.named["protein"] == self.known.protein_of(pd.Series([gene]))[0]]
        tracks = {
            "this variant": track(residue_changes(pd.Series([result["hgvs_p"]]))["at"], "V"),
            "mean score (9 is 0.9 or more)": track(
                means.index.to_series(), (10 * means).clip(upper=9).astype(int).astype(str)
            ),
            "known pathogenic": track(known.loc[known["label"] == 1, "at"], "P"),
            f"known {self._stored.model.call_names[0]}": track(
                known.loc[known["label"] == 0, "at"], "B"
            ),
        }
        heading = f"residues 1 to {length}; each character stands for {step}"
        neighbours = result[list(KNOWN_COLUMNS)].fillna("none")
        return View(
            f"{row}: along {gene}",
            pd.DataFrame({"": list(tracks), heading: list(tracks.values())}),
            [
                f"Known at the residue: {neighbours[AT_RESIDUE]}.",
                f"Known within {NEARBY} residues: {neighbours[AROUND]}.",
            ],
        )


def _listed(known: pd.DataFrame) -> str | None:
    names = known.groupby(["verdict", "source"])["name"].agg(", ".join)[::-1] if len(known) else {}
    lists = [f"{verdict} in {source}: {listed}" for (verdict, source), listed in names.items()]
    return "; ".join(lists) or None


def _theme_view(result: pd.Series, row: str, unread: list[str]) -> View:
    def values(theme: str | None) -> list[str]:
        return [
            f"{fact.title}: {result[FACT + name]:z.3g}"
            + (" (not used by this model)" if name in unread else "")
            for name, fact in FACTS.items()
            if fact.theme == theme and pd.notna(result[FACT + name])
        ]

    typical = 1 / (1 + np.exp(-result[BASE_MARGIN]))
    lines = [("A typical variant", f"{result[BASE_MARGIN]:+z.2f}", "")]
    for name, theme in THEMES.items():
        part = result.get(THEME + name)
        if pd.notna(part) or values(name):
            first, *others = values(name) or [""]
            lines.append((theme.title, f"{part:+z.2f}" if pd.notna(part) else "not used", first))
            lines += [("", "", value) for value in others]
    lines.append(("Total", f"{result[MARGIN]:+z.2f}", ""))
    return View(
        f"{row}: the facts behind its score of {figure(result['score'])}",
        pd.DataFrame(lines, columns=["theme", "log odds", "this variant's values"]),
        [
            *(f"{value}." for value in values(None)),
            "The typical variant has every feature at its training median, and scores "
            f"{figure(typical)}. Each theme moves the log odds from there.",
        ],
    )

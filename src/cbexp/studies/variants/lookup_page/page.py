"""Write the page: one file that holds its data, its script and its style."""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from cbexp import __version__
from cbexp.model.explanation import BASE_MARGIN
from cbexp.studies.variants.explanation.explainer import VariantExplainer
from cbexp.studies.variants.explanation.themes import FACT, FACTS, NEARBY, THEME, THEMES
from cbexp.studies.variants.genes import GENES
from cbexp.studies.variants.hgvs import residue_changes
from cbexp.studies.variants.inputs.details import CHECK_SPLICING
from cbexp.studies.variants.lookup_page import keys
from cbexp.studies.variants.symbols import KnownGenes
from cbexp.workflows.scoring import Scorer, read_for

PAGE = "lookup.html"
_OF_VARIANT = ["gene", "hgvs_c", "hgvs_p", "grch37", "grch38", "exon_edge"]
_OF_MODEL = [
    "score", "call", "reason", "note", "evidence", "evidence_status", "evidence_note", "overlaps",
    "phenotype", "imputed", "in_training", "out_of_fold_score",
]  # fmt: skip
_SCORE_DECIMALS, _THEME_DECIMALS, _FACT_DIGITS = 6, 2, 3
_GZIP_LEVEL = 6
"""The highest takes five times as long, for a page that is 2% smaller."""


def write_page(scorers: Sequence[Scorer], path: Path, with_source_values: bool) -> None:
    """`with_source_values` adds those from tables that have no licence to pass them on."""
    content = json.dumps(
        _data(scorers, with_source_values), default=_as_json, separators=(",", ":")
    )
    template, style, script = (
        (files(__package__) / name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "page.js")
    )
    script = (files(__package__) / "matching.js").read_text(encoding="utf-8") + script
    page = Template(template).substitute(
        style=style,
        script=script,
        style_hash=_base64(hashlib.sha256(style.encode()).digest()),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        data=_base64(gzip.compress(content.encode(), _GZIP_LEVEL, mtime=0)),
    )
    path.write_text(page, encoding="utf-8", newline="\n")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _as_json(column: pd.Series) -> Any:
    """A column whose values repeat is written as its levels and their codes."""
    codes, levels = pd.factorize(column)
    if 10 * len(levels) < column.count():
        return {"levels": levels.tolist(), "codes": codes.tolist()}
    return column.astype(object).where(column.notna(), None).tolist()


def _data(scorers: Sequence[Scorer], with_source_values: bool) -> dict[str, Any]:
    explainers = [VariantExplainer(scorer.stored) for scorer in scorers if scorer.stored]
    gene_sets = [explainer.genes for explainer in explainers if explainer.genes]
    known = KnownGenes(each for genes in gene_sets for each in genes.transcripts.values())
    variants = pd.concat(genes.catalogue for genes in gene_sets).drop_duplicates("HGVSc")
    variants = variants.reset_index(drop=True)
    results = [
        _results(scorer, explainer, with_source_values)
        .reindex(variants["HGVSc"])
        .reset_index(drop=True)
        for scorer, explainer in zip(scorers, explainers, strict=True)
    ]
    described = pd.concat(each[_OF_VARIANT] for each in results).groupby(level=0).first()
    words, genes = keys.Keys(variants, known), sorted(variants["gene"].unique())
    return {
        "version": __version__,
        "nearby": NEARBY,
        "checkSplicing": CHECK_SPLICING,
        "withSourceValues": with_source_values,
        "spelling": keys.spelling(),
        "scopes": keys.scopes(genes, known),
        "choices": keys.choices(),
        "keys": list(words.columns()),
        "genes": {gene: _gene(gene, known) for gene in genes},
        "variants": {
            **dict(described.items()),
            "mane": words.mane_names().reindex(variants.index),
            "residue": residue_changes(variants["HGVSp"])["at"].astype(int),
        },
        "themes": {THEME + name: theme._asdict() for name, theme in THEMES.items()},
        "facts": {
            FACT + name: {"title": fact.title, "theme": fact.theme and THEME + fact.theme}
            for name, fact in FACTS.items()
        },
        "models": list(map(_model, scorers, explainers, results)),
    }


def _gene(symbol: str, known: KnownGenes) -> dict[str, Any]:
    mane = GENES[symbol].mane if symbol in GENES else None
    return {"length": known.residues(symbol), "mane": mane}


def _results(scorer: Scorer, explainer: VariantExplainer, with_source_values: bool) -> pd.DataFrame:
    """By `hgvs_c`, as `predict` gives them."""
    pieces = []
    for (batch,) in read_for([scorer], None, {}):
        results = scorer.results(batch, batch.given.index)
        shown = _OF_VARIANT + _OF_MODEL + (["published_score"] if with_source_values else [])
        themes = explainer.themes(batch.rows).round(_THEME_DECIMALS)
        parts = [
            results.filter(items=shown).round(_SCORE_DECIMALS),
            themes.rename(columns={name: THEME + name for name in THEMES}),
            _rounded(explainer.facts.of(batch.rows, with_source_values)).add_prefix(FACT),
        ]
        pieces.append(pd.concat(parts, axis="columns"))
    return pd.concat(pieces).set_index("hgvs_c", drop=False)


def _rounded(facts: pd.DataFrame) -> pd.DataFrame:
    def rounded(column: pd.Series) -> pd.Series:
        values = np.unique(column.dropna())
        return column.map({value: float(f"{value:.{_FACT_DIGITS}g}") for value in values})

    return facts.dropna(axis="columns", how="all").apply(rounded)


def _model(scorer: Scorer, explainer: VariantExplainer, results: pd.DataFrame) -> dict[str, Any]:
    genes = results["gene"].dropna().drop_duplicates()
    known = explainer.named[["protein", "at", "label", "name", "verdict", "source"]]
    return {
        "label": scorer.label,
        "run": scorer.request.about["run_id"],
        "low": scorer.thresholds.low,
        "high": scorer.thresholds.high,
        "calls": list(scorer.call_names),
        "base": results[BASE_MARGIN].max() if results[BASE_MARGIN].count() else None,
        "unread": [FACT + name for name in explainer.facts.unread],
        "proteins": dict(zip(genes, explainer.known.protein_of(genes), strict=True)),
        "known": known.to_dict("records"),
        "results": dict(results.drop(columns=[*_OF_VARIANT, BASE_MARGIN]).items()),
    }

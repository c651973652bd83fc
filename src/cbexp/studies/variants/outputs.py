"""A variant model's results for a terminal, a VCF and an export."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cbexp.errors import InputError
from cbexp.files.writing import write_table
from cbexp.model.meanings import ColumnGuide
from cbexp.model.storage import StoredModel
from cbexp.studies.variants.clinical.acmg_columns import GIVEN
from cbexp.studies.variants.explanation.known import without_accession
from cbexp.studies.variants.explanation.themes import FACT, KNOWN_COLUMNS, THEME
from cbexp.studies.variants.inputs.builds import asked_build
from cbexp.studies.variants.inputs.details import CHECK_SPLICING
from cbexp.studies.variants.inputs.reasons import OUTSIDE
from cbexp.studies.variants.inputs.vcf import is_vcf
from cbexp.studies.variants.lookup_page.page import PAGE, write_page
from cbexp.studies.variants.meanings import FROM_A_VCF, MAIN_COLUMNS, MEANINGS
from cbexp.studies.variants.vcf.annotated import write_annotated
from cbexp.studies.variants.vcf.keys import VcfModel
from cbexp.studies.variants.vcf.sites import write_score_vcfs, write_sites
from cbexp.workflows.predict import Prediction

logger = logging.getLogger(__name__)

SCORES = "scores.tsv.gz"
_THE_PAPERS = ["published_score", "published_in_sample"]
_FILES_ONLY = [
    "exon_edge", "published_in_sample", "gene_positives", "gene_negatives", "grch37", "grch38",
    "evidence_status",
]  # fmt: skip


def for_terminal(results: pd.DataFrame) -> pd.DataFrame:
    names = results.columns[results.columns.str.startswith("hgvs")]
    flags = ["published_in_sample", "in_training", "exon_edge"]
    known = results.reindex(columns=flags).astype("boolean")
    in_sample = known["published_in_sample"].fillna(False) & known["in_training"].isna()
    columns = {
        **{name: without_accession(results[name]) for name in names},
        "published_note": in_sample.map({True: "the model was trained on this one"}),
        "edge_note": known["exon_edge"].fillna(False).map({True: CHECK_SPLICING}),
    }
    # Untranslated regions are not mapped, so a position in one is taken to lie outside the gene.
    is_placed = results.reindex(columns=["grch37", "grch38"]).notna().any(axis="columns")
    columns["reason"] = results["reason"].mask(
        is_placed & (results["reason"] == OUTSIDE),
        f"{OUTSIDE}, which count from start codon to stop codon",
    )
    if "evidence" in results:
        status = results["evidence_status"]
        columns["evidence"] = results["evidence"].where(status == GIVEN, status)
        columns["evidence_note"] = "ACMG evidence is " + results["evidence_note"].astype("str")
    explained = results.columns[results.columns.str.startswith((THEME, FACT, *KNOWN_COLUMNS))]
    return results.drop(columns=[*_FILES_ONLY, *explained], errors="ignore").assign(**columns)


def column_guide(prediction: Prediction) -> ColumnGuide:
    is_from_vcf = isinstance(prediction.source, Path) and is_vcf(prediction.source)
    return ColumnGuide(MAIN_COLUMNS, MEANINGS, FROM_A_VCF if is_from_vcf else {})


def write_as_vcf(prediction: Prediction, output: Path) -> None:
    source, models = prediction.source, _vcf_models(prediction)
    build = asked_build(prediction.options.get("build"))
    if isinstance(source, Path) and is_vcf(source):
        write_annotated(prediction, models, source, output)
    else:
        write_sites(prediction.by_model(), models, build, output)


def _vcf_models(prediction: Prediction) -> list[VcfModel]:
    return [VcfModel(scorer.label, scorer.name) for scorer in prediction.scorers]


def export_files(models: Sequence[StoredModel], folder: Path, with_source_values: bool) -> None:
    """A table that pairs real variants with a simulated model's scores could only mislead."""
    models = [stored for stored in models if not stored.about["simulated"]]
    if not models:
        return
    try:
        prediction = Prediction(None, models)
        results = pd.concat(prediction.results(), ignore_index=True)
    except InputError as error:
        logger.warning("%s and %s are left out. %s", SCORES, PAGE, error)
        return
    unlicensed = [] if with_source_values else _THE_PAPERS
    write_table(results.drop(columns=unlicensed, errors="ignore"), folder / SCORES)
    write_score_vcfs(results, _vcf_models(prediction), folder)
    write_page(prediction.scorers, folder / PAGE, with_source_values)
    logger.info(
        "Scored %s of %s possible variants.",
        f"{prediction.calls.total():,}",
        f"{prediction.calls.total() + prediction.reasons.total():,}",
    )

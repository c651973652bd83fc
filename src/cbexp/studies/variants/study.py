"""The variants study, as the engine sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from cbexp.studies.base import Section, Study
from cbexp.studies.tabular.study import TabularStudy, syndrome_limits
from cbexp.studies.variants.commands import (
    CLINVAR_OPTIONS,
    COMMANDS,
    PREDICT_OPTIONS,
    SCORE_OPTIONS,
)

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

    from cbexp.config.settings import Config
    from cbexp.dataset import Batch, Dataset, Evaluation, Request, Transformer
    from cbexp.model.meanings import ColumnGuide
    from cbexp.model.storage import StoredModel
    from cbexp.model.thresholds import Thresholds
    from cbexp.report.views import View
    from cbexp.studies.base import Explainer, FirstRows, Values
    from cbexp.studies.variants.settings import VariantsConfig
    from cbexp.tables.cases import Cases, Question
    from cbexp.workflows.predict import Prediction
    from cbexp.workflows.scoring import ExtraColumns, Scorer

_LIMITS = (
    "It scores rare missense single-nucleotide variants in the genes above, for one disease.",
    "It does not predict splicing, so a variant that harms only splicing can score low.",
)


class VariantsStudy(Study):
    settings = "cbexp.studies.variants.settings.VariantsGrouping"
    evaluate_settings = "cbexp.studies.variants.settings.VariantTests"
    grouping_files: ClassVar = {"panel": "base/panel"}
    commands = COMMANDS
    default_features = None
    predict_options = PREDICT_OPTIONS
    case_options = CLINVAR_OPTIONS | SCORE_OPTIONS
    stored_classes = (
        "cbexp.studies.variants.features.extended.ExtendedFeatures",
        "cbexp.studies.variants.features.joined.JoinedScores",
        "cbexp.studies.variants.features.landscape.Landscape",
        "cbexp.studies.variants.features.paper.PaperFeatures",
        "cbexp.studies.variants.protein.features.ProteinFeatures",
        "cbexp.studies.variants.protein.imputation.Imputer",
        "cbexp.studies.variants.protein.residues.Residues",
        "cbexp.studies.variants.places.VariantPlaces",
    )
    headline_comparators = ("REVEL",)
    headline_subsets = ("seen", "unseen")

    def recognises(self, grouping: Values, first_rows: FirstRows) -> bool:
        from cbexp.studies.variants.sources.custom import is_list

        return is_list(grouping, first_rows)

    def settle(self, grouping: Values, first_rows: FirstRows) -> Values:
        if "look_up" not in grouping:  # Only `grouping=custom` has it.
            return grouping
        from cbexp.studies.variants.sources.custom import settle_list

        return settle_list(grouping, first_rows)

    def load(self, config: Config) -> Dataset:
        from cbexp.studies.variants.dataset import load

        return load(config)

    def transformer(self, dataset: Dataset, config: Config) -> Transformer:
        from cbexp.studies.variants.dataset import transformer

        return transformer(dataset, config)

    def evaluate(self, dataset: Dataset, predictions: pd.DataFrame, config: Config) -> Evaluation:
        from cbexp.studies.variants.evaluation.tables import evaluate

        return evaluate(dataset, predictions, config)

    def published_figures(self, config: VariantsConfig, holdout_rows: int) -> Mapping[str, Any]:
        paper = config.grouping.paper
        # A narrowed grouping has another hold-out than the paper's figure is for.
        return paper.model_dump() if paper and paper.rows == holdout_rows else {}

    def pins(
        self, dataset: Dataset, inputs: Sequence[str], config: VariantsConfig
    ) -> Mapping[str, Any]:
        from cbexp.studies.variants.dataset import on_papers_tables
        from cbexp.studies.variants.sources.pin import model_pins

        return {} if dataset.simulated else model_pins(dataset, inputs, on_papers_tables(config))

    def read_inputs(self, requests: Sequence[Request]) -> Iterator[Sequence[Batch]]:
        from cbexp.studies.variants.inputs.batches import variant_batches

        return variant_batches(requests)

    def read_rows(self, request: Request, table: pd.DataFrame) -> Batch:
        from cbexp.studies.variants.inputs.batches import feature_batch

        return feature_batch(request, table)

    def read_cases(self, requests: Sequence[Request], question: Question) -> list[Cases]:
        from cbexp.studies.variants.evaluation.cases import variant_cases

        return variant_cases(requests, question)

    def report_sections(self) -> Mapping[str, Section]:
        from cbexp.studies.variants.report import strata, tools

        return {
            "Calls beside other tools": tools.certainties,
            "Additional test sets": tools.additional_results,
            "Seen against unseen": strata.seen,
            "Genes": strata.genes,
            "Along each protein": strata.proteins,
        }

    def card_tables(self, stored: StoredModel) -> list[View]:
        from cbexp.studies.variants.report.card import card_tables

        return card_tables(stored)

    def card_limits(self, stored: StoredModel, usual: list[str]) -> list[str]:
        from cbexp.studies.variants.sources.pin import pinned_genes

        limits = list(_LIMITS)
        if (genes := pinned_genes(stored.about)) and genes.transcripts:
            named = ", ".join(
                f"{gene} ({own.accession})" for gene, own in genes.transcripts.items()
            )
            limits.append(
                f"It knows no frequencies in {named}, and presumes that a variant is rare."
            )
        return [usual[0], *limits, *usual[1:], *syndrome_limits(stored)]

    def scope(self, config: Values, out_of_fold: pd.DataFrame) -> frozenset[str]:
        # A syndrome's model answers another question about the same genes.
        syndrome, genes = config["grouping"].get("syndrome"), out_of_fold["gene"]
        return frozenset(f"{gene} ({syndrome})" if syndrome else gene for gene in genes)

    def output_columns(self, stored: StoredModel, thresholds: Thresholds) -> list[ExtraColumns]:
        from cbexp.studies.variants.clinical.acmg_columns import AcmgColumns
        from cbexp.studies.variants.inputs.batches import scored_genes
        from cbexp.workflows.scoring import request_to

        return [AcmgColumns(stored, thresholds, scored_genes(request_to(stored)))]

    def explainer(self, stored: StoredModel) -> Explainer:
        from cbexp.studies.variants.explanation.explainer import VariantExplainer

        return VariantExplainer(stored)

    def for_terminal(self, results: pd.DataFrame) -> pd.DataFrame:
        from cbexp.studies.variants.outputs import for_terminal

        return for_terminal(results)

    def column_guide(self, prediction: Prediction) -> ColumnGuide:
        from cbexp.studies.variants.outputs import column_guide

        return column_guide(prediction)

    def writers(self) -> Mapping[str, Callable[[Prediction, Path], None]]:
        from cbexp.studies.variants.outputs import write_as_vcf

        return {".vcf": write_as_vcf}

    def reference_models(self, name: str, beside_others: bool) -> list[Scorer]:
        if name.partition("/")[0] != "published":
            return []
        from cbexp.studies.variants.genes import PANELS
        from cbexp.studies.variants.inputs.reading import published_scorer

        if beside_others and name == "published":
            return [published_scorer(f"{name}/{panel}", self) for panel in PANELS]
        return [published_scorer(name, self)]

    def rows_are_people(self, config: Values) -> bool:
        return False

    def export_files(
        self, models: Sequence[StoredModel], folder: Path, with_source_values: bool
    ) -> None:
        from cbexp.studies.variants.outputs import export_files

        export_files(models, folder, with_source_values)


class VariantTableStudy(TabularStudy):
    """A table of variants that has features of its own."""

    settings = "cbexp.studies.variants.settings.OwnVariants"
    evaluate_settings = "cbexp.studies.variants.settings.VariantTests"
    case_options = CLINVAR_OPTIONS

    def load(self, config: Config) -> Dataset:
        from cbexp.studies.variants.sources.custom import load_variant_table

        return load_variant_table(config)

    def read_cases(self, requests: Sequence[Request], question: Question) -> list[Cases]:
        from cbexp.studies.variants.evaluation.cases import variant_table_cases

        return variant_table_cases(requests, self.read_inputs(requests), question)

    def recognises(self, grouping: Values, first_rows: FirstRows) -> bool:
        from cbexp.studies.variants.sources.custom import is_table

        return is_table(grouping, first_rows)

    def settle(self, grouping: Values, first_rows: FirstRows) -> Values:
        from cbexp.studies.variants.sources.custom import settle_variant_table

        return settle_variant_table(grouping, first_rows)

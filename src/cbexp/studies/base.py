"""Everything that a study can give the engine. Importing it loads no heavy library."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from pathlib import Path

    import pandas as pd

    from cbexp.config.settings import Config, Evaluate, Grouping
    from cbexp.dataset import Batch, Dataset, Evaluation, Request, Transformer
    from cbexp.model.chain import Model
    from cbexp.model.meanings import ColumnGuide
    from cbexp.model.storage import StoredModel
    from cbexp.model.thresholds import Thresholds
    from cbexp.report.document import Block
    from cbexp.report.results import Results
    from cbexp.report.views import View
    from cbexp.tables.cases import Cases, Question
    from cbexp.workflows.predict import Prediction
    from cbexp.workflows.scoring import ExtraColumns, Scorer

Values: TypeAlias = dict[str, Any]
"""Settings as plain data: before they are checked, or as a run stored them."""
Section: TypeAlias = "Callable[[Results], Iterator[Block]]"
"""Gives a section's paragraphs, tables and plots. One that yields nothing is left out."""
FirstRows: TypeAlias = "Callable[[tuple[str, ...]], pd.DataFrame]"
"""Gives the start of the table at `grouping.path`, given names that mark its header line."""


class Command(NamedTuple):
    """`cbexp NAME`. `main` gives the exit status, and one that `resumes` goes on after a stop."""

    summary: str
    add_arguments: Callable[[ArgumentParser], None]
    main: Callable[[Namespace], int]
    resumes: bool = False


class Option(NamedTuple):
    """A flag of a command. One with `gather` may be repeated, and that joins its words."""

    flag: str
    help: str
    metavar: str | None = None
    gather: Callable[[list[str]], Any] | None = None
    takes_value: bool = True


class Explainer(Protocol):
    """What a study adds to `predict --explain`, for one model."""

    def columns(self, batch: Batch, scores: pd.Series) -> pd.DataFrame:
        """On the index of the scores."""

    def views(self, result: pd.Series, row: str) -> list[View]:
        """For a terminal, of one row of the output. `row` is what to call it."""


class Study(ABC):
    """Subclass this to train on your own kind of data. Only `load` is required.

    A study has no state. Its class is imported for `--help` and for checking a config, so the
    built-in ones import their libraries inside their methods.

    Example:
        >>> class Clinic(cbexp.Study):
        ...     def load(self, config):
        ...         frame = table.rename(columns={"outcome": "label"}).assign(part="train")
        ...         return cbexp.Dataset("clinic", frame, {"body": ("age", "bmi")})
        >>> Clinic().load(None).name  # In a module, it trains with grouping.study=module.Clinic
        'clinic'
    """

    settings: ClassVar[type[Grouping] | str] = "cbexp.config.settings.OpenGrouping"
    """The class of its `grouping.*` settings. The methods get their values as `config.grouping`.

    It may be the class's full name as text, which keeps `--help` quick.
    """
    evaluate_settings: ClassVar[type[Evaluate] | str] = "cbexp.config.settings.Evaluate"
    """The class of its `evaluate.*` settings."""
    default_features: ClassVar[Values | None] = {"groups": None, "name": "available"}
    """The `features` settings to use if the user chooses none. None keeps the config's default."""
    grouping_files: ClassVar[Mapping[str, str]] = {}
    """Config folders in which each file is a grouping too, and the grouping that those start from.

    `grouping.FOLDER` names the file, and `grouping.FOLDER_file` holds one of the user's own.
    """
    commands: ClassVar[Mapping[str, Command]] = {}
    """Commands that it adds to `cbexp`, by name."""
    predict_options: ClassVar[Mapping[str, Option]] = {}
    """Options that it adds to `predict`, by keyword. Their values arrive in `Request.options`."""
    case_options: ClassVar[Mapping[str, Option]] = {}
    """Options that it adds to `cbexp evaluate`, for `read_cases`."""
    stored_classes: ClassVar[Sequence[str]] = ()
    """`package.module.Class` for each class of its own that its models may hold."""
    libraries: ClassVar[Sequence[str]] = ()
    """Further packages that its results depend on. When one changes version, folds are refitted."""
    headline_comparators: ClassVar[Sequence[str]] = ()
    """The comparators that `compare` shows beside a hold-out's figure."""
    headline_subsets: ClassVar[Sequence[str]] = ()
    """The subsets of the hold-out that `compare` shows there too."""

    # Training

    def recognises(self, grouping: Values, first_rows: FirstRows) -> bool:
        """Whether it takes the file of `grouping=custom`, where `grouping.study` names no study."""
        return False

    def settle(self, grouping: Values, first_rows: FirstRows) -> Values:
        """Fill in the `grouping.*` settings that follow from the user's file."""
        return grouping

    @abstractmethod
    def load(self, config: Config) -> Dataset:
        """Read and check the data of one cell. Cells that differ in algorithm share the result."""

    def transformer(self, dataset: Dataset, config: Config) -> Transformer:
        """An unfitted transformer that gives `dataset.feature_names`.

        It travels to workers, so it holds all the data that it needs beyond the rows.
        """
        from cbexp.tables.features import TableFeatures

        return TableFeatures(dataset.feature_names, dataset.context)

    def diagnose(
        self, config: Config, model: Model, fitted: pd.DataFrame, tested: pd.DataFrame, final: bool
    ) -> dict[str, pd.DataFrame]:
        """Small tables by name, which a worker makes after each fit.

        Only the fitted rows have their `label`. A table named `predictions` adds its columns to
        those of the tested rows.
        """
        return {}

    def evaluate(self, dataset: Dataset, predictions: pd.DataFrame, config: Config) -> Evaluation:
        """What a run logs beyond the usual metrics, from `predictions.csv` alone."""
        from cbexp.dataset import Evaluation
        from cbexp.tables.decision_curve import decision_curve

        return Evaluation(tables={"decision_curve": decision_curve(dataset, predictions)})

    def published_figures(self, config: Config, holdout_rows: int) -> Mapping[str, Any]:
        """A paper's `pr_auc` on this very hold-out, and any `note`, to show beside a run's."""
        return {}

    def pins(self, dataset: Dataset, inputs: Sequence[str], config: Config) -> Mapping[str, Any]:
        """JSON that describes any data which `read_inputs` looks up, so that it can check it.

        It is stored as `pins` in the `about` of a model that reads `inputs`.
        """
        return {}

    # Reporting and promotion. A stored config may be older than some of the study's settings.

    def report_sections(self) -> Mapping[str, Section]:
        """Further sections of the report, by title. They may read only what runs logged."""
        return {}

    def card_tables(self, stored: StoredModel) -> list[View]:
        """Further tables on a model's card, such as of what it covers and of its sources."""
        return []

    def card_limits(self, stored: StoredModel, usual: list[str]) -> list[str]:
        """The limits on a model's card, given those that any model has."""
        return usual

    def outcome(self, config: Values) -> str:
        """What a model predicts. The gates compare only models that agree in it."""
        grouping = config["grouping"]
        label, positive = grouping.get("label") or "label", grouping.get("positive")
        return str(label if positive is None else f"{label}={positive}").casefold()

    def scope(self, config: Values, out_of_fold: pd.DataFrame) -> frozenset[str]:
        """What a model covers, such as its genes. The next champion must cover that too."""
        return frozenset()

    # Scoring

    def read_inputs(self, requests: Sequence[Request]) -> Iterator[Sequence[Batch]]:
        """Every row of a user's input, in order, in at least one piece.

        The requests are for one input, by one or more models. A piece has a batch for each of
        them, and these have the same `given` and `numbers`.
        """
        from cbexp.dataset import side_by_side

        return side_by_side(self.read_input, requests)

    def read_input(self, request: Request) -> Iterator[Batch]:
        """`read_inputs` for one model. The default takes a table with the model's columns."""
        from cbexp.tables.inputs import read_inputs

        return read_inputs(request)

    def read_rows(self, request: Request, table: pd.DataFrame) -> Batch:
        """A table that has the model's input columns already, indexed from 0, as MLflow gives it.

        Each row is judged by itself, and nothing is looked up.
        """
        from cbexp.tables.inputs import read_rows

        return read_rows(request, table)

    def read_cases(self, requests: Sequence[Request], question: Question) -> list[Cases]:
        """A labelled input for `cbexp evaluate`, once for each model and on one index.

        The default takes what `read_inputs` gives for a table of patients or other cases.
        """
        from cbexp.tables.cases import table_cases, whole_batches

        batches, outside = whole_batches(self.read_inputs(requests))
        pairs = zip(requests, batches, strict=True)
        return [table_cases(request, batch, question, outside) for request, batch in pairs]

    def output_columns(self, stored: StoredModel, thresholds: Thresholds) -> list[ExtraColumns]:
        """Further columns for the output of `predict`, which are made from the scores."""
        return []

    def explainer(self, stored: StoredModel) -> Explainer | None:
        """Explains a score in the study's own terms, beside each feature's contribution."""
        return None

    def for_terminal(self, results: pd.DataFrame) -> pd.DataFrame:
        """The output's columns for a narrow screen. One named `…_note` goes under the table."""
        return results

    def column_guide(self, prediction: Prediction) -> ColumnGuide:
        """Which columns a workbook shows first, and what each one means."""
        from cbexp.model.meanings import ColumnGuide

        return ColumnGuide()

    def writers(self) -> Mapping[str, Callable[[Prediction, Path], None]]:
        """Output formats other than tables, by their extension."""
        return {}

    def reference_models(self, name: str, beside_others: bool) -> list[Scorer]:
        """Models that `--model NAME` can name although they are not stored, such as a paper's."""
        return []

    # Export

    def rows_are_people(self, config: Values) -> bool:
        """Whether each row is a person. If so, an export leaves out their ids by default."""
        return True

    def export_files(
        self, models: Sequence[StoredModel], folder: Path, with_source_values: bool
    ) -> None:
        """Write further files into an export's folder, once for all of its models.

        Values whose source has no licence to pass them on go in only `with_source_values`.
        """
        return

"""Score a user's own variants or rows."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import pandas as pd

from cbexp import __version__
from cbexp.dataset import Batch, Source
from cbexp.errors import ConfigError, InputError
from cbexp.files.atomic import atomic_path
from cbexp.files.blocks import STDIN
from cbexp.files.text import format_of
from cbexp.files.writing import check_output, write_chunks
from cbexp.model.storage import StoredModel
from cbexp.studies.lookup import StudyOptions
from cbexp.workflows.scoring import (
    ExtraColumns,
    ModelName,
    Scorer,
    open_scorers,
    read_for,
    with_explanations,
)
from cbexp.workflows.several_models import one_table, reported

Input: TypeAlias = str | Path | pd.DataFrame | Sequence[str] | None
Models: TypeAlias = ModelName | Sequence[ModelName]
_FILE_ENDINGS = (".vcf", ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".gz", ".bcf")


class PredictOptions(StudyOptions, total=False):
    low: float | None
    high: float | None
    explain: bool
    prior: float | None
    segregation_lr: float | str | None


def predict(source: Input, model: Models, **options: Unpack[PredictOptions]) -> pd.DataFrame:
    """Score the input. Each row gets a `score` and a `call`, or the `reason` that it has none.

    Args:
        source: A file, a table, or names such as `KCNQ1:c.947G>C`. None scores every
            possible variant.
        model: A registered name, `name@alias`, `name/version`, a run id, an exported folder, a
            loaded model, or `published` for the paper's own scores. With a list of models, a row
            has a result from each one that covers it.
        options: The keywords of `Prediction`, such as `build` and `explain`.

    Example:
        >>> patients = pd.DataFrame({"age": [40, 80], "bmi": [24, 24]})
        >>> cbexp.predict(patients, "clinic", low=0.2, high=0.8)["score"].round().tolist()
        [0.0, 1.0]
    """
    return pd.concat(Prediction(source, model, **options).results(), ignore_index=True)


class Prediction:
    """Like `predict`, for a file too large for memory. `write` saves the results piece by piece.

    Args:
        low: Your own threshold, at or below which a score gets the low call.
        high: Your own threshold, at or above which a score gets the high call.
        explain: Add the `margin` (log odds), and the contributions that add up to it.
        prior: The share of positives in your setting, for the column `posterior`.
        segregation_lr: A likelihood ratio that updates `posterior`, or the column that holds it.
        options: Those of the model's study. For variants they are `build`, `transcript`, `gene`,
            `columns` and `scored_only`: see `cbexp predict --help`.

    Attributes:
        calls: How many of the results so far have each call.
        reasons: How many have each kind of reason instead.

    Example:
        >>> prediction = cbexp.Prediction("clinic.csv", "clinic")
        >>> prediction.write("scores.csv")
        >>> prediction.calls.total()
        400
    """

    def __init__(
        self,
        source: Input,
        model: Models,
        *,
        low: float | None = None,
        high: float | None = None,
        explain: bool = False,
        prior: float | None = None,
        segregation_lr: float | str | None = None,
        **options: Unpack[StudyOptions],
    ) -> None:
        self.source = _as_source(source)
        models = [model] if isinstance(model, str | Path | StoredModel) else list(model)
        if not models:
            raise ConfigError("Give at least one model.")
        self.scorers = [
            _with_columns(scorer.with_thresholds(low, high), prior, segregation_lr)
            for scorer in open_scorers(models)
        ]
        if explain:
            self.scorers = list(map(with_explanations, self.scorers))
        self.calls: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.options = options

    def results(self) -> Iterator[pd.DataFrame]:
        for batches, labels in self._pieces(self.source):
            results = [
                self._scored(scorer, batch, own.index).assign(model=own)
                for scorer, batch, own in zip(self.scorers, batches, labels, strict=True)
            ]
            yield one_table(batches[0].given, results)

    def by_model(self, opened: Any = None) -> Iterator[list[pd.DataFrame]]:
        """Every model's result for every row. A study's writer may have `opened` the input."""
        for batches, _ in self._pieces(opened or self.source):
            pairs = zip(self.scorers, batches, strict=True)
            yield [self._scored(scorer, batch, batch.given.index) for scorer, batch in pairs]

    def _pieces(self, source: Source | None) -> Iterator[tuple[Sequence[Batch], list[pd.Series]]]:
        self.calls.clear()
        self.reasons.clear()
        for batches in read_for(self.scorers, source, self.options):
            labels = reported(batches, [scorer.label for scorer in self.scorers])
            for batch, own in zip(batches, labels, strict=True):
                kinds = batch.reasons if batch.reason_kinds is None else batch.reason_kinds
                self.reasons.update(kinds.reindex(own.index).value_counts().to_dict())
            yield batches, labels

    def _scored(self, scorer: Scorer, batch: Batch, index: pd.Index) -> pd.DataFrame:
        results = scorer.results(batch, index)
        self.calls.update(results["call"].value_counts().to_dict())
        return results

    def write(self, output: str | Path) -> None:
        """Write the results, in the format that the file's extension names."""
        output = Path(output)
        inputs = [self.source] if isinstance(self.source, Path) else []
        writers = self.scorers[0].study.writers()
        check_output(output, inputs, also=writers)
        if format_of(output) in writers:
            writers[format_of(output)](self, output)
        elif format_of(output) == ".xlsx":
            self._write_workbook(output)
        else:
            write_chunks(self.results(), output)

    def _write_workbook(self, output: Path) -> None:
        from cbexp.files.sheets import Guide, write_workbook

        results = self.results()
        first = next(results)
        facts = [("Model", f"{each.label}; thresholds {each.thresholds}") for each in self.scorers]
        facts.append(("Written by", f"cbexp {__version__}, for research use only"))
        columns = self.scorers[0].study.column_guide(self).explain(list(first.columns))
        with atomic_path(output) as partial:
            write_workbook(chain([first], results), partial, Guide(facts, columns))


def _with_columns(scorer: Scorer, prior: float | None, segregation: float | str | None) -> Scorer:
    extras: list[ExtraColumns] = [*scorer.extras]
    if prior is not None or segregation is not None:
        from cbexp.workflows.posterior import Posterior

        extras.append(Posterior.of(scorer.stored, prior, segregation))
    if scorer.stored:
        extras += scorer.study.output_columns(scorer.stored, scorer.thresholds)
    return replace(scorer, extras=extras)


def _as_source(source: Input) -> Source | None:
    if source is None or isinstance(source, pd.DataFrame):
        return source
    words = [source] if isinstance(source, str | Path) else list(source)
    words = [STDIN if word == "-" and len(words) == 1 else word for word in words]
    files = [Path(word) for word in words if isinstance(word, Path) or _is_file(str(word))]
    if not files:
        return [str(word) for word in words]
    if len(words) > 1:
        raise ConfigError("Give one file, or any number of variant names.")
    if not files[0].expanduser().exists():
        raise InputError(f"There is no file {files[0]}.")
    return files[0].expanduser()


def _is_file(word: str) -> bool:
    return word.lower().endswith(_FILE_ENDINGS) or bool(word and os.path.lexists(word))

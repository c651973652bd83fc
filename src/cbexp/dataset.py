"""The contract between the engine and a study: a frame whose columns have declared roles."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cbexp.errors import InputError

TRAIN = "train"
HOLDOUT = "holdout"
CLUSTER = "cluster"
"""A column of the predictions, where some rows must stay together. It numbers those sets."""
CLASS_WEIGHT = "class_weight"
"""A column of a balanced dataset's predictions: what each row counts for, except in ranking."""
NUMBERED = "row-"
"""Begins the id of a row that has only its place in a file to be known by."""
POOL = "pool"
"""Rows that are fitted on but never scored. One replaces the training row that has its id."""


@dataclass(frozen=True)
class Comparator:
    """An existing score that models are measured against. Higher means more likely positive.

    Example:
        >>> comparators = {"age": cbexp.Comparator("Age alone", is_probability=False)}
    """

    title: str
    is_probability: bool = True


@dataclass(frozen=True)
class Places:
    """Where each row lies, as a user's transformer is told it.

    Attributes:
        columns: The column that each name, such as `gene` or `residue`, is read from.
    """

    columns: Mapping[str, str] = field(default_factory=dict)

    def read(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        found = {name: rows[column] for name, column in self.columns.items()}
        if "gene" in found:
            found["gene"] = found["gene"].astype("str").str.upper()
        if "residue" in found:
            found["residue"] = self.residues(found["residue"])
        return found

    def residues(self, cells: pd.Series) -> pd.Series:
        return pd.to_numeric(cells, errors="coerce").astype("float64")

    def to_state(self) -> dict[str, Any]:
        return dict(self.columns)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Places:
        return cls(state)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows, and what each column is for.

    Attributes:
        name: What the data is called. Its model is registered under this name.
        frame: The rows, with the columns `id`, `label` (0 or 1) and `part`. A part is `train`,
            `holdout`, `pool` (trained on, but never tested) or the name of an external test set.
            A column `fold` holds given outer folds, for `split=file`.
        features: The model's features by group. A name that is not a column of `frame` is built
            by the study's transformer. Ablations remove names from here.
        context: Further columns that the transformer reads, such as gene and residue.
        auxiliary: Secondary labels. The transformer gets them when it is fitted, and only then.
        keep_together: Rows that share a value in one of these columns, such as the patient, stay on
            one side of every split.
        identifiers: The user's columns that name a row's patient or group, by heading and indexed
            by `id`. By these, `evaluate` recognises training cases. The default is `keep_together`.
        groups: The column that each grouped split reads, such as `residue` for `split=by_residue`.
        strata: Columns that are copied to the predictions.
        subsets: Slices of the hold-out that get metrics of their own: name to (stratum, value).
        confounder: A stratum that predicts the label by itself, such as the gene. Each level's
            share of positives becomes a baseline, and runs also log ROC-AUC within the levels.
        comparators: Existing scores, by column. Missing values stay missing.
        holdout_drawn: cbexp drew the hold-out at random, so the stored model may learn from it too.
        call_names: What a low, a middling and a high score are called.
        min_high: The least score for the high call, where the threshold is learned.
        balanced: The training rows' share of positives is an accident of how they were gathered.
            Calibration, thresholds and cross-validation then weigh the two classes equally.
        simulated: The rows are invented, so runs are marked and their models cannot be promoted.
        notes: Definitions that must travel with the results, such as what "seen" means.
        places: What `features.transformer` is given beside the features and the context.
        tables: What was found while loading, by the name of the CSV file that each run logs.

    Example:
        >>> frame = table.rename(columns={"outcome": "label"}).assign(part="train")
        >>> cbexp.Dataset("clinic", frame, {"body": ("age", "bmi")}).feature_names
        ['age', 'bmi']
    """

    name: str
    frame: pd.DataFrame
    features: Mapping[str, tuple[str, ...]]
    context: tuple[str, ...] = ()
    auxiliary: tuple[str, ...] = ()
    keep_together: tuple[str, ...] = ()
    groups: Mapping[str, str] = field(default_factory=dict)
    strata: tuple[str, ...] = ()
    subsets: Mapping[str, tuple[str, Any]] = field(default_factory=dict)
    confounder: str | None = None
    comparators: Mapping[str, Comparator] = field(default_factory=dict)
    holdout_drawn: bool = False
    call_names: tuple[str, str, str] = ("benign", "indeterminate", "disease-causing")
    min_high: float = 0.0
    balanced: bool = False
    simulated: bool = False
    notes: Mapping[str, str] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    identifiers: pd.DataFrame | None = None
    places: Places = field(default_factory=Places)

    def __post_init__(self) -> None:
        frame = self.frame
        unlabelled = frame.loc[~frame["label"].isin([0, 1]), "id"]
        if len(unlabelled):
            raise InputError(f"{self.name}: the label of {unlabelled.iloc[0]} is not 0 or 1.")
        repeated = frame.loc[frame.duplicated(["part", "id"]), "id"]
        if len(repeated):
            raise InputError(
                f"{self.name}: several rows have the id {repeated.iloc[0]}. Each row needs an id "
                "of its own."
            )
        self._refuse_leaks()

    def _refuse_leaks(self) -> None:
        fitted = self.frame["part"].isin([TRAIN, POOL])
        for column in ("id", *self.keep_together):
            values = self.frame[column].astype(object)  # `isin` is ten times slower on `str`.
            leaked = self.frame[~fitted & values.isin(values[fitted].dropna())]
            if len(leaked):
                part = leaked["part"].iloc[0]
                raise InputError(
                    f"{self.name}: {(leaked['part'] == part).sum()} rows of '{part}' share their "
                    f"{column} with the training set, such as {leaked['id'].iloc[0]}. A model "
                    "cannot be tested on what it was trained on: remove them from one side."
                )

    @property
    def feature_names(self) -> list[str]:
        return [name for names in self.features.values() for name in names]

    @property
    def variables(self) -> dict[str, list[str]]:
        """The features by what they measure: a category's indicators, `column=level`, are one."""
        variables: dict[str, list[str]] = {}
        for name in self.feature_names:
            owners = (column for column in self.context if name.startswith(f"{column}="))
            variables.setdefault(next(owners, name), []).append(name)
        return variables

    @property
    def input_columns(self) -> list[str]:
        """The columns that a model needs in order to score a row."""
        given = [name for name in self.feature_names if name in self.frame.columns]
        return list(dict.fromkeys([*given, *self.context]))

    def part(self, *names: str) -> pd.DataFrame:
        return self.frame[self.frame["part"].isin(names)]

    def with_features(self, kept: Collection[str]) -> Dataset:
        features = {
            group: tuple(name for name in names if name in kept)
            for group, names in self.features.items()
        }
        return replace(self, features={group: names for group, names in features.items() if names})


def clusters_of(predictions: pd.DataFrame) -> np.ndarray | None:
    """None where every row stands by itself."""
    return predictions[CLUSTER].to_numpy() if CLUSTER in predictions.columns else None


def class_weights_of(predictions: pd.DataFrame) -> np.ndarray:
    """1 for every row, unless the dataset is balanced."""
    if CLASS_WEIGHT in predictions.columns:
        return predictions[CLASS_WEIGHT].to_numpy(dtype=float)
    return np.ones(len(predictions))


def hash_frame(frame: pd.DataFrame) -> str:
    """A digest of the column names and of every value, in order."""
    digest = hashlib.sha256(repr(list(frame.columns)).encode())
    digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def first_repeat(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each scored row once. Counting further repeats would narrow every interval unduly."""
    return predictions[predictions["repeat"].fillna(1) == 1]


def out_of_fold(training: pd.DataFrame) -> pd.DataFrame:
    """Of a stored model's rows, those that cross-validation scored. No hold-out calibrates."""
    return training[training["part"] != HOLDOUT].dropna(subset="score")


class Transformer(ABC):
    """A scikit-learn transformer from rows to whatever the estimator takes.

    cbexp slices the rows and never the output, so the output need not be an array. Training rows
    go through `fit_transform`, where a feature built from labels can leave out the row's own.

    Example:
        >>> from cbexp.model.scaling import Standardiser
        >>> transformer: cbexp.Transformer = Standardiser(["age", "bmi"])
        >>> transformer.fit_transform(table, table["outcome"]).shape
        (400, 2)
    """

    @abstractmethod
    def fit_transform(self, rows: pd.DataFrame, labels: Any, /) -> Any: ...

    @abstractmethod
    def transform(self, rows: pd.DataFrame, /) -> Any: ...

    @abstractmethod
    def get_feature_names_out(self) -> Any: ...

    def columns_read(self, columns: Sequence[str]) -> list[str]:
        """Which of the dataset's input columns a row must have in order to be scored."""
        return list(columns)

    def column_origins(self) -> Any:
        """For each output column, the feature or group that it was made from."""
        return self.get_feature_names_out()

    def example_rows(self) -> pd.DataFrame | None:
        """Invented rows to check a stored model by. Without them, it holds a few real ones."""
        return None


@dataclass(frozen=True)
class Evaluation:
    """What `Study.evaluate` adds to a run: `metrics` by name, and `tables` to log as CSV files.

    Example:
        >>> evaluation = cbexp.Evaluation(metrics={"mean_age": table["age"].mean()})
    """

    metrics: Mapping[str, float] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


Source: TypeAlias = Path | pd.DataFrame | Sequence[str]
"""What a user asks to have scored: a file, a table in memory, or names."""


@dataclass(frozen=True, eq=False)
class Request:
    """A user's input, and what a study may know of the model that is to score it.

    Attributes:
        source: None asks for everything that the model can score.
        inputs: The columns that the model reads.
        about: The model's `about.json`, with its `config` and its `features` by group.
        training: The fitted rows' `id`, `label`, `part` and strata.
        options: What the user set for this study, by `Study.predict_options`.
        transformer: The study's, as it was fitted.
        own_features: Those whose columns a user's transformer reads, in the model or not.
        places: The inputs that only say where a row lies. They stay text.

    Example:
        >>> stored = cbexp.load_model("clinic")
        >>> cbexp.Request(table, stored.model.inputs, stored.about, stored.training).features
        ['age', 'bmi']
    """

    source: Source | None
    inputs: Sequence[str]
    about: Mapping[str, Any]
    training: pd.DataFrame
    options: Mapping[str, Any] = field(default_factory=dict)
    transformer: Any = None
    own_features: Sequence[str] = ()
    places: Collection[str] = ()

    @property
    def features(self) -> list[str]:
        return [name for names in self.about["features"].values() for name in names]


@dataclass(frozen=True, eq=False)
class Batch:
    """A piece of the input to `predict`, as a study has read it. Each row becomes one result.

    All batches of one input have the same columns and types.

    Attributes:
        given: The user's own columns, indexed from 0. The other parts use this index.
        numbers: Each result's row number in the file. None where rows were skipped uncounted.
        rows: The model's inputs, for the results that can be scored. With an `id`, training rows
            are recognised.
        reasons: Why each of the others cannot be scored.
        reason_kinds: The reasons without their particulars, for totals. None if they have none.
        outside: The results that are not this model's concern, and may be another model's.
        details: Columns that the study adds to the output.
        notes: Remarks on results, where there are any.
        no_low_call: For results that must not get the low call, why not.
        seen: Whether the model was trained on each result's subject, where ids alone do not tell.

    Example:
        >>> given = pd.DataFrame({"age": [61, None]})
        >>> reasons = pd.Series({1: "The age is missing."})
        >>> batch = cbexp.Batch(given, numbers=[2, 3], rows=given.dropna(), reasons=reasons)
    """

    given: pd.DataFrame
    numbers: Collection[int] | None
    rows: pd.DataFrame
    reasons: pd.Series
    details: pd.DataFrame | None = None
    notes: pd.Series | None = None
    no_low_call: pd.Series | None = None
    seen: pd.Series | None = None
    reason_kinds: pd.Series | None = None
    outside: Collection[int] = ()


def side_by_side(
    read: Callable[[Request], Iterator[Batch]], requests: Sequence[Request]
) -> Iterator[Sequence[Batch]]:
    """`Study.read_inputs`, where each model reads the input for itself."""
    for batches in zip(*map(read, requests), strict=True):
        if not all(batch.given.equals(batches[0].given) for batch in batches[1:]):
            raise InputError("The models find different headers in the input. Give one at a time.")
        yield batches

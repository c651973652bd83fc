"""The engine's settings. The files in `conf/` explain those that have no comment here.

Checking them loads no heavy library, so a mistake shows at once.
"""

from __future__ import annotations

import re
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import ConfigDict, Field

from cbexp.config.checking import Settings
from cbexp.errors import ConfigError
from cbexp.stats import DEFAULT_HIGH, DEFAULT_LOW

MAX_TRIALS = 100_000
MAX_SPLITS = 10_000
_USUAL_TRIALS = 30
_OWN_TAGS = re.compile(
    r"(cbexp|mlflow|note|paper|version)\..*|(code|config|data|folds|rows)_hash|command|comparators"
    r"|confounder|error|importance|left_out|selected|selection|simulated|study|variant|within"
)

Share = Annotated[float, Field(ge=0, le=1)]
BelowOne = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, le=2**32 - 1)]
Trials = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
Sampler = Literal["tpe", "random", "grid"]
TuneBy = Literal["pr_auc", "average_precision", "roc_auc", "log_loss", "brier"]
LOSSES = ("log_loss", "brier")
Space = dict[str, dict[str, Any]]


class Named(Settings):
    """A group that is chosen by name, as in `search=quick`."""

    name: str = ""


class Target(Settings):
    """`_target_` names a class, and the other settings are its arguments."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)
    target: str = Field(alias="_target_")


class Search(Named):
    """The budget of a nested cross-validation. Once agreed, `trials=None` runs a whole grid."""

    outer_folds: int = Field(ge=2, le=100)
    inner_folds: int = Field(ge=2, le=100)
    repeats: int = Field(ge=1, le=100)
    trials: Trials | None
    sampler: Sampler | Target | None = Field(
        description="The group names a class: search.sampler._target_=optuna.samplers.QMCSampler."
    )
    pruner: Literal["none"] | Target | None = Field(  # None takes each algorithm's own
        default=None,
        description="The group names a class: search.pruner._target_=optuna.pruners.MedianPruner.",
    )
    tune_by: TuneBy | None = None  # It overrules each algorithm's own
    published_spaces: bool = False

    def model_post_init(self, context: Any) -> None:
        if (splits := self.outer_folds * self.inner_folds * self.repeats) > MAX_SPLITS:
            raise ConfigError(
                f"search.outer_folds × inner_folds × repeats is {splits:,}, and the limit is "
                f"{MAX_SPLITS:,}."
            )
        if isinstance(self.pruner, Target) and self.published_spaces:
            raise ConfigError(
                "search=paper repeats published searches, which prune no trial. Leave out "
                "search.pruner, or choose search=standard."
            )


class Split(Named):
    """How rows are dealt into folds."""

    group: str | None = None  # One of the dataset's groups, kept on one side in both loops
    within_groups: bool = False  # Tune, select and report inside each such group, not pooled
    given: bool = False  # Take the outer folds from `path`, or from the dataset's `fold` column
    path: str | None = None

    def model_post_init(self, context: Any) -> None:
        if self.within_groups and not self.group:
            raise ConfigError("split.within_groups needs split.group.")


class Training(Settings):
    """Which rows and features a model is fitted on."""

    final: Literal["train", "all"] | None = None
    class_weight: Literal["balanced"] | Annotated[float, Field(ge=0.01, le=100)] | None = None
    drop: list[str] = []
    keep: list[str] | None = None
    fraction: float = Field(default=1.0, gt=0, le=1)
    leave_out: str | None = None

    @property
    def omits_rows(self) -> bool:
        return self.fraction < 1 or self.leave_out is not None

    def model_post_init(self, context: Any) -> None:
        if self.final == "all" and self.omits_rows:
            raise ConfigError(
                "training.final=all fits on every labelled row, so it cannot go with "
                "training.fraction or training.leave_out."
            )


class Compute(Named):
    """A Dask scheduler's address, or else a number of local workers (`None` for all cores)."""

    workers: int | None = Field(default=None, ge=1, le=1024)
    address: str | None = None


class Tracking(Settings):
    """Where a run goes in MLflow, and how it is labelled there. No result depends on it."""

    experiment: str | None = None
    name: str | None = None
    tags: dict[str, str | int | float | bool] = {}

    def model_post_init(self, context: Any) -> None:
        for key in self.tags:
            if not re.fullmatch(r"\w[\w .-]{0,199}", key):
                raise ConfigError(
                    f"tracking.tags cannot have the name '{key}'. Use up to 200 letters, digits, "
                    "spaces, dots, hyphens and underscores."
                )
            if _OWN_TAGS.fullmatch(key):
                raise ConfigError(f"cbexp sets the tag {key} itself. Give yours another name.")


class SecondStage(Settings):
    """A grid around the leaders of the first search."""

    keep: str  # A parameter whose `leaders` best values go on, each with its own best trial
    leaders: Trials
    scale: str  # A parameter that is tried at each of `factors` times a leader's value
    factors: list[int | float]
    space: Space = {}  # Further parameters, which the first search left at their defaults
    trials: Trials | None = None  # Points of the grid to try, up to `search.trials`; None is all


class Algorithm(Named):
    """An unfitted classifier and what to tune.

    Attributes:
        estimator: In a config, `_target_` and its arguments. In a recipe, the classifier.
        space: For each parameter, `low`, `high` and optionally `log` or `step`; or `choices`.
            With `when`, it is set only in trials where earlier parameters have those values.
            A name that begins with `transformer.` is set on the study's transformer.
        transformer: Settings of the study's transformer that are not tuned.
        path: A parameter of the space that only truncates a model, so its values come cheaply.
        tune_by: What the inner folds judge a trial by. Within groups, PR-AUC replaces a loss.
        caution: With a loss, the standard errors by which a trial must beat the first one.
        needs: Libraries that fitting imports, and that may not be installed.
        seconds_per_fit: The rough cost of one trial on one fold of 350 rows and 72 features.
        steadiness: Where selection cannot tell models apart, the highest wins. It is 1 for a
            linear model and 2 for an average of models, whose fits vary less than a tree's.
        sampler: With `trials`, the budget where the search names none.
        pruner: Stops hopeless trials, unless `search.pruner` is set or the search is published.
        paper: The settings that differ under `search.published_spaces`.
    """

    estimator: Any = None
    title: str = ""
    space: Space = {}
    second_stage: SecondStage | None = None
    transformer: dict[str, Any] = {}
    path: str | None = None
    tune_by: TuneBy = "pr_auc"
    caution: float = Field(default=0.0, ge=0)
    needs: list[str] = []
    max_rows: int | None = None
    seconds_per_fit: float | None = None
    steadiness: int = 0
    sampler: Sampler | None = None
    trials: Trials | None = None
    max_trials: int | None = Field(default=None, ge=1)
    pruner: Target | None = None
    paper: dict[str, Any] = {}

    def under(self, search: Search) -> Algorithm:
        """With the space that this search will tune, and the metric that it will tune by."""
        algorithm, estimator = self, self.estimator
        # A parameter that is given a value is not tuned.
        pinned = {name: value for name, value in estimator.items() if name in self.space}
        fixed = {f"transformer.{name}": value for name, value in self.transformer.items()}
        if search.published_spaces and self.paper:
            estimator = estimator | self.paper.get("estimator", {}) | pinned
            published = dict(self) | {"max_trials": None} | self.paper
            algorithm = Algorithm.of(published | {"estimator": estimator}, "algorithm.paper")
        space = _left_to_tune(algorithm.space, pinned | fixed, estimator | fixed)
        if stage := algorithm.second_stage:
            stage = stage.replace(space=_left_to_tune(stage.space, estimator, estimator | fixed))
        tune_by = search.tune_by or algorithm.tune_by
        pruner = None if search.published_spaces or search.pruner else algorithm.pruner
        return algorithm.replace(space=space, second_stage=stage, tune_by=tune_by, pruner=pruner)


class CalibrationRule(Named):
    """How a calibrator is fitted."""

    method: Literal["none", "sigmoid"] = "none"
    # The standard deviation of a normal prior that holds the line's slope near 1.
    slope_spread: float | None = Field(default=None, gt=0)

    @property
    def needs_scores(self) -> bool:
        return self.method != "none"

    @property
    def kind(self) -> str:
        """The option of `calibration=` that these values amount to."""
        return "shrunk" if self.needs_scores and self.slope_spread else self.method


class ThresholdRule(Named):
    """Two fixed thresholds; or two learned ones, when `precision` is given; or a single one."""

    low: Share = DEFAULT_LOW
    high: Share = DEFAULT_HIGH
    precision: float | None = Field(default=None, gt=0.5, le=1)
    max_missed: Share = 0.03
    min_high: Share | None = None
    single: bool = False
    at: Share | None = None

    @property
    def needs_scores(self) -> bool:
        return self.at is None if self.single else self.precision is not None

    def model_post_init(self, context: Any) -> None:
        if self.low >= self.high:
            raise ConfigError(f"thresholds.low must be below high, got {self.low} and {self.high}.")


class SelectionRule(Settings):
    """`grouping.selection`: which of several models wins."""

    beat: list[str] = []  # Comparators whose PR-AUC a candidate must exceed, on the shared rows
    maximise: Literal["mcc", "pr_auc", "roc_auc", "brier", "log_loss"] = "mcc"
    # `paper` takes the best value of that metric and no more, with MCC at the high call.
    rule: Literal["guarded", "paper"] = "guarded"

    @property
    def metric(self) -> str:
        """The logged name of the metric that decides."""
        return "tuned_mcc" if (self.maximise, self.rule) == ("mcc", "guarded") else self.maximise


class GateBounds(Settings):
    """What `promote` asks of the outer folds."""

    beat: list[str] | None = None
    luck: float = Field(default=0.001, gt=0, le=0.5)
    confidence: float = Field(default=0.95, ge=0.5, lt=1)
    calibration_gap: BelowOne = 0.05
    calls_judged: Literal["positive", "negative"] | None = None
    min_calls: int | None = Field(default=None, ge=0)
    min_precision: BelowOne | None = None
    margin: BelowOne = 0.03
    min_shared_rows: int = Field(default=100, ge=2)
    min_agreement: BelowOne = 0.8


class Ablation(Named):
    over: Literal["groups", "features", "levels", "fractions", "arms"]
    only: list[str] = []
    alone: bool = False
    fractions: list[Annotated[float, Field(gt=0, le=1)]] = []
    arms: dict[str, dict[str, Any]] = {}
    permutations: int = Field(default=0, ge=0, le=100)


class Data(Named):
    simulated: bool
    fall_back: bool = False
    seed: Seed = 0
    scale: float = Field(default=1.0, gt=0)
    signal: list[str] | None = None

    def model_post_init(self, context: Any) -> None:
        if self.simulated != bool(self.model_fields_set & {"seed", "scale", "signal"}):
            raise ConfigError("data.seed, data.scale and data.signal only apply to data=simulated.")


class Features(Named):
    """Whole groups, single columns beside them, and a transformer that adds features to both."""

    groups: list[str] = []
    # The pretrained model that some features are built with.
    model: str | None = Field(default=None, exclude_if=lambda model: model is None)
    columns: list[str] = []
    transformer: Target | None = Field(
        default=None, description="It names a class: features.transformer._target_=module.Class."
    )


class Importance(Settings):
    permutations: int = Field(default=0, ge=0, le=100)


class Evaluate(Settings):
    """A study may add to these, as its `evaluate_settings`."""

    holdout: bool = True


class Grouping(Named):
    """The `grouping.*` settings that every study has. A study adds its own in a subclass.

    Example:
        >>> class Ward(cbexp.Grouping):
        ...     wards: list[str] = ["A"]
        >>> Ward.of({"wards": "B"}).wards
        ['B']
    """

    study: str = ""
    selection: SelectionRule = Field(default_factory=SelectionRule)
    gates: dict[str, Any] = Field(default={}, exclude_if=lambda gates: not gates)

    def model_post_init(self, context: Any) -> None:
        GateBounds.of(self.gates, "grouping.gates")


class OpenGrouping(Grouping):
    """For a study that declares no settings: any are taken, unchecked."""

    model_config = ConfigDict(extra="allow")


class TableGrouping(Grouping):
    """A labelled table, and the roles of its columns."""

    path: str
    label: str | None = None
    positive: str | int | float | bool | None = None
    id: str | None = None
    group: str | Literal[False] | None = None
    split: str | None = None
    date: str | None = None
    holdout: BelowOne | None = Field(
        default=None, description="It is the share of rows to hold out."
    )
    seed: int = Field(default=0, ge=0)
    fold: str | None = None
    gene: str | Literal[False] | None = None
    residue: str | Literal[False] | None = None
    strata: list[str] = []
    comparators: list[str] = []
    ignore: list[str] = []
    include: list[str] = []
    feature_groups: dict[str, list[str]] = {}
    keep_identical_together: bool = True

    @property
    def holdout_share(self) -> float:
        return 1 / 3 if self.holdout is None else self.holdout

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if self.split and (self.date or self.holdout is not None):
            other = "grouping.date" if self.date else "grouping.holdout"
            raise ConfigError(f"grouping.split and {other} both choose the hold-out. Give one.")


OwnGrouping = TypeVar("OwnGrouping", bound=Grouping, covariant=True)


class Config(Settings, Generic[OwnGrouping]):
    """All the settings of one run, as a study's methods receive them.

    For a type checker, write `Config[YourGrouping]` to give `config.grouping` your own class.

    Example:
        >>> def describe(config: cbexp.Config) -> str:
        ...     return f"{config.grouping.name}, seed {config.seed}"
    """

    grouping: OwnGrouping
    evaluate: Evaluate
    seed: Seed
    algorithm: Algorithm
    features: Features
    search: Search
    split: Split
    calibration: CalibrationRule
    thresholds: ThresholdRule
    data: Data
    compute: Compute
    importance: Importance
    training: Training
    gates: GateBounds
    ablation: Ablation | None = None
    tracking: Tracking = Field(default_factory=Tracking)

    def agreed(self) -> Self:
        """With the space that will be tuned, and the budget that search and algorithm agree on."""
        algorithm, search, estimator = self.algorithm, self.search, self.algorithm.estimator
        papers = algorithm.paper.get("estimator", {})
        if {type(estimator), type(papers)} != {dict} or "_target_" not in estimator:
            raise ConfigError(f"algorithm {algorithm.name} needs estimator._target_, a classifier.")
        algorithm = algorithm.under(search)
        if self.split.within_groups and algorithm.tune_by in LOSSES:
            if search.tune_by:
                raise ConfigError(
                    f"split={self.split.name} measures how rows rank within each group, and "
                    f"{search.tune_by} is no measure of ranking. Set search.tune_by to pr_auc, "
                    "average_precision or roc_auc."
                )
            algorithm = algorithm.replace(tune_by="pr_auc")

        sampler = search.sampler or algorithm.sampler or "random"
        trials = search.trials or algorithm.trials or (None if sampler == "grid" else _USUAL_TRIALS)
        if cap := algorithm.max_trials:
            trials = min(cap, trials or cap)
        search = search.replace(sampler=sampler, trials=trials)
        return self.replace(algorithm=algorithm, search=search)


def conditions_of(axis: dict[str, Any]) -> dict[str, list[Any]]:
    """The values of other parameters with which a parameter of a space applies."""
    when = axis.get("when") or {}
    if not isinstance(when, dict):
        raise ConfigError(f"In algorithm.space, `when` is like {{kernel: poly}}, got {when!r}.")
    return {name: value if isinstance(value, list) else [value] for name, value in when.items()}


def _left_to_tune(space: Space, pinned: dict[str, Any], fixed: dict[str, Any]) -> Space:
    """Without the pinned parameters, and those that a fixed value rules out."""
    left: Space = {}
    ruled_out: set[str] = set()
    for name, axis in space.items():
        when = conditions_of(axis)
        decided = {other for other in when if other in fixed and other not in left}
        if ruled_out & when.keys() or any(fixed[other] not in when[other] for other in decided):
            ruled_out.add(name)
        elif name not in pinned:
            undecided = {other: when[other] for other in when if other not in decided}
            left[name] = axis | {"when": undecided} if decided else axis
    return left

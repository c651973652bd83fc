"""`load_run`: a stored run's results as Python objects. Nothing is refitted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from cbexp.errors import StoreError
from cbexp.report.comparison import metric_table
from cbexp.report.results import Results
from cbexp.tracking.records import FINISHED, PARENT, REFERENCE, RunRecord
from cbexp.tracking.store import open_store
from cbexp.workflows.compare import ended_runs
from cbexp.workflows.models import load_model

if TYPE_CHECKING:
    import optuna
    from matplotlib.figure import Figure

    from cbexp.workflows.classifier import LoadedModel


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run. Each part is read from the store when it is first asked for.

    Example:
        >>> run: cbexp.Run = cbexp.load_run(runs["run_id"][0])
        >>> run.params["algorithm"], run.config["grouping"]["label"]
        ('elastic_net', 'outcome')
        >>> run.plot("roc", part="holdout").savefig("roc.png")
    """

    record: RunRecord

    def __repr__(self) -> str:
        data = ", simulated data" if self.record.simulated else ""
        return f"Run({self.run_id[:8]}: {self.record.name}{data})"

    @property
    def run_id(self) -> str:
        return self.record.run_id

    @property
    def params(self) -> dict[str, str]:
        """The run's settings and tuned values, as text."""
        return self.record.params

    @cached_property
    def metrics(self) -> pd.Series:
        """The metrics by name, such as `cv.pr_auc`. An undefined one is NaN."""
        return metric_table([self.record]).iloc[0].rename(self.run_id)

    @cached_property
    def config(self) -> dict[str, Any]:
        """The run's whole config, as nested dictionaries."""
        with open_store() as store:
            return store.read_config(self.record)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row for each score in the outer folds, the hold-out and any external set."""
        return self.table("predictions")

    @cached_property
    def model(self) -> LoadedModel:
        """The run's model, as `load_model` returns it."""
        return load_model(self.run_id)

    @cached_property
    def studies(self) -> list[optuna.Study]:
        """An `optuna.Study` for each outer fold, and last one for the final model."""
        from cbexp.workflows.searches import optuna_studies

        with open_store() as store:
            return optuna_studies(store, self.record)

    def table(self, name: str) -> pd.DataFrame:
        """A logged table by name, such as `trials` for `trials.csv`."""
        with open_store() as store:
            return store.read_table(self.record, f"{name}.csv")

    def plot(self, kind: str = "pr", part: str | None = None) -> Figure:
        """One of the report's figures.

        Args:
            kind: `pr`, `roc`, `calibration`, `scores`, `decision_curve`, `tuning`, `importance`,
                `ablation`, or the title of any figure in `plots`.
            part: For the first four: `cv` (the default), `holdout` or an external test set.
        """
        from cbexp.report.one_run import one_figure

        with open_store() as store:
            if kind == "ablation" and REFERENCE in self.record.tags:
                sweep = store.get(self.record.tags[PARENT])
                return one_figure(Results(store, sweep, ended_runs(store, sweep)), kind, part)
            return one_figure(Results(store, self.record, [self.record]), kind, part)

    def plots(self) -> dict[str, Figure]:
        """Every figure of the run's report, by its title."""
        from cbexp.report.one_run import every_figure

        with open_store() as store:
            return every_figure(Results(store, self.record, [self.record]))


def load_run(id: str | None = None) -> Run:
    """Open a finished run, by its id or any unique start of it.

    A sweep's id gives its selected run, and an ablation's id gives its full model. The default is
    your latest sweep.

    Example:
        >>> run = cbexp.load_run()
        >>> print(run.metrics["cv.roc_auc"] > 0.7, sorted(run.predictions["part"].unique()))
        True ['cv', 'holdout']
        >>> run.studies[-1].best_params.keys() <= run.params.keys()
        True
    """
    with open_store() as store:
        named = store.find(id)
        runs = ended_runs(store, named)
    meant = runs if len(runs) == 1 else [run for run in runs if _stands_for_its_sweep(run)]
    if len(meant) != 1:
        raise StoreError(
            f"Sweep {named.run_id} has {len(meant)} selected runs among {len(runs)}. Name a run: "
            "cbexp.compare lists their ids."
        )
    (run,) = meant
    if run.status != FINISHED:
        raise StoreError(f"Run {run.run_id} failed: {run.tags.get('error', 'no cause is logged')}")
    return Run(run)


def _stands_for_its_sweep(run: RunRecord) -> bool:
    return run.selected or run.tags.get(REFERENCE) == str(run.position)

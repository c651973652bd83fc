"""A sweep that is ready to launch, and what it will cost."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from cbexp.config.cell_config import CellConfig
from cbexp.config.compose import expand
from cbexp.config.settings import Compute
from cbexp.errors import ConfigError, DataUnavailableError
from cbexp.tracking.location import store_location
from cbexp.training.cell import Cell
from cbexp.training.estimate import guessed_seconds, is_predictable
from cbexp.training.unit import UnitCache
from cbexp.training.workers import local_worker_count
from cbexp.workflows.cells import CellBuilder

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """A sweep that is ready to launch.

    Attributes:
        command: What launches it again.
    """

    cells: list[Cell]
    compute: Compute
    command: str

    @property
    def is_ablation(self) -> bool:
        """Its cells are paired with a reference, and are not rivals for selection."""
        return self.cells[0].reference is not None

    @property
    def cache(self) -> UnitCache:
        return UnitCache(store_location().units)

    def seconds_left(self, cell: Cell) -> float:
        """The guessed CPU time of the cell's units that are not in the cache."""
        cache = self.cache
        n_units = sum(key not in cache for key in cell.unit_keys)
        return guessed_seconds(cell) * n_units / len(cell.folds)

    @property
    def workers(self) -> int | None:
        """None on a cluster, whose size is not known in advance."""
        return None if self.compute.address else local_worker_count(self.compute)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "cell": cell.name,
                "simulated": cell.dataset.simulated,
                "n_train": len(cell.folds[-1].fit),
                "fits": cell.fits,
                "cpu_seconds": self.seconds_left(cell),
                "predictable": is_predictable(cell),
            }
            for cell in self.cells
        )


def plan_sweep(configs: Sequence[CellConfig], command: str) -> Plan:
    builder = CellBuilder()
    configs = list(map(builder.settled, configs))
    try:
        cells = builder.cells(configs)
    except DataUnavailableError as error:
        if not all(config.typed.data.fall_back for config in configs):
            raise
        logger.warning("%s\nUsing SIMULATED data instead. Its results mean nothing.", error)
        simulated = expand(["data=simulated"])[0].values["data"]
        configs = [
            replace(
                each,
                values=each.values | {"data": simulated},
                choices=each.choices | {"data": "simulated"},
            )
            for each in configs
        ]
        cells = builder.cells(configs)
    if len({cell.dataset.simulated for cell in cells}) > 1:
        raise ConfigError("A sweep cannot mix simulated and real data. Launch one for each.")
    if len({cell.config.tracking.experiment for cell in cells}) > 1:
        raise ConfigError(
            "A sweep is logged to one MLflow experiment, so tracking.experiment cannot be swept."
        )
    computes = {cell.config.compute for cell in cells}
    if len(computes) > 1:
        raise ConfigError("All runs of a sweep share the same workers, so compute cannot be swept.")
    return Plan(cells, computes.pop(), command)

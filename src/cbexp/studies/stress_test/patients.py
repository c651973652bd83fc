"""What the networks are fitted on: clinical variables in memory, and ECGs left on disk."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from cbexp.errors import InputError
from cbexp.studies.stress_test.signal.views import Ecg, NoEcg


@dataclass(frozen=True)
class Patients:
    """One stress test a row.

    Attributes:
        cardiologist: The cardiologist's probability, or NaN.
        auxiliary: Secondary labels by name, NaN where unknown. Only training rows have them.
        identities: Equal for tests of one patient.
    """

    clinical: np.ndarray
    ecgs: Sequence[Ecg | NoEcg]
    cardiologist: np.ndarray
    identities: np.ndarray
    auxiliary: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.clinical)

    def take(self, rows: np.ndarray) -> Patients:
        return Patients(
            self.clinical[rows],
            [self.ecgs[row] for row in rows],
            self.cardiologist[rows],
            self.identities[rows],
            {name: values[rows] for name, values in self.auxiliary.items()},
        )

    def splits(
        self, labels: np.ndarray, count: int, seed: int | None
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Training and validation rows, with each patient on one side."""
        rarer = min(len(set(self.identities[labels == label])) for label in (0, 1))
        if rarer < count:
            raise InputError(
                f"A training fold has {rarer} patients of one class, too few for {count} splits."
            )
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        return list(splitter.split(self.clinical, labels, self.identities))

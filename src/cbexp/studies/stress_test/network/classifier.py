"""The ECG networks as a scikit-learn classifier."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import safetensors.torch
from sklearn.base import BaseEstimator, ClassifierMixin

from cbexp.algorithms.state import State
from cbexp.errors import ConfigError
from cbexp.studies.stress_test.features import Patients
from cbexp.studies.stress_test.network import devices, training
from cbexp.studies.stress_test.network.architectures import (
    MultiTaskNetwork,
    compact_network,
    published_network,
)

_SPLITS = 5
_PUBLISHED_STRESS_TYPES = 5


@dataclass(eq=False, repr=False)
class NetworkClassifier(training.NetworkTraining, ClassifierMixin, BaseEstimator):
    """A multi-task network on 2-6-2 sequences and clinical variables. It uses a GPU if it can.

    `NetworkTraining` has the settings of its training.

    Args:
        architecture: `published` or `compact`.
        members: How many networks to average. With `patience`, each sets another fifth aside.
        activate_stem: Follow the supplement, where the released code skips the stem's activation.
        width: Multiplies the published network's channels. A narrow copy can train on a CPU.
    """

    architecture: str = "published"
    members: int = 1
    activate_stem: bool = False
    random_state: int | None = None
    width: float = 1.0

    # Single precision sums differ between processors by about this much.
    score_tolerance = 1e-4

    def fit(self, patients: Patients, labels: np.ndarray) -> Self:
        labels = np.asarray(labels)
        stress_types = np.nanmax(patients.auxiliary.get("stress_type", np.zeros(1)), initial=0) + 1
        self.classes_ = np.array([0, 1])
        self.sizes_ = {
            "leads": len(patients.ecgs[0].sequence(0)),
            "variables": patients.clinical.shape[1],
            "stress_types": max(int(stress_types), _PUBLISHED_STRESS_TYPES),
        }
        rng = np.random.default_rng(self.random_state)
        self.networks_: list[MultiTaskNetwork] = []
        self.history_: list[dict[str, float]] = []
        for member in range(self.members):
            with self._turn(), devices.seeded(int(rng.integers(2**31))):
                network = self._build()
                network.start_at(labels.mean())
                history = self._train(network, member, patients, labels, rng)
            self.networks_.append(network)
            self.history_ += [{"member": member + 1, **epoch} for epoch in history]
        return self

    def predict_proba(self, patients: Patients) -> np.ndarray:
        with self._turn():
            scores = np.mean([training.score(net, patients) for net in self.networks_], axis=0)
        return np.column_stack([1 - scores, scores])

    def _turn(self) -> AbstractContextManager[None]:
        # A batch of the published network takes gigabytes, and one of the compact a few megabytes.
        return devices.turn_on_gpu() if self.architecture == "published" else nullcontext()

    def _build(self) -> MultiTaskNetwork:
        if self.architecture == "published":
            network = published_network(
                **self.sizes_, activate_stem=self.activate_stem, width=self.width
            )
        elif self.architecture == "compact":
            network = compact_network(**self.sizes_)
        else:
            raise ConfigError(f"architecture is published or compact, not {self.architecture!r}.")
        return network.to(devices.best_device())

    def _train(
        self,
        network: MultiTaskNetwork,
        member: int,
        patients: Patients,
        labels: np.ndarray,
        rng: np.random.Generator,
    ) -> list[dict[str, float]]:
        if self.patience is None:
            return training.train(network, patients, labels, self, rng)
        fitted, aside = patients.splits(labels, _SPLITS, self.random_state)[member % _SPLITS]
        validation = patients.take(aside), labels[aside]
        return training.train(network, patients.take(fitted), labels[fitted], self, rng, validation)

    def to_state(self) -> State:
        return {
            "params": self.get_params(),
            "sizes": self.sizes_,
            "safetensors": [
                safetensors.torch.save({name: own.cpu() for name, own in net.state_dict().items()})
                for net in self.networks_
            ],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        restored = cls(**state["params"])
        restored.classes_, restored.sizes_ = np.array([0, 1]), state["sizes"]
        restored.networks_ = [restored._build() for _ in state["safetensors"]]
        for network, weights in zip(restored.networks_, state["safetensors"], strict=True):
            network.load_state_dict(safetensors.torch.load(weights))
        return restored

"""Training one network, and scoring patients with it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cbexp.stats.metrics import pr_auc
from cbexp.studies.stress_test.features import Patients
from cbexp.studies.stress_test.network import devices
from cbexp.studies.stress_test.network.architectures import MultiTaskNetwork, ResidualEncoder
from cbexp.studies.stress_test.network.feeding import Feed
from cbexp.studies.stress_test.network.layout import copy_back, fast_copy

Forward = Callable[[Tensor, Tensor], Mapping[str, Tensor]]

_SEQUENCES_WORTH_COMPILING = 10_000
_MOST_BATCH_SHAPES = 256
_BATCHES_FOR_STATISTICS = 4


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkTraining:
    """How a network is trained. The defaults are the published ones, where those are known.

    Args:
        rest_weight: The weight of the summed rest score's loss. `stress_weight` is that of the
            summed stress score, and `type_weight` that of the stress type.
        sequences_per_epoch: How many of each patient's sequences an epoch draws; None takes all.
        one_cycle: Warm the learning rate up and then lower it to zero, rather than hold it.
        patience: Set a fifth of the patients aside, and stop after this many epochs without a
            better PR-AUC on them. None trains on everyone for all epochs.
        patience_steps: Also wait for at least this many batches. A small cohort's epoch has few,
            and the published network needs hundreds before it gains from the ECG.
        augment: Shift and rescale training sequences at random.
        bfloat16: Train the convolutions in half precision. None does so for the published network,
            on a GPU that has it. Weights and scores always have full precision.
        compile: Use `torch.compile`. None does so for the published network on a GPU, from 10,000
            sequences an epoch.
    """

    learning_rate: float = 5e-4
    rest_weight: float = 0.5
    stress_weight: float = 0.5
    type_weight: float = 0.75
    epochs: int = 1000
    batch_size: int = 128
    sequences_per_epoch: int | None = None
    weight_decay: float = 0.0
    one_cycle: bool = False
    patience: int | None = 10
    patience_steps: int = 500
    augment: bool = False
    bfloat16: bool | None = None
    compile: bool | None = None

    @property
    def loss_weights(self) -> dict[str, float]:
        return {
            "summed_rest_score": self.rest_weight,
            "summed_stress_score": self.stress_weight,
            "stress_type": self.type_weight,
        }

    def has_waited_enough(self, epochs: int, steps_an_epoch: int) -> bool:
        if self.patience is None:
            return False
        return epochs >= self.patience and epochs * steps_an_epoch >= self.patience_steps


def multi_task_loss(
    outputs: Mapping[str, Tensor], targets: Mapping[str, Tensor], weights: Mapping[str, float]
) -> Tensor:
    """Cross-entropy of the label, plus each auxiliary task's loss where its target is known."""
    loss = functional.binary_cross_entropy_with_logits(outputs["label"][:, 0], targets["label"])
    for task, weight in weights.items():
        if not weight or task not in targets:
            continue
        # Unknown targets are weighed by zero. Picking out the others would wait for the device.
        output, target, known = outputs[task], targets[task].nan_to_num(), ~targets[task].isnan()
        shares = known / known.sum().clamp(min=1)
        if task == "stress_type":
            own = (shares * functional.cross_entropy(output, target.long(), reduction="none")).sum()
        else:
            own = ((shares * (output[:, 0] - target).square()).sum() + 1e-8).sqrt()
        loss = loss + weight * own
    return loss


class Trainer:
    """Trains a `fast_copy` of a network. Nothing within an epoch waits for the device."""

    def __init__(
        self,
        network: MultiTaskNetwork,
        patients: Patients,
        labels: np.ndarray,
        settings: NetworkTraining,
        rng: np.random.Generator,
    ) -> None:
        self.network, self.settings, self.rng = fast_copy(network), settings, rng
        self.device = devices.device_of(network)
        self.is_published = isinstance(network.ecg, ResidualEncoder)
        self.feed = self.feed_of(patients)
        self.targets = {
            task: devices.send(values, self.device)
            for task, values in {"label": labels, **patients.auxiliary}.items()
        }
        self.optimiser = torch.optim.AdamW(
            self.network.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=self.device.type in ("cpu", "cuda"),
        )
        self.bfloat16, self.compiles = settings.bfloat16, settings.compile
        if self.bfloat16 is None:
            self.bfloat16 = self.is_published and devices.is_fast_in_bfloat16(self.device)
        if self.compiles is None:
            an_epoch = np.minimum(self.feed.counts, settings.sequences_per_epoch or np.inf).sum()
            is_large = an_epoch >= _SEQUENCES_WORTH_COMPILING
            self.compiles = self.is_published and self.device.type == "cuda" and is_large
        self._encoder = _compiled(self.network.ecg) if self.compiles else self.network.ecg

    def feed_of(self, patients: Patients) -> Feed:
        # The compact network reads each sequence about once, so keeping them would gain nothing.
        return Feed(patients, self.device, keep=self.is_published)

    def batches(self) -> list[np.ndarray]:
        """One epoch's pairs of patient and sequence, in batches of nearly equal size."""
        most = self.settings.sequences_per_epoch
        drawn = [self.rng.permutation(count)[:most] for count in self.feed.counts]
        rows = np.repeat(np.arange(len(drawn)), [len(numbers) for numbers in drawn])
        pairs = np.column_stack([rows, np.concatenate(drawn)])
        count = -(-len(pairs) // self.settings.batch_size)
        return np.array_split(self.rng.permutation(pairs), count)

    def run_epoch(self, epoch: int, batches: list[np.ndarray]) -> Tensor:
        """Take a step for each batch, and give the mean loss."""
        self.network.train()
        total = torch.zeros((), device=self.device)
        for step, pairs in enumerate(batches):
            progress = (epoch + (step + 0.5) / len(batches)) / self.settings.epochs
            self.optimiser.param_groups[0]["lr"] = _learning_rate(self.settings, progress)
            rows, sequences = self.feed.take(pairs)
            if self.settings.augment:
                sequences = _disguised(sequences, self.rng)
            outputs = self._forward(sequences, self.feed.clinical[rows], self._encoder)
            targets = {task: values[rows] for task, values in self.targets.items()}
            loss = multi_task_loss(outputs, targets, self.settings.loss_weights)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            total = total + loss.detach()
        return total / len(batches)

    @torch.no_grad()
    def measure_statistics(self, batches: list[np.ndarray]) -> None:
        """Give each batch norm the mean and variance that it meets in scoring, without dropout.

        Those that it gathers in training are wrong there: dropout 0.8 multiplies a variance by
        about five, so each layer would shrink the signal. Training itself never reads them.
        """
        self.network.eval()
        kinds = nn.BatchNorm1d, nn.BatchNorm2d
        norms = [layer for layer in self.network.modules() if isinstance(layer, kinds)]
        usual = [norm.momentum for norm in norms]
        for count, pairs in enumerate(batches[:_BATCHES_FOR_STATISTICS], 1):
            for norm in norms:
                norm.train().momentum = 1 / count  # The plain mean over these batches
            rows, sequences = self.feed.take(pairs)
            self._forward(sequences, self.feed.clinical[rows])
        for norm, momentum in zip(norms, usual, strict=True):
            norm.eval().momentum = momentum

    def score(self, feed: Feed) -> np.ndarray:
        """Scores to stop by. They have the precision of training."""
        self.network.eval()
        return _mean_probabilities(self._forward, feed)

    def _forward(
        self, sequences: Tensor, clinical: Tensor, encoder: Callable[[Tensor], Tensor] | None = None
    ) -> dict[str, Tensor]:
        # The clinical variables and the heads keep full precision: bfloat16 has under three digits.
        with torch.autocast(self.device.type, torch.bfloat16) if self.bfloat16 else nullcontext():
            encoded = (encoder or self.network.ecg)(sequences)
        return self.network.decide(encoded.float(), clinical)


def _compiled(encoder: nn.Module) -> Callable[[Tensor], Tensor]:
    """Kernels are not chosen by timing them, so that a seed gives the same weights each time."""
    compiled = torch.compile(encoder, dynamic=False, options={"deterministic": True})
    # On a machine without a compiler, PyTorch then warns and trains uncompiled. It would also do so
    # after a process's eighth shape of batch, and dropout would then depend on what ran before.
    patched = torch._dynamo.config.patch(suppress_errors=True, recompile_limit=_MOST_BATCH_SHAPES)
    return patched(compiled.__call__)


def train(
    network: MultiTaskNetwork,
    patients: Patients,
    labels: np.ndarray,
    settings: NetworkTraining,
    rng: np.random.Generator,
    validation: tuple[Patients, np.ndarray] | None = None,
) -> list[dict[str, float]]:
    """Train in place, and give each epoch's loss and validation PR-AUC.

    With validation patients, the network ends with the weights of its best epoch.
    """
    trainer = Trainer(network, patients, labels, settings, rng)
    aside = (trainer.feed_of(validation[0]), validation[1]) if validation else None
    history: list[dict[str, float]] = []
    best, best_epoch = -np.inf, 0
    for epoch in range(settings.epochs):
        batches = trainer.batches()
        loss = trainer.run_epoch(epoch, batches)
        if trainer.is_published:
            trainer.measure_statistics(batches)
        history.append({"epoch": epoch + 1, "loss": loss.item()})
        if aside is None:
            continue
        value = float(pr_auc(aside[1], trainer.score(aside[0])))
        history[-1]["validation_pr_auc"] = value
        if value > best:
            best, best_epoch = value, epoch
            copy_back(trainer.network, network)
        elif settings.has_waited_enough(epoch - best_epoch, len(batches)):
            break
    if best == -np.inf:
        copy_back(trainer.network, network)
    return history


def _learning_rate(settings: NetworkTraining, progress: float) -> float:
    share = np.interp(progress, [0, 0.2, 1], [0.1, 1, 0]) if settings.one_cycle else 1
    return settings.learning_rate * float(share)


def _disguised(sequences: Tensor, rng: np.random.Generator) -> Tensor:
    """Shift and rescale a little, so that a patient is harder to recognise by their trace."""
    gains = devices.send(rng.lognormal(0, 0.1, (*sequences.shape[:2], 1)), sequences.device)
    return sequences.roll(int(rng.integers(-100, 100)), dims=-1) * gains


def score(network: MultiTaskNetwork, patients: Patients) -> np.ndarray:
    """Each patient's probability, in full precision."""
    network.eval()
    with devices.repeatable():
        return _mean_probabilities(network, Feed(patients, devices.device_of(network)))


@torch.no_grad()
def _mean_probabilities(forward: Forward, feed: Feed) -> np.ndarray:
    """The mean over each patient's sequences."""
    each = [
        forward(sequences, feed.clinical[rows])["label"][:, 0].sigmoid()
        for rows, sequences in feed.in_order()
    ]
    return np.bincount(feed.rows, torch.cat(each).cpu().numpy()) / feed.counts

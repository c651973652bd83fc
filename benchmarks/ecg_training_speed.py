"""Sequences a second in training the published network, beside a plain PyTorch loop.

Usage: python benchmarks/ecg_training_speed.py [cuda|cpu] [--patients N] [--width W] [--epochs N]

Both sides train the same network on the same random sequences, twenty a patient, in batches of up
to 128. The plain loop has its data on the device and PyTorch's default settings. Each side first
runs one epoch untimed, which is where cbexp compiles. A GPU is timed by the clock, and a CPU by
the time that the process used. cbexp's time includes measuring its batch norms' statistics.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from cbexp.studies.stress_test.features import Patients
from cbexp.studies.stress_test.network import devices
from cbexp.studies.stress_test.network.architectures import MultiTaskNetwork, published_network
from cbexp.studies.stress_test.network.training import NetworkTraining, Trainer

SEQUENCES = 20
Epoch = Callable[[], float]
"""Trains for one epoch and gives a loss, for which it has to wait until the device has finished."""


@dataclass
class Held:
    """In place of an ECG."""

    values: np.ndarray

    @property
    def sequence_count(self) -> int:
        return len(self.values)

    def sequences(self) -> np.ndarray:
        return self.values

    def sequence(self, number: int) -> np.ndarray:
        return self.values[number]


def cohort(size: int) -> tuple[Patients, np.ndarray]:
    rng = np.random.default_rng(0)
    ecgs = [Held(rng.standard_normal((SEQUENCES, 1, 5000), np.float32)) for _ in range(size)]
    auxiliary = {
        "summed_rest_score": rng.normal(size=size),
        "summed_stress_score": rng.normal(size=size),
        "stress_type": rng.integers(5, size=size).astype(float),
    }
    patients = Patients(rng.normal(size=(size, 8)), ecgs, np.ones(size), np.arange(size), auxiliary)
    return patients, np.arange(size) % 2


def plain_loop(network: MultiTaskNetwork, patients: Patients, labels: np.ndarray) -> Epoch:
    device = devices.device_of(network)
    sequences = torch.tensor(np.concatenate([ecg.values for ecg in patients.ecgs]), device=device)
    clinical, label, rest, stress, kind = (
        torch.tensor(values.repeat(SEQUENCES, axis=0), dtype=torch.float32, device=device)
        for values in (patients.clinical, labels, *patients.auxiliary.values())
    )
    optimiser = torch.optim.AdamW(network.parameters(), 5e-4, weight_decay=0)

    def epoch() -> float:
        for rows in torch.randperm(len(sequences), device=device).split(128):
            out = network(sequences[rows], clinical[rows])
            loss = (
                functional.binary_cross_entropy_with_logits(out["label"][:, 0], label[rows])
                + 0.5 * functional.mse_loss(out["summed_rest_score"][:, 0], rest[rows]).sqrt()
                + 0.5 * functional.mse_loss(out["summed_stress_score"][:, 0], stress[rows]).sqrt()
                + 0.75 * functional.cross_entropy(out["stress_type"], kind[rows].long())
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        return loss.item()

    return epoch


def cbexp_loop(
    network: MultiTaskNetwork, patients: Patients, labels: np.ndarray, **settings: bool
) -> Epoch:
    rng = np.random.default_rng(0)
    trainer = Trainer(network, patients, labels, NetworkTraining(**settings), rng)

    def epoch() -> float:
        with devices.repeatable():
            batches = trainer.batches()
            loss = trainer.run_epoch(0, batches)
            trainer.measure_statistics(batches)
            return loss.item()

    return epoch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", type=torch.device, default=devices.best_device())
    parser.add_argument("--patients", type=int, help="1,280 on a GPU, and 6 on a CPU")
    parser.add_argument("--width", type=float, default=1.0)
    parser.add_argument("--epochs", type=int, default=1)
    arguments = parser.parse_args()
    on_cpu = arguments.device.type == "cpu"
    clock = time.process_time if on_cpu else time.perf_counter
    patients, labels = cohort(arguments.patients or (6 if on_cpu else 1280))

    def rate(loop: Callable[..., Epoch], **settings: bool) -> tuple[float, float]:
        network = published_network(width=arguments.width).to(arguments.device)
        began = clock()
        epoch = loop(network, patients, labels, **settings)
        epoch()
        ready = clock()
        for _ in range(arguments.epochs):
            epoch()
        return arguments.epochs * len(patients) * SEQUENCES / (clock() - ready), ready - began

    variant = {"bfloat16": True} if on_cpu else {"compile": False}
    measured = {
        "plain PyTorch loop": rate(plain_loop),
        "cbexp": rate(cbexp_loop),
        f"cbexp with {variant}": rate(cbexp_loop, **variant),
    }
    plain, _ = measured["plain PyTorch loop"]
    print(f"{arguments.device}, width {arguments.width}, {len(patients) * SEQUENCES:,} sequences")
    for name, (speed, first) in measured.items():
        print(f"{name:30} {speed:8,.1f} a second, {speed / plain:.2f}x; first epoch {first:.0f} s")


if __name__ == "__main__":
    main()

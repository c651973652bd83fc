"""The published multi-task residual network, and a compact one for machines without a GPU."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

_KERNEL = 20
_CHANNELS = (64, 128, 196, 256, 320, 160)
_STRIDES = (4, 4, 4, 5, 4)
_LAST_LENGTH = 4
_COMPACT_CHANNELS = (12, 16, 24, 32)


class MultiTaskNetwork(nn.Module):
    """Encodes sequences and clinical variables apart, and gives each task a head on both."""

    def __init__(
        self, ecg: nn.Module, clinical: nn.Module, heads: dict[str, nn.Sequential]
    ) -> None:
        super().__init__()
        self.ecg, self.clinical, self.heads = ecg, clinical, nn.ModuleDict(heads)

    def forward(self, sequences: Tensor, clinical: Tensor) -> dict[str, Tensor]:
        return self.decide(self.ecg(sequences), clinical)

    def decide(self, encoded: Tensor, clinical: Tensor) -> dict[str, Tensor]:
        """Each task's output, from sequences that `ecg` has encoded."""
        joined = torch.cat([encoded, self.clinical(clinical)], dim=1)
        return {task: head(joined) for task, head in self.heads.items()}

    def start_at(self, prevalence: float) -> None:
        nn.init.constant_(self.heads["label"][-1].bias, math.log(prevalence / (1 - prevalence)))


def _outputs(stress_types: int) -> dict[str, int]:
    return {
        "label": 1,
        "summed_rest_score": 1,
        "summed_stress_score": 1,
        "stress_type": stress_types,
    }


def _activation(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm1d(channels), nn.ReLU(), nn.Dropout(0.8))


def _padded_convolution(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.ZeroPad1d((9, 10)), nn.Conv1d(inputs, outputs, _KERNEL, stride, bias=False)
    )


class _ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            _padded_convolution(inputs, outputs, 1),
            _activation(outputs),
            _padded_convolution(outputs, outputs, stride),
        )
        self.shortcut = nn.Sequential(
            nn.ZeroPad1d(((stride - 1) // 2, stride // 2)),
            nn.MaxPool1d(stride),
            nn.Conv1d(inputs, outputs, 1, bias=False),
        )
        self.activation = _activation(outputs)

    def forward(self, activated: Tensor, raw: Tensor) -> tuple[Tensor, Tensor]:
        total = self.main(activated) + self.shortcut(raw)
        return self.activation(total), total


class ResidualEncoder(nn.Module):
    """The published network's five residual blocks."""

    def __init__(self, leads: int, activate_stem: bool, widths: Sequence[int]) -> None:
        super().__init__()
        self.channels = widths[-1]
        self.stem = nn.Conv1d(leads, widths[0], _KERNEL, padding=9, bias=False)
        # The supplement applies these two. The released model holds them and passes them by.
        self.stem_activation = nn.Sequential(nn.BatchNorm1d(widths[0]), nn.ReLU())
        self.activate_stem = activate_stem
        self.blocks = nn.ModuleList(
            _ResidualBlock(*channels, stride)
            for channels, stride in zip(pairwise(widths), _STRIDES, strict=True)
        )

    def forward(self, sequences: Tensor) -> Tensor:
        raw = self.stem(sequences)
        activated = raw = self.stem_activation(raw) if self.activate_stem else raw
        for block in self.blocks:
            activated, raw = block(activated, raw)
        return activated[:, : self.channels].flatten(1)  # A `fast_copy` may have more.


def published_network(
    leads: int = 1,
    variables: int = 8,
    stress_types: int = 5,
    activate_stem: bool = False,
    width: float = 1.0,
) -> MultiTaskNetwork:
    """Bock et al.'s network, which has 9,607,656 parameters at the default sizes."""
    widths = [math.ceil(width * channels) for channels in _CHANNELS]
    clinical = nn.Sequential(
        *(nn.Linear(variables, 16), nn.ReLU(), nn.BatchNorm1d(16)),
        *(nn.Linear(16, 32), nn.ReLU(), nn.BatchNorm1d(32), nn.Dropout(0.5)),
    )
    heads = {
        task: nn.Sequential(
            nn.Linear(_LAST_LENGTH * widths[-1] + 32, 32),
            nn.ReLU(),
            nn.Dropout(0.5 if task == "label" else 0.4),
            nn.Linear(32, outputs),
        )
        for task, outputs in _outputs(stress_types).items()
    }
    return MultiTaskNetwork(ResidualEncoder(leads, activate_stem, widths), clinical, heads)


class _CompactEncoder(nn.Module):
    """Describes about one beat at a time, then averages each phase of the sequence."""

    def __init__(self, leads: int) -> None:
        super().__init__()
        layers = [nn.AvgPool1d(5), nn.BatchNorm1d(leads, affine=False)]
        for inputs, outputs in pairwise((leads, *_COMPACT_CHANNELS)):
            convolution = nn.Conv1d(inputs, outputs, 7, stride=2, padding=3, bias=False)
            layers += [convolution, nn.BatchNorm1d(outputs), nn.ReLU()]
        self.layers = nn.Sequential(*layers)

    def forward(self, sequences: Tensor) -> Tensor:
        described = self.layers(sequences)
        fifth = described.shape[-1] // 5
        phases = described.tensor_split([fifth, -fifth], dim=-1)
        return torch.cat([phase.mean(dim=-1) for phase in phases], dim=1)


def compact_network(leads: int = 1, variables: int = 8, stress_types: int = 5) -> MultiTaskNetwork:
    """About 10,000 parameters, with the same inputs and tasks as the published network."""
    width = 3 * _COMPACT_CHANNELS[-1] + variables
    heads = {
        task: nn.Sequential(nn.Linear(width, outputs))
        for task, outputs in _outputs(stress_types).items()
    }
    return MultiTaskNetwork(_CompactEncoder(leads), nn.Identity(), heads)

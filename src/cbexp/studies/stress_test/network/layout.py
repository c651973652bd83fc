"""A copy of the published network that computes the same function in a faster memory layout.

Convolutions are fastest when the channels lie last in memory and their count is a multiple of 8.
PyTorch has that layout only for images, so the copy reads a sequence as an image one row high.
Its added channels hold zeros. They get no gradient, so they stay zero while it trains.
"""

from __future__ import annotations

import copy

import torch
from torch import Tensor, nn

from cbexp.studies.stress_test.network.architectures import MultiTaskNetwork, ResidualEncoder

_MULTIPLE = 8


def fast_copy(network: MultiTaskNetwork) -> MultiTaskNetwork:
    """The copy to train. The compact network is too small to gain, and is copied as it is."""
    fast = copy.deepcopy(network)
    if not isinstance(fast.ecg, ResidualEncoder):
        return fast
    with torch.random.fork_rng(devices=[]):  # New layers draw weights, which are then replaced.
        for name, layer in list(fast.ecg.named_modules()):
            if (replacement := _for_images(layer, reads_leads=name == "stem")) is not None:
                fast.ecg.set_submodule(name, replacement)
    fast.to(next(network.parameters()), memory_format=torch.channels_last)
    padded = fast.state_dict()
    for name, values in network.state_dict().items():
        _corner(padded[name].zero_(), values).copy_(values)
    return fast


def copy_back(fast: MultiTaskNetwork, network: MultiTaskNetwork) -> None:
    """Give the network the weights and statistics of its fast copy."""
    padded = fast.state_dict()
    for name, values in network.state_dict().items():
        values.copy_(_corner(padded[name], values))


class _Stem(nn.Conv2d):
    def forward(self, sequences: Tensor) -> Tensor:
        return super().forward(sequences[:, :, None]).contiguous(memory_format=torch.channels_last)


def _for_images(layer: nn.Module, reads_leads: bool) -> nn.Module | None:
    if isinstance(layer, nn.Conv1d):
        return (_Stem if reads_leads else nn.Conv2d)(
            layer.in_channels if reads_leads else _rounded_up(layer.in_channels),
            _rounded_up(layer.out_channels),
            (1, *layer.kernel_size),
            (1, *layer.stride),
            (0, *layer.padding),
            bias=False,
        )
    if isinstance(layer, nn.BatchNorm1d):
        return nn.BatchNorm2d(_rounded_up(layer.num_features))
    if isinstance(layer, nn.MaxPool1d):
        return nn.MaxPool2d((1, layer.kernel_size))
    return None


def _rounded_up(channels: int) -> int:
    return -(-channels // _MULTIPLE) * _MULTIPLE


def _corner(padded: Tensor, original: Tensor) -> Tensor:
    """The view of a padded tensor that holds the original's values."""
    flat = padded[:, :, 0] if padded.dim() == 4 else padded
    return flat[tuple(slice(size) for size in original.shape)]

"""The device that a network runs on, and PyTorch's process-wide settings while it does."""

from __future__ import annotations

import getpass
import os
import tempfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor, nn

# The random generator and cuDNN's flags belong to the process, not to a thread.
_GLOBAL_STATE = threading.RLock()


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def send(values: np.ndarray, device: torch.device, dtype: torch.dtype = torch.float32) -> Tensor:
    """Copy to a device. From pinned memory, a copy need not wait for a GPU's queued work."""
    on_host = torch.tensor(values, dtype=dtype)
    if device.type == "cuda":
        return on_host.pin_memory().to(device, non_blocking=True)
    return on_host.to(device)


def has_room(device: torch.device, size: int) -> bool:
    """Whether so many bytes may stay on a GPU. Most of its memory is left for the batches."""
    return device.type == "cuda" and size <= torch.cuda.mem_get_info(device)[0] // 4


def is_fast_in_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


@contextmanager
def repeatable() -> Iterator[None]:
    """Without TF32, which would make a GPU's scores differ from a CPU's in the third digit."""
    with (
        _GLOBAL_STATE,
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
    ):
        yield


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch, and afterwards give the caller their own random stream back."""
    gpus = [torch.cuda.current_device()] if best_device().type == "cuda" else []
    with repeatable(), torch.random.fork_rng(gpus):
        torch.manual_seed(seed)
        yield


@contextmanager
def turn_on_gpu() -> Iterator[None]:
    """Workers that share a GPU wait for each other. All at once, they would run out of memory."""
    if best_device().type != "cuda":
        yield
        return
    owner = f"{getpass.getuser()} {os.environ.get('CUDA_VISIBLE_DEVICES')}"
    with FileLock(Path(tempfile.gettempdir()) / f"cbexp-gpu-{zlib.crc32(owner.encode())}.lock"):
        try:
            yield
        finally:
            torch.cuda.empty_cache()

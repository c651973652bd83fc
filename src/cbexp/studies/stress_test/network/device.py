"""Where a network runs, and the settings that make it give the same result each time."""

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


def as_tensor(values: np.ndarray, network: nn.Module) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=next(network.parameters()).device)


@contextmanager
def repeatable() -> Iterator[None]:
    """Without TF32, which would make a GPU's scores differ from a CPU's in the third digit."""
    with (
        _GLOBAL_STATE,
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
    ):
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

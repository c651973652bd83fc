"""What a protein language model says of each residue, computed once and kept in the cache."""

from __future__ import annotations

import hashlib
import io
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from cbexp import progress
from cbexp.errors import ConfigError
from cbexp.files.cache import cache_folder, writing_to_cache
from cbexp.files.checksums import read_sealed, write_sealed

LETTERS = "ARNDCQEGHILKMFPSTWYV"
"""The amino acids, in the order of their three-letter names."""
WINDOW = 1022
"""The most residues that ESM-2 was trained on at once."""
_LEAST_OVERLAP = 256


@dataclass(frozen=True, eq=False)
class Reading:
    """One row a residue.

    Attributes:
        log_probabilities: A column for each of `LETTERS`.
        embeddings: The model's inner state, by residue, layer and dimension.
    """

    log_probabilities: np.ndarray
    embeddings: np.ndarray


def read_proteins(
    proteins: Collection[str], model: str, depths: Sequence[float]
) -> dict[str, Reading]:
    """The reading of each sequence. Only windows that the cache lacks need torch and the weights.

    Args:
        model: An ESM-2 model's name on Hugging Face, or a folder that holds one.
        depths: The layers to keep, each as a share of the model's depth.
    """
    folder = cache_folder() / "proteins" / quote(model, safe="")
    windows = dict.fromkeys(protein[span] for protein in proteins for span in _spans(len(protein)))
    paths = {window: folder / _file_name(window, depths) for window in windows}
    missing = {window: path for window, path in paths.items() if read_sealed(path) is None}
    if missing:
        _compute(missing, model, depths)
    return {protein: _joined(protein, paths) for protein in proteins}


def _spans(length: int) -> list[slice]:
    """The fewest windows that cover a protein, evenly spaced."""
    beyond = max(length - WINDOW, 0)
    count = 1 + math.ceil(beyond / (WINDOW - _LEAST_OVERLAP))
    starts = np.linspace(0, beyond, count).round().astype(int)
    return [slice(start, start + WINDOW) for start in starts]


def _file_name(window: str, depths: Sequence[float]) -> str:
    return hashlib.sha256(f"{window} {list(depths)}".encode()).hexdigest()[:32] + ".window"


def _compute(paths: dict[str, Path], model: str, depths: Sequence[float]) -> None:
    try:
        from cbexp.studies.variants.protein.esm import Esm
    except ImportError as error:
        raise ConfigError(
            f"Training on protein features needs {error.name}. Run: pip install torch transformers"
        ) from error
    with progress.step(f"Loading {model} (downloaded once)", None):
        esm = Esm(model)
    total = sum(map(len, paths))
    with progress.step(f"Reading {total:,} residues with {model} (once)", total) as advance:
        for window, path in paths.items():
            log_probabilities, embeddings = esm.read(window, LETTERS, depths)
            content = io.BytesIO()
            np.savez(content, log_probabilities=log_probabilities, embeddings=embeddings)
            with writing_to_cache():
                write_sealed(path, content.getvalue())
            advance(len(window))


def _joined(protein: str, paths: dict[str, Path]) -> Reading:
    """Where windows overlap, each counts by how far the residue lies from its nearer end."""
    spans = _spans(len(protein))
    places = np.arange(min(len(protein), WINDOW))
    weights = np.minimum(places, places[::-1]).astype(np.float32) + 1
    totals = np.zeros(len(protein), np.float32)
    for span in spans:
        totals[span] += weights
    joined: dict[str, np.ndarray] = {}
    for span in spans:
        stored = np.load(io.BytesIO(read_sealed(paths[protein[span]]) or b""))
        for name, values in stored.items():
            whole = joined.setdefault(name, np.zeros((len(protein), *values.shape[1:]), np.float32))
            whole[span] += (values.T * (weights / totals[span])).T
    return Reading(**joined)

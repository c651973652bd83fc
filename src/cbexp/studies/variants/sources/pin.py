"""Pin in a model what `predict` looks up, so that its scores cannot change with that.

Each variant's features have a hash of their own. A catalogue that only gains or lacks variants thus
passes. The transcripts of further genes are stored whole.
"""

from __future__ import annotations

import base64
import hashlib
import logging
import zlib
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cbexp.dataset import TRAIN, Dataset
from cbexp.errors import DataUnavailableError, ModelError
from cbexp.files.columns import listing
from cbexp.studies.variants.features.columns import TABLE_COLUMNS, needs_only_sequence
from cbexp.studies.variants.hgvs import base_changes
from cbexp.studies.variants.settings import VariantsConfig
from cbexp.studies.variants.sources.gene_set import GeneSet

logger = logging.getLogger(__name__)

CATALOGUE, GENE_SET = "catalogue", "genes"
"""Keys among a model's `pins`. Only a model that scores every SNV of its genes has the second."""
_PLACE, _HASH = "<i4", "<u2"
# The cells of a sweep share their dataset, which one grouping and so one set of genes gives.
_catalogue_pins: WeakKeyDictionary[Dataset, dict[tuple[str, ...], Any]] = WeakKeyDictionary()


def model_pins(dataset: Dataset, inputs: Sequence[str], config: VariantsConfig) -> dict[str, Any]:
    genes = GeneSet.of_grouping(config.grouping)
    pins = {}
    if not set(inputs).isdisjoint(TABLE_COLUMNS):
        known, key = _catalogue_pins.setdefault(dataset, {}), tuple(inputs)
        if key not in known:
            known[key] = _catalogue_pin(dataset.part(TRAIN), inputs, genes)
        pins[CATALOGUE] = known[key]
    if needs_only_sequence(config.features):
        at_edge = genes.catalogue[genes.catalogue["exon_edge"]]
        numbers = base_changes(at_edge["HGVSc"])["at"].astype(int).groupby(at_edge["gene"])
        edges = {gene: sorted(set(own.tolist())) for gene, own in numbers}
        proteins = GeneSet.for_training(config.grouping).protein_names
        pins[GENE_SET] = genes.to_json() | {"edges": edges, "proteins": proteins}
    return pins


def pinned_genes(about: Mapping[str, Any]) -> GeneSet | None:
    pin = about.get("pins", {}).get(GENE_SET)
    return GeneSet.from_json(pin) if pin else None


def pinned_proteins(about: Mapping[str, Any]) -> Mapping[str, str]:
    """For genes that make the same protein, the one whose name its residues have in training."""
    return about.get("pins", {}).get(GENE_SET, {}).get("proteins", {})


def pinned_panel(about: Mapping[str, Any]) -> str:
    """The panel whose tables gave the model its features."""
    pin = about.get("pins", {}).get(CATALOGUE, {})
    return pin.get("panel") or about["config"]["grouping"].get("panel")


def pinned_edges(about: Mapping[str, Any], rows: pd.DataFrame) -> np.ndarray:
    """Whether each row's `gene` and `HGVSc` lie near a splice junction."""
    edges = [(gene, at) for gene, own in about["pins"][GENE_SET]["edges"].items() for at in own]
    return pd.MultiIndex.from_arrays([rows["gene"], base_changes(rows["HGVSc"])["at"]]).isin(edges)


def _catalogue_pin(variants: pd.DataFrame, inputs: Sequence[str], genes: GeneSet) -> dict[str, Any]:
    """The pin of a model that reads `inputs` and was trained on these `variants`."""
    columns = [name for name in inputs if name in TABLE_COLUMNS]
    trained = variants.drop_duplicates("id").set_index("id")[["gene", *columns]]
    try:
        pinned = genes.features[["gene", *columns]]
    except DataUnavailableError:
        pinned = trained
    pinned = pinned[pinned["gene"].isin(trained["gene"])]
    pin: dict[str, Any] = {"panel": genes.name, "columns": columns, "genes": {}}
    for gene, rows in _hashes(pinned, columns).groupby("gene"):
        steps = np.diff(rows["place"], prepend=0)
        pin["genes"][gene] = [_packed(steps, _PLACE), _packed(rows["hash"].to_numpy(), _HASH)]
    if len(differing := _differing(pin, trained)):
        logger.warning(
            "%d training variants, such as %s, have different features in the files that "
            "`predict` reads. Check that CBEXP_DATA holds the authors' files unchanged.",
            len(differing),
            differing.index[0],
        )
    return pin


def check_catalogue(about: Mapping[str, Any], features: pd.DataFrame) -> None:
    """Refuse the catalogue's `features`, by id and with `gene`, if they are not the pinned ones."""
    pin = about.get("pins", {}).get(CATALOGUE)
    if pin and len(differing := _differing(pin, features)):
        raise ModelError(
            f"The data files now give other features than the model {about['grouping']} was "
            f"trained with, for {len(differing):,} variants in {listing(differing.unique())}, "
            f"such as {differing.index[0]}. Their scores would change. Set CBEXP_DATA to the "
            "files that it was trained with (unset it for the authors' own), or train again with "
            "these."
        )


def _differing(pin: Mapping[str, Any], features: pd.DataFrame) -> pd.Series:
    """The gene of each variant that both have, and with other values."""
    pinned = [
        pd.DataFrame(
            {"gene": gene, "place": _unpacked(steps, _PLACE).cumsum()}
            | {"pinned": _unpacked(hashes, _HASH)}
        )
        for gene, (steps, hashes) in pin["genes"].items()
    ]
    if not pinned:
        return features["gene"][:0]
    both = _hashes(features, pin["columns"]).reset_index(names="id").merge(pd.concat(pinned))
    return both[both["hash"] != both["pinned"]].set_index("id")["gene"]


def _hashes(features: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """`gene`, `place` and a 16-bit `hash` of each variant that has any of the columns filled.

    Stored models depend on this arithmetic, so it uses no library's hash of a table.
    """
    total, is_filled = np.zeros(len(features), np.uint64), np.zeros(len(features), bool)
    for name in columns:
        # Single precision forgives a copy that went through text. Adding 0 turns -0 into 0.
        values = features[name].to_numpy(np.float32) + np.float32(0)
        bits = np.where(np.isnan(values), np.uint32(2**32 - 1), values.view(np.uint32))
        odd = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]) | 1
        total += bits * np.uint64(odd)
        is_filled |= ~np.isnan(values)
    ids = features.index[is_filled].astype("str").str
    positions = ids.replace(r"^[^_]*_|_.*", "", regex=True).astype("int64[pyarrow]")
    places = 4 * positions.to_numpy("int64") + pd.Index(list("ACGT")).get_indexer(ids.slice(-1))
    hashes = features.loc[is_filled, ["gene"]]
    return hashes.assign(place=places, hash=total[is_filled] >> np.uint64(48)).sort_values("place")


def _packed(numbers: np.ndarray, dtype: str) -> str:
    return base64.b64encode(zlib.compress(numbers.astype(dtype).tobytes())).decode()


def _unpacked(text: str, dtype: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).astype(np.int64)

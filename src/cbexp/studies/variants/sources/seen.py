"""A user's own lists of the variants that existing tools were trained on."""

from __future__ import annotations

import logging
from dataclasses import replace

from cbexp.dataset import Config, Dataset
from cbexp.errors import ConfigError, InputError
from cbexp.studies.variants.sources.own_files import match_file

logger = logging.getLogger(__name__)


def with_seen_lists(dataset: Dataset, grouping: Config) -> Dataset:
    """Seen is in ExAC or in any list. A protein change marks each SNV that gives it."""
    entries = grouping["seen"] or []
    seen, named = dataset.frame["seen"], []
    for entry in entries if isinstance(entries, list) else [entries]:
        settings = entry if isinstance(entry, dict) else {"path": entry}
        if "path" not in settings or set(settings) - {"path", "build", "transcript"}:
            raise ConfigError("Each of grouping.seen is a file, or {path: FILE, build: GRCh38}.")
        matched = match_file(settings, "grouping.seen")
        if matched.variants["id"].isna().all():
            raise InputError(
                f"{matched.path} has no rare missense variant in the paper's genes, so it would "
                f"mark nothing as seen. {matched.doubts()}"
            )
        if doubts := matched.doubts():
            logger.warning("%s They are not counted as seen.", doubts)
        listed = dataset.frame["id"].isin(matched.variants["id"])
        seen = seen | listed
        named.append(f"{matched.path.name} ({listed.sum():,} of this grouping's variants)")
    if not named:
        return dataset
    note = f"Seen means present in ExAC or in {' or '.join(named)}."
    return replace(
        dataset, frame=dataset.frame.assign(seen=seen), notes={**dataset.notes, "seen": note}
    )

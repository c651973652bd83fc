"""A user's own lists of the variants that existing tools were trained on."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace

from cbexp.dataset import Dataset
from cbexp.errors import InputError
from cbexp.studies.variants.inputs.reasons import Advice
from cbexp.studies.variants.settings import VariantFile, VariantsGrouping
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.own_files import match_file

logger = logging.getLogger(__name__)


def with_seen_lists(dataset: Dataset, grouping: VariantsGrouping) -> Dataset:
    """Seen is in ExAC or in any list. A protein change marks each SNV that gives it."""
    seen, named = dataset.frame["seen"], []
    lists = [VariantFile(path=each) if isinstance(each, str) else each for each in grouping.seen]
    for settings in lists:
        advice = Advice(*(_override(lists, settings, name) for name in Advice._fields))
        matched = match_file(
            settings, "grouping.seen", advice=advice, known=GeneSet.of_grouping(grouping).known
        )
        if matched.variants["id"].isna().all():
            raise InputError(
                f"{matched.path} has no rare missense variant in a known gene, so it would "
                f"mark nothing as seen. {matched.doubts()}"
            )
        if doubts := matched.doubts():
            logger.warning("%s They are not counted as seen.", doubts)
        listed = dataset.frame["id"].isin(matched.variants["id"])
        seen = seen | listed
        named.append(f"{matched.path.name} ({listed.sum():,} of this grouping's variants)")
    if not named:
        return dataset
    note = f"A seen variant is one in ExAC or in {' or '.join(named)}."
    return replace(
        dataset, frame=dataset.frame.assign(seen=seen), notes={**dataset.notes, "seen": note}
    )


def _override(lists: Sequence[VariantFile], changed: VariantFile, name: str) -> str:
    """`grouping.seen` is set as a whole, so advice for one list repeats the others."""
    files = [each.replace(**{name: "$value"}) if each is changed else each for each in lists]
    entries = [each.model_dump(exclude_none=True) for each in files]
    words = (",".join(f'{key}:"{text}"' for key, text in entry.items()) for entry in entries)
    return "'grouping.seen=[{" + "},{".join(words) + "}]'"

"""What `grouping=custom` means for a file of variants."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from cbexp.config.settings import Config
from cbexp.dataset import Dataset
from cbexp.errors import ConfigError
from cbexp.studies.base import FirstRows
from cbexp.studies.tabular.table import load_table, named_after_file, with_rivals
from cbexp.studies.variants.features.columns import FEATURES, TABLE_COLUMNS
from cbexp.studies.variants.inputs.feature_columns import find_features
from cbexp.studies.variants.inputs.layouts import HEADER_NAMES, Layout
from cbexp.studies.variants.inputs.table_queries import queries_of
from cbexp.studies.variants.inputs.vcf import is_vcf
from cbexp.studies.variants.settings import ALONE, MERGE, LabelFile, OwnVariants
from cbexp.studies.variants.sources import clinvar
from cbexp.studies.variants.sources.clinvar_columns import (
    ClinVarColumns,
    bookkeeping_columns,
    with_vep_fields,
)
from cbexp.studies.variants.sources.own_labels import likeliest_panel
from cbexp.studies.variants.table_roles import VariantRoles
from cbexp.tables.features import read_columns
from cbexp.tables.roles import Roles

logger = logging.getLogger(__name__)

GroupingValues = dict[str, Any]
_SAMPLED_ROWS = 200


def is_list(grouping: GroupingValues, first_rows: FirstRows) -> bool:
    """Whether the file names variants whose features are to be looked up."""
    grouping = _completed(grouping)
    path = Path(grouping["path"])
    if grouping["look_up"] or is_vcf(path):
        return True
    grouping, head, roles = _surveyed(grouping, first_rows)
    is_open = roles.annotated and grouping["look_up"] is None
    return is_open and read_columns(head, roles, path).values.columns.empty


def is_table(grouping: GroupingValues, first_rows: FirstRows) -> bool:
    """Whether the table names variants or residues, or has ClinVar's fields."""
    _, head, roles = _surveyed(_completed(grouping), first_rows)
    significance = ClinVarColumns.of(head, roles.single["label"]).significance
    return roles.annotated or "residue" in roles.single or bool(significance)


def load_variant_table(config: Config[OwnVariants]) -> Dataset:
    """A table with ClinVar's fields is screened as a list of variants is, whatever its features."""
    grouping = config.grouping
    if grouping.pooled:  # An ablation's arm may ask for it once the study is settled.
        raise ConfigError(
            "Pooling adds the paper's variants to yours, so yours need the paper's features. But "
            f"{grouping.path} is read as a table with features of its own. Add "
            "grouping.look_up=true."
        )
    screen = clinvar.screen_table if grouping.has_clinvar_fields else None
    return load_table(config, screen, VariantRoles)


def _completed(given: GroupingValues) -> GroupingValues:
    grouping = named_after_file(given)
    if grouping["labels"]["path"] or grouping["labels"]["use"] != MERGE:
        raise ConfigError(
            "grouping=custom reads its labels from grouping.path. Leave out grouping.labels.path "
            "and grouping.labels.use, or add labels to the paper's with grouping=cm or "
            "grouping=arrhythmia."
        )
    for key in ("label", "positive"):
        if grouping[key] is None:
            grouping[key] = grouping["labels"][key]
    return grouping


def _surveyed(
    grouping: GroupingValues, first_rows: FirstRows
) -> tuple[GroupingValues, pd.DataFrame, Roles]:
    """The grouping with what the table's first rows show, those rows, and their roles."""
    given = OwnVariants.of(grouping, "grouping")
    head = with_vep_fields(first_rows((given.label,) if given.label else tuple(HEADER_NAMES)))
    grouping = grouping | {"of_variants": _names_variants(head, Path(given.path))}
    fields = ClinVarColumns.of(head)
    if grouping["of_variants"] and fields.significance:
        grouping["ignore"] = [*given.ignore, *bookkeeping_columns(head)] or None
    if grouping["label"] is None:
        grouping["label"] = fields.significance
    return grouping, head, VariantRoles.of(head, OwnVariants.of(grouping, "grouping"))


def _names_variants(head: pd.DataFrame, path: Path) -> bool:
    """Column names alone would not tell: `protein` may be a laboratory value."""
    layout = Layout.of(head, str(path))
    if not layout:
        return False
    return queries_of(head.head(_SAMPLED_ROWS), layout).share_of_variants() > 0.5


def _own_labels(grouping: GroupingValues) -> GroupingValues:
    return grouping["labels"] | {key: grouping[key] for key in ("path", "label", "positive")}


def settle_list(grouping: GroupingValues, first_rows: FirstRows) -> GroupingValues:
    grouping = _completed(grouping)
    if not (grouping["look_up"] or is_vcf(Path(grouping["path"]))):
        grouping = _surveyed(grouping, first_rows)[0]
    labels = _own_labels(grouping) | {"use": ALONE}
    panel = grouping["panel"] or likeliest_panel(LabelFile.of(labels))
    logger.info("Looking up the features of %s, on grouping.panel=%s.", grouping["name"], panel)
    settled = grouping | {"panel": panel, "labels": labels}
    return with_rivals(settled, ["MCAP", "REVEL"])


def settle_variant_table(grouping: GroupingValues, first_rows: FirstRows) -> GroupingValues:
    grouping, head, roles = _surveyed(_completed(grouping), first_rows)
    if grouping["seen"] or grouping["scores"]["path"]:
        raise ConfigError(
            "grouping.seen and grouping.scores are for variants whose features are looked up, "
            f"and {grouping['path']} has its own. Add the columns to it instead."
        )
    fields = ClinVarColumns.of(head, roles.single["label"])
    names_syndromes = fields.condition and fields.significance == roles.single["label"]
    if grouping["genes"] or (grouping["syndrome"] and not names_syndromes):
        raise ConfigError(
            "grouping.genes and grouping.syndrome narrow variants whose features are looked up, "
            f"and {grouping['path']} has its own. Remove the other rows from it instead."
        )
    groups: dict[str, list[str]] = {}
    if roles.annotated:
        for name, column in find_features(head, TABLE_COLUMNS, grouping["path"]).items():
            groups.setdefault(FEATURES[name].group, []).append(column)
        if grouping["look_up"] is None and "grantham_score" not in head:
            logger.info(
                "Training on the columns of %s. For variants in the paper's genes, "
                "grouping.look_up=true takes the paper's features instead.",
                Path(grouping["path"]).name,
            )
    settled = grouping | {"feature_groups": grouping["feature_groups"] or groups}
    if fields.significance or clinvar.is_filtered(LabelFile.of(grouping["labels"])):
        settled |= {"has_clinvar_fields": True, "labels": _own_labels(grouping)}
    return with_rivals(settled, list(roles.comparators))

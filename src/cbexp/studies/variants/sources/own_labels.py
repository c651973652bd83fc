"""A user's labels for variants in a panel's genes: alone, merged, or as a further test set."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import pandas as pd

from cbexp.config.settings import TableGrouping
from cbexp.dataset import POOL, TRAIN, Dataset
from cbexp.errors import InputError
from cbexp.files.columns import find_column, listing
from cbexp.studies.variants.features.columns import TABLE_COLUMNS
from cbexp.studies.variants.genes import PANELS
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.vcf import VcfFile, is_vcf
from cbexp.studies.variants.settings import ALONE, MERGE, LabelFile, OwnVariants, VariantsGrouping
from cbexp.studies.variants.sources import clinvar
from cbexp.studies.variants.sources.catalogue import catalogue, catalogue_features
from cbexp.studies.variants.sources.clinvar_columns import (
    ClinVarColumns,
    info_keys,
    with_vep_fields,
)
from cbexp.studies.variants.sources.gene_set import NAMES, GeneSet
from cbexp.studies.variants.sources.own_files import Matched, existing_file, match_file, section_of
from cbexp.studies.variants.symbols import PAPER_GENES, KnownGenes
from cbexp.studies.variants.table_roles import VariantRoles
from cbexp.tables.accounting import LeftOut
from cbexp.tables.labels import read_labels
from cbexp.tables.roles import Roles
from cbexp.tables.rows import (
    SAME_GROUP,
    SAME_ID,
    comparators_of,
    is_drawn,
    labelled_rows,
    subset_titles,
    subsets_of,
    with_parts,
)

OWN_TEST = "own"
"""The part that a user's external test set becomes."""
_STUDY_COLUMNS = (*NAMES, *TABLE_COLUMNS, "seen", "ultra_rare", "source", "fitness")
_ID = "catalogue id"
_LOOKED_UP = ("gene", "residue")


@dataclass(frozen=True, eq=False)
class Labelled:
    """A grouping's labelled variants, and what their sources add to their description."""

    variants: pd.DataFrame
    roles: Roles | None = None
    notes: dict[str, str] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    holdout_drawn: bool = False

    def describe(self, dataset: Dataset) -> Dataset:
        dataset = replace(dataset, notes={**dataset.notes, **self.notes})
        if self.roles is None:
            return dataset
        return replace(
            dataset,
            keep_together=(*dataset.keep_together, *({SAME_GROUP} & set(self.variants))),
            strata=(*dataset.strata, *self.roles.strata),
            subsets={**subsets_of(self.variants, self.roles), **dataset.subsets},
            comparators={**dataset.comparators, **comparators_of(self.variants, self.roles)},
            holdout_drawn=self.holdout_drawn,
            tables={**dataset.tables, **self.tables, **subset_titles(self.variants, self.roles)},
        )


def with_own_labels(
    paper: pd.DataFrame,
    grouping: VariantsGrouping,
    *,
    needs_features: bool = True,
    tested: Collection[str] = (),
) -> Labelled:
    """Unless the model `needs_features` of the paper's, a variant without them counts too.

    Args:
        tested: Further ids that a merge must keep out of training.
    """
    settings = grouping.labels
    if not settings.path:
        return Labelled(paper)
    panel = GeneSet.for_training(grouping)
    matched = _match(settings, section := section_of(grouping), panel.known)
    left_out = LeftOut(matched.path.name)
    table = _usable_rows(matched, paper, grouping, panel, needs_features, left_out)
    label = _label_column(matched, settings, section)
    table, rejected = clinvar.screen_list(table, label, table[_ID], grouping)
    table[label] = read_labels(table[label], matched.path, settings.positive, section)
    as_table = grouping if isinstance(grouping, OwnVariants) else TableGrouping(path="")
    table_settings = as_table.replace(path=str(matched.path), id=_ID, label=label, positive=None)
    roles = VariantRoles.of(table, table_settings, reserved=_STUDY_COLUMNS)
    roles = replace(roles, single={r: c for r, c in roles.single.items() if r not in _LOOKED_UP})
    rows = labelled_rows(table, roles, table_settings, left_out, rejected)
    rows = left_out.drop(rows, rows["id"] != rows[SAME_ID], "repeating an earlier row")
    notes = {}
    if settings.use == ALONE:
        rows, notes["holdout"] = with_parts(rows, table, roles, table_settings, left_out)
        paper = _pool_beside(paper, rows, panel)
    else:
        paper, rows = _beside_the_paper(paper, rows, settings.use, left_out)
    if settings.use == MERGE:
        reason = "with a protein change that the paper tests on"
        rows = left_out.drop(rows, rows["id"].isin(tested), reason)
    # Records that ClinVar's filters leave out were understood, and are reported as such.
    is_filtered = any(holds.any() for holds in rejected.values())
    if rows.empty and not (is_filtered and settings.use == MERGE):
        raise InputError(f"{matched.path} adds no variant to the paper's. {left_out}")
    notes |= left_out.report()
    notes["labels"] = (
        f"{len(rows):,} labelled variants come from {matched.path.name} (use: {settings.use}). "
        f"{matched.outside:,} more of its rows lie outside the panel's genes."
    )
    rows = panel.described(rows.drop(columns=SAME_ID))
    variants = pd.concat([paper, rows] if len(paper) else [rows], ignore_index=True)
    drawn = settings.use == ALONE and is_drawn(roles, table_settings)
    return Labelled(variants, roles, notes, left_out.tables, drawn)


def likeliest_panel(settings: LabelFile) -> str:
    """The panel that has most of the file's variants."""
    ids = _match(settings, "grouping").variants["id"]
    return max(PANELS, key=lambda panel: ids.isin(catalogue(panel)["id"]).sum())


def _match(settings: LabelFile, section: str, known: KnownGenes = PAPER_GENES) -> Matched:
    path = existing_file(settings.path, f"{section}.path")
    header = VcfFile(path).header if is_vcf(path) else []
    keys = dict.fromkeys([*info_keys(header), *filter(None, [settings.label])])
    matched = match_file(settings, "grouping.labels", tuple(keys), known=known)
    # A VCF gives a column for every key that is asked of it.
    absent = [
        key for key in keys if header and key in matched.given and matched.given[key].isna().all()
    ]
    return replace(matched, given=with_vep_fields(matched.given.drop(columns=absent), header))


def _label_column(matched: Matched, settings: LabelFile, section: str) -> str:
    table, named = matched.given, settings.label
    if named is None:
        label = ClinVarColumns.of(table).significance
    else:
        label = find_column(table, named, source=matched.path)
    if label is None or table[label].isna().all():
        raise InputError(
            f"{matched.path} has no {named or 'classifications of ClinVar'}. Name the column or "
            f"INFO key of its labels with {section}.label=NAME. It has: {listing(table)}."
        )
    return label


def _usable_rows(
    matched: Matched,
    paper: pd.DataFrame,
    grouping: VariantsGrouping,
    panel: GeneSet,
    needs_features: bool,
    left_out: LeftOut,
) -> pd.DataFrame:
    """The user's columns and the variant's id, for each row that is one variant to train on."""
    known, chosen = panel.catalogue, grouping.genes or panel.phenotypes
    genes = paper.loc[paper["part"] != POOL, "gene"].unique() if grouping.syndrome else chosen
    rows = matched.variants.assign(place=range(len(matched.variants)))
    # Of the SNVs that give one protein change, take one that the paper has, so as to see overlaps.
    rows = rows.iloc[(~rows["id"].isin(paper["id"])).argsort(kind="stable")]
    rows = rows[~(rows.index.duplicated() & (rows["matches"] > 1))].sort_values("place")
    rows = rows.assign(id=rows["id"].fillna("row " + rows.index.to_series().astype("str")))
    rows = left_out.drop(
        rows, rows.index.duplicated(keep=False), "with one label for several alleles"
    )
    causes = rows["reason_kind"]
    for cause in causes.dropna().unique():
        rows = left_out.drop(rows, causes[rows.index] == cause, f"unmatched, {cause}")
    ours = rows["id"].isin(known.loc[known["gene"].isin(list(genes)), "id"])
    rows = left_out.drop(rows, ~ours, reasons.OUTSIDE)
    if needs_features:
        featured = rows["id"].isin(catalogue_features(grouping.panel).index)
        rows = left_out.drop(rows, ~featured, f"with {reasons.NO_FEATURES}")
    if rows.empty:
        outside = (
            f"{matched.outside:,} rows lie outside the panel's genes. For those, write a "
            "panel (docs/panels.md) and train with features=protein. "
        )
        raise InputError(
            f"{matched.path} has no variant whose features can be looked up. "
            f"{outside if matched.outside else ''}{left_out} {matched.doubts()}"
        )
    return matched.given.iloc[rows["place"]].assign(**{_ID: rows["id"]})


def _pool_beside(paper: pd.DataFrame, rows: pd.DataFrame, panel: GeneSet) -> pd.DataFrame:
    """The paper's pooled variants, less any that makes the same protein change as a user's row.

    So the user's labels stand, and no row is tested after training on it under another name.
    """
    pool, changes = paper[paper["part"] == POOL], panel.protein_changes
    return pool[~pool["id"].map(changes).isin(rows["id"].map(changes))]


def _beside_the_paper(
    paper: pd.DataFrame, rows: pd.DataFrame, use: str, left_out: LeftOut
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The paper's hold-out never changes, and none of its variants is added anywhere."""
    is_fitted = paper["part"].isin([TRAIN, POOL])
    theirs = rows["id"].map(paper.drop_duplicates("id").set_index("id")["label"])
    differs = theirs.notna() & (theirs != rows["label"])
    held_out = rows["id"].isin(paper.loc[~is_fitted, "id"])
    disputed = rows.loc[differs & ~held_out, "id"]
    for reason, unwanted in {
        "contradicting the paper's hold-out, which stays as it is": held_out & differs,
        "in the paper's hold-out": held_out,
        "contradicting the paper's training label": differs,
        "in the paper's training set": theirs.notna(),
    }.items():
        rows = left_out.drop(rows, unwanted[rows.index], reason)
    if use == "external":
        return paper, rows.assign(part=OWN_TEST)
    return paper[~paper["id"].isin(disputed)], rows.assign(part=TRAIN)

"""Choose among ClinVar's records by review stars and condition."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from cbexp.errors import InputError
from cbexp.files.columns import codes, require_column
from cbexp.studies.variants.genes import PANELS
from cbexp.studies.variants.panels import built_in_panel
from cbexp.studies.variants.settings import DEFAULT_STARS, LabelFile, OwnVariants, VariantsGrouping
from cbexp.studies.variants.sources.clinvar_columns import (
    ClinVarColumns,
    plain_cells,
    with_vep_fields,
)
from cbexp.studies.variants.sources.own_files import match_file, section_of
from cbexp.tables.labels import read_labels, setting

logger = logging.getLogger(__name__)

Rejected = dict[str, pd.Series]
"""For each reason to leave rows out, whether it holds of each row."""

ANY = "any"
_SECTION = "grouping.labels"
# By how a review status begins. Such as "no assertion criteria provided" have none.
_STARS = {
    "4$|practice guideline": 4,
    "3$|reviewed by expert panel": 3,
    "2$|criteria provided multiple submitters": 2,
    "1$|criteria provided": 1,
    "0?$|no |not |flagged submission": 0,
}
# The panels count a syndrome as cardiomyopathy where that is part of it.
_SYNDROMIC_HCM = ("Fabry", "Danon", "Noonan", "LEOPARD", "glycogen storage")
_SYNDROMES = {
    "HCM": ("hypertrophic", "HCM", *_SYNDROMIC_HCM),
    "DCM": ("dilated", "DCM", "desmin-related"),
}


def screen_list(
    table: pd.DataFrame,
    label: str,
    ids: pd.Series,
    grouping: VariantsGrouping,
    section: str = _SECTION,
) -> tuple[pd.DataFrame, Rejected]:
    """Variants of `grouping.panel`: the table with its labels unescaped, and the rows that fail."""
    panels = pd.Series(grouping.panel, index=table.index, dtype="str")
    return _screen(table, label, ids, lambda: panels, grouping, section)


def screen_table(
    table: pd.DataFrame, grouping: OwnVariants, section: str = _SECTION
) -> tuple[pd.DataFrame, Rejected]:
    """The same for a table with features of its own, whose variants may lie in any gene."""
    table = with_vep_fields(table)
    label = require_column(table, str(grouping.label), source=grouping.path)
    return _screen(
        table, label, table.index.to_series(), lambda: _panels(table, grouping), grouping, section
    )


def is_filtered(settings: LabelFile) -> bool:
    """Whether `grouping.labels` asks for more than the default."""
    return settings.stars > DEFAULT_STARS or _has_own_condition(settings)


def _has_own_condition(settings: LabelFile) -> bool:
    return bool(settings.condition) and ANY not in settings.condition


def _screen(
    table: pd.DataFrame,
    label: str,
    ids: pd.Series,
    panels: Callable[[], pd.Series],
    grouping: VariantsGrouping,
    section: str,
) -> tuple[pd.DataFrame, Rejected]:
    """The default filters describe ClinVar's own labels. Any others need asking for."""
    settings, columns = grouping.labels, ClinVarColumns.of(table, label)
    path, least = Path(settings.path), settings.stars
    _check(columns, grouping, section)
    is_clinvars = label == columns.significance
    if is_clinvars:
        table = table.assign(**{label: plain_cells(table[label])})
    rejected: Rejected = {}
    is_trusted = pd.Series(True, index=table.index)
    if columns.review and least > (0 if is_clinvars else DEFAULT_STARS):
        is_trusted = _stars(table[columns.review], path, section) >= least
        rejected[f"with review stars below {least}"] = ~is_trusted
    is_wanted = is_clinvars and ANY not in settings.condition
    if columns.condition and (is_wanted or _has_own_condition(settings)):
        labels = read_labels(
            table[label], path, settings.positive, section and section_of(grouping)
        )
        # Benign records are mostly filed under no condition, so none is asked of them.
        pathogenic = is_trusted & (labels == 1)
        conditions = _words(table[columns.condition]).where(pathogenic, "")
        if grouping.syndrome:
            named = (_holds(conditions, words).groupby(ids) for words in _SYNDROMES.values())
            hcm, dcm = (each.transform("any") for each in named)
            rejected["pathogenic for both HCM and DCM"] = pathogenic & hcm & dcm
        fitting = _fitting(conditions, pathogenic, panels, grouping, section)
        rejected["pathogenic for another condition"] = pathogenic & ~fitting
    return table, rejected


def _check(columns: ClinVarColumns, grouping: VariantsGrouping, section: str) -> None:
    settings = grouping.labels
    if settings.stars > DEFAULT_STARS and not columns.review:
        raise InputError(
            f"{settings.path} has no review status, such as CLNREVSTAT, to count stars by. Add "
            f"it, or take all records with {setting(section, 'stars')}=0."
        )
    if _has_own_condition(settings) and not columns.condition:
        raise InputError(
            f"{settings.path} has no conditions, such as CLNDN, to choose by. Add them, or take "
            f"all records with {setting(section, 'condition')}={ANY}."
        )


def _stars(review: pd.Series, path: Path, section: str) -> pd.Series:
    words = _words(review)
    ranks = [(words.str.match(f"(?:{start})"), count) for start, count in _STARS.items()]
    stars = pd.Series(index=words.index, dtype="float64").case_when(ranks)
    if len(unknown := review[stars.isna()]):
        raise InputError(
            f"{path}, row {unknown.index[0]}: {review.name} '{str(unknown.iloc[0])[:60]}' is no "
            "review status of ClinVar's. Correct it, or ignore stars with "
            f"{setting(section, 'stars')}=0."
        )
    return stars


def _fitting(
    conditions: pd.Series,
    pathogenic: pd.Series,
    panels: Callable[[], pd.Series],
    grouping: VariantsGrouping,
    section: str,
) -> pd.Series:
    if words := grouping.labels.condition or _SYNDROMES.get(grouping.syndrome or ""):
        return _holds(conditions, words)
    panel_of_row = panels()
    fitting = panel_of_row.isna()
    if unchecked := (fitting & pathogenic).sum():
        logger.warning(
            "%s pathogenic records lie in no panel's genes, so they are kept whatever their "
            "condition. To choose by it, add %s=WORD.",
            f"{unchecked:,}",
            setting(section, "condition"),
        )
    for panel in [grouping.chosen_panel] if grouping.panel else map(built_in_panel, PANELS):
        # A panel that lists no conditions takes any.
        fitting |= (panel_of_row == panel.name) & _holds(conditions, panel.conditions or [""])
    return fitting


def _panels(table: pd.DataFrame, grouping: OwnVariants) -> pd.Series:
    """The panel of each row's gene. A gene of two panels follows most of the table."""
    panels = pd.Series(grouping.panel or None, index=table.index, dtype="str")
    if grouping.panel:
        return panels
    genes = _gene_cells(table, grouping)
    members = {
        panel: genes.str.contains(rf"(?:^|[^\w-])(?:{'|'.join(symbols)})(?:$|[^\w-])", case=False)
        for panel, symbols in PANELS.items()
    }
    for panel in sorted(members, key=lambda panel: members[panel].sum()):
        panels[members[panel]] = panel
    return panels


def _gene_cells(table: pd.DataFrame, grouping: OwnVariants) -> pd.Series:
    """Text that holds each row's gene: from the table, or else from where its variant lies."""
    headings = [name for name in table if re.search("(?<!cyto)gene|symbol", name, re.IGNORECASE)]
    cells = [column.fillna("") for _, column in table[headings].select_dtypes("str").items()]
    cells = [column for column in cells if not column.str.startswith("ENSG").any()]
    genes = pd.Series("", index=table.index, dtype="str")
    if cells or not grouping.of_variants:
        return genes.str.cat(cells, sep=" ") if cells else genes
    placed = match_file(grouping.labels, "grouping.labels").variants["gene"]
    return placed.groupby(level=0).first().reindex(table.index).fillna("")


def _holds(conditions: pd.Series, words: Sequence[str]) -> pd.Series:
    return conditions.str.contains("|".join(map(re.escape, _words(pd.Series(words)))))


def _words(column: pd.Series) -> pd.Series:
    text = plain_cells(codes(column)).fillna("").str.casefold()
    # Text from a web page has no-break spaces, which Arrow's \s does not match.
    return text.str.normalize("NFKC").str.replace(r"[\s_,-]+", " ", regex=True).str.strip()

"""Add the paper's features to a table of variants."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cbexp.errors import InputError
from cbexp.files.columns import IN_MEMORY, codes, find_column, find_columns, listing
from cbexp.files.tables import read_table
from cbexp.files.writing import check_output, write_table
from cbexp.studies.variants.annotation.alignments import Alignment, read_alignments, unversioned
from cbexp.studies.variants.annotation.annovar_vcf import annovar_table
from cbexp.studies.variants.annotation.changes import CHANGE_HEADINGS, missense_changes
from cbexp.studies.variants.annotation.conservation import (
    FeatureArrays,
    nucleotide_features,
    protein_features,
)
from cbexp.studies.variants.annotation.substitution import substitution_scores
from cbexp.studies.variants.features.columns import TABLE_COLUMNS
from cbexp.studies.variants.inputs.feature_columns import (
    TWOFOLD,
    find_features,
    holds,
    is_score,
    read_features,
    with_semicolons,
)
from cbexp.studies.variants.inputs.reasons import CONFLICT
from cbexp.studies.variants.inputs.vcf import is_vcf
from cbexp.tables.accounting import Faults, first_faults
from cbexp.tables.roles import NOT_ANNOTATED

_COORDINATES = {
    "chrom": ("chrom", "chr", "chromosome", "hg19_chr"),
    "pos": ("pos", "start", "pos(1-based)", "position", "hg19_pos(1-based)"),
    "ref": ("ref",),
    "alt": ("alt",),
}
logger = logging.getLogger(__name__)

Files = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class _Level:
    """One kind of alignment, and the columns of a change that refer to it."""

    name: str
    position: str
    old: str
    new: str
    features: Callable[[Alignment, np.ndarray, np.ndarray], FeatureArrays]


_PROTEIN = _Level("protein", "position", "old", "new", protein_features)
_NUCLEOTIDE = _Level("nucleotide", "base", "old_base", "new_base", nucleotide_features)


def annotate_table(
    table: pd.DataFrame,
    source: Path | str,
    protein: Sequence[Path] = (),
    nucleotide: Sequence[Path] = (),
    transcripts: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Every row of `table`: its names, the paper's features, then its other columns.

    The column `not_annotated` says why a row lacks features that the others have.
    """
    transcripts, numbers = transcripts or {}, table.index
    table = table.reset_index(drop=True)  # The ALTs of a VCF's record share a number.
    candidates = missense_changes(table, transcripts, source)
    conflicts = _conflicting(table, candidates, source)
    candidates = candidates.drop(conflicts)
    wanted = set(candidates["transcript"].dropna())
    alignments = {
        level: read_alignments(paths, wanted, nucleotides=level is _NUCLEOTIDE)
        for level, paths in ((_PROTEIN, protein), (_NUCLEOTIDE, nucleotide))
        if paths
    }
    changes = _one_a_row(candidates, set(transcripts.values()), list(alignments.values()))
    scores, rest = _scores(table.drop(columns=NOT_ANNOTATED, errors="ignore"), numbers, str(source))
    computed = [substitution_scores(changes["old"], changes["new"])]
    faults = [
        Faults.plain(CONFLICT, conflicts),
        Faults.plain("not a missense change", table.index.difference(changes.index)),
    ]
    for level, known in alignments.items():
        features, level_faults = _alignment_features(changes, known, level)
        computed.append(features)
        faults += level_faults
    features = scores.assign(**pd.concat(computed, axis=1))
    names = _names(table, changes, source)
    added = [name for name in names if not find_column(table, name, source=source)]
    ordered = [name for name in TABLE_COLUMNS if name in features]
    why = first_faults(faults).reindex(table.index)
    _summarise(why.set_axis(numbers), ordered)
    notes = why["reason"].rename(NOT_ANNOTATED)
    return pd.concat([names[added], notes, features[ordered], rest], axis=1).set_axis(numbers)


def _conflicting(table: pd.DataFrame, changes: pd.DataFrame, source: Path | str) -> pd.Index:
    """The rows in which no base change lies in its residue's codon and has the row's alleles."""
    changes = changes.dropna(subset="base")
    agrees = (changes["base"] + 2) // 3 == changes["position"]
    columns = find_columns(table, _COORDINATES, source)
    if {"ref", "alt"} <= columns.keys():
        ref, alt = (table[columns[part]].astype("str").str.upper() for part in ("ref", "alt"))
        alleles = (ref + ">" + alt)[changes.index]
        named = changes["old_base"] + ">" + changes["new_base"]
        turned = named.str.translate(str.maketrans("ACGT", "TGCA"))
        agrees &= ~alleles.str.fullmatch("[ACGT]>[ACGT]") | (alleles == named) | (alleles == turned)
    return changes.index.difference(changes.index[agrees])


def _scores(
    table: pd.DataFrame, numbers: pd.Index, source: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The paper's scores under its names, and the other columns, with one value for each score."""
    ours = find_features(table, TABLE_COLUMNS, source)
    rest = table.drop(columns=list(ours.values()))
    further = [column for column in rest if is_score(column)]
    cells = with_semicolons(table, [*ours.values(), *further])
    lists = {name: name for name in further if holds(cells[name], f";|{re.escape(TWOFOLD)}")}
    scores = read_features(table.set_axis(numbers), ours | lists, source).set_axis(table.index)
    return scores[list(ours)], rest.assign(**scores[list(lists)])


def _one_a_row(
    candidates: pd.DataFrame, asked: set[str], alignments: list[dict[str, Alignment]]
) -> pd.DataFrame:
    """The transcript that the user asked for, or else the first that is aligned, or the first."""
    transcript = candidates["transcript"]
    rank = 3 * transcript.isin(asked) + sum(transcript.isin(list(known)) for known in alignments)
    ranked = candidates.iloc[np.argsort(-rank.to_numpy(), kind="stable")]
    return ranked[~ranked.index.duplicated()].sort_index()


def _alignment_features(
    changes: pd.DataFrame, alignments: dict[str, Alignment], level: _Level
) -> tuple[pd.DataFrame, list[Faults]]:
    """The features of the changes that fit their alignment, and the faults of the others."""
    transcript = changes["transcript"]
    is_aligned, has_position = transcript.isin(list(alignments)), changes[level.position].notna()
    placed = changes[is_aligned & has_position]
    pieces = []
    for name, rows in placed.groupby("transcript"):
        human = alignments[name].human
        positions = rows[level.position].to_numpy(dtype=int)
        # A whole codon must lie inside the sequence.
        last = len(human) // 3 * 3 if level is _NUCLEOTIDE else len(human)
        fits = (positions >= 1) & (positions <= last)
        fits[fits] = human[positions[fits] - 1] == _letters(rows[level.old])[fits]
        values = level.features(alignments[name], positions[fits], _letters(rows[level.new])[fits])
        pieces.append(pd.DataFrame(values, index=rows.index[fits]))
    features = pd.concat(pieces) if pieces else pd.DataFrame(index=changes.index[:0])
    others = placed["transcript"].drop(features.index)
    unnamed = pd.Series(
        "name it with --transcript GENE=ACCESSION", changes.index[transcript.isna()]
    )
    return features, [
        Faults.plain("no base change, such as c.1208G>A", changes.index[~has_position]),
        Faults.detailed("no transcript", unnamed),
        Faults.detailed(f"no {level.name} alignment", transcript[~is_aligned].dropna()),
        Faults.detailed("reference mismatch", f"not the {level.name} sequence of " + others),
    ]


def _letters(column: pd.Series) -> np.ndarray:
    return np.frombuffer("".join(column).encode(), np.uint8)


def _names(table: pd.DataFrame, changes: pd.DataFrame, source: Path | str) -> pd.DataFrame:
    position = changes["position"].astype(int).astype("str")
    names = changes[["gene", "transcript"]].assign(
        protein_change=changes["old"] + position + changes["new"]
    )
    names = names.reindex(table.index)
    ids = names["gene"] + ":" + names["protein_change"]
    columns = find_columns(table, _COORDINATES, source)
    if len(columns) == len(_COORDINATES):
        chrom, position = (codes(table[columns[part]]) for part in ("chrom", "pos"))
        others = [position, *(table[columns[part]].astype("str") for part in ("ref", "alt"))]
        ids = chrom.str.removeprefix("chr").str.cat(others, sep="_").fillna(ids)
    return pd.concat([ids.rename("id"), names], axis=1)


def annotate(
    source: str | Path | pd.DataFrame,
    output: str | Path | None = None,
    *,
    protein: Files = (),
    nucleotide: Files = (),
    transcripts: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return a table of variants with the paper's features added, where they can be found.

    Args:
        source: ANNOVAR's or dbNSFP's output, or a table of genes and protein changes.
        protein: UCSC's 100-way protein alignments, whole or by exon.
        nucleotide: The same for coding bases.
        transcripts: By gene, the transcript to prefer, and that of rows which name none.

    Example:
        >>> variants = pd.DataFrame({"gene": ["MYH7"], "HGVSp": ["p.Arg403Gln"]})
        >>> cbexp.annotate(variants)[["grantham_score", "blosum62"]].to_numpy(int).tolist()
        [[43, 1]]
    """
    proteins, nucleotides = _paths(protein), _paths(nucleotide)
    source = source if isinstance(source, pd.DataFrame) else Path(source)
    name = source if isinstance(source, Path) else IN_MEMORY
    inputs = [*proteins, *nucleotides, *([source] if isinstance(source, Path) else [])]
    if output is not None:
        check_output(Path(output), inputs)
    from_vcf = isinstance(source, Path) and is_vcf(source)
    table = annovar_table(source) if from_vcf else read_table(source, CHANGE_HEADINGS)
    if table.empty:
        raise InputError(f"{name} has no variants.")
    chosen = {gene.upper(): unversioned(each) for gene, each in (transcripts or {}).items()}
    annotated = annotate_table(table, name, proteins, nucleotides, chosen)
    if output is not None:
        write_table(annotated, Path(output), inputs)
    return annotated.reset_index(drop=True)


def _paths(files: Files) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]


def _summarise(faults: pd.DataFrame, columns: list[str]) -> None:
    absent = [name for name in TABLE_COLUMNS if name not in columns]
    logger.info(
        "%s of %s rows are annotated, with %d of the paper's %d columns.",
        f"{faults['reason'].isna().sum():,}",
        f"{len(faults):,}",
        len(columns),
        len(TABLE_COLUMNS),
    )
    for _, alike in faults.groupby("kind")["reason"]:
        logger.warning(
            "%s rows could not be annotated, such as row %s: %s.",
            len(alike),
            alike.index[0],
            alike.iloc[0],
        )
    if absent:
        logger.info("These columns of the paper's could not be built: %s.", listing(absent))

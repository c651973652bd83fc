"""Results as a new VCF without samples: of an input that was none, and of an export."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain
from pathlib import Path

import pandas as pd

from cbexp.errors import ConfigError
from cbexp.studies.variants.inputs.builds import BUILDS, GRCH37, GRCH38
from cbexp.studies.variants.inputs.vcf import FIXED
from cbexp.studies.variants.vcf.index import write_indexed
from cbexp.studies.variants.vcf.info import FILE_FORMAT, Piece, allele_fields, definitions, info_of
from cbexp.studies.variants.vcf.keys import Keys, VcfModel
from cbexp.studies.variants.vcf.output import vcf_output

_CONTIGS = [*map(str, range(1, 23)), "X", "Y", "MT"]
_CONTIG_PREFIXES = {GRCH37: "", GRCH38: "chr"}
"""As each build's usual reference names its contigs."""
_EXPORTED = ["score", "call", "note", "in_training"]


def write_sites(
    pieces: Iterator[Piece], models: Sequence[VcfModel], build: str | None, path: Path
) -> None:
    """Each result becomes a record. The default `build` is one on which all rows are known."""
    first, stems = next(pieces), Keys.of([], models).stems
    placed = [name for name in BUILDS if _places(first, name).notna().all()]
    build = build or [*placed, GRCH37][0]
    with vcf_output(path) as output:
        output.write_lines(_header(build, _CONTIGS, definitions(first, stems, models)))
        for piece in chain([first], pieces):
            output.write_lines(_records(piece, stems, build))


def write_score_vcfs(results: pd.DataFrame, models: Sequence[VcfModel], folder: Path) -> None:
    """An indexed VCF on each build, of the variants that have a score in `predict`'s table."""
    scored = results[results["score"].notna()]
    variants = scored.drop_duplicates("row").set_index("row")
    by_model = (scored[scored["model"] == model.label].set_index("row") for model in models)
    piece = [own[_EXPORTED].reindex(variants.index).reset_index() for own in by_model]
    stems = Keys.of([], models).stems
    ours = list(definitions(piece, stems, models))
    fields = allele_fields([own.assign(reason=None) for own in piece], stems)
    infos = [info_of([each]) for each in fields]
    for build, prefix in _CONTIG_PREFIXES.items():
        placed = zip(variants[build.lower()].fillna("").tolist(), infos, strict=True)
        sites = [(*place.rsplit("-", 3), info) for place, info in placed if place]
        sites.sort(key=lambda site: (_CONTIGS.index(site[0]), int(site[1]), site[3]))
        header = _header(build, dict.fromkeys(prefix + site[0] for site in sites), ours)
        records = [_record(prefix + chrom, *rest) for chrom, *rest in sites]
        write_indexed(header, records, folder / f"scores.{build}.vcf.gz")


def _record(chrom: str, position: str, ref: str, alt: str, info: str) -> str:
    return "\t".join([chrom, position, ".", ref, alt, ".", ".", info])


def _header(build: str, contigs: Iterable[str], ours: Iterable[str]) -> list[str]:
    listed = (f"##contig=<ID={name}>" for name in contigs)
    return [FILE_FORMAT, f"##reference={build}", *listed, *ours, "#" + "\t".join(FIXED)]


def _places(piece: Piece, build: str) -> pd.Series:
    unknown = pd.Series(index=piece[0].index, dtype="str")
    return reduce(pd.Series.fillna, (results.get(build.lower(), unknown) for results in piece))


def _records(piece: Piece, stems: Sequence[str], build: str) -> Iterator[str]:
    places = _places(piece, build)
    if places.isna().any():
        raise ConfigError(
            f"Row {piece[0]['row'][places.isna()].iloc[0]} has no known place on {build}, so a "
            "VCF cannot hold every row. Write a table, such as .csv."
        )
    for place, fields in zip(places.tolist(), allele_fields(piece, stems), strict=True):
        chrom, position, ref, alt = place.rsplit("-", 3)
        yield _record(chrom, position, ref, alt, info_of([fields]))

"""The coding transcripts of some genes in a GTF or GFF3 file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from gffutils.feature import Feature, feature_from_line

from cbexp.errors import InputError
from cbexp.files.text import read_lines
from cbexp.studies.variants.genes import unversioned
from cbexp.studies.variants.inputs.builds import (
    CHROMOSOMES,
    GRCH37,
    GRCH38,
    named_build,
    read_chromosome,
)

_CODING = ("CDS", "stop_codon")
_KINDS = (*_CODING, "gene", "mRNA", "transcript")
_SYMBOL_KEYS = ("gene_name", "gene", "gene_id")
# GENCODE's files for GRCh37 name GRCh38 too, as the build that they were made from.
_LIFTED = re.compile(r"lift37|mapped to GRCh37")


@dataclass
class Annotated:
    """A transcript as one file gives it. Its `spans` are those of its coding lines."""

    gene: str
    accessions: list[str]
    contig: str
    strand: int
    tags: list[str]
    differs_from_genome: bool
    has_stop_codon: bool = False
    spans: list[tuple[int, int]] = field(default_factory=list)
    stop_codon: list[int] = field(default_factory=list)

    @property
    def chromosome(self) -> str:
        return read_chromosome(self.contig)[0]

    def add(self, coding: Feature) -> None:
        """GFF3 counts the stop codon as CDS. GTF gives it a line of its own, if any."""
        self.spans.append((coding.start, coding.end))
        self.accessions += _accessions(coding)
        if coding.featuretype == "stop_codon":
            self.stop_codon += [coding.start, coding.end]
        self.has_stop_codon |= bool(self.stop_codon) or "Parent" in coding.attributes

    def ends_at_its_stop_codon(self) -> bool:
        """Where no line marks the stop codon, nothing speaks against it."""
        low, high = self.readings()[0][-1]
        return not self.stop_codon or (high if self.strand > 0 else low) in self.stop_codon

    def is_among(self, accessions: Collection[str]) -> bool:
        return unversioned(self.accessions[0]) in map(unversioned, accessions)

    def readings(self) -> list[list[list[int]]]:
        """Its coding exons. Where they may lack the stop codon, also the same with it."""
        exons: list[list[int]] = []
        for low, high in sorted(self.spans):
            if exons and low <= exons[-1][1] + 1:
                exons[-1][1] = max(high, exons[-1][1])
            else:
                exons.append([low, high])
        *first, (low, high) = exons = exons[:: self.strand]
        longer = [*first, [low, high + 3] if self.strand > 0 else [low - 3, high]]
        return [exons] if self.has_stop_codon else [exons, longer]


def read_annotation(path: Path, symbols: Collection[str]) -> dict[str, list[Annotated]]:
    """The coding transcripts of these genes, on the ordinary chromosomes."""
    if all(map(_is_header, read_lines(path))):
        raise InputError(f"{path} is empty, or has only a header.")
    features = list(_features_of(path, symbols))
    genes = {each.id: _symbol(each) for each in features if each.featuretype == "gene"}
    transcripts: dict[tuple[str, str], Annotated] = {}
    # A GTF need have no line for a transcript, as each of its lines names one.
    for each in sorted(features, key=lambda each: each.featuretype in _CODING):
        is_coding = each.featuretype in _CODING
        gene = _symbol(each) or genes.get(_value(each, "Parent"), "")
        keys = each.attributes.get("Parent" if is_coding else "ID") or _accessions(each)[:1]
        for key in keys if each.featuretype != "gene" else ():
            if (each.seqid, key) not in transcripts:
                tags = [tag.replace(" ", "_") for tag in each.attributes.get("tag", ())]
                strand, differs = -1 if each.strand == "-" else 1, "exception" in each.attributes
                accessions = _accessions(each) or [key]
                found = Annotated(gene, accessions, each.seqid, strand, tags, differs)
                transcripts[each.seqid, key] = found
            if is_coding:
                transcripts[each.seqid, key].add(each)
    by_gene = defaultdict(list)
    for transcript in transcripts.values():
        if transcript.spans and transcript.chromosome in CHROMOSOMES:
            by_gene[transcript.gene].append(transcript)
    return dict(by_gene)


def _features_of(path: Path, symbols: Collection[str]) -> Iterator[Feature]:
    """The genes' lines. A genome's annotation has millions, so only those are parsed.

    In GFF3 a line may name just its parent, so the file is read again for each further generation.
    """
    words, seen = set(symbols), set()
    while words:
        parents = set()
        for number, line in _lines_with(path, words):
            if number in seen:
                continue
            feature = _parsed(line, f"{path}, row {number}")
            if _symbol(feature) in symbols or words & set(feature.attributes.get("Parent", ())):
                seen.add(number)
                feature.id = _value(feature, "ID")
                if feature.id and feature.featuretype not in _CODING:
                    parents.add(feature.id)
                yield feature
        words = parents


def _lines_with(path: Path, words: Collection[str]) -> Iterator[tuple[int, str]]:
    upper = [word.upper() for word in words]
    # DES also begins "description", and parsing such lines would take most of the time.
    ending = re.compile("|".join(rf"{re.escape(word)}(?![A-Z0-9])" for word in upper))
    for number, line in enumerate(takewhile(_is_annotation, read_lines(path)), 1):
        columns = line.split("\t", 3)
        if _is_header(line):
            continue
        if len(columns) < 4:
            raise InputError(
                f"{path}, row {number}: GTF and GFF3 have nine columns, split by tabs."
            )
        rest = columns[3].upper() if columns[2] in _KINDS else ""
        if any(map(rest.__contains__, upper)) and ending.search(rest):
            yield number, line


def _is_header(line: str) -> bool:
    return line.startswith("#") or not line.strip()


def _is_annotation(line: str) -> bool:
    return not line.startswith("##FASTA")


def _parsed(line: str, place: str) -> Feature:
    columns = line.rstrip().split("\t")
    if len(columns) != 9 or not (columns[3].isdigit() and columns[4].isdigit()):
        raise InputError(f"{place}: it needs nine columns, with positions in the fourth and fifth.")
    if int(columns[3]) > int(columns[4]) or columns[6] not in ("+", "-"):
        raise InputError(f"{place}: its start must not exceed its end, and its strand is + or -.")
    return feature_from_line(line.rstrip())


def _value(feature: Feature, *keys: str) -> str:
    return next((value for key in keys for value in feature.attributes.get(key, ())), "")


def _symbol(feature: Feature) -> str:
    if feature.featuretype == "gene":
        return _value(feature, "Name", *_SYMBOL_KEYS).upper()
    return _value(feature, *_SYMBOL_KEYS).upper()


def _accessions(feature: Feature) -> list[str]:
    """The transcript's, the protein's and the gene's, as far as this line has them."""
    transcript, gene = _value(feature, "transcript_id"), _value(feature, "gene_id")
    if version := transcript and _value(feature, "transcript_version", "version"):
        transcript = f"{unversioned(transcript)}.{version}"
    further = [_value(feature, "protein_id"), gene if gene.startswith("ENSG") else ""]
    return [name for name in (transcript, *further) if name]


def build_of(path: Path, by_gene: Mapping[str, list[Annotated]]) -> str:
    header = "".join(takewhile(_is_header, read_lines(path)))
    clues = [read_chromosome(each.contig)[1] for gene in by_gene.values() for each in gene]
    for text in (header, path.name):
        clues.append(GRCH37 if _LIFTED.search(text) else named_build(text))
    if build := next(filter(None, clues), None):
        return build
    raise InputError(
        f"{path} does not show its genome build. Give --build {GRCH37} or --build {GRCH38}."
    )

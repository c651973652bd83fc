"""Read UCSC's 100-way alignments of coding sequences, whole or by exon."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.files.text import read_lines
from cbexp.studies.variants.genes import VERSION

HUMAN = ("hg19", "hg38")
_CLADES = {
    "primate": ("panTro gorGor ponAbe nomLeu rheMac macFas papHam chlSab calJac saiBol otoGar"),
    "euar": (
        "tupChi speTri jacJac micOch criGri mesAur mm rn hetGla cavPor chiLan octDeg oryCun ochPri"
    ),
    "laur": (
        "susScr vicPac camFer turTru orcOrc panHod bosTau oviAri capHir equCab cerSim felCat "
        "canFam musFur ailMel odoRosDiv lepWed pteAle pteVam myoDav myoLuc eptFus eriEur sorAra "
        "conCri"
    ),
    "afro": ("loxAfr eleEdw triMan chrAsi echTel oryAfe"),
    "mam": ("dasNov monDom sarHar macEug ornAna"),
    "aves": (
        "falChe falPer ficAlb zonAlb geoFor taeGut pseHum melUnd amaVit araMac colLiv anaPla "
        "galGal melGal"
    ),
    "sarc": ("allMis cheMyd chrPic pelSin apaSpi anoCar xenTro latCha"),
    "fish": (
        "tetNig fr takFla oreNil neoBri hapBur mayZeb punNye oryLat xipMac gasAcu gadMor danRer "
        "astMex lepOcu petMar"
    ),
}
CLADE_OF = {species: clade for clade, members in _CLADES.items() for species in members.split()}
SPECIES = tuple(CLADE_OF)
"""All but human, without the assembly's number."""

GAP = ord("-")
# Name and assembly, then for an exon its number and the count of exons.
_HEADER = re.compile(
    r">\s*(?P<title>(?P<name>\S{1,200})_(?P<assembly>[A-Za-z]{1,20}[0-9]{1,9})"
    r"(?:_(?P<exon>[1-9][0-9]{0,3})_(?P<exons>[1-9][0-9]{0,3}))?)(?:\s|$)"
)
_NO_LETTER = re.compile(r"[^A-Z*-]")

Pieces = dict[int, dict[str, str]]
"""For each exon, each assembly's sequence. A whole gene is one exon."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """One transcript, as letter codes in human's coordinates.

    Attributes:
        orthologs: A row for each species whose sequence is present and not all gaps.
        species: Those species' places in `SPECIES`.
    """

    human: np.ndarray
    orthologs: np.ndarray
    species: np.ndarray


def unversioned(transcript: str) -> str:
    return re.sub(VERSION, "", transcript).upper()


def read_alignments(
    paths: Iterable[Path], wanted: set[str], *, nucleotides: bool
) -> dict[str, Alignment]:
    """The `wanted` transcripts, by unversioned name. A genome-wide file costs no more memory."""
    alignments = {}
    for path in paths:
        for name, pieces in _read_pieces(path, wanted).items():
            alignments[name] = _assemble(pieces, f"{path}, {name}")
            is_dna = np.isin(alignments[name].human, list(b"ACGTN")).all()
            if is_dna != nucleotides:
                kind = "nucleotide" if is_dna else "protein"
                raise InputError(f"{path} is a {kind} alignment. Give it with --{kind}.")
    return alignments


def _records(path: Path, wanted: set[str]) -> Iterator[tuple[int, re.Match[str], str]]:
    """Each wanted sequence's line number, header and letters. No other is held in memory."""
    start, header, letters = 0, None, io.StringIO()
    for number, line in enumerate(read_lines(path), 1):
        if line.startswith(">"):
            if header:
                yield start, header, letters.getvalue()
            start, header = number, _wanted_header(line, wanted, path, number)
            letters = io.StringIO()
        elif header:
            letters.write("".join(line.split()).upper())
            if letters.tell() > limits.MAX_SEQUENCE:
                raise InputError(
                    f"{path}, row {start}: over the limit of {limits.MAX_SEQUENCE:,} letters."
                )
        elif not start and line.strip():
            break
    if not start:
        raise InputError(f"{path} is not FASTA. Export 'CDS FASTA alignment' from UCSC's tables.")
    if header:
        yield start, header, letters.getvalue()


def _wanted_header(line: str, wanted: set[str], path: Path, number: int) -> re.Match[str] | None:
    header = _HEADER.match(line)
    if not header:
        raise InputError(
            f"{path}, row {number}: '{line[1:60].strip()}' is not named TRANSCRIPT_ASSEMBLY, with "
            "_EXON_EXONS after it for an exon, as UCSC names its sequences."
        )
    return header if unversioned(header["name"]) in wanted else None


def _read_pieces(path: Path, wanted: set[str]) -> dict[str, Pieces]:
    transcripts: dict[str, Pieces] = defaultdict(lambda: defaultdict(dict))
    for number, header, sequence in _records(path, wanted):
        place = f"{path}, row {number}: {header['title']}"
        if stray := _NO_LETTER.search(sequence):
            raise InputError(f"{place} holds '{stray[0]}', which is neither a letter nor a gap.")
        assembly = "human" if header["assembly"] in HUMAN else header["assembly"]
        # A later assembly of a species stands for the one that the paper used.
        species = assembly.rstrip("0123456789")
        if species != "human" and species not in SPECIES:
            raise InputError(
                f"{path}, row {number}: {assembly} is not among the 100-way alignment's species."
            )
        pieces = transcripts[unversioned(header["name"])]
        if pieces[int(header["exon"] or 1)].setdefault(species, sequence) != sequence:
            raise InputError(f"{place} occurs twice, with different letters.")
        pieces.setdefault(int(header["exons"] or 1), {})
    return transcripts


def _assemble(pieces: Pieces, place: str) -> Alignment:
    """Join the exons. A species that lacks one has gaps there."""
    exons = []
    for number in range(1, max(pieces) + 1):
        sequences = pieces[number]
        if "human" not in sequences:
            part = f" for exon {number}" if max(pieces) > 1 else ""
            raise InputError(f"{place} has no human sequence (hg19 or hg38){part}.")
        length = len(sequences["human"])
        for species, sequence in sequences.items():
            if len(sequence) != length:
                raise InputError(f"{place}: {species} is not aligned to human's {length} letters.")
        rows = "".join(sequences.get(species, "-" * length) for species in ("human", *SPECIES))
        exons.append(np.frombuffer(rows.encode(), np.uint8).reshape(1 + len(SPECIES), length))
    letters = np.hstack(exons)
    letters = letters[:, letters[0] != GAP]
    if not letters.size:
        raise InputError(f"{place}: its human sequence has no letters.")
    present = np.flatnonzero((letters[1:] != GAP).any(axis=1))
    return Alignment(letters[0], letters[1:][present], present)

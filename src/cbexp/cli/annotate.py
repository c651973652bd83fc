"""`cbexp annotate`."""

from __future__ import annotations

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, help="ANNOVAR or dbNSFP output, or a table of gene and protein_change"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a .csv, .tsv, .xlsx or .parquet file"
    )
    for kind in ("protein", "nucleotide"):
        parser.add_argument(
            f"--{kind}",
            type=Path,
            action="append",
            default=[],
            metavar="FASTA",
            help=f"UCSC's 100-way {kind} alignment, whole-gene or by exon; may be repeated",
        )
    parser.add_argument(
        "--transcript",
        type=_gene_and_transcript,
        action="append",
        default=[],
        metavar="GENE=ACCESSION",
        help="the transcript to prefer for a gene, and that of rows which name none",
    )


def main(arguments: argparse.Namespace) -> int:
    from cbexp.workflows.annotate import annotate

    annotate(
        arguments.file,
        arguments.output,
        protein=arguments.protein,
        nucleotide=arguments.nucleotide,
        transcripts=dict(arguments.transcript),
    )
    print(arguments.output)
    return 0


def _gene_and_transcript(text: str) -> tuple[str, str]:
    gene, _, transcript = text.partition("=")
    if not (gene and transcript):
        raise argparse.ArgumentTypeError(f"write it as RYR2=ENST00000366574, not '{text}'")
    return gene, transcript

"""The study's commands, and its options of `predict`. Libraries load only when one runs."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path
from typing import Any

from cbexp.cli.output import add_format, print_result
from cbexp.errors import ConfigError
from cbexp.studies.base import Command, Option

logger = logging.getLogger(__name__)


def _reproduce_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="also save a page, and every table and figure"
    )
    add_format(parser)


def _reproduce(arguments: argparse.Namespace) -> int:
    from cbexp.studies.variants.reproduction.reproduce import PAGE, reproduce
    from cbexp.studies.variants.reproduction.views import summary_views, unexplained

    checks = reproduce(arguments.output)
    print_result(checks, summary_views(checks), arguments.format)
    if arguments.output:
        logger.info("To see each figure beside the paper's, open %s", Path(arguments.output, PAGE))
    return int(len(unexplained(checks)) > 0)


def _cohort_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("analysis", choices=("odds-ratios", "survival"))
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a table with one row for each variant (odds-ratios) or each patient (survival)",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="also save a page, tables and figures"
    )
    add_format(parser)
    calls = parser.add_argument_group("calls (default: the column call, or else score)")
    calls.add_argument("--score", metavar="COLUMN", help="any model's scores, high if pathogenic")
    calls.add_argument("--low", type=float, help="benign at or below this (default: 0.1)")
    calls.add_argument("--high", type=float, help="disease-causing at or above (default: 0.9)")
    odds = parser.add_argument_group("odds-ratios")
    odds.add_argument("--cases", type=int, metavar="N", help="patients sequenced")
    odds.add_argument("--controls", type=int, metavar="N", help="controls sequenced")
    survival = parser.add_argument_group("survival")
    survival.add_argument("--time", metavar="COLUMN", help="default: time, or else age")
    survival.add_argument("--event", metavar="COLUMN", help="1 for an event (default: event)")
    survival.add_argument(
        "--by",
        type=float,
        help="the time at which the risk is reported (default: 60, or the median time if 60 is "
        "outside the patients' times)",
    )


def _cohort(arguments: argparse.Namespace) -> int:
    is_survival = arguments.analysis == "survival"
    if not is_survival and None in (arguments.cases, arguments.controls):
        raise ConfigError(
            "odds-ratios needs the numbers of people sequenced: --cases N --controls N."
        )
    from cbexp.studies.variants.clinical.cohort import cohort_odds_ratios, cohort_survival

    own = ("time", "event", "by") if is_survival else ("cases", "controls")
    options = {name: getattr(arguments, name) for name in (*own, "score", "low", "high", "output")}
    analysis = (cohort_survival if is_survival else cohort_odds_ratios)(arguments.file, **options)
    print_result(analysis.table, analysis.views, arguments.format)
    return 0


def _annotate_arguments(parser: argparse.ArgumentParser) -> None:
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
    _add_transcript(
        parser, "the transcript to prefer for a gene; it is also assumed for rows that name none"
    )


def _add_transcript(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--transcript",
        type=_gene_and_transcript,
        action="append",
        default=[],
        metavar="GENE=ACCESSION",
        help=meaning,
    )


def _annotate(arguments: argparse.Namespace) -> int:
    from cbexp.studies.variants.annotation.annotate import annotate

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


def _genes_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("add", "list"))
    parser.add_argument("genes", nargs="*", metavar="GENE")
    add_format(parser)
    _add_transcript(parser, "the transcript to add, in place of MANE Select")
    files = parser.add_argument_group("your own files, in place of Ensembl")
    repeated: dict[str, Any] = {"action": "append", "default": [], "metavar": "FILE", "type": Path}
    files.add_argument("--gtf", **repeated, help="GTF or GFF3; repeat it for the other build")
    files.add_argument(
        "--fasta",
        **repeated,
        help="coding sequences, mRNAs or a genome; one, or one for each --gtf",
    )
    files.add_argument(
        "--build",
        action="append",
        default=[],
        help="the genome build of each --gtf, if the files do not show it",
    )


def _genes(arguments: argparse.Namespace) -> int:
    from cbexp.report.views import View
    from cbexp.studies.variants.transcripts.store import add_genes, gene_table

    genes = list(dict.fromkeys(" ".join(arguments.genes).upper().replace(",", " ").split()))
    if arguments.action == "add":
        files = (arguments.gtf, arguments.fasta, arguments.build)
        add_genes(genes, dict(arguments.transcript), *files)
    table = gene_table(genes)
    shown = table.rename(columns=lambda name: name.replace("_", " "))
    print_result(table, [View("Genes", shown)], arguments.format)
    return 0


def _data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", choices=["fetch"], help="download and check the CardioBoost authors' files"
    )
    parser.add_argument(
        "source", nargs="?", choices=["clinvar"], help="download ClinVar's current release instead"
    )


def _data(arguments: argparse.Namespace) -> int:
    from cbexp.studies.variants.sources.download import fetch_data

    if arguments.source is None:
        print(fetch_data())
        return 0
    from cbexp.studies.variants.sources.clinvar_labels import fetch_release, release_date

    print(path := fetch_release())
    logger.info(
        "This is ClinVar's release of %s. Train on it with grouping.clinvar=current.",
        release_date(path),
    )
    return 0


def _columns_by_role(words: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for word in words:
        role, _, name = map(str.strip, word.partition("="))
        if not (role and name):
            raise ConfigError(f"--column takes ROLE=NAME, such as hgvs_c=cDNA, got {word!r}.")
        if columns.setdefault(role, name) != name:
            raise ConfigError(f"--column gives {role} two columns: {columns[role]} and {name}.")
    return columns


PREDICT_OPTIONS = {
    "build": Option(
        "--build", "the genome build, GRCh37 or GRCh38, if neither the header nor the rows show it"
    ),
    "transcript": Option(
        "--transcript", "how TNNT2 and SCN5A names without a transcript are numbered: paper or mane"
    ),
    "gene": Option("--gene", "the gene to assume for rows that name none", "SYMBOL"),
    "columns": Option(
        "--column",
        "which of your columns holds what, such as hgvs_c=cDNA; may be repeated",
        "ROLE=NAME",
        _columns_by_role,
    ),
    "scored_only": Option(
        "--scored-only",
        "leave out rows outside the model's genes; uses a VCF's index if it has one",
        takes_value=False,
    ),
}
CLINVAR_OPTIONS = {
    "stars": Option(
        "--stars", "use only ClinVar records with at least this many review stars (default: 1)", "N"
    ),
    "condition": Option(
        "--condition",
        "use a pathogenic record only if its condition has this word; 'any' takes all; may be "
        "repeated (default: the model's diseases)",
        "WORD",
        list,
    ),
}
SCORE_OPTIONS = {
    "score_file": Option(
        "--score-file", "further scores to compare with, such as AlphaMissense's own file", "FILE"
    ),
}
COMMANDS = {
    "reproduce": Command(
        "recompute the CardioBoost paper, and check each printed figure",
        _reproduce_arguments,
        _reproduce,
    ),
    "cohort": Command(
        "odds ratios or survival by call, in your own cohort", _cohort_arguments, _cohort
    ),
    "annotate": Command(
        "build the paper's features from your own annotations", _annotate_arguments, _annotate
    ),
    "genes": Command(
        "add a gene's transcript, so that you can train on the gene, or list the added genes",
        _genes_arguments,
        _genes,
    ),
    "data": Command("download the published data", _data_arguments, _data, resumes=True),
}

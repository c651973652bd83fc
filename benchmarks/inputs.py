"""Seeded inputs of any size, written into the working directory."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.SeqUtils import IUPACData
from scipy.special import expit

from cbexp.files import bgzf
from cbexp.studies.variants.annotation.alignments import SPECIES
from cbexp.studies.variants.sources.catalogue import catalogue

RESIDUES = np.array(list(IUPACData.protein_letters))
PROTEIN_LENGTH = 1000


def labelled_table(n_rows: int, n_columns: int, seed: int = 0) -> pd.DataFrame:
    """Ten columns and one product carry the signal."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, n_columns)).astype(np.float32)
    margin = values[:, :10].sum(axis=1) / 2 + values[:, 10] * values[:, 11]
    labels = (rng.random(n_rows) < expit(margin)).astype(int)
    return pd.DataFrame(values).add_prefix("x").assign(label=labels)


def mixed_table(n_rows: int, n_columns: int, seed: int = 0) -> pd.DataFrame:
    """A fifth of the columns are categories, a tenth are whole numbers, and a tenth have gaps."""
    table, rng = labelled_table(n_rows, n_columns, seed), np.random.default_rng(seed)
    columns = dict(table.items())
    for first in range(20, n_columns - 3, 10):
        grade, flag, count, gappy = table.columns[first : first + 4]
        columns[grade] = pd.Series(rng.choice(["low", "middle", "high"], n_rows))
        columns[flag] = pd.Series(rng.choice(["yes", "no"], n_rows))
        columns[count] = pd.Series(rng.poisson(20, n_rows))
        columns[gappy] = table[gappy].mask(rng.random(n_rows) < 0.1)
    return pd.DataFrame(columns)


def saved(table: pd.DataFrame, name: str) -> Path:
    path = Path(name).resolve()
    if path.suffix == ".parquet":
        table.to_parquet(path)
    else:
        table.to_csv(path, index=False)
    return path


def variant_names(count: int) -> list[str]:
    variants = catalogue("arrhythmia").query("gene == 'KCNQ1'").sample(count, random_state=0)
    return ("KCNQ1:" + variants["HGVSc"].str.rpartition(":")[2]).tolist()


def described_variants(count: int) -> pd.DataFrame:
    variants = catalogue("arrhythmia").sample(count, random_state=0)
    return variants[["CHROM", "POS", "REF", "ALT", "gene", "HGVSc", "HGVSp"]]


def labelled_variants(count: int) -> pd.DataFrame:
    """The labels are drawn by the paper's scores."""
    variants = described_variants(count)
    scores = catalogue("arrhythmia")["published_score"][variants.index]
    is_pathogenic = np.random.default_rng(0).random(count) < scores
    return variants.assign(label=np.where(is_pathogenic, "Pathogenic", "Benign"))


def clinvar_release(megabytes: int) -> Path:
    """Only its header and its size are like ClinVar's."""
    header = "##fileDate=2026-01-01\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    numbers = np.random.default_rng(0).integers(1, 10**8, 100_000)
    block = bgzf.compress("".join(f"1\t{n}\t.\tA\tG\t.\t.\t.\n" for n in numbers).encode())
    records = block * int(0.95 * megabytes * 2**20 / len(block))
    path = Path("clinvar.vcf.gz").resolve()
    path.write_bytes(bgzf.compress(header.encode()) + records + bgzf.END)
    return path


def annotation(n_genes: int) -> tuple[Path, Path]:
    """A GTF and its coding sequences. Each gene has five transcripts of ten exons."""
    gtf, fasta = Path("genes.GRCh38.gtf").resolve(), Path("genes.fa").resolve()
    bases = textwrap.fill("ATG" + "GCT" * 498 + "TAA", 60)
    with gtf.open("w", encoding="utf-8") as lines, fasta.open("w", encoding="utf-8") as sequences:
        for number in range(5 * n_genes):
            gene, transcript = number // 5, f"ENST{number:011}"
            tag = "basic" if number % 5 else "MANE_Select"
            about = (
                f'gene_id "ENSG{gene:011}"; transcript_id "{transcript}"; gene_name "GENE{gene}"; '
                f'gene_biotype "protein_coding"; transcript_biotype "protein_coding"; tag "{tag}";'
            )
            lines.writelines(
                f"{gene % 22 + 1}\tmade\t{kind}\t{start}\t{start + 149}\t.\t+\t0\t{about}\n"
                for start in range(5000 * gene + 1, 5000 * gene + 4000, 400)
                for kind in ("exon", "CDS")
            )
            sequences.write(f">{transcript}\n{bases}\n")
    return gtf, fasta


def genome(records: int, cardiac_records: int) -> Path:
    """A VCF of evenly spaced variants on chromosome 4, and a few that a model scores."""
    cardiac = catalogue("arrhythmia").sample(cardiac_records, random_state=0).sort_index()
    line = "{}\t{}\t.\t{}\t{}\t50\tPASS\tDP=31;AF=0.5\tGT:DP\t0/1:31\n".format
    path = Path("genome.vcf").resolve()
    with path.open("w", encoding="utf-8") as file:
        file.write("##fileformat=VCFv4.2\n##reference=GRCh37\n")
        file.write("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tP1\n")
        file.writelines(line(4, 30 * at, "A", "G") for at in range(1, records - len(cardiac) + 1))
        file.writelines(line(*row) for row in cardiac[["CHROM", "POS", "REF", "ALT"]].to_numpy())
    return path


def carriers(n_variants: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    scores = rng.beta(0.5, 0.5, n_variants)
    return pd.DataFrame(
        {
            "gene": [f"GENE{number}" for number in rng.integers(10, size=n_variants)],
            "score": scores,
            "cases": rng.poisson(2 * scores),
            "controls": rng.poisson(2 - scores),
        }
    )


def follow_up(n_patients: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    scores = rng.beta(0.5, 0.5, n_patients)
    onset, last_seen = (
        rng.weibull(3, n_patients) * (90 - 30 * scores),
        rng.uniform(20, 90, n_patients),
    )
    age, event = np.minimum(onset, last_seen).round(2), (onset < last_seen).astype(int)
    return pd.DataFrame({"score": scores, "age": age, "event": event})


def aligned_changes(n_genes: int) -> tuple[Path, Path]:
    """A change at each residue of each gene, and the genes' 100-way protein alignment."""
    rng = np.random.default_rng(0)
    changes, alignment = [], Path("proteins.fa").resolve()
    with alignment.open("w", encoding="utf-8") as file:
        for gene in range(n_genes):
            human, other = rng.integers([[0], [1]], len(RESIDUES), (2, PROTEIN_LENGTH))
            before, after = RESIDUES[human], RESIDUES[(human + other) % len(RESIDUES)]
            for place, assembly in enumerate(["hg19", *(f"{name}1" for name in SPECIES)]):
                sequence = np.where(rng.random(PROTEIN_LENGTH) < place / 200, after, before)
                file.write(f">NM_{gene}.1_{assembly} {PROTEIN_LENGTH}\n{''.join(sequence)}\n")
            changes += [
                (f"GENE{gene}", f"NM_{gene}.1", f"{ref}{position}{alt}")
                for position, (ref, alt) in enumerate(zip(before, after, strict=True), start=1)
            ]
    table = pd.DataFrame(changes, columns=["gene", "transcript", "protein_change"])
    return saved(table, "changes.csv"), alignment

"""Annotating large VCFs, beside `bcftools annotate` with the same model's export.

Needs `bcftools` on the PATH. Times are CPU seconds of a new process, with its start-up.
"""

import argparse
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from jobs import CBEXP, command, scratch_folder

from cbexp.files import bgzf, limits
from cbexp.studies.variants.sources.catalogue import catalogue

CARDIAC_RECORDS = 1000
CHROMOSOME_LENGTH = 160_000_000
HEADER = """##fileformat=VCFv4.2
##reference=GRCh37
##INFO=<ID=AC,Number=A,Type=Integer,Description="Allele count">
##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">
##INFO=<ID=MQ,Number=1,Type=Float,Description="Mapping quality">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">
##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="Genotype quality">
"""
PREDICT = [*CBEXP, "predict", "--model", "arrhythmia"]
ANNOTATE = [
    "bcftools",
    "annotate",
    "-a",
    "export/scores.GRCh37.vcf.gz",
    "-c",
    "CBEXP_SCORE,CBEXP_CALL",
]
PARTS = ("genome", "table", "cohort", "cohort-depths")


def sites(records: int, rng: np.random.Generator) -> Iterator[tuple[int, int, str, str]]:
    """Sorted, at random over 22 chromosomes, with some that the model scores."""
    cardiac = catalogue("arrhythmia").sample(CARDIAC_RECORDS, random_state=0)
    changes = [(ref, alt) for ref in "ACGT" for alt in [*"ACGT", f"{ref}TG"] if alt != ref]
    for chrom, count in enumerate(rng.multinomial(records - len(cardiac), [1 / 22] * 22), 1):
        drawn = rng.integers([[1], [0]], [[CHROMOSOME_LENGTH], [len(changes)]], (2, count))
        rows = [(position, *changes[change]) for position, change in drawn.T.tolist()]
        own = cardiac.loc[cardiac["CHROM"] == str(chrom), ["POS", "REF", "ALT"]]
        for row in sorted([*rows, *own.itertuples(index=False, name=None)]):
            yield chrom, *row


def lines(records: int, samples: int, with_depths: bool) -> Iterator[str]:
    rng = np.random.default_rng(0)
    names = "\t".join(f"P{number}" for number in range(samples))
    yield HEADER + "".join(f"##contig=<ID={chrom}>\n" for chrom in range(1, 23))
    yield f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n"
    extras = [f":{dp}:{gq}" for dp in range(15, 45) for gq in (30, 45, 60, 75, 99, 99)]
    extras, keys = (extras, "GT:DP:GQ") if with_depths else ([""], "GT")
    cells = np.array([[gt + each for each in extras] for gt in ("0/0", "0/1", "1/1")], dtype=object)
    for at, (chrom, position, ref, alt) in enumerate(sites(records, rng)):
        if at % 1000 == 0:
            # In a cohort most variants are rare. One person's file lists only what they carry.
            copies = rng.binomial(2, rng.beta(0.2, 2, (1000, 1)), (1000, samples))
            copies[:, 0] = rng.integers(1, 3, 1000)
            calls = cells[copies, rng.integers(len(extras), size=copies.shape)].tolist()
            counts, numbers = copies.sum(axis=1).tolist(), rng.random((1000, 3)).tolist()
        quality, depth, mapping = numbers[at % 1000]
        info = f"AC={counts[at % 1000]};DP={int(depth * 60 * samples)};MQ={40 + 20 * mapping:.1f}"
        site = f"{chrom}\t{position}\t.\t{ref}\t{alt}\t{quality * 999:.1f}\tPASS\t{info}\t{keys}"
        yield "\t".join([site, *calls[at % 1000]]) + "\n"


def indexed(name: str, records: int, samples: int, with_depths: bool = True) -> str:
    with Path(name).open("wb") as file:
        for batch in limits.batches(lines(records, samples, with_depths), len):
            file.write(bgzf.compress("".join(batch).encode()))
        file.write(bgzf.END)
    command("bcftools", "index", "--tbi", name)
    return name


def cost(*words: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes. A child's peak starts at its parent's, so that is small."""
    meter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
        "print(*resource.getrusage(resource.RUSAGE_CHILDREN)[:3])"
    )
    user, system, peak = map(float, command(sys.executable, "-c", meter, *words).split())
    return user + system, peak / (2**20 if sys.platform == "darwin" else 2**10)


def annotate(title: str, source: str) -> None:
    peer, _ = cost(*ANNOTATE, source, "-Oz", "-o", "peer.vcf.gz")
    ours, megabytes = cost(*PREDICT, source, "-o", "ours.vcf.gz")
    size = Path("ours.vcf.gz").stat().st_size / Path("peer.vcf.gz").stat().st_size
    print(
        f"{title}: bcftools {peer:.1f} s, cbexp {ours:.1f} s ({peer / ours:.1f}x), "
        f"{megabytes:.0f} MB, output {size:.2f} times the size",
        flush=True,
    )


def scored_only(source: str) -> None:
    genes = catalogue("arrhythmia").groupby(["gene", "CHROM"])["POS"].agg(["min", "max"])
    regions = ",".join(f"{chrom}:{low}-{high}" for (_, chrom), low, high in genes.itertuples())
    jobs = {
        "bcftools annotate, of the genes alone": [*ANNOTATE, "-r", regions, source],
        "one variant": [*PREDICT, "KCNQ1:c.947G>C"],
        "--scored-only": [*PREDICT, source, "--scored-only", "-o", "genes.vcf.gz"],
    }
    for title, words in jobs.items():
        print(f"{title}: {statistics.median(cost(*words)[0] for _ in range(3)):.2f} s", flush=True)


def table(title: str, source: str) -> None:
    """The peer gives no reasons, and fewer columns."""
    fields = "%CHROM,%POS,%ID,%REF,%ALT,%FILTER,[%GT],%CBEXP_SCORE,%CBEXP_CALL\\n"
    annotating, _ = cost(*ANNOTATE, source, "-Ou", "-o", "peer.bcf")
    peer = annotating + cost("bcftools", "query", "-f", fields, "peer.bcf", "-o", "peer.csv")[0]
    ours, megabytes = cost(*PREDICT, source, "-o", "ours.csv")
    print(f"{title}: bcftools {peer:.1f} s, cbexp {ours:.1f} s, {megabytes:.0f} MB", flush=True)


def measure(part: str, share: float) -> None:
    if part == "genome":
        records = round(5_000_000 * share)
        annotate(f"{records:,} records", indexed("genome.vcf.gz", records, 1))
        scored_only("genome.vcf.gz")
    elif part == "table":
        records = round(500_000 * share)
        table(f"{records:,} records to CSV", indexed("part.vcf.gz", records, 1))
    else:
        records, with_depths = round(100_000 * share), part == "cohort-depths"
        title = f"{records:,} records of 1,000 samples, {'GT:DP:GQ' if with_depths else 'GT'}"
        annotate(title, indexed(f"{part}.vcf.gz", records, 1000, with_depths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--share", type=float, default=1.0, help="of the full numbers of records")
    arguments = parser.parse_args()
    if arguments.share < 0.01:
        parser.error(f"--share is at least 0.01, as each file has {CARDIAC_RECORDS} scored records")
    with scratch_folder():
        quick = ["search=quick", "+algorithm.estimator.nu=0.435", "evaluate.holdout=false"]
        command(*CBEXP, "sweep", "grouping=arrhythmia", "compute.workers=1", *quick)
        command(*CBEXP, "promote", "--force", "--reason", "a benchmark")
        command(*CBEXP, "export", "arrhythmia", "-o", "export")
        for part in arguments.part or PARTS:
            measure(part, arguments.share)


if __name__ == "__main__":
    main()

import gzip
import os
import random
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import cbexp
from cbexp.errors import InputError
from cbexp.files import bgzf, blocks
from cbexp.studies.variants.sources.catalogue import catalogue
from cbexp.studies.variants.vcf.carriers import carriers
from cbexp.studies.variants.vcf.sieve import Sieve

pytestmark = pytest.mark.usefixtures("published_data")

BCFTOOLS = pytest.mark.skipif(not shutil.which("bcftools"), reason="bcftools is not installed")
MODEL = "published/arrhythmia"
HEADER = (
    "##fileformat=VCFv4.2\n##reference=GRCh37\n"
    '##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Feature|HGVSc">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tP1\t=P2\n"
)
G316A = "11\t2604690\t.\tG\tC,A\t.\tLowQual\t.\tGT\t0/1\t1|1\n"


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)


def genome(outside=300):
    """Sorted records, 40 of which have a score."""
    rng = random.Random(0)
    ours = catalogue("arrhythmia").sample(40, random_state=0)[["CHROM", "POS", "REF", "ALT"]]
    sites = [(int(chrom), *rest) for chrom, *rest in ours.to_numpy().tolist()]
    sites += [(rng.randint(1, 12), rng.randint(1, 10**6), "A", "G,T") for _ in range(outside)]
    line = "{}\t{}\t.\t{}\t{}\t.\tPASS\t.\tGT\t0/1\t0/0\n".format
    return HEADER + "".join(line(*site) for site in sorted(sites))


def annotated(source, **options):
    prediction = cbexp.Prediction(source, MODEL, **options)
    prediction.write("out.vcf.gz")
    return gzip.decompress(Path("out.vcf.gz").read_bytes()).decode(), prediction.reasons


def test_passing_over_records_gives_what_parsing_them_all_gives(monkeypatch):
    rng = random.Random(0)
    choices = [
        ["4", "chr11", "11", " 11", "Un_KI270742v1", "what?", "", "NC_000011.9"],
        ["5", "5", "5", "2604690", "2604690.0", " 2604690", "x", "", "1" * 25],
        [".", ".", ".", "rs1", "KCNQ1:c.947G>C"],
        ["G"],
        ["C", "C,A", "A,C,T", "."],
        ["."],
        ["PASS"],
        [
            ".",
            "",
            "é",
            "X" * 900,
            "CBEXP_REASON=old",
            "A;CBEXP_SCORE=1;B",
            "CSQ=C|NM_000218|c.947G>C",
        ],
    ]
    ends = ["\n", "\r\n", "\n\n", "\tGT\t0/1\t0/0\n"]
    lines = ("\t".join(map(rng.choice, choices)) + rng.choice(ends) for _ in range(600))
    Path("in.vcf").write_bytes((genome() + "".join(lines) + G316A).rstrip().encode())
    sift, passed = Sieve.sift, []

    def keep_all(self, block):
        sifted = sift(self, block)
        passed.append(np.sum(~sifted.kept))
        sifted.kept[:] = True
        return sifted

    quick = annotated("in.vcf")
    monkeypatch.setattr(Sieve, "sift", keep_all)
    assert annotated("in.vcf") == quick
    assert sum(passed) > 350


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_gives_what_its_file_gives():
    packed = bgzf.compress(genome().encode()) + bgzf.END
    Path("in.vcf.gz").write_bytes(packed)
    os.mkfifo("pipe")
    for score in (annotated, lambda source: cbexp.predict(source, MODEL).to_csv()):
        threading.Thread(target=Path("pipe").write_bytes, args=[packed], daemon=True).start()
        assert score("pipe") == score("in.vcf.gz")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: (text + "12\t5\t.\tA\n").encode(), "row 345: a record needs 8 columns"),
        (lambda text: (text + "\0").encode(), "row 345: a zero byte"),
        (lambda text: text.replace("GRCh37", "GRCh38").encode(), "said to be on GRCh38"),
        (lambda text: bgzf.compress(text.encode()), "is cut off"),
        (lambda text: text[:-5].encode(), "is cut off: its last record stops in column 10 of 11"),
        (lambda text: bgzf.compress(b"BCF\2\2") + bgzf.END, "bcftools view"),
    ],
)
def test_a_fault_leaves_nothing_written(spoil, message):
    Path("in.vcf").write_bytes(spoil(genome()))
    before = set(Path().iterdir())
    with pytest.raises(InputError, match=message):
        annotated("in.vcf")
    assert set(Path().iterdir()) == before


@BCFTOOLS
@pytest.mark.parametrize("kind", ["--tbi", "--csi"])
def test_an_index_gives_the_records_in_the_genes_unless_it_is_stale(kind, caplog):
    def save(text):
        Path("in.vcf.gz").write_bytes(bgzf.compress(text.encode()) + bgzf.END)

    save(genome(5000))
    whole = annotated("in.vcf.gz")[0].splitlines()
    subprocess.run(["bcftools", "index", kind, "in.vcf.gz"], check=True)
    inside = [line for line in whole if "outside_the_model" not in line]
    assert annotated("in.vcf.gz", scored_only=True)[0].splitlines() == inside
    table = cbexp.predict("in.vcf.gz", MODEL, scored_only=True)
    assert table["score"].count() == len(table) == 40
    assert table["row"].isna().all()
    save(genome(5000) + G316A)
    assert len(cbexp.predict("in.vcf.gz", MODEL, scored_only=True)) == 42
    assert "out of date" in caplog.text


@pytest.mark.parametrize(
    ("columns", "first", "second"),
    [
        ("GT\t0/1\t1|1", "homozygous: B; heterozygous: A", "no sample carries it"),
        ("GT:DP\t1/2:9\t2:3", "heterozygous: A", "hemizygous: B; heterozygous: A"),
        ("GT\t./1\t0/0", "zygosity unknown: A", "no sample carries it (1 of 2 not called)"),
        ("DP:GT\t1:0/0/2\t1:|1|1", "homozygous: B", "heterozygous: A"),
        ("GT\t./.\t.", *["unknown: no sample has a full genotype"] * 2),
        ("DP\t1\t2", *["unknown: the record has no genotypes"] * 2),
        ("GT\t0/1", *["unknown: the record has 1 samples, the header 2"] * 2),
    ],
)
def test_carriers_of_each_allele(columns, first, second):
    assert carriers(columns, ["A", "B"], 2) == [first, second]


def test_a_workbook_shows_carriers_explains_itself_and_can_be_read_again():
    Path("in.vcf").write_text(HEADER + G316A)
    cbexp.Prediction("in.vcf", MODEL).write("out.xlsx")
    results, about = openpyxl.load_workbook("out.xlsx")
    header, first, second = results.values
    assert header[:4] == ("gene", "hgvs_p", "score", "call")
    assert first[4:6] == ("homozygous: =P2; heterozygous: P1", "LowQual")
    assert second[4] == "no sample carries it"
    assert (results.freeze_panes, results.auto_filter.ref) == ("A2", results.dimensions)
    said = dict(about.values)
    assert said["Model"].startswith(MODEL)
    assert all(said[name] for name in header)
    again = cbexp.predict("out.xlsx", MODEL, build="GRCh37")
    pd.testing.assert_series_equal(again["score"], cbexp.predict("in.vcf", MODEL)["score"])


def test_a_space_at_the_end_of_a_record_stays_out_of_its_info():
    header = "##fileformat=VCFv4.2\n##reference=GRCh37\n"
    sites = ["4\t5\t.\tA\tG", "11\t2604690\t.\tG\tC"]
    records = [f"{site}\t.\t.\t{info}" for site in sites for info in (".", "DP=3")]
    Path("clean.vcf").write_text(header + "\n".join([*records, ""]))
    Path("spaced.vcf").write_text(header + " \n".join([*records, ""]))
    assert annotated("spaced.vcf") == annotated("clean.vcf")

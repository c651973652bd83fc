from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbexp.errors import InputError
from cbexp.files import limits
from cbexp.studies.variants.inputs.vcf import vcf_queries

HEADING = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tP1\n"
ALLELES = st.text("ACGT", min_size=1, max_size=3)
ALTS = st.lists(st.tuples(ALLELES, st.integers(0, 99)), min_size=1, max_size=3)
RECORDS = st.tuples(st.sampled_from(["1", "X"]), st.integers(1, 10**9), ALLELES, ALTS)


def read(text):
    Path("in.vcf").write_bytes(text.encode())
    return list(vcf_queries(Path("in.vcf"), ["S"]))


@given(st.lists(RECORDS, max_size=4))
def test_records_come_back_with_one_row_and_one_value_for_each_alt(records):
    lines, expected = [], []
    for chrom, position, ref, alts in records:
        bases, scores = (",".join(map(str, each)) for each in zip(*alts, strict=True))
        lines.append(f"chr{chrom}\t{position}\t.\t{ref}\t{bases}\t.\t.\tXS=0;S={scores}\tGT\t0/1\n")
        expected += [[chrom, position, ref, alt, str(score)] for alt, score in alts]
    (queries,) = read(HEADING + "".join(lines))
    found = queries.variants[["chrom", "pos", "ref", "alt"]].assign(S=queries.given["S"].array)
    assert found.to_numpy().tolist() == expected


def test_a_header_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_HEADER_BYTES", 1000)
    with pytest.raises(InputError, match="header is over the limit of 1,000 bytes"):
        read("##a=b\n" * 200 + HEADING)

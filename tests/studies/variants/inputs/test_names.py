import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbexp.errors import InputError
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.builds import header_build, read_chromosome
from cbexp.studies.variants.inputs.names import Hgvs, read_coordinates, read_hgvs
from cbexp.studies.variants.inputs.reasons import Unscorable

BASE, RESIDUE = (947, "G", "C"), (316, "Gly", "Ala")


@pytest.mark.parametrize(
    ("name", "numbering", "base", "residue"),
    [
        ("KCNQ1:c.947G>C", None, BASE, None),
        (" kcnq1 c. 947 g > c ", None, BASE, None),
        ("NM_000218.3(KCNQ1):c.947G>C (p.Gly316Ala)", "mane", BASE, RESIDUE),
        ("ENST00000155840.5:c.947G>C NP_000209.2:p.(Gly316Ala)", "paper", BASE, RESIDUE),
        ("KCNQ1:NM_000218:exon7:c.G947C:p.G316A", "mane", BASE, RESIDUE),
        ("KCNQ1:p.Gly316Ala", None, None, RESIDUE),
        ("KCNQ1:G316A", None, None, RESIDUE),
        ("KCNQ1 pG316A", None, None, RESIDUE),
        ("KCNQ1 p320a", None, None, (320, "Pro", "Ala")),
        ("KCNQ1 Phe279Ile", None, None, (279, "Phe", "Ile")),
    ],
)
def test_hgvs_is_read_as_people_write_it(name, numbering, base, residue):
    assert read_hgvs(name) == Hgvs("KCNQ1", numbering, base, residue)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("BRCA1:c.5G>A", reasons.OUTSIDE),
        ("NM_000364.3(TNNT2):c.421C>T", reasons.OTHER_TRANSCRIPT),
        ("NM_001099404.2:c.1673A>G", reasons.OTHER_TRANSCRIPT),
        ("LMNA NM_005572.4 p.Arg60Gly", reasons.OTHER_TRANSCRIPT),
        ("KCNQ1:c.947_948delinsCA", reasons.NOT_SNV),
        ("KCNQ1:c.947GG>CA", reasons.NOT_SNV),
        ("KCNQ1:c.[947G>C;950A>G]", reasons.NOT_SNV),
        ("KCNQ1:p.Gly316AlafsTer3", reasons.NOT_SNV),
        ("KCNQ1:c.477+1G>A", reasons.NOT_RARE_MISSENSE),
        ("KCNQ1:c.-5G>A", reasons.NOT_RARE_MISSENSE),
        ("KCNQ1:R518*", reasons.NOT_RARE_MISSENSE),
        ("KCNQ1:p.Gly316=", reasons.NOT_RARE_MISSENSE),
        ("NM_000218.3(KCNH2):c.947G>C", reasons.UNREADABLE),
        ("KCNQ1:g.947G>C", reasons.UNREADABLE),
        ("KCNQ1 G316A G314S", reasons.UNREADABLE),
        ("c.947G>C", reasons.UNREADABLE),
        ("rs199472748", reasons.UNREADABLE),
    ],
)
def test_a_name_that_is_not_ours_gets_its_reason(name, reason):
    with pytest.raises(Unscorable, match=f"^{reason}"):
        read_hgvs(name)


@pytest.mark.parametrize(
    "name",
    ["11-2604690-G-C", "11_2604690_G_C", "11:2604690 g>c", "11:g.2604690G>C", "11 2604690 G/C",
     "11\t2604690\t2604690\tG\tC"],
)  # fmt: skip
def test_coordinates_are_read_with_any_separator(name):
    assert read_coordinates(name) == ("11", 2604690, "G", "C", None)


def test_a_refseq_chromosome_tells_its_build_and_a_third_build_matches_no_gene():
    assert read_chromosome("NC_000011.9") == ("11", "GRCh37")
    assert read_chromosome("NC_000023.11") == ("X", "GRCh38")
    assert read_chromosome("NC_000011.8") == ("NC_000011.8", None)
    assert read_chromosome("Chr11") == ("11", None)


def test_a_header_tells_its_build_by_contig_length_before_any_name():
    lifted = ["##reference=file:///hg19.fa", "##contig=<ID=chr11,length=135086622>"]
    assert header_build(lifted, "f") == "GRCh38"
    assert header_build(lifted[:1], "f") == "GRCh37"
    assert header_build(['##INFO=<ID=OLD,Description="Position on hg19">'], "f") is None
    assert header_build(["##reference=hg19ToHg38"], "f") is None
    for line in ["##contig=<ID=chr11,length=134452384>", "##reference=chm13v2.0.fa"]:
        with pytest.raises(InputError, match="neither GRCh37 nor GRCh38"):
            header_build([line], "f")


PIECES = [*"ACGT:.>-_ ()+*=0179٣", "KCNQ1", "NM_000218", "c.", "p.", "chr", "Gly", "del", "9" * 30]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_a_variant_or_has_a_reason(name):
    try:
        found = read_coordinates(name) or read_hgvs(name)
    except Unscorable as fault:
        assert str(fault).partition(":")[0] in vars(reasons).values()
    else:
        assert not isinstance(found, Hgvs) or (
            found.gene == "KCNQ1" and (found.base or found.residue)
        )

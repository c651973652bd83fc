import pytest
from Bio.SeqUtils import seq3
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


BASES, PLACES = st.sampled_from("ACGT"), st.integers(1, 99_999)
LETTERS = st.sampled_from("ARNDCQEGHILKMFPSTWYV")
FRAMES = st.sampled_from(["MYH7:{}", "NM_000257.4(MYH7):{}", "{} MYH7", "ENST00000355349.3:{}"])
SLIPS = st.lists(st.tuples(st.integers(0, 40), st.sampled_from(" ,;:()\t")), max_size=2)


def mistyped(name, slips):
    for place, mark in slips:
        name = name[:place] + mark + name[place:]
    return name


def understood(name):
    try:
        return read_coordinates(name) or read_hgvs(name)[2:]
    except Unscorable:
        return None


@settings(max_examples=200)
@given(st.data(), PLACES, BASES, BASES, LETTERS, LETTERS, FRAMES, SLIPS)
def test_a_name_is_read_as_written_and_with_a_slip_as_that_or_not_at_all(
    data, at, ref, alt, old, new, frame, slips
):
    base, residue = ((at, ref, alt), None), (None, (at, seq3(old), seq3(new)))
    place = 2_000_000 + at
    meanings = {
        frame.format(f"c.{at}{ref}>{alt}"): base,
        frame.format(f"c.{ref}{at}{alt}"): base,
        frame.format(f"p.({seq3(old)}{at}{seq3(new)})"): residue,
        frame.format(f"p.{old}{at}{new}"): residue,
        frame.format(f"{old}{at}{new}"): residue,
        f"14-{place}-{ref}-{alt}": ("14", place, ref, alt, None),
        f"hg38:14:g.{place}{ref}>{alt}": ("14", place, ref, alt, "GRCh38"),
    }
    name = data.draw(st.sampled_from(list(meanings)))
    assert understood(name) == understood(name.lower()) == meanings[name]
    assert understood(mistyped(name, slips)) in (meanings[name], None)


@settings(max_examples=200)
@given(
    st.sampled_from(
        ["c.-{0}G>A", "c.*{0}G>A", "c.7+{0}G>A", "c.7-{0}G>A", "c.7_{0}G>A", "c.{0}G>AT",
         "c.{0}GG>A", "c.{0}delGinsA", "g.{0}G>A", "n.{0}G>A", "r.{0}g>a", "p.{0}G>A",
         "p.G{0}Afs*7", "p.Gly{0}Alaext*7", "p.Gly7_Ala{0}Gly", "c.[{0}G>A;7C>T]"]
    ),
    PLACES, FRAMES, SLIPS,
)  # fmt: skip
def test_a_name_of_another_kind_of_change_is_never_a_missense_one(change, at, frame, slips):
    assert understood(mistyped(frame.format(change.format(at)), slips)) is None

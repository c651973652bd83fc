"""Files as labs and tools write them: each row gets its own variant, or a true reason."""

from pathlib import Path

import pandas as pd
import pytest

import cbexp
from cbexp.errors import ConfigError, InputError
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.name_cells import NameCells
from cbexp.studies.variants.inputs.reasons import CONFLICT, NOT_SNV, OUTSIDE, UNREADABLE
from cbexp.studies.variants.inputs.resolve import resolve_variants
from cbexp.workflows.predict import Prediction

G316A, R190Q, A561V = "11_2604690_G_C", "11_2591949_G_A", "7_150648799_G_A"
R582C, R92Q = "7_150648737_G_A", "1_201334425_C_T"
VEP = "#Uploaded_variation|Location|Allele|Gene|Feature|CDS_position|Protein_position|Amino_acids|Codons|Extra\n"  # noqa: E501
KCNH2 = "ENSG00000055118|ENST00000262186"
PLACED = "chrom,pos,ref,alt,gene,name\n11,2604690,G,C,"
MAF = "Hugo_Symbol|Chromosome|Start_Position|End_Position|Strand|Reference_Allele|Tumor_Seq_Allele1|Tumor_Seq_Allele2\n"  # noqa: E501
VCF = "##fileformat=VCFv4.2\n##reference=GRCh37\n#CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO\n"


@pytest.fixture
def read(resolve):
    """Each result's id or kind of reason. A `|` stands for a tab."""

    def run(content, name="in.txt", **options):
        Path(name).write_text(content.replace("|", "\t") + "\n", encoding="utf-8")
        results = resolve(Path(name), **options)
        return list(results["id"].fillna(results["reason_kind"]))

    return run


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        # Given a name, VEP writes the allele on the transcript's strand.
        (f"NM_000238.4:c.1744C>T|7:150648737|T|{KCNH2}|1744|582|R/C|Cgc/Tgc|STRAND=-1", R582C),
        (f"rs1|7:150648737|A|{KCNH2}|1744/3480|582/1159|R/C|Cgc/Tgc|STRAND=-1", R582C),
        (f"7_150648737_C/T|7:150648737|T|{KCNH2}|1744|582|R/C|Cgc/Tgc|-", R582C),
        ("KCNH2:p.Arg582Cys|7:150648737|T|-|-|-|-|-|-|-", R582C),
        ("NM_172057.3:c.724C>T|7:150648737|T|3757|NM_172057.3|724|242|R/C|Cgc/Tgc|-", R582C),
        ("NP_742054.1:p.Arg242Cys|7:150648737|T|-|-|-|-|-|-|-", R582C),
        ("NM_000238.4:c.1744C>T|7:150648737|T|ENSG1|ENST00000000001|-|-|-|-|STRAND=1", R582C),
        ("NM_9.1:c.7+90C>T|7:150648737|T|-|-|-|-|-|-|-", R582C),
        ("v1|7:150648737|T|-|-|-|-|-|-|HGVSc=NM_000238.4:c.1744C>T", R582C),
        (f"v1|7:150648737|A|{KCNH2}|1744|582|R/S|Cgc/Tgc|-", CONFLICT),
        (f"v1|7:150648737|A|{KCNH2}|1747|582|R/C|Cgc/Tgc|-", CONFLICT),
        (f"v1|7:150648737|C|{KCNH2}|1744|582|R/C|Cgc/Tgc|-", CONFLICT),
        (f"v1|7:150648737|A|{KCNH2}|-|-|R/G|-|-", CONFLICT),
        (f"v1|7:150648737|A|{KCNH2}|1744|582|R/C|Cgc/Tgc|STRAND=1", CONFLICT),
        ("NM_000238.4:c.1682C>T|7:150648737|T|-|-|-|-|-|-|-", CONFLICT),
        ("NM_000238.4:c.1744dup|7:150648737|T|-|-|-|-|-|-|-", NOT_SNV),
        (f"v1|7:150648737|T|{KCNH2}|1744-1745|582|R/LX|cgc/cTgc|-", NOT_SNV),
        ("7_150648737_G/A|7:150648737-150648738|A|-|-|-|-|-|-|-", NOT_SNV),
    ],
)
def test_veps_columns_decide_the_strand_and_must_agree(read, row, expected):
    assert read(VEP + row) == [expected]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (PLACED + "KCNQ1,c.947G>C", G316A),
        (PLACED + "KCNQ1;KCNQ1OT1,NM_181798.1:c.566G>C", G316A),
        # The name on the short isoform: it fits no other variant, but KCNQ1's does.
        ("chrom,pos,ref,alt,gene,name\n7,150648799,G,A,KCNH2,p.Ala221Val", A561V),
        (PLACED + "KCNQ1,p.Gly189Ala", CONFLICT),
        (PLACED + "KCNQ1OT1,n.100C>G", G316A),
        (PLACED + "KCNQ1,11-2583460-G-C", G316A),
        (PLACED + "KCNQ1,c.569G>A", CONFLICT),
        (PLACED + "KCNQ1,p.Gly317Ala", CONFLICT),
        (PLACED + "KCNQ1,p.Gly314Ala", CONFLICT),
        (PLACED + "KCNQ1,p.Gly316Ter", CONFLICT),
        (PLACED + "KCNQ1,c.947dup", CONFLICT),
        (PLACED + "KCNQ1,11-2604690-G-A", CONFLICT),
        (PLACED + "KCNH2,", CONFLICT),
        (PLACED + "BRCA1,", CONFLICT),
        ("chrom,pos,ref,alt,hgvs\n1,2604690,G,C,KCNQ1:c.947G>C", CONFLICT),
        ("chrom,pos,ref,alt,hgvs\n11,26046900,G,C,KCNQ1:c.947G>C", CONFLICT),
        ("chrom,pos,ref,alt,hgvs\n11,2604690,G,GC,KCNQ1:c.947G>C", CONFLICT),
        ("chrom,pos,alt,hgvs\n11,2604690,C,KCNQ1:c.947G>C", G316A),
        ("chrom,pos,hgvs\n11,2604689,KCNQ1:c.947G>C", CONFLICT),
        ("chrom,pos,end,ref,alt\n11,2604690,2604695,G,C", CONFLICT),
        ("gene,cdna,protein\nKCNQ1,c.947G>C,p.Gly316=", CONFLICT),
        ("gene,cdna,protein\nKCNQ1,c.947G>C,p.?", G316A),
        ("gene,cdna,protein\nKCNQ1,c.947_948delinsCA,p.Gly316Ala", NOT_SNV),
        ("Location|Allele|Consequence|REF|ALT\n11:2604690-2604691|C|frameshift_variant|G|GC", NOT_SNV),  # noqa: E501
        ("Location|Allele|REF|ALT\n11:2604690|C|G|GC", NOT_SNV),
        ("chrom,pos,ref,alt,strand\n7,150648799,C,T,-", A561V),
        ("chrom,pos,ref,alt,strand\n7,150648799,G,A,-1", A561V),
        ("chrom,pos,ref,alt,strand\n11,2604690,G,C,-", CONFLICT),
        ("7|150648799|150648799|C/T|-", A561V),
        (MAF + "KCNQ1|11|2604690|2604690|+|G|C|G", G316A),
        (MAF + "KCNQ1|11|2604690|2604690|+|G|C|C", G316A),
        ("11 2604690 2604690 G C seen twice", G316A),
        ("11|2604690|.|G|C|50|PASS|DP=9|GT|0/1", G316A),
        ("#chr|pos(1-coor)|ref|alt|aaref|aaalt|hg18_pos(1-coor)|genename\n11|2604690|G|C|G|A|2561266|KCNQ1", G316A),  # noqa: E501
        ("chr|pos|ref|alt|aaref|aaalt|aapos|Ensembl_transcriptid\n11|2604690|G|C|G|A|189;316|ENST1;ENST00000155840", G316A),  # noqa: E501
        ("chr|pos|ref|alt|aaref|aaalt|aapos|Ensembl_transcriptid\n11|2604690|G|C|G|A|316;189|ENST1;ENST00000155840", CONFLICT),  # noqa: E501
        ("Gene|CodingVar|ProteinVar\nKCNQ1|c.947G>C|p.G316A", G316A),
        ("Gen|Befund|Typ\nKCNQ1|c.947G>C|mutation", G316A),
        ("Uploaded_variation|Gene\n11_2604690_G_C|KCNQ1", G316A),
        ('"chrom" "pos" "ref" "alt"\n"1" "11" 2604690 "G" "C"', G316A),
        ("chrom|pos|ref|alt\n1|11|2604690|G|C", G316A),
        ("11|2604690|53128|G|C|.|.|X=1", G316A),
        ("Locus,Ref,Alt\nchr11:2604690,G,C", G316A),
        ("Gene,Mutation,Location,Allele\nKCNQ1,G316A,pore,maternal", G316A),
        ("Gene,Nucleotide,Amino acid\nKCNQ1,G947C,G316A", G316A),
        ("Gene,Nucleotide,Amino acid\nKCNQ1,947G>C,R190Q", CONFLICT),
        ("gene,gNomen,cNomen\nKCNH2,g.150648799G>A,c.1682C>T", A561V),
        ("gene,gNomen,cNomen\nKCNH2,g.150648737G>A,c.1682C>T", CONFLICT),
        ("Chr11(GRCh37):g.2604690G>C NM_000218.2:c.569G>A", CONFLICT),
        ("chr11:g.2604690_2604691insC", NOT_SNV),
        ("sample,gene,cdna\nA12C,KCNQ1,c.947G>C", G316A),
        ("variant,class,from,to\nKCNQ1:c.947G>C,P,G,C", G316A),
        ("Gene,hgvs_c\nKCNH2 (hERG),c.1682C>T", A561V),
        ("Gene,hgvs_c\nKCNQ1;KCNQ1-AS1,c.947G>C", G316A),
        ("Gene,hgvs_c\nKCNQ1;KCNE1,c.947G>C", UNREADABLE),
        ("gene|transcript|protein|cNomen|pNomen\nTNNT2|NM_001276345.2|NP_001263274.1|c.305G>A|p.Arg102Gln", R92Q),  # noqa: E501
        ("gene,transcript,cdna\nKCNQ1,isoform 2,c.947G>C", reasons.OTHER_TRANSCRIPT),
        ("chrom,pos,ref,alt,gene,hgvs_p\n3,38603983,T,C,SCN5A,p.Glu540Gly", "3_38645474_T_C"),
    ],
)  # fmt: skip
def test_a_row_is_scored_only_if_its_descriptions_agree(read, content, expected):
    assert read(content) == [expected]


def test_both_changed_alleles_of_a_maf_are_scored(read):
    assert read(MAF + "KCNQ1|11|2604690|2604690|+|G|A|C") == ["11_2604690_G_A", G316A]


def test_every_spelling_is_one_variant(resolve):
    names = [
        *("chr11(GRCh37):g.2604690G>C", "11-2583460-G-C [hg38]", "KVLQT1 G316A", "KCNQ1-G316A"),
        *("NP_000209.2:p.(Gly316Ala)", "NC_000011.9(NM_000218.2):c.947G>C", "LRG_287t1:c.947G>C"),
        *("NM_000218.3:c.947G>C\u200b", "KCNQ1 c.[947G>C];[=]", "ENSP00000155840.2:p.Gly316Ala"),
        *("Chr11(GRCh37):g.2604690G>C NM_000218.2:c.947G>C p.(Gly316Ala)", "KCNQ1 Gly316→Ala"),
        *("NC_000011.10(KCNQ1):g.2583460G>C", "KCNQ1, exon 7, c.947G>C, likely pathogenic."),
    ]
    assert list(resolve(names)["id"]) == [G316A] * len(names)


def test_a_reason_is_specific_and_a_misread_name_is_never_outside(resolve):
    expected = {
        "KCNH2:K897T": reasons.COMMON,
        "KCNH2:c.2690A>C": reasons.COMMON,
        "KCNQ1:R518X": reasons.NONSENSE,
        "KCNQ1:c.1552C>T": reasons.NONSENSE,
        "KCNQ1:c.1032G>A": reasons.SYNONYMOUS,
        "KCNQ1:p.Gly316=": reasons.SYNONYMOUS,
        "MYBPC3:c.927-2A>G": reasons.INTRONIC,
        "MYBPC3 IVS11-2A>G": reasons.INTRONIC,
        "KCNQ1:c.-5G>A": reasons.UTR,
        "KCNQ1:p.Met1?": reasons.END_CODON,
        "KCNQ1:c.1A>G": reasons.END_CODON,
        "MYH7:R403A": reasons.NEEDS_TWO_BASES,
        "KCNQ1:c.947G>G": reasons.NO_CHANGE,
        "KCNQ1:c.9470G>C": reasons.MISMATCH,
        "TNNT2:W92Q": reasons.MISMATCH,
        "rs120074186": reasons.RSID,
        "KCNQ1:c.947_948delinsCA": NOT_SNV,
        "KCNQ1:c.[947G>C;950A>G]": NOT_SNV,
        "KCNQ1:p.Gly316AlafsTer3": NOT_SNV,
        "NM_000364.3(TNNT2):c.421C>T": reasons.OTHER_TRANSCRIPT,
        "NM_001099404.2:c.1673A>G": reasons.OTHER_TRANSCRIPT,
        "LMNA NM_005572.4 p.Arg60Gly": reasons.OTHER_TRANSCRIPT,
        "LRG_287t2:c.947G>C": reasons.OTHER_TRANSCRIPT,
        "NM_000218.3(KCNH2):c.947G>C": CONFLICT,
        "NC_000007.13(NM_000218.2):c.947G>C": CONFLICT,
        **dict.fromkeys(["BRCA1:c.5G>A", "brca1:c.5del", "KCNQ2 G316A", "MYH6-R403Q"], OUTSIDE),
        **dict.fromkeys(
            [
                *("KCNQI:c.947G>C", "MYBP3 c.772G>A", "Patient G316A", "BRCA1:c.947G", "c.947G>C"),
                *("KCNQ1:g.947G>C", "KCNQ1 G316A G314S", "KCNQ1 c.[947G>C];[569G>A]", "KCNQ1"),
            ],
            UNREADABLE,
        ),
    }
    assert dict(zip(expected, resolve(list(expected))["reason_kind"], strict=True)) == expected


def test_a_residue_that_fits_one_numbering_is_scored_and_names_its_transcript(resolve):
    results = resolve(["TNNT2:R92Q", "TNNT2:R102Q", "TNNT2 c.275G>A p.R92Q", "TNNT2:c.275G>A"])
    assert list(results["id"][:3]) == [R92Q] * 3
    transcripts = results["note"].str.extract(r"(NM_\d+)")[0]
    assert list(transcripts[:3]) == ["NM_001001430", "NM_001276345", "NM_001001430"]
    # Both numberings have Glu at 35, and only MANE's own exon lets Ala28 be the paper's.
    results = resolve(["TNNT2:c.275G>A", "TNNT2:E35K", "TNNT2:A28V"])
    assert list(results["reason_kind"].fillna("")) == [*[reasons.NEEDS_TRANSCRIPT] * 2, ""]


def test_a_file_on_another_build_than_it_says_stops_and_the_advice_works(read):
    rows = VCF + "11|2583460|.|G|C|.|.|.\n11|2570719|.|G|A|.|.|."
    with pytest.raises(InputError, match="give --build GRCh38"):
        read(rows, "in.vcf")
    assert read(rows, "in.vcf", build="GRCh38") == [G316A, R190Q]
    assert read(rows, "in.vcf", build="GRCh37") == [reasons.INTRONIC] * 2
    with pytest.raises(InputError, match="If they are on GRCh38"):
        read("chrom,pos,ref,alt,build\n11,2583460,G,C,hg19\n11,2570719,G,A,hg19")
    introns = "".join(f"\n11|{2_700_000 + at}|.|G|A|.|.|." for at in range(100))
    assert set(read(rows + introns, "in.vcf")) == {reasons.INTRONIC}


def test_a_table_of_one_gene_asks_for_it_where_it_can_be_given(read, published_data):
    table = "mutation,function_score\nG316A,0.1\nR190Q,0.2"
    with pytest.raises(InputError, match="give --gene SYMBOL"):
        read(table)
    with pytest.raises(InputError, match=r"as in KCNQ1:G316A\.$"):
        list(resolve_variants(Path("in.txt")))
    scores = cbexp.predict("in.txt", "published", gene="kvlqt1")["score"]
    assert list(scores.round(4)) == [0.9999, 0.9989]
    assert read("G316A\nKCNH2:A561V", gene="KCNQ1") == [G316A, A561V]
    with pytest.raises(ConfigError, match="--gene must be one of"):
        read(table, gene="KCNQ")


def test_a_column_can_be_named(read):
    table = "child,mother\nKCNQ1:c.947G>C,KCNQ1:c.569G>A"
    assert read(table) == [CONFLICT]
    assert read(table, columns={"variant": "Mother"}) == [R190Q]
    roles = dict(zip(["chrom", "pos", "ref", "alt"], "wxyz", strict=True))
    assert read("w,x,y,z\n11,2604690,G,C", columns=roles) == [G316A]
    with pytest.raises(ConfigError, match="no role 'colour'"):
        read(table, columns={"colour": "child"})
    with pytest.raises(InputError, match="has no column father"):
        read(table, columns={"variant": "father"})


@pytest.mark.parametrize(
    "content", ["Ann,LP,KCNQ1:c.947G>C\nBob,P,KCNQ1:c.569G>A", "KCNQ1,G316A,0.3\nKCNH2,A561V,0.2"]
)
def test_a_table_without_a_header_loses_no_row(read, content):
    with pytest.raises(InputError, match="needs a header above"):
        read(content)


def test_old_names_of_base_changes_are_not_taken_for_protein_changes(read):
    table = "gene,old name\nKCNQ1,G947C\nKCNQ1,G569A\nKCNH2,C1682T"
    with pytest.raises(InputError, match="--column ROLE=NAME"):
        read(table)
    assert read(table, columns={"hgvs_c": "old name"}) == [G316A, R190Q, A561V]


def test_records_without_a_header_are_written_with_one(published_data):
    Path("in.vcf").write_text("11\t2604690\t.\tG\tC\t50\tPASS\tDP=9\tGT\t0/1\n")
    Prediction("in.vcf", "published").write("out.vcf")
    *_, heading, record = Path("out.vcf").read_text().splitlines()
    assert heading.split("\t")[8:] == ["FORMAT", "SAMPLE1"]
    assert "CBEXP_SCORE=0.9998" in record


@pytest.mark.parametrize(
    "name",
    [
        *("annovar_hg19_multianno.csv", "annovar_hg19_multianno.txt", "vep75_grch37_tab.txt"),
        *("annovar_hg38_multianno_dbnsfp4.txt", "dbnsfp4_slice.tsv"),
    ],
)
def test_no_row_of_a_real_annotators_output_is_in_conflict(shared_data, resolve, name):
    kinds = resolve(shared_data / "formats" / name)["reason_kind"]
    assert pd.Series([CONFLICT, UNREADABLE]).isin(kinds).sum() == 0


BRIEF = "#Uploaded_variation|Location|Allele|Feature|Consequence|Extra\n"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        # VEP's allele follows the name that it was given, also where cbexp cannot read that.
        (BRIEF + "LRG_288:g.31278C>T|7:150648737|T|-|-|-", [UNREADABLE]),
        (BRIEF + "NM_000238.4:r.1744c>u|7:150648737|T|-|-|-", [UNREADABLE]),
        (BRIEF + "NM_000238.4:c.1744delinsT|7:150648737|T|-|-|-", [R582C]),
        (BRIEF + "v1|7:150648737|T|-|-|REF_ALLELE=C", [reasons.MISMATCH]),
        (BRIEF + "v1|7:150648737|A|-|-|HGVSg=7:g.150648737G>C", [CONFLICT]),
        (BRIEF + "v1|7:150648737|A|-|-|SYMBOL=KCNQ1", [CONFLICT]),
        (BRIEF + "v1|7:150648737|A|ENST00000262186|stop_gained|-", [CONFLICT]),
        (BRIEF + "v1|7:150648737|A|ENST00000000001|intron_variant|-", [R582C]),
        (PLACED + "KCNQ1,c.947G>C; c.569G>A", [G316A]),
        (PLACED + "KCNQ1,c.1552C>T; c.569G>A", [CONFLICT]),
        ("chrom|pos|ref|alt|hgvs_c\n11|2604690|G|C,A|c.569G>A", [CONFLICT] * 2),
        ("chrom|pos|ref|alt|protein\n14|23898487|C|T|p.Arg430Gln", [CONFLICT]),
        ("chrom|pos|ref|alt|Locus\n11|2604690|G|C|KCNH2", [CONFLICT]),
        ("position|gene|cdna\n2604690|KCNQ1|c.947G>C\n2604691|KCNQ1|c.947G>C", [G316A, CONFLICT]),
        ("chr|gene|cdna\n11|KCNQ1|c.947G>C\n7|KCNQ1|c.947G>C", [G316A, CONFLICT]),
        ("ref|alt|gene|cdna\nG|C|KCNQ1|c.947G>C\nG|T|KCNQ1|c.947G>C", [G316A, CONFLICT]),
        ("position|ref|alt|gene|protein\n316|G|A|KCNQ1|G316A", [G316A]),
        ("NM_001276345.2:c.67G>A (p.Glu23Lys)", ["1_201341155_C_T"]),
        (MAF + "KCNH2|7|150648737|150648737|+|G|-|G", [NOT_SNV]),
        (MAF + "Unknown|7|150648737|150648737|+|G|A|", [R582C]),
        ("KCNQ1 R518X\nKCNQ1 G518X", [reasons.NONSENSE, reasons.MISMATCH]),
        ("KCNQ1 c.947delGinsC\nchr11:g.2604690delGinsC", [G316A] * 2),
        ("KCNA9 G316A\nP51787:p.G316A", [G316A, UNREADABLE]),
        # MYL2's start codon and first intron; and the silent first base of KCNQ1's second exon.
        ("12-111358333-T-C\n12-111358330-C-T", [reasons.END_CODON, reasons.INTRONIC]),
        ("11-2549158-C-T\n11-2466715-G-A", [reasons.SYNONYMOUS, reasons.INTRONIC]),
    ],
)
def test_partial_descriptions_count_too(read, content, expected):
    assert read(content, build="GRCh37") == expected


def test_a_gene_column_under_any_heading_outweighs_the_option(read):
    content = "Locus|Befund\nKCNH2|c.1744C>T\nKCNQ1|c.947G>C"
    assert read(content, gene="KCNQ1") == [R582C, G316A]


@pytest.mark.parametrize(
    ("name", "alts", "info", "expected"),
    [
        (".", "A", "CSQ=A|ENST00000262186|1744|Cgc/Tgc", [R582C]),
        (".", "A", "CSQ=T|NM_000238.4|1744|Cgc/Agc,A|NM_000238.4|1744|Cgc/Tgc", [R582C]),
        (".", "A", "CSQ=A|ENST00000000001|9|Cgc/Agc", [R582C]),
        (".", "T", "CSQ=A|ENST00000262186|1744|Cgc/Tgc", [CONFLICT]),
        (".", "A,T", "CSQ=A|NM_000238|1744|Cgc/Tgc,T|NM_000238|1747|Cgc/Agc", [R582C, CONFLICT]),
        (".", "A", "ANN=A|NM_000238.3|c.1744C>T", [R582C]),
        (".", "A", "ANN=A|NM_000238.3|c.1682C>T", [CONFLICT]),
        (".", "A", "AAChange.refGene=KCNH2:NM_000238:exon7:c.C1744T:p.R582C", [R582C]),
        (".", "T", "AAChange.refGene=KCNH2:NM_000238:exon7:c.C1744T:p.R582C", [CONFLICT]),
        ("NM_000238.4:c.1744C>T", "T", ".", [CONFLICT]),
    ],
)
def test_a_vcfs_annotations_must_agree_with_its_alleles(resolve, name, alts, info, expected):
    Path("in.vcf").write_text(
        '##INFO=<ID=CSQ,Number=.,Description="VEP. Format: Allele|Feature|CDS_position|Codons">\n'
        "##INFO=<ID=ANN,Description=\"Functional annotations: 'Allele | Feature_ID | HGVS.c' \">\n"
        + f"{VCF}7|150648737|{name}|G|{alts}|.|.|".replace("|", "\t")
        + f"{info}\n"
    )
    results = resolve(Path("in.vcf"))
    assert list(results["id"].fillna(results["reason_kind"])) == expected


def test_rows_that_differ_only_in_their_changes_are_described_as_each_is_alone():
    starts = ["", "NM_000335.5:", "NM_9.1:", "KCNQ1:", "KCNQ:", "G316A:", "11:"]
    rows = [
        (f"{start}c.{base}", f"{start}p.{residue}", gene)
        for start in starts
        for gene in ("SCN5A", None)
        for base, residue in [("947G>C", "Gly316Ala"), ("4A>T", "Ala2Thr"), ("5C>C", "Ala2Ala")]
    ]
    table = pd.DataFrame(rows, columns=["cdna", "protein", "gene"])
    names = {name: table[name] for name in ("cdna", "protein")}
    cells = NameCells(table, {name: name for name in table}, names, gene="KCNH2")
    alone = [next(cells.describe([row])) for row in table.index]
    assert list(cells.describe(table.index)) == alone


def test_a_frame_with_arrow_s_types_is_read_as_any_other(resolve):
    table = pd.DataFrame({"variant": "KCNQ1:c.947G>C", "on": ["NM_000218.3", "NM_181798.1"]})
    results = resolve(table.convert_dtypes(dtype_backend="pyarrow"))
    assert results["id"].notna().tolist() == [True, False]
    assert results["reason_kind"][1] == reasons.OTHER_TRANSCRIPT

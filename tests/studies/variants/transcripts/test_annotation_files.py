import gzip
import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from Bio.Seq import reverse_complement, translate
from Bio.SeqUtils import seq3
from invented_genes import FORWARD, GENES, REVERSE, chromosome, transcript_of, write, write_files

from cbexp.errors import CbexpError
from cbexp.studies.variants.genes import GENES as PAPERS
from cbexp.studies.variants.genes import PANELS
from cbexp.studies.variants.panels import built_in_panel
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.transcripts.annotation_files import read_transcripts
from cbexp.studies.variants.transcripts.transcript import Transcript

BUILDS = ("GRCh38", "GRCh37")


def read(gene, gtfs, fastas, accessions=(), **options):
    return read_transcripts({gene: accessions}, gtfs, fastas, **options)[0]


def by_brute_force(gene, build):
    """Change each base of the chromosome, splice, and translate."""
    genome, positions = chromosome(build), gene.positions(build)

    def protein(bases):
        spliced = "".join(bases[position - 1] for position in sorted(positions))
        return translate(spliced if gene.strand > 0 else reverse_complement(spliced))

    for position in positions[3:-3]:
        for alt in "ACGT":
            changed = protein(genome[: position - 1] + alt + genome[position:])
            for at, (old, new) in enumerate(zip(protein(genome), changed, strict=True), 1):
                if new not in (old, "*"):
                    yield position, genome[position - 1], alt, f"p.{seq3(old)}{at}{seq3(new)}"


@pytest.mark.parametrize("gene", GENES)
def test_the_catalogue_is_every_missense_change_of_the_genome(cli, gene):
    assert cli("genes", "add", gene.symbol.lower(), *write_files())[0] == 0
    snvs = transcript_of(gene.symbol).missense_snvs()
    snvs["change"] = snvs["HGVSp"].str.partition(":")[2]
    for build, column in zip(BUILDS, ("POS38", "POS"), strict=True):
        ours = snvs[[column, "REF", "ALT", "change"]].itertuples(index=False, name=None)
        assert sorted(ours) == sorted(by_brute_force(gene, build))
    edges = snvs.loc[snvs["exon_edge"], "id"].str.extract(r"c\.(\d+)")[0].astype(int)
    near = {*range(38, 44), *range(99, 105), 180}
    assert set(edges) == near & set(snvs["id"].str.extract(r"c\.(\d+)")[0].astype(int))


@pytest.mark.parametrize("gene", GENES)
@pytest.mark.parametrize("form", ["gtf", "gff3"])
@pytest.mark.parametrize("kind", ["cds", "cds without stop", "mrna", "genome"])
def test_every_form_of_file_gives_the_same_variants(gene, form, kind):
    expected = read(gene.symbol, write_files()[1:2], [Path("cds.fa")]).missense_snvs()
    lines = [line for each in GENES for line in getattr(each, form)("GRCh38")]
    text = "\r\n".join(["##description: (GRCh38)", *reversed(lines)]).replace("21\t", "chr21\t", 1)
    text = text.replace("\r\n21\t", "\r\nchr21\t").replace("chrchr", "chr")
    Path("own.gz").write_bytes(gzip.compress(text.encode()))
    record = {
        "cds": f">{gene.accession}\n{gene.bases.lower()}",
        "cds without stop": f">{gene.accession}.1\n{gene.bases[:-3]}",
        "mrna": f">{gene.accession}.2|ENSG1|x\nCCATGTAAGG{gene.bases}\nATGCC",
        "genome": f">NC_000021.9 Homo sapiens\n{chromosome('GRCh38')}",
    }[kind]
    transcript = read(gene.symbol, [Path("own.gz")], [write("own.fa", [">other", "ACGT", record])])
    assert transcript.accession == f"{gene.accession}.2"
    pd.testing.assert_frame_equal(transcript.missense_snvs(), expected)


@pytest.mark.parametrize("gene", GENES)
def test_a_gtf_without_stop_codons_gains_them(gene):
    gene = replace(gene, lengths=(40, 61, 82))
    gtf = write("own.gtf", gene.gtf("GRCh37", stop_lines=False))
    fasta = write("own.fa", [">21", chromosome("GRCh37", [gene])])
    transcript = read(gene.symbol, [gtf], [fasta], builds=["hg19"])
    assert transcript.bases == gene.bases
    assert transcript.positions("GRCh37").tolist() == gene.positions("GRCh37")


def test_one_genome_serves_the_build_that_it_fits():
    fasta = write("genome.fa", [">chr21", chromosome("GRCh37")])
    transcript = read("BETA2", write_files()[1:4:2], [fasta])
    assert (transcript.bases, set(transcript.exons)) == (REVERSE.bases, set(BUILDS))


def test_a_sequence_for_each_build_shows_where_they_differ():
    gtfs, bases = write_files()[1:4:2], FORWARD.bases
    new = next(
        b
        for b in "ACGT"
        if translate(bases[12] + b + bases[14]) not in translate(bases[12:15]) + "*"
    )
    older = write("older.fa", [f">{FORWARD.accession}", bases[:13] + new + bases[14:]])
    transcript = read("ALPHA1", gtfs[::-1], [older, Path("cds.fa")])
    assert (transcript.bases, transcript.on_grch37) == (bases, [(14, new)])
    snvs = transcript.missense_snvs()
    assert (snvs["POS"].isna() == snvs["HGVSp"].str.contains(r"p\.\D+5\D")).all()


def test_a_build_with_other_exons_is_left_out(caplog):
    gtf = write_files()[1]
    other = write("other.gtf", replace(FORWARD, lengths=(43, 58, 81, 1)).gtf("GRCh37"), "GRCh37")
    assert list(read("ALPHA1", [gtf, other], [Path("cds.fa")]).exons) == ["GRCh38"]
    assert "ALPHA1 has no exons on GRCh37" in caplog.text


@pytest.mark.parametrize(
    ("change_gtf", "bases", "message"),
    [
        (
            lambda lines: lines,
            FORWARD.bases[:30] + "TGA" + FORWARD.bases[33:],
            "codon 11 of 60 is a stop",
        ),
        (lambda lines: lines, "C" + FORWARD.bases[1:], "starts with CTG"),
        (lambda lines: lines, FORWARD.bases.replace("C", "N"), "another letter"),
        (lambda lines: lines, FORWARD.bases[:-3] + "AAATAA", "do not translate"),
        (lambda lines: lines, "ATGATG" + FORWARD.bases[3:], "do not translate"),
        (lambda lines: lines[1:], FORWARD.bases, "do not translate"),
        (lambda lines: [line.replace("+", "-") for line in lines], FORWARD.bases, "its strand"),
        (lambda lines: [], FORWARD.bases, "own.gtf is empty"),
        (
            lambda lines: [line.replace("ALPHA1", "BETA1") for line in lines],
            FORWARD.bases,
            "no coding transcript of that gene",
        ),
        (
            lambda lines: [lines[0].replace("\t", " ")],
            FORWARD.bases,
            "row 2: GTF and GFF3 have nine",
        ),
        (lambda lines: [lines[0].replace("1000", "1e3")], FORWARD.bases, "row 2: it needs nine"),
        (
            lambda lines: [*lines, lines[0].replace("T00", "T10")],
            FORWARD.bases,
            "--transcript ALPHA1=",
        ),
    ],
)
def test_faulty_files_are_refused_with_the_cause(change_gtf, bases, message):
    gtf = write("own.gtf", change_gtf(list(FORWARD.gtf("GRCh38"))), "GRCh38")
    with pytest.raises(CbexpError, match=message):
        read("ALPHA1", [gtf], [write("own.fa", [f">{FORWARD.accession}", bases])])


def test_no_build_is_assumed(cli):
    options = ["--gtf", write("own.gtf", FORWARD.gtf("GRCh38")), *write_files()[-2:]]
    status, _, errors = cli("genes", "add", "ALPHA1", *options)
    assert status == 2 and "does not show its genome build" in errors
    assert "ALPHA1" not in cli("genes", "list")[1]
    assert cli("genes", "add", "ALPHA1", "MYH7", *options, "--build", "hg38")[0] == 0
    listed = {row["gene"]: row for row in json.loads(cli("genes", "list", "--format", "json")[1])}
    assert (listed["ALPHA1"]["builds"], listed["ALPHA1"]["residues"]) == ("GRCh38", 60)
    assert listed["MYH7"]["source"] == "the paper"


def test_the_marked_transcript_is_taken_unless_one_is_named(cli):
    second = replace(FORWARD, number=903, start=2_000)
    lines = [
        *FORWARD.gtf("GRCh38"),
        *(f'{line} tag "MANE_Select";' for line in second.gtf("GRCh38")),
    ]
    options = ["--gtf", write("own.gtf", lines, "GRCh38"), *write_files([FORWARD, second])[-2:]]
    cli("genes", "add", "ALPHA1", *options)
    assert transcript_of("ALPHA1").bases == second.bases
    cli("genes", "add", "ALPHA1", *options, "--transcript", f"ALPHA1={FORWARD.accession}")
    assert transcript_of("ALPHA1").bases == FORWARD.bases
    assert transcript_of("ALPHA1", [second.accession]).bases == second.bases


@pytest.fixture
def records(shared_data):
    return json.loads((shared_data / "genes" / "transcripts.json").read_text(encoding="utf-8"))


def test_real_files_give_the_recorded_exons_and_proteins(shared_data, records):
    folder = shared_data / "genes"
    selected = {each["gene"]: each for each in records if each["status"] == "MANE Select"}
    gtfs = [folder / f"cardiac.{build}.gtf" for build in BUILDS]
    for found in read_transcripts(dict.fromkeys(selected, ()), gtfs, [folder / "cardiac.cds.fa"]):
        record, found = selected[found.gene], found.with_known_differences()
        assert (found.exons, found.protein) == (record["cds_exons"], record["protein"])
        assert found.bases == record["cds"]
        assert list(found.on_grch37) == [(d["c"], d["other"]) for d in record["grch37_differs_at"]]

    services = folder / "services"
    files = [services / "MYH7_GRCh37.p13.gff3.gz"], [services / "MYH7_NM_000257.2.fa.gz"]
    refseq = read("MYH7", *files)
    assert refseq.exons == {"GRCh37": selected["MYH7"]["cds_exons"]["GRCh37"]}
    assert refseq.accessions == ["NM_000257.2", "NP_000248.2"]
    assert refseq.protein == selected["MYH7"]["protein"]


def test_transcripts_give_the_authors_catalogue_and_57_variants_more(records, published_data):
    panels = [GeneSet.of(built_in_panel(name)) for name in PANELS]
    theirs = pd.concat(panel.catalogue for panel in panels).drop_duplicates("id")
    proteins = panels[0].proteins | panels[1].proteins
    parts = []
    for each in records:
        if each["gene"] in PAPERS and each["status"] != "MANE Plus Clinical":
            strand = 1 if each["strand"] == "+" else -1
            fields = each["chrom"], strand, each["cds"], each["cds_exons"]
            parts.append((each["gene"], Transcript(each["gene"], [each["ensembl"]], *fields)))
    transcripts = dict(parts)  # The paper's isoform of a gene comes after MANE's.
    assert {gene: each.protein for gene, each in transcripts.items()} | {
        "CALM3": proteins["CALM1"]
    } == proteins
    ours = pd.concat(each.checked().missense_snvs() for each in transcripts.values())
    columns = ["gene", "CHROM", "POS", "POS38", "REF", "ALT", "HGVSc", "HGVSp"]
    ours, theirs = (
        table.assign(**table[["HGVSc", "HGVSp"]].replace(".*:", "", regex=True))
        for table in (ours, theirs[theirs["gene"] != "CALM3"])
    )
    both = ours.merge(theirs, "outer", columns, indicator=True, suffixes=("", "_theirs"))
    counts = both["_merge"].value_counts().to_dict()
    assert counts == {"both": len(theirs), "left_only": 57, "right_only": 0}
    # The authors' tables leave some junctions open by a base, so theirs has a few edges more.
    shared = both[both["_merge"] == "both"].astype({"exon_edge": bool, "exon_edge_theirs": bool})
    assert shared.loc[shared["exon_edge"], "exon_edge_theirs"].all()

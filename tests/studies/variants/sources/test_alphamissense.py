"""AlphaMissense's own files. Each invented score says which variant it belongs to."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio.SeqUtils import seq1
from support import loaded

import cbexp
from cbexp.studies.variants.features.joined import JoinedScores
from cbexp.studies.variants.hgvs import residue_changes
from cbexp.studies.variants.panels import built_in_panel
from cbexp.studies.variants.settings import ScoreFile
from cbexp.studies.variants.sources import alphamissense
from cbexp.studies.variants.sources.extra_scores import read_scores
from cbexp.studies.variants.sources.gene_set import GeneSet
from cbexp.studies.variants.sources.isoforms import shared_residues

LETTERS = "ACDEFGHIKLMNPQRSTVWY"
COMMENTS = "# Copyright 2023 DeepMind Technologies Limited\n#\n# Licensed under CC BY 4.0\n"


@pytest.fixture
def genes(published_data):
    return GeneSet.of(built_in_panel("cm"), ["PLN", "SCN5A", "TNNT2"])


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch, tmp_path):
    """A large file has a reader of its own, and is cached."""
    if request.param == "large":
        monkeypatch.setattr(alphamissense, "_LARGE_BYTES", 0)
        monkeypatch.setattr("cbexp.files.cache.cache_folder", lambda: tmp_path)


def score(at, new):
    return (20 * at + LETTERS.index(new)) / 100_000


def described(genes):
    rows = genes.catalogue.set_index("id")
    changes = residue_changes(rows["HGVSp"]).astype({"at": int})
    old, new = changes["old"].map(seq1), changes["new"].map(seq1)
    return rows.assign(
        protein_variant=old + changes["at"].astype(str) + new,
        am_pathogenicity=list(map(score, changes["at"], new)),
        at=changes["at"],
    )


def substitutions(protein, our_numbers):
    rows = [
        (f"{old}{at}{new}", score(ours, new), "ambiguous")
        for at, (old, ours) in enumerate(zip(protein, our_numbers, strict=True), 1)
        for new in LETTERS.replace(old, "")
    ]
    return pd.DataFrame(rows, columns=["protein_variant", "am_pathogenicity", "am_class"])


def read(table, genes):
    text = COMMENTS + table.to_csv(sep="\t", index=False)
    half = len(text) // 2  # In several members, as bgzip writes.
    members = (gzip.compress(part.encode(), 1) for part in (text[:half], text[half:]))
    Path("scores.tsv.gz").write_bytes(b"".join(members))
    scores, doubts = read_scores(ScoreFile(path="scores.tsv.gz"), built_in_panel("cm"), genes)
    return scores["AlphaMissense"], doubts


@pytest.mark.parametrize(("genome", "position"), [("hg19", "POS"), ("hg38", "POS38")])
def test_coordinates_join_on_either_build_and_prefer_our_isoform(
    genes, genome, position, monkeypatch, either_size
):
    monkeypatch.setattr(alphamissense, "_BLOCK_BYTES", 2**16)
    ours = described(genes)
    table = ours[["CHROM", position, "REF", "ALT", "protein_variant", "am_pathogenicity"]]
    table = table.set_axis(["#CHROM", "POS", *table.columns[2:]], axis=1).assign(genome=genome)
    table["#CHROM"] = "chr" + table["#CHROM"]
    renumbered = table["protein_variant"].str.replace(r"^(.)", r"\g<1>1", regex=True)
    isoform = table.assign(protein_variant=renumbered, am_pathogenicity=1.0)
    elsewhere = table.assign(**{"#CHROM": "chr21", "am_pathogenicity": 1.0})
    other_frame = table[:1].assign(protein_variant="W9W")
    scores, _ = read(pd.concat([isoform[1:], elsewhere, other_frame, table[2:]]), genes)
    assert ours.index[0] not in scores
    assert scores[ours.index[1]] == 1
    assert scores[ours.index[2:]].tolist() == ours["am_pathogenicity"][2:].tolist()


def test_no_score_of_another_isoform_lands_on_another_variant(genes, either_size):
    tnnt2, scn5a, pln = (genes.proteins[gene] for gene in ("TNNT2", "SCN5A", "PLN"))
    longer = tnnt2[:22] + "EEEDWREDED" + tnnt2[22:], [*range(1, 23), *[0] * 10, *range(23, 289)]
    shorter = scn5a[:1076] + scn5a[1077:], [*range(1, 1077), *range(1078, 2017)]
    table = pd.concat(
        [
            substitutions(*longer).assign(uniprot_id="P45379"),
            substitutions(*shorter).assign(uniprot_id="Q14524-2"),
            substitutions(pln, range(1, 53)).assign(uniprot_id="P26678"),
            substitutions(pln, [0] * 52).assign(uniprot_id="P00001"),
        ]
    )
    (scores, doubts), ours = read(table, genes), described(genes)
    assert scores.tolist() == ours.loc[scores.index, "am_pathogenicity"].tolist()
    covered = ours.index.to_series().isin(scores.index).groupby(ours["gene"]).mean()
    assert covered["PLN"] == 1
    assert covered.min() > 0.95
    assert "TNNT2" in doubts
    # Rows picked from the file cannot be aligned, and E50 is a glutamate in both numberings.
    by_chance = [f"{a}{at}W" for at, a in enumerate(tnnt2, 1) if a == longer[0][at - 1] and at > 22]
    assert len(by_chance) > 10
    assert read(table[table["protein_variant"].isin(by_chance)], genes)[0].empty


def test_an_exon_that_replaces_ours_and_a_gap_in_a_repeat_are_not_joined():
    rng = np.random.default_rng(0)
    start, exon, middle, end = ("".join(rng.choice(list(LETTERS), n)) for n in (60, 36, 60, 60))
    other_exon = "".join("Y" if at % 6 == 2 and a != "Y" else a for at, a in enumerate(exon))
    theirs = start + other_exon + middle + "Q" * 12 + end
    numbers = shared_residues(dict(enumerate(theirs, 1)), start + exon + middle + "Q" * 9 + end, "")
    assert all(ours == (at if at <= 156 else at - 3) for at, ours in numbers.items())
    assert numbers.keys().isdisjoint([*range(61, 97), *range(157, 169)])
    assert len(numbers) > 160


def test_a_bad_score_is_named_with_its_row(genes, either_size):
    table = substitutions(genes.proteins["PLN"], range(1, 53)).assign(uniprot_id="P26678")
    table.loc[2, "am_pathogenicity"] = 7
    with pytest.raises(cbexp.InputError, match=r"row 7: M1D with 7"):
        read(table, genes)


SAVED = {
    "semicolons.csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", index=False),
    "workbook.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
    "capitals.csv": lambda table, path: table.rename(columns=str.upper).to_csv(path, index=False),
    "notes.csv": lambda table, path: table.assign(note="checked").to_csv(path, index=False),
    "typed.parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("by_place", [False, True])
def test_rows_that_were_edited_and_saved_give_the_same_scores(genes, name, by_place):
    ours = described(genes).query("gene == 'PLN'")
    table = ours[["protein_variant", "am_pathogenicity"]].assign(uniprot_id="P26678")
    if by_place:
        table = table.join(ours[["CHROM", "POS", "REF", "ALT"]]).astype({"POS": float})
        table["genome"] = "hg19"
    table.loc[table["protein_variant"] == "E2K", "am_pathogenicity"] = np.nan
    SAVED[name](table.reset_index(drop=True), name)
    scores, _ = read_scores(ScoreFile(path=name), built_in_panel("cm"), genes)
    assert scores["AlphaMissense"].to_dict() == table["am_pathogenicity"].dropna().to_dict()


def test_a_further_score_beside_alphamissenses_is_not_lost(genes):
    ours = described(genes).query("gene == 'PLN'")
    table = ours[["CHROM", "POS", "REF", "ALT", "protein_variant", "am_pathogenicity"]]
    table.assign(assay=table["am_pathogenicity"] / 2).to_csv("both.csv", index=False)
    scores, _ = read_scores(ScoreFile(path="both.csv"), built_in_panel("cm"), genes)
    assert list(scores) == ["am_pathogenicity", "assay"]


def test_the_real_file_gives_the_scores_of_a_table_by_gene(published_data, shared_data):
    native, by_gene = (
        loaded("grouping=arrhythmia", f"grouping.scores.path={shared_data / 'extras' / name}").frame
        for name in ("alphamissense_Q12809.tsv.gz", "alphamissense_kcnq1_kcnh2.csv")
    )
    expected = by_gene["AlphaMissense_alone"].where(by_gene["gene"] == "KCNH2")
    assert expected.count() > 100
    pd.testing.assert_series_equal(native["AlphaMissense_alone"], expected)


def test_a_model_carries_scores_in_genes_beyond_the_papers():
    rows = pd.DataFrame(
        [
            ("KCNQ1", "c.947G>C", "p.Gly316Ala"),
            ("RYR2", "c.527G>A", "p.Arg176Gln"),
            ("RYR2", "c.527G>T", "p.Arg176Leu"),
            ("DSP", "c.527G>A", "p.Arg176Gln"),
        ],
        columns=["gene", "HGVSc", "HGVSp"],
    )
    carried = JoinedScores.of(None, rows[:3].assign(tool=[0.1, 0.2, 0.3]), ["tool"])
    np.testing.assert_array_equal(carried.joined(rows)["tool"], [0.1, 0.2, 0.3, np.nan])
    np.testing.assert_array_equal(carried.joined(rows[1:2])["tool"], [0.2])

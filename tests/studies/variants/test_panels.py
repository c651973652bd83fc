import re
from pathlib import Path

import pandas as pd
import pytest

from cbexp.config.cell_config import check
from cbexp.config.compose import expand
from cbexp.errors import ConfigError
from cbexp.studies.variants.dataset import load
from cbexp.studies.variants.genes import GENES
from cbexp.studies.variants.panels import built_in_panel
from cbexp.studies.variants.sources.gene_set import GeneSet


def grouping(text, *overrides, name="mine"):
    Path("conf/panel").mkdir(parents=True, exist_ok=True)
    Path(f"conf/panel/{name}.yaml").write_text(text, encoding="utf-8")
    return check(expand([f"grouping={name}", *overrides], ["conf"])[0]).grouping


@pytest.mark.parametrize(
    "text",
    [
        "genes: [RYR2, calm1]\nphenotype: CPVT",
        "genes: RYR2, CALM1\nphenotype: CPVT",
        "genes:\n  RYR2: CPVT\n  CALM1:\nphenotype: CPVT",
        "genes:\n  - RYR2: {phenotype: CPVT, transcript: NM_001035.3}\n  - CALM1: CPVT",
    ],
)
def test_a_panel_file_is_a_grouping(text):
    own = grouping(text)
    assert (own.name, own.study, own.panel) == ("mine", "variants", "mine")
    assert own.chosen_panel.phenotypes == {"RYR2": "CPVT", "CALM1": "CPVT"}
    assert own.chosen_panel.uniprot == {"RYR2": "Q92736", "CALM1": "P0DP23"}
    with pytest.raises(ConfigError, match="There is no grouping 'mine'"):
        expand(["grouping=mine"])


def test_a_panel_may_extend_another():
    own = grouping("defaults: [cardiac, _self_]\ngenes: {CASQ2: CPVT}")
    assert list(own.chosen_panel.genes) == [*built_in_panel("cardiac").genes, "CASQ2"]
    assert len(own.chosen_panel.genes.keys() - GENES) == 13 and GENES.keys() < {
        *own.chosen_panel.genes
    }


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        ("gene: [RYR2]", [], "panel/mine.yaml: gene is not a setting. Did you mean genes"),
        ("genes: []", [], "list some"),
        ("genes: [../RYR2]", [], "no gene symbol"),
        ("genes: [{gene: RYR2}]", [], "write each one like"),
        ("genes: {RYR2: {transcipt: X}}", [], "Did you mean transcript"),
        ("genes: {PKP2: {transcript: [NM_001005242, NM_004572]}}", [], "has one transcript"),
        ("genes: [RYR2]", ["grouping.genes=[MYH7]"], "panel mine does not have MYH7"),
        ("genes: {SCN5A: {transcript: NM_000335.5}}", [], "write ENST00000333535"),
        ("genes: {MYH7: {transcript: NM_000218}}", [], "write ENST00000355349"),
    ],
)
def test_a_faulty_panel_is_refused_with_the_cause(text, overrides, message):
    with pytest.raises(ConfigError, match=message):
        GeneSet.of_grouping(grouping(text, *overrides))


def test_a_panel_cannot_hide_behind_a_built_in_grouping():
    with pytest.raises(ConfigError, match="built-in grouping's name"):
        grouping("genes: [RYR2]", name="hcm")


def test_a_panel_within_the_papers_is_that_panel_narrowed(published_data):
    grouping("genes: [KCNQ1, SCN5A]")
    own = expand(["grouping=mine", "grouping.clinvar=null"], ["conf"])
    narrowed = expand(["grouping=arrhythmia", "grouping.genes=[KCNQ1,SCN5A]"])
    pd.testing.assert_frame_equal(load(own[0].typed).frame, load(narrowed[0].typed).frame)


def test_the_papers_genes_need_no_transcript(published_data):
    genes = GeneSet.of_grouping(
        grouping("genes: [CALM3, MYH7, RYR2]", "grouping.genes=[CALM3,MYH7]")
    )
    assert {gene: len(protein) for gene, protein in genes.proteins.items()} == {
        "CALM3": 149,
        "MYH7": 1935,
    }
    assert genes.proteins["MYH7"][402] == "R" and genes.catalogue["frequency_known"].all()


@pytest.mark.filterwarnings("ignore:Support for .yml")
@pytest.mark.parametrize("name", ["lqt.yml", "lqt.YAML", "lqt.yaml.txt"])
def test_a_panel_file_with_another_ending_is_told_the_right_one(cli, tmp_path, name):
    (tmp_path / "panel").mkdir()
    (tmp_path / "panel" / name).write_text("genes: [KCNQ1]")
    status, _, errors = cli("run", "grouping=lqt", "--config-dir", str(tmp_path))
    assert status == 2 and re.search(r"lqt\.yaml(\.\s|, with just that ending)", errors)

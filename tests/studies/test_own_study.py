"""A study in a package of the user's own, with no edit to cbexp."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import TINY, clinic, logged_table

import cbexp
from cbexp.files.checksums import write_checksums
from cbexp.testing import StudyContract
from cbexp.workflows.sweep import prepare

SOURCE = Path(__file__).parent / "own"
NAME = "ponds.study.Ponds"
PONDS = (f"grouping.study={NAME}", *TINY)


def forget_imports():
    for name in [name for name in sys.modules if name.partition(".")[0] == "ponds"]:
        del sys.modules[name]


@pytest.fixture(autouse=True)
def package(project, monkeypatch):
    shutil.copytree(SOURCE, project / "own", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.syspath_prepend(project / "own")
    monkeypatch.setenv("CBEXP_CACHE", str(project / "cache"))
    yield project / "own"
    forget_imports()


class TestPonds(StudyContract):
    overrides = PONDS


def test_it_sweeps_reports_is_promoted_and_predicts(cli, package):
    assert len((SOURCE / "ponds" / "study.py").read_text().splitlines()) < 80
    assert cli("sweep", *PONDS, "algorithm=cart,logistic", "calibration=sigmoid")[0] == 0
    # Later commands run in other processes, which have neither imported it nor its folder.
    forget_imports()
    sys.path.remove(str(package))

    assert cli("report")[0] == 0
    assert "ponds bloomed" in Path("report.html").read_text(encoding="utf-8")
    status, out, err = cli("promote")
    assert status == 0, out + err
    assert "nothing of lakes" in cbexp.model_card("ponds")
    Path("new.csv").write_text("nitrogen,phosphorus,warmth\n2.9,1.1,2.8\n1.1,2.9,1.2\n2,2,hot\n")
    results = cbexp.predict("new.csv", "ponds")
    assert results["call"][:2].tolist() == ["bloom", "clear"]
    assert results["dredge"][:2].tolist() == [True, False]
    assert "'hot'" in results["reason"][2]


def test_a_models_files_cannot_have_code_imported(cli, package, monkeypatch):
    (run_id,) = cbexp.run(*PONDS, "algorithm=cart")["run_id"]
    cbexp.export(run_id, "given")
    forget_imports()
    monkeypatch.setenv("CBEXP_CACHE", "somebody_elses")
    for command in (
        ["export", run_id, "-o", "x"],
        ["promote", run_id],
        ["models", "--card", run_id],
    ):
        status, _, err = cli(*command)
        assert (status, f"set CBEXP_STUDIES={NAME}" in err) == (2, True), err
    assert cli("compare")[0] == 0
    status, _, err = cli("report")
    assert (status, "own sections are left out" in err) == (0, True)
    assert "ponds" not in sys.modules

    monkeypatch.setenv("CBEXP_STUDIES", NAME)
    assert cbexp.load_model("./given").about["study"] == NAME
    assert cli("hello")[1] == "Hello from the ponds\n"

    (package / "trap.py").write_text("open('sprung', 'w')")
    about = json.loads(Path("given/about.json").read_text(encoding="utf-8"))
    Path("given/about.json").write_text(json.dumps(about | {"study": "trap.Study"}))
    write_checksums(Path("given"))
    with pytest.raises(cbexp.ModelError, match=r"trap\.Study is not one that you have trained"):
        cbexp.load_model("./given")
    assert not Path("sprung").exists()


def test_an_edit_to_it_computes_its_cells_afresh(package):
    def cell():
        return prepare("run", [*PONDS, "algorithm=cart"], ()).cells[0]

    keys = cell().unit_keys
    assert cell().unit_keys == keys
    file = package / "ponds" / "study.py"
    file.write_text(file.read_text().replace('"] / rows["', '"] - rows["'))
    edited = cell()
    assert set(edited.unit_keys).isdisjoint(keys)
    rows = edited.recipe.rows
    difference = rows["nitrogen"] - rows["phosphorus"]
    assert (edited.recipe.transformer.matrix(rows)[:, 1] == difference).all()


def test_load_alone_is_enough_for_a_file_named_as_for_any_table(package):
    (package / "ponds" / "plain.py").write_text(
        "import cbexp, pandas\n"
        "class Plain(cbexp.Study):\n"
        "    def load(self, config):\n"
        "        table = pandas.read_csv(config.grouping.path)\n"
        "        label = (table['outcome'] == 'yes').astype(int)\n"
        "        frame = table.assign(id=table['patient'], label=label, part='train')\n"
        "        features = {'all': ('risk', 'sex=M', 'sex=F')}\n"
        "        return cbexp.Dataset('plain', frame, features, context=('sex',))\n"
    )
    clinic(90).to_csv("t.csv", index=False)
    words = ("grouping=custom", "grouping.path=t.csv", "grouping.study=ponds.plain.Plain")
    run = cbexp.run(*words, *TINY, "algorithm=cart").iloc[0]
    assert run["features"] == "available"
    assert len(logged_table(run["run_id"], "decision_curve.csv"))
    assert cbexp.predict(clinic(4, seed=1), run["run_id"])["score"].notna().all()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ponds", "must be one of variants"),
        ("ponds.nowhere.Ponds", "cannot be imported"),
        ("ponds.study.PondSettings", "must be a subclass"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(cbexp.ConfigError, match=message):
        cbexp.run(f"grouping.study={name}")


def test_an_undefined_metric_of_its_own_is_nan(package):
    with (package / "ponds" / "study.py").open("a") as source:
        source.write(
            "\n    def evaluate(self, *_):\n"
            "        return cbexp.Evaluation({'depth': 2.0, 'frozen depth': np.nan})\n"
        )
    run = cbexp.run([*PONDS, "algorithm=cart"])["run_id"].iloc[0]
    for figures in (cbexp.compare().iloc[0], cbexp.load_run(run).metrics):
        assert figures[["depth", "frozen depth"]].isna().tolist() == [False, True]


def test_it_is_evaluated_on_the_ponds_that_it_was_not_trained_on():
    from ponds.study import ponds

    run = cbexp.run([*PONDS, "algorithm=cart"])["run_id"].iloc[0]
    found = cbexp.evaluate(ponds(500), run, log=False)
    assert found.left_out[["reason", "rows"]].to_numpy().tolist() == [["trained on", 400]]
    assert found.figures["low"].iloc[0] > 0.5

"""Follows each page of the manual as a reader would, on a tiny budget."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import mlflow
import pytest
from manual_files import FILES
from manual_pages import PAGES, ROOT, blocks, broken_links, leads_somewhere, prose
from support import TINY

import cbexp
from cbexp.workflows import sweep

# So small a search cannot meet the real gates, which tests of their own hold.
BUDGET = (
    *TINY,
    "search.repeats=1",
    "gates.min_calls=0",
    "gates.luck=0.5",
    "gates.confidence=0.5",
    "gates.calibration_gap=0.9",
    "gates.margin=0.9",
)
PAGE_BUDGETS = {
    "algorithms.md": ("grouping=arrhythmia", "evaluate.published=false"),
    "panels.md": ("features.model=facebook/esm2_t6_8M_UR50D", "grouping.pooled=false"),
    "stress_test.md": (
        *("grouping.resting=true", "grouping.gates.min_precision=0", "search.outer_folds=2"),
        *("search.trials=1", "grouping.explain.patients=2", "grouping.explain.draws=2"),
    ),
}
# These install something, or need a cluster or a server. Tests beside this one cover the last two.
NOT_RUN = ("pip ", "python run.py pytest", "python benchmarks/", "dask ", "export MLFLOW_")


@pytest.fixture(scope="module")
def champions(real_project):
    with real_project() as folder:
        for run_id in cbexp.sweep(*BUDGET, "grouping=cm,arrhythmia")["run_id"]:
            cbexp.promote(run_id, "gates.beat=[]")
    return folder / "mlruns"


@pytest.fixture
def reader(cli, monkeypatch):
    """Types one command."""

    def run(words):
        line = shlex.join(words)
        if line.startswith(NOT_RUN) or "compute=dask" in words:
            return
        if words[0] == "export":
            for word in words[1:]:
                monkeypatch.setenv(*word.split("=", 1))
            return
        typed = [cbexp.compare()["run_id"][0] if word == "ID" else word for word in words]
        status, _, err = cli(*typed[typed.index("cbexp") + 1 :])
        assert status == 0, f"{line}\n{err}"

    yield run
    mlflow.set_tracking_uri(None)


def has_examples(page):
    """The tutorial has a test of its own, on the real budget."""
    return page.name != "tutorial.md" and any(
        block.language in ("bash", "console", "python") for block in blocks(page)
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if has_examples(page)])
def test_a_pages_examples_run(name, champions, reader, published_data, monkeypatch, request):
    shutil.copytree(champions, "mlruns")
    if name in FILES:
        FILES[name](request)
    compose, budget = sweep.compose, [*BUDGET, *PAGE_BUDGETS.get(name, ())]
    monkeypatch.setattr(
        sweep, "compose", lambda verb, given, folders: compose(verb, [*given, *budget], folders)
    )
    for block in blocks(PAGES[name]):
        if block.saved_as:
            Path(block.saved_as).parent.mkdir(parents=True, exist_ok=True)
            Path(block.saved_as).write_text(block.text)
        elif block.language == "python" and "SLURM" not in block.text:
            exec(block.text, {})
        elif block.language in ("bash", "console"):
            for words in block.commands():
                reader(words)


@pytest.mark.parametrize("name", PAGES)
def test_no_example_escapes_the_test_by_its_language(name):
    for block in blocks(PAGES[name]):
        # The API's examples are its docstrings', which tests/test_examples.py runs.
        known = ["pycon"] if name == "api.md" else ["bash", "console", "python", "yaml", "text"]
        assert block.language in known, block.text


@pytest.mark.parametrize("name", PAGES)
def test_sweeps_and_files_that_the_text_names_exist(name, cli):
    for span in re.findall(r"`(cbexp (?:run|sweep|ablate) [^`]+)`", prose(PAGES[name])):
        if "--config-dir" not in span:
            status, _, err = cli(*shlex.split(span)[1:], "--cfg", "job")
            assert status == 0, f"{span}\n{err}"
    text = PAGES[name].read_text(encoding="utf-8")
    named = re.findall(r"\b(?:benchmarks|tests|experiments)/[\w/]+\.(?:py|yaml)", text)
    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    assert broken_links(PAGES[name]) == []


def test_the_link_check_finds_a_missing_page_heading_or_picture():
    Path("other.md").write_text("# Other\n\n## The `--dry-run` flag\n\n```bash\n# Comment\n```\n")
    sound = ["other.md", "other.md#the---dry-run-flag", "#page", "https://example.org/a.md"]
    broken = ["gone.md", "other.md#gone", "other.md#comment", "#other", "gone.png"]
    links = "\n".join(f"[over two\nlines]({link})" for link in [*sound, *broken])
    Path("page.md").write_text(f"# Page\n\n{links}\n")
    assert broken_links(Path("page.md")) == broken


def test_pages_that_the_code_and_the_configs_name_exist():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("conf/**/*.yaml"), *ROOT.glob("experiments/*")]
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    named = set(re.findall(r"docs/\w+\.md(?:#[\w-]+)?", text))
    assert named
    assert [link for link in named if not leads_somewhere(link, PAGES["README.md"])] == []


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"(\w+\.md)", prose(PAGES["README.md"])))
    assert linked == set(PAGES) - {"README.md"}


def test_the_api_page_is_what_the_docstrings_give():
    made = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["page"]()
    assert PAGES["api.md"].read_text(encoding="utf-8") == made, "Run python docs/make_api.py"
    assert sorted(re.findall(r"^### (?:class )?(\w+)$", made, re.MULTILINE)) == cbexp.__all__

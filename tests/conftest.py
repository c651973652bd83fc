import gc
import os
import shutil
import socket
from contextlib import chdir, contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")
gc.set_threshold(100_000)  # As the command line does: the libraries make many lasting objects.
USERS_CACHE = os.environ.get("CBEXP_CACHE", "")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def offline(request):
    """No test sees the user's data, cache or store, and downloads meet a closed port of ours."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for variable in ("CBEXP_DATA_URL", "CBEXP_ENSEMBL_URL"):
            patch.setenv(variable, f"http://127.0.0.1:{closed.getsockname()[1]}")
        # Kept between runs, so that the large R tables are parsed once.
        patch.setenv("CBEXP_CACHE", str(request.config.rootpath / ".tests_cache"))
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.setenv("CBEXP_CLINVAR_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.delenv("CBEXP_DATA", raising=False)
        patch.delenv("CBEXP_SOURCES", raising=False)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_added_genes(tmp_path, monkeypatch):
    """A cache of its own, which still has the parsed tables."""
    tables = Path(os.environ["CBEXP_CACHE"], "tables")
    tables.mkdir(parents=True, exist_ok=True)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "tables").symlink_to(tables, target_is_directory=True)
    monkeypatch.setenv("CBEXP_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def shared_data(request):
    """Reference figures and other people's files, which cbexp cannot download."""
    folder = os.environ.get("CBEXP_TEST_DATA")
    if not folder:
        pytest.skip("CBEXP_TEST_DATA does not name the folder of real and reference data")
    return (request.config.invocation_params.dir / folder).resolve()


@pytest.fixture(scope="session")
def authors_folder(request, tmp_path_factory):
    """The CardioBoost authors' files, from `CBEXP_TEST_DATA` or else from `cbexp data fetch`."""
    from cbexp.studies.variants.sources import download, manifest

    if os.environ.get("CBEXP_TEST_DATA"):
        source = request.getfixturevalue("shared_data") / "cardioboost"
    else:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(request.config.invocation_params.dir)
            patch.setenv("CBEXP_CACHE", USERS_CACHE)
            source = download.download_folder().resolve()
        if not all((source / name).is_file() for name in manifest.SHA256):
            pytest.skip("needs the published data: run `cbexp data fetch`")
    # A copy without the file that a mirror may lack, so that everyone tests the same data.
    folder = tmp_path_factory.mktemp("cardioboost")
    for name in manifest.SHA256:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, folder / name)
    return folder


@pytest.fixture
def published_data(authors_folder, monkeypatch):
    monkeypatch.setenv("CBEXP_DATA", str(authors_folder))
    return authors_folder


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """A `mlruns` folder to copy, which is quicker than migrating a new database."""
    from cbexp.tracking.embedded import create_database

    folder = tmp_path_factory.mktemp("empty") / "mlruns"
    create_database(folder / "mlflow.db", folder / "artifacts")
    return folder


@pytest.fixture
def project(tmp_path, empty_store):
    """The working directory, with an empty store in it."""
    shutil.copytree(empty_store, tmp_path / "mlruns")
    return tmp_path


@pytest.fixture(scope="session")
def new_project(tmp_path_factory, empty_store):
    """Enters a new folder with an empty store, for fixtures that several tests share."""

    @contextmanager
    def enter():
        folder = tmp_path_factory.mktemp("project")
        shutil.copytree(empty_store, folder / "mlruns")
        with chdir(folder):
            yield folder

    return enter


@pytest.fixture(scope="session")
def real_project(new_project, authors_folder):
    """The same, on the real data."""

    @contextmanager
    def enter():
        with new_project() as folder, pytest.MonkeyPatch.context() as patch:
            patch.setenv("CBEXP_DATA", str(authors_folder))
            yield folder

    return enter


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its exit status, stdout and stderr."""
    from cbexp.cli.main import main

    def run(*words):
        capsys.readouterr()
        return (main([str(word) for word in words]), *capsys.readouterr())

    return run

import hashlib
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cbexp.errors import DataUnavailableError
from cbexp.studies.variants.sources import download, manifest

NAME, CONTENT = "panel/table.RData", bytes(range(256)) * 1000


class Mirror(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)


@pytest.fixture
def serve(tmp_path, monkeypatch):
    servers = []
    monkeypatch.setenv("CBEXP_CACHE", str(tmp_path / "cache"))

    def start(folder):
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=folder))
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("CBEXP_DATA_URL", f"http://127.0.0.1:{server.server_port}/")
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setitem(manifest.SHA256, NAME, hashlib.sha256(CONTENT).hexdigest())
    path = tmp_path / "mirror" / NAME
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    return path


def test_a_file_is_downloaded_once_and_again_when_the_copy_is_damaged(serve, source):
    server = serve(source.parents[1])
    assert download.locate(NAME).read_bytes() == CONTENT
    download.locate(NAME).write_bytes(b"damaged")
    assert len(server.requests) == 1
    assert download.locate(NAME).read_bytes() == CONTENT


@pytest.mark.parametrize("served", [CONTENT[:-1], CONTENT[::-1]], ids=["truncated", "wrong"])
def test_a_bad_download_is_refused_and_not_kept(serve, source, served):
    serve(source.parents[1])
    source.write_bytes(served)
    with pytest.raises(DataUnavailableError, match="truncated or another file"):
        download.locate(NAME)
    assert not list(download.download_folder().rglob("*.RData"))


def test_a_file_known_by_its_git_id_is_checked_as_git_would(serve, source, monkeypatch):
    serve(source.parents[1])
    blob = subprocess.check_output(["git", "hash-object", "--no-filters", source], text=True)
    monkeypatch.setitem(manifest.GIT_BLOB_IDS, NAME, "0" * 40)
    with pytest.raises(DataUnavailableError, match="expected hash"):
        download.fetch(NAME)
    monkeypatch.setitem(manifest.GIT_BLOB_IDS, NAME, blob.strip())
    assert download.fetch(NAME).read_bytes() == CONTENT


def test_fetch_fails_on_a_broken_download_even_of_a_file_that_a_mirror_may_lack(
    serve, source, monkeypatch, cli
):
    serve(source.parents[1])
    monkeypatch.setattr(manifest, "SHA256", {})
    assert cli("data", "fetch")[0] == 0
    monkeypatch.setitem(manifest.GIT_BLOB_IDS, NAME, "0" * 40)
    assert cli("data", "fetch")[0] == 2


def test_fetch_gets_the_authors_files_from_a_mirror(serve, shared_data, cli):
    serve(shared_data / "cardioboost")
    status, out, _ = cli("data", "fetch")
    assert (status, out.strip()) == (0, str(download.download_folder()))
    fetched, served = (
        {path.name: path.read_bytes() for path in folder.rglob("*.RData")}
        for folder in (download.download_folder(), shared_data / "cardioboost")
    )
    assert fetched == served

"""Find the authors' files: in `CBEXP_DATA`, or else downloaded once and checked by hash."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

from cbexp import progress
from cbexp.errors import DataUnavailableError
from cbexp.files.atomic import atomic_path
from cbexp.files.cache import cache_folder, writing_to_cache
from cbexp.studies.variants.sources.manifest import COMMIT, GIT_BLOB_IDS, REPOSITORY, SHA256

_SOURCE_URL = f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}/data"
_CONNECT_SECONDS, _READ_SECONDS = 4, 30
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600))
# Ensembl answers an unknown name as a bad request.
_NOT_OFFERED = (HTTPStatus.NOT_FOUND, HTTPStatus.BAD_REQUEST)
_RETRIES, _BACKOFF_SECONDS, _LONGEST_WAIT_SECONDS = 4, 0.5, 30
_MAX_BYTES = 200 * 2**20
_COPY = f"a copy of the data/ folder of https://github.com/{REPOSITORY} (commit {COMMIT[:7]})"
_ADVICE = f"Run `cbexp data fetch` with a network, or set CBEXP_DATA to {_COPY}."
logger = logging.getLogger(__name__)


class NotOfferedError(DataUnavailableError):
    """The source answers, and has no such file."""


def locate(name: str) -> Path:
    """The path of a file of the authors' `data/` folder, such as `arrhythmia/arm_train.RData`."""
    if folder := os.environ.get("CBEXP_DATA"):
        path = Path(folder).expanduser() / name
        if not path.is_file():
            raise DataUnavailableError(
                f"CBEXP_DATA is {folder}, which has no {name}. Set it to {_COPY}, or unset it to "
                "have the files downloaded."
            )
        return path
    return fetch(name)


def download_folder() -> Path:
    return cache_folder() / "cardioboost" / COMMIT[:7]


def fetch(name: str) -> Path:
    """The cached copy of a file, downloaded unless it is already there and whole."""
    url = mirrored(name, _SOURCE_URL)
    return fetch_checked(download_folder() / name, url, (SHA256 | GIT_BLOB_IDS)[name], _ADVICE)


def mirrored(name: str, source: str) -> str:
    """The address of a file in the folder `source`, or else at the user's mirror."""
    return f"{(os.environ.get('CBEXP_DATA_URL') or source).rstrip('/')}/{name}"


def fetch_checked(path: Path, url: str, digest: str, advice: str) -> Path:
    """Download to `path`, unless the file is there. `digest` is a SHA-256 or a git blob id."""
    if path.is_file() and _has_digest(path.read_bytes(), digest):
        return path
    with writing_to_cache(), atomic_path(path) as partial:
        content = download(url, advice)
        if not _has_digest(content, digest):
            raise DataUnavailableError(
                f"{url} does not have the expected hash: it is truncated or another file. {advice}"
            )
        partial.write_bytes(content)
    return path


def _has_digest(content: bytes, digest: str) -> bool:
    blob = hashlib.sha1(b"blob %d\0" % len(content) + content)
    return digest in (hashlib.sha256(content).hexdigest(), blob.hexdigest())


def download(
    url: str,
    advice: str = "",
    headers: Mapping[str, str] | None = None,
    max_bytes: int = _MAX_BYTES,
) -> bytes:
    """A busy server is asked again, after the wait that it names. An error ends with `advice`."""
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    class Patient(Retry):
        def parse_retry_after(self, retry_after: str) -> float:
            """Ensembl gives fractions of a second, which urllib3 refuses."""
            whole, point, _ = retry_after.partition(".")
            return super().parse_retry_after(whole) + bool(point)

    # A host that cannot be reached is not tried again, so that working offline costs no wait.
    retry = Patient(
        _RETRIES,
        connect=0,
        read=0,
        other=0,
        status_forcelist=_BUSY,
        backoff_factor=_BACKOFF_SECONDS,
        retry_after_max=_LONGEST_WAIT_SECONDS,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    content, timeout = bytearray(), (_CONNECT_SECONDS, _READ_SECONDS)
    try:
        with session, session.get(url, headers=headers, stream=True, timeout=timeout) as response:
            if response.status_code in _NOT_OFFERED:
                raise NotOfferedError(f"There is no {url}. {advice}".strip())
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0)) or None
            with progress.step(f"Downloading {url.rpartition('/')[2]}", size) as advance:
                for chunk in response.iter_content(2**16):
                    content += chunk
                    advance(len(chunk))
                    if len(content) > max_bytes:
                        break
    except requests.RequestException as error:
        cause = error if isinstance(error, requests.HTTPError) else type(error).__name__
        raise DataUnavailableError(f"Cannot download {url} ({cause}). {advice}".strip()) from error
    return bytes(content)


def fetch_data() -> Path:
    """Download the CardioBoost files that the cache lacks, check them, and return their folder.

    Example:
        >>> (cbexp.fetch_data() / "arrhythmia" / "arm_train.RData").is_file()
        True
    """
    if os.environ.get("CBEXP_DATA"):
        logger.warning("CBEXP_DATA is set, so other commands read that folder and not this one.")
    for name in SHA256:
        fetch(name)
    for name in GIT_BLOB_IDS:
        try:
            fetch(name)
        except NotOfferedError as error:  # Training needs none, so a mirror may lack it.
            logger.warning("Without %s, fewer variants can be scored. %s", name, error)
    return download_folder()

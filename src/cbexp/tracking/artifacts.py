"""A run's files, on this machine or on a server. Reading local ones does not import MLflow."""

from __future__ import annotations

import posixpath
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cbexp.errors import StoreError
from cbexp.files.atomic import atomic_path, scratch_folder, write_text
from cbexp.tracking.location import Location


class MissingArtifactError(StoreError):
    """A run has no such file."""


@dataclass(frozen=True)
class Artifacts:
    location: Location
    uri: str

    @contextmanager
    def open(self, name: str) -> Iterator[Path]:
        """A file or folder to read, for as long as the context lasts."""
        if self._local is None:
            with scratch_folder() as scratch:
                yield self._download(name, scratch)
        elif (self._local / name).exists():
            yield self._local / name
        else:
            raise self._missing(name)

    def add(self, folder: Path) -> None:
        """Store a folder's files. In an embedded store, each is complete or absent."""
        if self._local is None:
            self._files.log_artifacts(str(folder))
            return
        for path in folder.iterdir():
            with atomic_path(self._local / path.name) as partial:
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, partial)

    def add_text(self, name: str, text: str) -> None:
        if self._local:
            write_text(self._local / name, text)
            return
        with scratch_folder() as scratch:
            write_text(scratch / name, text)
            self.add(scratch)

    def clear(self) -> None:
        """All at once, since an old server cannot delete a single file."""
        from cbexp.tracking.failures import DENIED, ignoring

        if self._files.list_artifacts():
            with ignoring(DENIED):  # Who may not delete them may still overwrite them.
                self._files.delete_artifacts()

    @cached_property
    def _local(self) -> Path | None:
        """Found by the end of the logged path, because a read-only store cannot follow a move."""
        root = self.location.artifacts
        within = re.fullmatch(rf"file:.*/{root.name}/([\w-]+/(models/)?[\w-]+/artifacts)", self.uri)
        return root / within[1] if within and self.location.database and root.is_dir() else None

    @cached_property
    def _files(self) -> Any:
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        return get_artifact_repository(self.uri, self.location.uri)

    def _download(self, name: str, folder: Path) -> Path:
        # An old server answers a request for a missing file as if it had broken down.
        if name not in self._beside(name):
            raise self._missing(name)
        return Path(self._files.download_artifacts(name, str(folder)))

    def _beside(self, name: str) -> list[str]:
        return [file.path for file in self._files.list_artifacts(posixpath.dirname(name) or None)]

    def _missing(self, name: str) -> MissingArtifactError:
        return MissingArtifactError(f"Run {self.uri.split('/')[-2]} has no {name}.")

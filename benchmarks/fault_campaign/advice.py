"""The message that fits each fault. cbexp is asked for its words, so they are free to change."""

import errno
from pathlib import Path
from unittest import mock

from mlflow.exceptions import MlflowException

from cbexp.errors import ModelError
from cbexp.files import checksums
from cbexp.files.atomic import write_error
from cbexp.model.storage import read_model
from cbexp.tracking.failures import explained
from cbexp.tracking.location import Location
from cbexp.tracking.seal import REMEDY
from cbexp.workflows.parts import stored_parts

Wording = list[str]
"""The fixed parts of a message, which lie between its names and causes."""

_BLANK = "/BLANK"
_EMBEDDED, _SERVER = Location(_BLANK, Path(_BLANK)), Location(_BLANK, None)


def _wording(error: Exception) -> Wording:
    return [part.strip() for part in str(error).split(_BLANK)]


def _of_a_disk(code: int) -> list[Wording]:
    cause = OSError(_BLANK)
    cause.errno = code
    return [_wording(write_error(Path(_BLANK), cause)), _wording(explained(cause, _EMBEDDED))]


def _of_an_outage() -> Wording:
    error = MlflowException("API request failed with exception")
    error.__cause__ = ConnectionError(_BLANK)
    return _wording(explained(error, _SERVER))


def _of_a_damaged_model() -> Wording:
    try:
        with mock.patch.object(checksums, "changed_files", return_value=[_BLANK]):
            read_model(Path(_BLANK), stored_parts)
    except ModelError as error:
        return _wording(error)
    raise AssertionError("A model that fails its checksum was read.")


FULL, READ_ONLY = _of_a_disk(errno.ENOSPC), _of_a_disk(errno.EROFS)
OUTAGE = [_of_an_outage()]
DAMAGE = [[REMEDY], _of_a_damaged_model(), _wording(explained(Exception(_BLANK), _EMBEDDED))]

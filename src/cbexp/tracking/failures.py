"""Turns what MLflow, SQLAlchemy and SQLite raise into one message that says what to do."""

from __future__ import annotations

import errno
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from mlflow.exceptions import MlflowException
from requests import RequestException
from sqlalchemy.exc import SQLAlchemyError

from cbexp.errors import StoreError
from cbexp.tracking.location import Location
from cbexp.tracking.records import DeletedError

STORE_FAILURES = (MlflowException, RequestException, SQLAlchemyError, sqlite3.Error)

# Where MLflow downloads in threads, its error keeps no type or code of theirs: only the text.
_OUTAGE = re.compile(r"failed with (timeout )?exception|Connection broken|Read timed out")
_NO_ROOM = "Free some room on its disk and try again."
_READ_ONLY = "Use a copy that can be written."
_BUSY = "Another program is writing to it. Try again when that has finished."
_SQLITE_ADVICE = {
    **dict.fromkeys([sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR], _NO_ROOM),
    **dict.fromkeys([sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN], _READ_ONLY),
    **dict.fromkeys([sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED], _BUSY),
}
_SYSTEM_ADVICE = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT], _NO_ROOM),
    **dict.fromkeys([errno.EROFS, errno.EACCES], _READ_ONLY),
}
_IF_DAMAGED = (
    "If it is damaged, restore it from a backup, or move it aside and run each sweep again."
)


# The store understood the request, and its run or model is deleted. Nothing is damaged.
_REFUSALS = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")
DENIED = "PERMISSION_DENIED"
_LOGIN_ADVICE = {
    "UNAUTHENTICATED": (
        "did not accept your login. Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or "
        "MLFLOW_TRACKING_TOKEN."
    ),
    DENIED: (
        "denies you this. Ask the owner of the experiment or the registered model for the "
        "permission EDIT."
    ),
}


@contextmanager
def unless_deleted(message: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise DeletedError(message) from error


@contextmanager
def ignoring(*error_codes: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code not in error_codes:
            raise


def is_outage(error: BaseException) -> bool:
    """Whether the server is out of reach, so that one more request would only wait again."""
    return isinstance(error, STORE_FAILURES) and bool(_OUTAGE.search(str(error)))


def explained(error: Exception, location: Location) -> StoreError:
    first = _first_cause(error)
    lines = str(first).splitlines() or [type(first).__name__]
    cause = re.sub(r"//[^/\s]*@", "//", lines[0])[:200].rstrip(".: ")  # Without a password.
    if isinstance(error, MlflowException) and error.error_code in _REFUSALS:
        return StoreError(
            f"The MLflow store {location.name} refused a request: {cause}. If something was "
            "deleted there meanwhile, repeat the command."
        )
    if isinstance(error, MlflowException) and error.error_code in _LOGIN_ADVICE:
        return StoreError(f"The MLflow server {location.name} {_LOGIN_ADVICE[error.error_code]}")
    if is_outage(error):
        advice = "Check that it is running, and repeat the command."
    else:
        advice = _advice(first) or (_IF_DAMAGED if location.database else "")
    return StoreError(f"The MLflow store {location.name} cannot be used: {cause}. {advice}".strip())


def _first_cause(error: BaseException) -> BaseException:
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return error


def _advice(error: BaseException) -> str | None:
    if isinstance(error, sqlite3.Error):
        # The low byte of an extended code is the primary one.
        return _SQLITE_ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    return _SYSTEM_ADVICE.get(error.errno or 0) if isinstance(error, OSError) else None

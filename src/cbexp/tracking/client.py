"""MLflow's client. Importing it takes a second, so only a command that needs it does."""

from __future__ import annotations

import re

from mlflow import MlflowClient
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request

from cbexp.errors import StoreError
from cbexp.tracking.location import Location

OLDEST_SERVER = (2, 9)


def connect(location: Location) -> MlflowClient:
    try:
        return MlflowClient(location.uri, location.uri)
    except ModuleNotFoundError as error:
        raise StoreError(f"{location.name} needs the package {error.name}. Install it.") from error


def refuse_old_server(location: Location) -> None:
    """A hosted service may not tell its version, and is then taken to be recent."""
    answer = http_request(get_default_host_creds(location.uri), "/version", "GET")
    version = re.match(r"(\d+)\.(\d+)\.", answer.text)
    if version and (int(version[1]), int(version[2])) < OLDEST_SERVER:
        raise StoreError(
            f"{location.name} runs MLflow {answer.text.strip()}, and cbexp needs "
            f"{'.'.join(map(str, OLDEST_SERVER))} or later. Upgrade the server."
        )

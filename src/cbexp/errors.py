"""Faults that a user can mend. The command line prints their message and exits with 2."""


class CbexpError(Exception):
    """Base of every error whose message is written for the user."""


class ConfigError(CbexpError):
    """An override, a YAML file or an argument cannot be used."""


class InputError(CbexpError):
    """A file or table cannot be used. The message names the file, the row and the cause."""


class DataUnavailableError(CbexpError):
    """Published data is neither on disk nor downloadable."""


class StoreError(CbexpError):
    """The MLflow store cannot be used, or does not hold what was asked for."""


class ModelError(CbexpError):
    """A stored model is damaged, untrusted, or no longer gives its recorded scores."""


class WriteError(CbexpError, OSError):
    """A folder cannot be written, or its disk is full."""

"""Read people's tables."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cbexp.errors import InputError


def read_table(path: Path) -> pd.DataFrame:
    """Every cell as text, indexed by its row number in the file."""
    try:
        table = pd.read_csv(path, dtype=str)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error
    return table.set_axis(table.index + 2)

"""A user's file of variants, matched to the catalogue."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from cbexp.dataset import Config
from cbexp.errors import ConfigError, InputError
from cbexp.files import limits
from cbexp.studies.variants.inputs import reasons
from cbexp.studies.variants.inputs.alleles import own_numbers
from cbexp.studies.variants.inputs.resolve import resolve_variants


@dataclass(frozen=True, eq=False)
class Matched:
    """The rows that lie in the panels' genes. Both tables are indexed by row number in the file.

    Attributes:
        given: The user's columns, with each ALT's own numbers.
        variants: `id` or else `reason`, and `matches`: how many SNVs give a protein change.
        outside: How many rows lie in other genes.
    """

    path: Path
    given: pd.DataFrame
    variants: pd.DataFrame
    outside: int

    def doubts(self) -> str:
        """A sentence on the rows that may be variants of the catalogue but could not be matched."""
        causes = self.variants["reason"].dropna()
        causes = causes[~causes.str.startswith((reasons.NOT_SNV, reasons.NOT_RARE_MISSENSE))]
        if causes.empty:
            return ""
        return (
            f"{len(causes):,} rows of {self.path.name} could not be matched, such as row "
            f"{causes.index[0]} ({causes.iloc[0]})."
        )


def match_file(settings: Config, key: str, info: tuple[str, ...] = ()) -> Matched:
    """Read the file that the config section `key` describes by `path`, `build` and `transcript`."""
    path = Path(str(settings["path"])).expanduser()
    if not path.is_file():
        raise InputError(f"{key}: there is no file {path}.")
    version = (path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
    try:
        matched = _match(path, version, settings.get("build"), settings.get("transcript"), info)
    except (InputError, ConfigError) as error:
        raise type(error)(_as_settings(str(error), key)) from error
    reworded = matched.variants["reason"].map(lambda text: _as_settings(text, key), "ignore")
    variants = matched.variants.assign(reason=reworded.astype("str"))
    return Matched(path, matched.given, variants, matched.outside)


def _as_settings(message: str, key: str) -> str:
    """The resolver's messages name the options of `predict`."""
    return message.replace("--build", f"{key}.build").replace("--transcript", f"{key}.transcript")


# All of ClinVar takes a while, and a sweep asks for the same file once for each feature set.
@lru_cache(maxsize=4)
def _match(
    path: Path, version: object, build: str | None, transcript: str | None, info: tuple[str, ...]
) -> Matched:
    given, variants, outside, kept, size = [], [], 0, 0, 0
    for piece in resolve_variants(path, build=build, transcript=transcript, info=info):
        inside = ~piece.variants["reason"].str.startswith(reasons.OUTSIDE)
        rows = piece.variants.loc[inside, "row"].to_numpy()
        given.append(own_numbers(piece.given, piece.variants)[inside].set_axis(rows))
        variants.append(piece.variants.loc[inside, ["id", "reason", "matches"]].set_axis(rows))
        outside += int((~inside).sum())
        kept, size = kept + len(rows), size + given[-1].memory_usage().sum()
        limits.check_size(path, rows=kept, columns=given[-1].shape[1], size=size)
    return Matched(path, pd.concat(given), pd.concat(variants), outside)

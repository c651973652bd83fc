"""What a sweep and its runs are called in MLflow, and the params that tell runs apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cbexp.training.cell import Cell

_MOST_LISTED = 3
_HASH_LENGTH = 16


def run_names(cells: Sequence[Cell]) -> dict[Cell, str]:
    """The user's name for each cell. Where cells share it, or have none, their own is added."""
    chosen = {cell: cell.config.tracking.name for cell in cells}
    uses = Counter(chosen.values())
    names = {cell: name or cell.name for cell, name in chosen.items()}
    shared = [cell for cell, name in chosen.items() if name and uses[name] > 1]
    return names | {cell: f"{chosen[cell]}: {cell.name}" for cell in shared}


def sweep_name(cells: Sequence[Cell]) -> str:
    def listed(names: list[str], kind: str) -> str:
        distinct = list(dict.fromkeys(names))
        return ", ".join(distinct) if len(distinct) <= _MOST_LISTED else f"{len(distinct)} {kind}"

    chosen, *others = {cell.config.tracking.name for cell in cells}
    if chosen and not others:
        return chosen
    groupings = listed([cell.dataset.name for cell in cells], "groupings")
    algorithms = listed([cell.recipe.algorithm.name for cell in cells], "algorithms")
    kind = cells[0].choices.get("experiment", "ablation" if cells[0].config.ablation else "sweep")
    return f"{kind}: {algorithms} on {groupings}"


def shared_tags(cells: Sequence[Cell]) -> dict[str, Any]:
    """Those of the user's tags that all cells have."""
    every = [cell.config.tracking.tags for cell in cells]
    return {key: tag for key, tag in every[0].items() if all(t.get(key) == tag for t in every)}


def run_params(cell: Cell) -> dict[str, Any]:
    """Every setting, not only the changed ones, so that any two runs can be set side by side."""
    config = cell.config
    # These may change while no setting does.
    hashes = {
        "data.hash": cell.data_hash,
        "own_code.hash": cell.own_code.hash,
        "split.hash": cell.folds_hash if config.split.path else None,
    }
    return {
        **cell.choices,
        **dict(_dotted(cell.logged)),
        **{name: value[:_HASH_LENGTH] for name, value in hashes.items() if value},
        "grouping": cell.dataset.name,
        "algorithm": cell.recipe.algorithm.name,
        "features": config.features.name,
        "seed": config.seed,
        "n_train": len(cell.folds[-1].fit),
        "search": config.search.name,
        "split": config.split.name,
        "calibration": cell.recipe.calibration.kind,
        "thresholds": config.thresholds.name,
        "final": cell.final,
    }


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", _as_typed(value)


def _as_typed(value: Any) -> str:
    """As it is written in an override."""
    if isinstance(value, list):
        return f"[{','.join(map(_as_typed, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{name}:{_as_typed(item)}' for name, item in value.items())}}}"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)

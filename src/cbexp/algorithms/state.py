"""Fitted objects as plain data, so that a stored model needs no pickle."""

from __future__ import annotations

from typing import Any, Self

State = dict[str, Any]
"""Values are JSON scalars, numeric or text arrays, bytes, lists and string-keyed dictionaries of
these, or further objects that have a state. Tuples come back as lists."""


class StoredFields:
    """Gives a dataclass a state: its fields."""

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**state)


class StoredAttributes:
    """Gives a scikit-learn estimator a state: its parameters and its fitted attributes."""

    def to_state(self) -> State:
        fitted = {
            name: value
            for name, value in vars(self).items()
            if name.endswith("_") and not name.startswith("_")
        }
        return {"params": self.get_params(deep=False), "fitted": fitted}  # type: ignore[attr-defined]

    @classmethod
    def from_state(cls, state: State) -> Self:
        restored = cls(**state["params"])
        vars(restored).update(state["fitted"])
        return restored

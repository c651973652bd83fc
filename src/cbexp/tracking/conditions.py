"""What a search asks of a run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from cbexp.tracking.records import RunRecord

_UNQUOTABLE = re.compile(r"""['"`\\]""")


@dataclass(frozen=True)
class Condition:
    """The attributes are `run_id` and `status`."""

    kind: Literal["params", "metrics", "tags", "attributes"]
    key: str
    value: str | float
    operator: Literal["=", ">", "begins"] = "="

    def is_met_by(self, run: RunRecord) -> bool:
        values = vars(run) if self.kind == "attributes" else getattr(run, self.kind)
        found = values.get(self.key)
        if found is None:
            return False
        if self.operator == "begins":
            return str(found).startswith(str(self.value))
        return found == self.value if self.operator == "=" else found > self.value

    def as_filter(self) -> str:
        """MLflow's filters cannot escape a quote, so there any character may stand for one."""
        name = f"{self.kind}.`{self.key}`"
        if not isinstance(self.value, str):
            return f"{name} {self.operator} {self.value}"
        pattern = _UNQUOTABLE.sub("_", self.value) + ("%" if self.operator == "begins" else "")
        if pattern != self.value:
            return f"{name} LIKE '{pattern}'"
        return f"{name} {self.operator} '{self.value}'"


@dataclass(frozen=True)
class RunQuery:
    """Runs that meet all conditions, newest first.

    Args:
        by_tag: A tag whose highest value counts as newest, in place of the start time.
        one_for_each: Tags. Of runs that agree in them all, the caller needs only one. An embedded
            store then skips the others. A server cannot, and gives them all.
    """

    conditions: Sequence[Condition]
    limit: int | None = None
    by_tag: str | None = None
    one_for_each: Sequence[str] = ()

    def as_order(self) -> str:
        return f"tags.`{self.by_tag}` DESC" if self.by_tag else "attributes.start_time DESC"


def equal(kind: Literal["params", "tags"], values: Mapping[str, str]) -> list[Condition]:
    return [Condition(kind, key, value) for key, value in values.items()]


def as_filter(conditions: Iterable[Condition]) -> str:
    return " AND ".join(condition.as_filter() for condition in conditions)

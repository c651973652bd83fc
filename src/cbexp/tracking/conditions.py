"""What a search asks of a run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from cbexp.tracking.records import RunRecord

_UNQUOTABLE = re.compile(r"""['"`\\]""")


@dataclass(frozen=True)
class Condition:
    kind: Literal["params", "metrics", "tags"]
    key: str
    value: str | float
    operator: Literal["=", ">"] = "="

    def is_met_by(self, run: RunRecord) -> bool:
        found = getattr(run, self.kind).get(self.key)
        if found is None:
            return False
        return found == self.value if self.operator == "=" else found > self.value

    def as_filter(self) -> str:
        """MLflow's filters cannot escape a quote, so there any character may stand for one."""
        name = f"{self.kind}.`{self.key}`"
        if not isinstance(self.value, str):
            return f"{name} {self.operator} {self.value}"
        if _UNQUOTABLE.search(self.value):
            return f"{name} LIKE '{_UNQUOTABLE.sub('_', self.value)}'"
        return f"{name} {self.operator} '{self.value}'"


def equal(kind: Literal["params", "tags"], values: Mapping[str, str]) -> list[Condition]:
    return [Condition(kind, key, value) for key, value in values.items()]


def as_filter(conditions: Iterable[Condition]) -> str:
    return " AND ".join(condition.as_filter() for condition in conditions)

"""The variants' settings, which `conf/grouping/base/variants.yaml` explains."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from cbexp.config.checking import Settings
from cbexp.config.settings import Config, Evaluate, Grouping, TableGrouping
from cbexp.errors import ConfigError
from cbexp.studies.variants.panels import Panel, built_in_panel

MERGE, ALONE = "merge", "alone"
DEFAULT_STARS = 1


class VariantFile(Settings):
    path: str = ""
    build: str | None = None
    transcript: str | None = None


class LabelFile(VariantFile):
    label: str | None = None
    positive: str | int | float | bool | None = None
    use: str = MERGE
    stars: int = Field(default=DEFAULT_STARS, ge=0, le=4)
    condition: list[str] = []


class ScoreFile(VariantFile):
    columns: list[str] = []
    use: Literal["feature", "comparator"] = "feature"
    group: str = "extra"


class PublishedFigure(Settings):
    rows: int
    pr_auc: float
    note: str | None = Field(default=None, exclude_if=lambda note: note is None)


class VariantsGrouping(Grouping):
    panel: str = ""
    panel_file: dict[str, Any] | None = Field(default=None, exclude_if=lambda file: file is None)
    genes: list[str] = []
    syndrome: Literal["HCM", "DCM"] | None = None
    files: str = ""
    pooled: bool = False
    clinvar: Literal["pinned", "current"] | None = None
    training_file_has_holdout: bool = False
    paper: PublishedFigure | None = None
    labels: LabelFile = Field(default_factory=LabelFile)
    scores: ScoreFile = Field(default_factory=ScoreFile)
    seen: list[str | VariantFile] = []

    @classmethod
    def for_values(cls, values: Mapping[str, Any]) -> type[Settings]:
        return OwnVariants if "look_up" in values else cls

    @property
    def chosen_panel(self) -> Panel:
        if self.panel_file is None:
            return built_in_panel(self.panel)
        return Panel.of_file(self.panel, self.panel_file)

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        panel, syndrome, is_own = self.panel, self.syndrome, isinstance(self, OwnVariants)
        if self.labels.use not in (MERGE, "external") and not (is_own and self.labels.use == ALONE):
            raise ConfigError(
                f"grouping.labels.use must be {MERGE} or external, got {self.labels.use!r}. To "
                f"train on your labels alone, use grouping=custom grouping.path={self.labels.path}."
            )
        if is_own and not panel:  # It is found from the file.
            return
        members = self.chosen_panel.genes
        if syndrome and panel != "cm":
            raise ConfigError(f"grouping.syndrome must be HCM or DCM on panel cm, not {panel}.")
        if self.clinvar and (syndrome or self.files):
            raise ConfigError(
                "ClinVar's newer labels name no syndrome, so they can only train a model of a "
                "whole panel, such as grouping=cm. For this grouping, add grouping.clinvar=null."
            )
        of_files = next((name for name in ("HCM", "DCM") if name in self.files.upper()), None)
        if self.files and syndrome != of_files:
            raise ConfigError(
                f"grouping.files holds other labels than those of grouping.syndrome={syndrome}. "
                "Start from grouping=cm, or add grouping.files=null."
            )
        if strangers := ", ".join(sorted(set(self.genes) - set(members))):
            raise ConfigError(f"grouping.genes: panel {panel} does not have {strangers}.")


class OwnVariants(VariantsGrouping, TableGrouping):
    """`grouping=custom` on a file of variants."""

    look_up: bool | None = None
    of_variants: bool = False  # Found from the file, as is the next
    has_clinvar_fields: bool = Field(default=False, exclude_if=lambda has: not has)


class VariantTests(Evaluate):
    published: bool = True
    calmodulin: str | None = None
    calmodulin_cutoff: float = 0.5


VariantsConfig = Config[VariantsGrouping]

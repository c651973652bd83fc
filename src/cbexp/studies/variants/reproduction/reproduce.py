"""Recompute the paper's tables and figures, and set them beside the printed ones."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from cbexp import progress
from cbexp.files.atomic import write_text
from cbexp.files.writing import write_table
from cbexp.report import page
from cbexp.report.document import Block, Document, Plot
from cbexp.studies.variants.clinical import views as clinical
from cbexp.studies.variants.clinical.analyses import Outcomes
from cbexp.studies.variants.evaluation.strata import accuracy_by_gene
from cbexp.studies.variants.genes import PANELS
from cbexp.studies.variants.reproduction import share
from cbexp.studies.variants.reproduction import views as reproduction
from cbexp.studies.variants.reproduction.checks import check_all
from cbexp.studies.variants.reproduction.stored_scores import RANKED, RIVALS, Panel
from cbexp.studies.variants.sources.additional import PUBLISHED
from cbexp.studies.variants.sources.manifest import COMMIT, REPOSITORY
from cbexp.tracking.location import store_location

PAGE = "reproduce.html"


def reproduce(output: str | Path | None = None) -> pd.DataFrame:
    """Recompute the CardioBoost paper's figures from its data. Nothing is trained.

    Each figure gets a row, with the paper's value, cbexp's and a `status`. A row that is
    `differing` and has no `reason` is an unexplained difference.

    Args:
        output: A folder for the page, `checks.csv`, and each table and figure.

    Example:
        >>> checks = cbexp.reproduce()
        >>> set(checks.query("item == 'Table 1'")["status"])
        {'matching'}
    """
    panels = [Panel(name) for name in PANELS]
    ratios, outcomes = share.odds_ratios(), share.outcomes()
    with progress.step("Recomputing", None):
        found = dict(share.share_figures(ratios, outcomes))
        for panel in panels:
            found.update(panel.figures())
        database = store_location().database
        if database is None or database.exists():
            # It loads MLflow.
            from cbexp.studies.variants.reproduction.own_runs import refitted_figures

            found.update(refitted_figures())
    checks = check_all(found)
    if output:
        with progress.step("Drawing", None):
            _save(checks, _illustrations(panels, ratios, outcomes), Path(output))
    return checks


def _illustrations(
    panels: list[Panel], ratios: pd.DataFrame, outcomes: dict[str, Outcomes]
) -> dict[str, list[Block]]:
    def curves(*names: str) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        return {name: (outcomes[name].curves, outcomes[name].groups) for name in names}

    holdouts = {panel.name: panel.holdout for panel in panels}
    shown = [outcomes[PUBLISHED], outcomes[share.REGISTRY]]
    groups = pd.concat([each.groups for each in shown]).drop_duplicates("group", keep="last")
    pairs = pd.concat([each.pairs for each in shown], ignore_index=True)
    genes = {name: accuracy_by_gene(rows) for name, rows in holdouts.items()}
    return {
        "Figure 2": [
            Plot(
                "Figure 2: the published scores on the hold-out",
                reproduction.ranking_plot(holdouts, RANKED),
                "PrimateAI is not distributed, so it is neither drawn nor among the tests.",
            )
        ],
        "Figure 3": [
            Plot(
                "Figure 3a: odds ratios by CardioBoost's call",
                clinical.odds_ratio_plot(ratios),
                "A line without a point is the exact interval of a group that no case carries.",
            ),
            Plot(
                "Figure 3b: event-free survival",
                clinical.survival_plot(curves(PUBLISHED, share.REGISTRY), "Age"),
            ),
            Plot("Figure 3d: hazard ratios", clinical.hazard_plot(pairs)),
            *clinical.survival_views(groups, pairs, ["Pathogenic and uncertain are SHaRe's own."]),
        ],
        "Figure S1": [
            Plot("Figure S1: event-free survival", clinical.survival_plot(curves(*RIVALS), "Age"))
        ],
        "Figure S2": [
            Plot(
                "Figure S2: accuracy by gene",
                reproduction.gene_plot(genes),
                "The dashed line is all genes together. Intervals are exact, at 90%: the paper's "
                "bootstrap has no width where all of a gene's calls are right.",
            )
        ],
    }


def _save(checks: pd.DataFrame, illustrations: dict[str, list[Block]], folder: Path) -> None:
    summary: list[Block] = [reproduction.conclusion(checks), *reproduction.summary_views(checks)]
    sections: dict[str, list[Block]] = {"Summary": [*summary, reproduction.KEY]}
    for item, own in checks.groupby("item", sort=False):
        sections[str(item)] = [reproduction.item_view(own), *illustrations.get(str(item), [])]
    facts = {
        "Paper": "Zhang et al., Genetics in Medicine 2021",
        "Data": f"{REPOSITORY} at {COMMIT[:7]}",
    }
    document = Document("CardioBoost, reproduced", facts, sections)
    write_table(checks, folder / "checks.csv")
    write_text(folder / PAGE, page.as_html(document))
    page.save_blocks(document, folder)

"""The paper's two clinical analyses, on a user's own cohort and any model's scores."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cbexp.errors import ConfigError
from cbexp.files.atomic import write_text
from cbexp.files.writing import output_folder, write_table
from cbexp.report import page
from cbexp.report.document import Block, Document, Plot
from cbexp.report.views import View
from cbexp.studies.variants.clinical import views as clinical
from cbexp.studies.variants.clinical.analyses import Outcomes, odds_ratios_by_gene
from cbexp.studies.variants.clinical.cohort_files import Calling, read_carriers, read_patients

_PAPERS_AGE = 60


@dataclass(frozen=True)
class Analysis:
    """`table` holds the figures unrounded, and `views` show them with their notes."""

    table: pd.DataFrame
    views: list[View]


def cohort_odds_ratios(
    path: str | Path,
    *,
    cases: int,
    controls: int,
    score: str | None = None,
    low: float | None = None,
    high: float | None = None,
    output: str | Path | None = None,
) -> Analysis:
    """The odds ratio of each gene's variants, as a whole and by call.

    Args:
        path: One row a variant, with its gene, its score or call, and its carriers.
        cases: How many patients were sequenced.
        controls: How many controls were sequenced.
        score: The column to make calls from, at `low` and `high`.
        output: A folder for the page, its tables and its figures.

    Example:
        >>> carriers = {"gene": "MYH7", "score": [0.95, 0.05], "cases": [20, 2], "controls": [2, 2]}
        >>> pd.DataFrame(carriers).to_csv("carriers.csv", index=False)
        >>> found = cbexp.cohort_odds_ratios("carriers.csv", cases=100, controls=100)
        >>> found.table["odds_ratio"].max().round(2).item()  # (20 / 80) / (2 / 98)
        12.25
    """
    variants, notes = read_carriers(Path(path), Calling(score, low, high), cases, controls)
    table = odds_ratios_by_gene(variants, cases, controls)
    views = [clinical.odds_ratio_view(table, notes)]
    if output:
        plot = Plot("Odds ratios by gene", clinical.odds_ratio_plot(table))
        _save("Odds ratios", table, [plot, *views], Path(path), Path(output))
    return Analysis(table, views)


def cohort_survival(
    path: str | Path,
    *,
    time: str | None = None,
    event: str | None = None,
    by: float | None = None,
    score: str | None = None,
    low: float | None = None,
    high: float | None = None,
    output: str | Path | None = None,
) -> Analysis:
    """Kaplan-Meier risks, log-rank tests and hazard ratios between patients, by call.

    Args:
        path: One row a patient, with a time, an event status, and a score or call.
        time: The column of times.
        event: The column that says whether the event happened.
        by: The time at which risks are read off. The default is 60, or the patients' median time
            if 60 is outside their times.

    Example:
        >>> people = {"age": [30, 40, 70, 80], "event": [1, 1, 1, 0], "score": [1, 1, 0, 0]}
        >>> pd.DataFrame(people).to_csv("people.csv", index=False)
        >>> cbexp.cohort_survival("people.csv", by=35).table[["group", "risk"]]
                     group  risk
        0  disease-causing   0.5
        1           benign   0.0
    """
    if by is not None and not 0 < by < math.inf:
        raise ConfigError(f"--by must be a time above 0, got {by}.")
    patients, time, notes = read_patients(Path(path), Calling(score, low, high), time, event)
    if by is None and patients["time"].min() <= _PAPERS_AGE <= patients["time"].max():
        by = _PAPERS_AGE
    elif by is None:  # At 60, every risk would be zero or unknown.
        by = float(patients["time"].median())
        notes.append(f"Risks are read at the patients' median time, {by:g}. --by sets another.")
    found = Outcomes(patients, by)
    views = clinical.survival_views(found.groups, found.pairs, notes)
    table = found.pairs.merge(found.groups, on="group", how="right")
    if output:
        curves = clinical.survival_plot({"": (found.curves, found.groups)}, time)
        plots = [
            Plot("Event-free survival", curves, "Bands are 95% intervals."),
            Plot("Hazard ratios", clinical.hazard_plot(found.pairs)),
        ]
        _save("Survival", table, [*plots, *views], Path(path), Path(output))
    return Analysis(table, views)


def _save(title: str, table: pd.DataFrame, blocks: list[Block], source: Path, folder: Path) -> None:
    name = page.slug(title)
    document = Document(f"{title} by call", {"Cohort": source.name}, {"Results": blocks})
    with output_folder(folder, [source]) as scratch:
        write_table(table, scratch / f"{name}.csv")
        write_text(scratch / f"{name}.html", page.as_html(document))
        page.save_blocks(document, scratch)

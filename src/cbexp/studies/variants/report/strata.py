"""Where a variant model does well: seen against unseen, gene by gene, along each protein."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from cbexp.dataset import HOLDOUT, clusters_of, first_repeat
from cbexp.evaluation.predictions import CV
from cbexp.report.chart import Axis, Chart, Panel, unit_axis
from cbexp.report.colours import INK, NEGATIVE, PALE, POSITIVE
from cbexp.report.document import Block, Plot
from cbexp.report.marks import Dots, Mark, rectangles
from cbexp.report.panels import dots_panel
from cbexp.report.results import Results, part_title
from cbexp.report.views import View, p_value, percent
from cbexp.stats import metrics
from cbexp.stats.intervals import pr_auc_interval

_SLICES = {
    "seen": ("seen", True),
    "unseen": ("seen", False),
    "residue in training": ("residue_seen", True),
    "residue not in training": ("residue_seen", False),
}
_LANE = 0.78
"""The part of a gene's line that its scores fill."""


def seen(results: Results) -> Iterator[Block]:
    if not (tables := results.leaders_with("seen")):
        return
    holdouts = {contest.title: results.parts(contest.run).get(HOLDOUT) for contest, _ in tables}
    if tested := {title: rows for title, rows in holdouts.items() if rows is not None}:
        yield _seen_plot(tested)
    rows = [
        {
            "model": contest.title,
            "data": part_title(row["part"]),
            "seen variants": f"{row['seen_n']:,}",
            "seen, right": percent(row["seen_accuracy"]),
            "unseen variants": f"{row['unseen_n']:,}",
            "unseen, right": percent(row["unseen_accuracy"]),
            "Fisher p": p_value(row["p_value"]),
        }
        for contest, table in tables
        for row in table.to_dict("records")
    ]
    notes = list(dict.fromkeys(contest.run.tags["note.seen"] for contest, _ in tables))
    notes.append(
        "M-CAP and REVEL are among the model's features, and may have been trained on seen "
        "variants. So the model may look better on those than it is. The two groups also differ "
        "in their share of positives. An indeterminate call counts as wrong. Fisher's p tests "
        "whether the two accuracies differ."
    )
    yield View("Overall accuracy on seen and unseen variants (%)", pd.DataFrame(rows), notes)


def _seen_plot(holdouts: dict[str, pd.DataFrame]) -> Plot:
    panels = []
    for title, rows in holdouts.items():
        table = pd.DataFrame(
            [_pr_auc(rows[rows[column] == level]) for column, level in _SLICES.values()],
            index=list(_SLICES),
            columns=["estimate", "low", "high", "chance"],
        )
        chance = Dots(table["chance"], range(len(table)), INK, shape="|", size=14, label="chance")
        series = {"PR-AUC, with its 95% interval": table}
        panels.append(dots_panel(title, unit_axis("PR-AUC"), [*_SLICES], series, beneath=[chance]))
    caption = (
        "A variant is seen if M-CAP or REVEL may have been trained on it. Its residue is in "
        "training if this model was trained on another variant at that place. A subset with only "
        "one class has no PR-AUC."
    )
    return Plot("Hold-out PR-AUC on seen and unseen variants", Chart(panels), caption)


def _pr_auc(rows: pd.DataFrame) -> dict[str, float]:
    labels, scores = rows["label"].to_numpy(), rows["score"].to_numpy()
    if rows["label"].nunique() < 2:
        return {}
    low, high = pr_auc_interval(partial(metrics.pr_auc, labels, scores), labels, clusters_of(rows))
    estimate = float(metrics.pr_auc(labels, scores))
    return {"estimate": estimate, "low": low, "high": high, "chance": labels.mean()}


def genes(results: Results) -> Iterator[Block]:
    panels = [
        gene_accuracy_panel(
            contest.title,
            {part_title(str(part)): own for part, own in table.groupby("part", sort=False)},
        )
        for contest, table in results.leaders_with("genes")
        if table["gene"].nunique() > 1
    ]
    if panels:
        yield Plot(
            "Accuracy by gene",
            Chart(panels, columns=2),
            "Lines are exact 90% intervals. A wide one means that the gene has too few calls to "
            "judge. The brackets count its confident calls, in the order of the legend.",
        )


def proteins(results: Results) -> Iterator[Block]:
    for contest, table in results.leaders_with("genes"):
        rows = first_repeat(results.predictions(contest.run))
        rows = rows[rows["part"].isin([CV, HOLDOUT]) & rows["residue"].notna()]
        lengths = table.groupby("gene")["residues"].first()
        lengths = lengths.reindex(rows["gene"].value_counts().index).dropna().astype(int)
        if len(lengths):
            yield Plot(
                f"{contest.title}: scores along each protein",
                Chart([_protein_panel(rows[rows["gene"].isin(lengths.index)], lengths)]),
                "Each variant of the cross-validation and the hold-out. In a gene's grey strip, a "
                "score of 0 is at the bottom and 1 at the top. So a low triangle or a high circle "
                "is an error.",
            )


def gene_accuracy_panel(
    title: str, tables: Mapping[str, pd.DataFrame], beneath: Sequence[Mark] = ()
) -> Panel:
    """Tables of accuracy by gene. Genes with the most confident calls come first."""
    calls = pd.concat(tables.values()).groupby("gene")["confident"].sum()
    counts = [table.set_index("gene")["confident"].to_dict() for table in tables.values()]
    labels = {
        gene: f"{gene} ({', '.join(str(own.get(gene, 0)) for own in counts)})"
        for gene in calls.sort_values(ascending=False, kind="stable").index
    }
    series = {
        name: table[table["confident"] > 0]
        .set_index("gene")
        .rename(index=labels, columns={"confident_accuracy": "estimate"})
        for name, table in tables.items()
    }
    x = unit_axis("Share of confident calls that are right")
    return dots_panel(title, x, list(labels.values()), series, beneath=beneath)


def _protein_panel(rows: pd.DataFrame, lengths: pd.Series) -> Panel:
    """Each variant's score at its residue, in one lane for each gene of `lengths`."""
    lanes = pd.Series(np.arange(len(lengths)), lengths.index)
    sites = rows["residue"].str.rpartition(":")[2].astype(float)
    along = 100 * sites / rows["gene"].map(lengths)
    heights = rows["gene"].map(lanes) + _LANE * (0.5 - rows["score"])
    marks: list[Mark] = [
        rectangles(0, 100, lanes - _LANE / 2, lanes + _LANE / 2, PALE, opacity=0.45)
    ]
    for label, colour, shape, name in (
        (0, NEGATIVE, "o", "labelled negative"),
        (1, POSITIVE, "^", "labelled positive"),
    ):
        own = rows["label"] == label
        marks.append(
            Dots(along[own], heights[own], colour, shape=shape, size=5, opacity=0.85, label=name)
        )
    x = Axis("Distance from the N-terminus (% of the protein)", -0.5, 100.5)
    names = [f"{gene} ({length:,}\N{NO-BREAK SPACE}aa)" for gene, length in lengths.items()]
    return Panel("", x, Axis(names=names), marks, height=42)

"""Where the scores fall, and how good the calls made from them are."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cbexp.model.thresholds import Thresholds
from cbexp.report.chart import Axis, Chart, Panel
from cbexp.report.colours import INK, NEGATIVE, POSITIVE
from cbexp.report.document import Block, Plot
from cbexp.report.marks import Mark, horizontal, rectangles
from cbexp.report.results import Results, metric, part_title
from cbexp.report.views import View, percent

CALL_MEASURES = {
    "confident_share": "confident calls",
    "confident_accuracy": "of those, right",
    "overall_accuracy": "right overall",
    "tpr": "TPR",
    "ppv": "PPV",
    "tnr": "TNR",
    "npv": "NPV",
}
CALL_KEY = (
    "TPR is the share of positives that get a high call, and PPV the share of high calls that are "
    "right. TNR and NPV are the same for negatives and low calls. TPR, TNR and “right overall” "
    "count an indeterminate call as wrong."
)
_EDGES = np.linspace(0, 1, 21)


def calls(results: Results) -> Iterator[Block]:
    shown = [
        (contest, part, rows)
        for contest in results.contests
        for part, rows in results.parts(contest.run).items()
    ]
    if not shown:
        return
    panels = [
        distribution_panel(f"{contest.name}: {part_title(part)}", rows)
        for contest, part, rows in shown
    ]
    yield Plot(
        "Score distributions and call bands",
        Chart(panels, columns=2 if len(panels) == 4 else 3),
        "Positive rows are above the line and negative rows below it. A score in the shaded band "
        "on the right gets a high call (positive), and one on the left a low call (negative). "
        "Both are confident calls. A score between the bands is indeterminate. If the thresholds "
        "were learned, the bands show their median over the folds.",
    )
    table = pd.DataFrame(
        {
            "model": contest.title,
            "data": part_title(part),
            "thresholds": _describe_bands(rows),
            **{
                title: percent(metric(contest.run, f"{part}.{name}"))
                for name, title in CALL_MEASURES.items()
            },
        }
        for contest, part, rows in shown
    )
    yield View("Calls at each model's own thresholds (%)", table, [CALL_KEY])


def bands(rows: pd.DataFrame) -> tuple[float, float]:
    return rows["threshold_low"].median(), rows["threshold_high"].median()


def _describe_bands(rows: pd.DataFrame) -> str:
    low, high = bands(rows)
    if Thresholds(low, high).is_single:
        return f"one threshold, {high:.2f}"
    edges = {f"≤{low:.2f}": low >= 0, f"≥{high:.2f}": high <= 1}
    return ", ".join(edge for edge, exists in edges.items() if exists) or "none"


def distribution_panel(title: str, rows: pd.DataFrame) -> Panel:
    low, high = bands(rows)
    marks: list[Mark] = [
        rectangles(-1, low, -np.inf, np.inf, NEGATIVE, opacity=0.12),
        rectangles(high, 2, -np.inf, np.inf, POSITIVE, opacity=0.12),
    ]
    reach = 0.0
    for label, sign, colour, name in ((1, 1, POSITIVE, "positive"), (0, -1, NEGATIVE, "negative")):
        scores = rows.loc[rows["label"] == label, "score"]
        shares = 100 * np.histogram(scores, _EDGES)[0] / len(scores)
        legend = f"{len(scores):,} {name}"
        marks.append(rectangles(_EDGES[:-1], _EDGES[1:], 0, sign * shares, colour, label=legend))
        reach = max(reach, 1.1 * shares.max())
    y = Axis("% of class", -reach, reach, is_mirrored=True)
    return Panel(title, Axis("Score", 0, 1), y, [*marks, horizontal(0, INK)], height=150)

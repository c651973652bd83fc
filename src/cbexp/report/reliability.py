"""The reliability table of a run, and its diagram."""

from __future__ import annotations

import pandas as pd

from cbexp.dataset import first_repeat
from cbexp.stats.calibration import reliability

_COLUMNS = ("raw_score", "score")


def reliability_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """The bins of each part, for the raw and the final score."""
    return pd.concat(
        pd.DataFrame(
            {"part": part, "column": column}
            | reliability(rows["label"].to_numpy(), rows[column].to_numpy())
        )
        for part, rows in first_repeat(predictions).groupby("part", sort=False)
        for column in _COLUMNS
    )


def reliability_png(table: pd.DataFrame) -> bytes:
    # Most runs draw nothing, and are spared the import of matplotlib.
    from cbexp.report import style

    parts = table.groupby("part", sort=False)
    with style.styled():
        figure, panels = style.panels(len(parts), height=3.4, sharey=True)
        figure.set_figwidth(style.WIDTH * min(len(parts), 3) / 3)
        for axes, (part, bins) in zip(panels, parts, strict=True):
            raw, final = (bins[bins["column"] == column] for column in _COLUMNS)
            reach = final[["observed_low", "observed_high"]].sub(final["observed"], axis=0).abs().T
            axes.axline((0, 0), slope=1, color=style.PALE)
            axes.plot(raw["predicted"], raw["observed"], "x:", color=style.GREY, label="raw")
            axes.errorbar(
                final["predicted"], final["observed"], reach, fmt="o", label="calibrated, 95% CI"
            )
            axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), box_aspect=1, xlabel="Mean score")
            axes.set_title(f"{part} (n = {final['n'].sum():,})")
        panels[0].set_ylabel("Share of positives")
        panels[0].legend(loc="upper left")
        return style.render(figure, "png")

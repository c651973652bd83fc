"""Who the patients are, and how an external cohort compares at the same prevalence."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cbexp.stats.metrics import RANKING, pr_auc, roc_auc
from cbexp.studies.stress_test.evaluation.subgroups import MODEL

_QUANTILES = {"p05": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}


def characteristics(patients: pd.DataFrame, variables: Sequence[str]) -> pd.DataFrame:
    """Each variable in each part: the share of a yes/no one, or the quantiles of a measured one."""
    rows = []
    for name in variables:
        is_flag = patients[name].dropna().isin([0, 1]).all()
        for part, values in patients.groupby("part", sort=False)[name]:
            row = {"variable": name, "part": part, "n": values.count()}
            row["missing"] = values.isna().sum()
            if is_flag:
                rows.append(row | {"share": values.mean()})
            else:
                rows.append(row | {key: values.quantile(q) for key, q in _QUANTILES.items()})
    return pd.DataFrame(rows, columns=["variable", "part", "n", "missing", "share", *_QUANTILES])


def site_table(scored: pd.DataFrame) -> pd.DataFrame:
    """The model's ranking inside each site, where recognising the site earns nothing."""
    return pd.DataFrame(
        {"site": site, "n": len(rows), "prevalence": rows["label"].mean()}
        | {name: measure(rows["label"], rows[MODEL]) for name, measure in RANKING.items()}
        for site, rows in scored.groupby("site")
    )


def upsample(labels: np.ndarray, prevalence: float, repetitions: int, seed: int = 0) -> np.ndarray:
    """How often each row counts, once random copies of the scarcer class reach the prevalence."""
    odds = prevalence / (1 - prevalence)
    scarce = labels == int(labels.mean() < prevalence)
    wanted = (~scarce).sum() * (odds if labels.mean() < prevalence else 1 / odds)
    copies = round(wanted) - scarce.sum()
    weights = np.ones((repetitions, len(labels)))
    chances = np.full(scarce.sum(), 1 / scarce.sum())
    weights[:, scarce] += np.random.default_rng(seed).multinomial(copies, chances, repetitions)
    return weights


def matched_table(
    external: pd.DataFrame, methods: Sequence[str], prevalence: float, repetitions: int = 25
) -> pd.DataFrame:
    """AUROC and AUPRC of an external cohort as it is, and upsampled to `prevalence`."""
    rows = []
    for method in methods:
        labels, scores = external[["label", method]].dropna().to_numpy(float).T
        if not (0 < labels.sum() < len(labels) and 0 < prevalence < 1):
            continue
        weights = upsample(labels, prevalence, repetitions)
        for metric, measure in {"roc_auc": roc_auc, "pr_auc": pr_auc}.items():
            matched = measure(labels, scores, weights)
            as_it_is = (len(labels), labels.mean(), measure(labels, scores))
            rows.append(
                (method, metric, *as_it_is, prevalence, matched.mean(), matched.std(ddof=1))
            )
    names = ["n", "prevalence", "value", "matched_prevalence", "matched", "matched_std"]
    return pd.DataFrame(rows, columns=["method", "metric", *names])

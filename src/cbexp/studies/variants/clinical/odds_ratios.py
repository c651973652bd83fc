"""How strongly the variants of each call are associated with disease."""

from __future__ import annotations

from dataclasses import asdict

import pandas as pd

from cbexp.stats.odds import odds_ratio

ALL_VARIANTS = "all variants"


def odds_ratios_by_gene(variants: pd.DataFrame, cases: int, controls: int) -> pd.DataFrame:
    """One row for each gene's variants as a whole, and one for each call.

    Args:
        variants: Has `gene`, `call` (categorical), `in_training`, and the numbers of carriers in
            `cases` and `controls`. A training variant's call was learned from its label, so it
            counts only towards the whole.
    """
    records = []
    for gene, own in variants.groupby("gene", sort=False):
        by_call = own[~own["in_training"]].groupby("call", observed=False)
        for group, members in [(ALL_VARIANTS, own), *by_call]:
            in_cases, in_controls = members["cases"].sum(), members["controls"].sum()
            carriers = {"case_carriers": in_cases, "control_carriers": in_controls}
            found = asdict(odds_ratio(in_cases, cases, in_controls, controls))
            records.append({"gene": gene, "group": group, **carriers, **found})
    return pd.DataFrame(records).rename(columns={"estimate": "odds_ratio"})

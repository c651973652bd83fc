"""Write the public stand-in data as cohorts that `grouping=stress_test` reads.

Usage: python benchmarks/stress_test_cohorts.py SOURCE_FOLDER OUTPUT_FOLDER

The source folder holds uci_heart/, z_alizadeh_sani/ and ptbxl/; docs/stress_test.md names their
origins. Columns that come from the angiogram, and so give the label away, are left behind.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

UCI_NAMES = {
    "cad": "label",
    "sex": "male",
    "thalrest": "resting_heart_rate",
    "trestbps": "systolic_pressure",
    "trestbpd": "diastolic_pressure",
}
Z_ALIZADEH_NAMES = {
    "Age": "age",
    "Weight": "weight",
    "Length": "height",
    "PR": "resting_heart_rate",
    "BP": "systolic_pressure",
    "DM": "diabetes",
    "HTN": "hypertension",
    "DLP": "dyslipidaemia",
    "Current Smoker": "smoking",
    "Sex": "male",
    "Cath": "label",
}


def uci(path: Path, columns: list[str]) -> pd.DataFrame:
    table = pd.read_csv(path)[["site", "cad", "age", "sex", "trestbps", *columns]]
    zero_means_missing = table.columns.intersection(["chol", "trestbps", "trestbpd"])
    table[zero_means_missing] = table[zero_means_missing].replace(0, np.nan)
    return table.rename(columns=UCI_NAMES).rename_axis("patient").reset_index()


def z_alizadeh_sani(path: Path) -> pd.DataFrame:
    words = {"N": 0, "Y": 1, "Fmale": 0, "Male": 1, "Normal": 0, "Cad": 1}
    words |= {"mild": 1, "Moderate": 2, "Severe": 3}
    table = pd.read_csv(path, encoding="utf-8-sig").rename(columns=Z_ALIZADEH_NAMES)
    table = pd.get_dummies(table, columns=["BBB"], dtype=int).map(
        lambda cell: words.get(cell, cell)
    )
    pain = [
        table[name] == 1 for name in ("Typical Chest Pain", "Atypical", "Nonanginal", "Dyspnea")
    ]
    table["symptoms"] = np.select(pain, ["typical", "atypical", "non-anginal", "dyspnoea"], "none")
    return table.rename_axis("patient").reset_index()


def ptbxl(source: Path, target: Path) -> pd.DataFrame:
    """Write the 100 Hz signals as WFDB records, in microvolts."""
    data = np.load(source / "signals_100hz.npz")
    (target / "records").mkdir(exist_ok=True)
    leads = data["leads"]
    for number, signal in zip(data["ecg_id"], data["signal_uv"], strict=True):
        signal.T.astype("<i2").tofile(target / "records" / f"{number}.dat")
        header = [f"{number} 12 100 1000", *(f"{number}.dat 16 1/uV 16 0 0 0 0 {n}" for n in leads)]
        (target / "records" / f"{number}.hea").write_text("\n".join(header) + "\n")
    labels = pd.read_csv(source / "labels.csv")
    return pd.DataFrame(
        {
            "id": labels["ecg_id"],
            "patient": labels["patient_id"],
            "label": labels["ischaemia"],
            "record": "records/" + labels["ecg_id"].astype(str),
            "age": labels["age"].replace(300, 90),  # 300 masks the ages above 89
            "male": 1 - labels["female"],
            "fold": (labels["strat_fold"] + 1) // 2,
        }
    )


def main(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    exercise_test = ["cp", "chol", "fbs", "restecg", "thalach", "exang", "oldpeak", "slope"]
    tables = {
        "uci_five": uci(source / "uci_heart" / "heart76.csv", ["thalrest", "trestbpd"]),
        "uci_all": uci(source / "uci_heart" / "heart14.csv", [*exercise_test, "ca", "thal"]),
        "z_alizadeh_sani": z_alizadeh_sani(source / "z_alizadeh_sani" / "z_alizadeh_sani.csv"),
        "ptbxl": ptbxl(source / "ptbxl", target),
    }
    for name, table in tables.items():
        table.to_csv(target / f"{name}.csv", index=False)
        print(f"{target / name}.csv  {len(table):,} rows")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

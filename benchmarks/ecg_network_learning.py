"""What batch norm's statistics and early stopping do to the published network, on PTB-XL's V6.

Usage: python benchmarks/ecg_network_learning.py SOURCE_FOLDER [--full] [--epochs N] [--folds N]

Each of five folds trains once, without stopping, and with a fifth of its training patients set
aside. Every epoch is scored twice: with the statistics that training gathered under dropout, and
with those measured without it. Each stopping rule is then replayed on the patients set aside, and
judged on the fold that training never saw.

A CPU trains a small copy: a quarter of the channels, on the records' own 100 Hz. `--full` trains
the network as published, at 500 Hz, and needs a GPU.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from ecg_training_speed import Held
from torch import nn

from cbexp.stats.metrics import pr_auc, roc_auc
from cbexp.studies.stress_test.features import Patients
from cbexp.studies.stress_test.network import devices
from cbexp.studies.stress_test.network.architectures import MultiTaskNetwork, published_network
from cbexp.studies.stress_test.network.training import NetworkTraining, Trainer
from cbexp.studies.stress_test.signal.preprocessing import preprocess


def ptbxl(source: Path, full: bool) -> tuple[Patients, np.ndarray, np.ndarray]:
    data = np.load(source / "ptbxl" / "signals_100hz.npz")
    table = pd.read_csv(source / "ptbxl" / "labels.csv", index_col="ecg_id").loc[data["ecg_id"]]
    leads = data["signal_uv"][:, list(data["leads"]).index("V6")] / 1000
    ecgs = [Held((preprocess(lead, 100, "raw") if full else lead)[None, None]) for lead in leads]
    clinical = np.column_stack([table["age"].replace(300, 90), 1 - table["female"]])
    patients = Patients(clinical, ecgs, np.ones(len(table)), table["patient_id"].to_numpy())
    return patients, table["ischaemia"].to_numpy(), (table["strat_fold"].to_numpy() + 1) // 2


def build(full: bool) -> MultiTaskNetwork:
    network = published_network(variables=2, width=1 if full else 1 / 4)
    if not full:  # At 100 Hz the last block leaves one sample a channel, not four.
        for head in network.heads.values():
            head[0] = nn.Linear(network.ecg.channels + 32, 32)
    return network.to(devices.best_device())


def epochs_of_fold(
    patients: Patients, labels: np.ndarray, tested: np.ndarray, arguments: argparse.Namespace
) -> Iterator[dict[str, object]]:
    others = np.flatnonzero(~tested)
    fitted, aside = (others[rows] for rows in patients.take(others).splits(labels[others], 5, 0)[0])
    network = build(arguments.full)
    network.start_at(labels[others].mean())
    settings, rng = NetworkTraining(bfloat16=True), np.random.default_rng(0)
    trainer = Trainer(network, patients.take(fitted), labels[fitted], settings, rng)
    validation = trainer.feed_of(patients.take(aside))
    test = trainer.feed_of(patients.take(np.flatnonzero(tested)))
    best = {"gathered": 0.0, "measured": 0.0}

    def judged(statistics: str) -> dict[str, object]:
        value = pr_auc(labels[aside], trainer.score(validation))
        row = {"statistics": statistics, "aside AUPRC": value}
        if value > best[statistics]:  # No rule ends on any other epoch.
            best[statistics], scores = value, trainer.score(test)
            row |= {"AUROC": roc_auc(labels[tested], scores)}
            row |= {"AUPRC": pr_auc(labels[tested], scores)}
        return row

    for epoch in range(arguments.epochs):
        batches = trainer.batches()
        progress = {"epoch": epoch + 1, "loss": trainer.run_epoch(epoch, batches).item()}
        yield progress | judged("gathered")
        gathered = {name: values.clone() for name, values in trainer.network.named_buffers()}
        trainer.measure_statistics(batches)
        yield progress | judged("measured")
        trainer.network.load_state_dict(gathered, strict=False)


def kept_epoch(epochs: pd.DataFrame, patience: int) -> pd.Series:
    """The last improvement before the first wait that is too long."""
    improved = epochs.dropna(subset="AUROC")
    is_last = ~(improved["epoch"].diff().shift(-1) <= patience)
    return improved[is_last].iloc[0][["epoch", "aside AUPRC", "AUROC", "AUPRC"]].astype(float)


def summary(log: pd.DataFrame) -> pd.DataFrame:
    runs = log.groupby(["statistics", "fold"])
    kept = {patience: runs.apply(kept_epoch, patience) for patience in (10, 20, 30, 50)}
    return pd.concat(kept, names=["patience"]).groupby(["statistics", "patience"]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--epochs", type=int, default=80)
    parser.add_argument("--folds", type=int, default=5, help="run only the first few")
    parser.add_argument("--log", type=Path, help="a CSV file for every epoch's figures")
    arguments = parser.parse_args()
    patients, labels, folds = ptbxl(arguments.source, arguments.full)
    log = []
    for fold in np.unique(folds)[: arguments.folds]:
        with devices.seeded(fold):
            for row in epochs_of_fold(patients, labels, folds == fold, arguments):
                log.append({"fold": fold, **row})
                if arguments.log:
                    pd.DataFrame(log).to_csv(arguments.log, index=False)
    print(f"Means of {arguments.folds} folds:\n{summary(pd.DataFrame(log)).round(3)}")


if __name__ == "__main__":
    main()

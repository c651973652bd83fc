"""Peak memory of reading, preprocessing, training on and scoring cohorts of two sizes."""

import os
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor

from cbexp.studies.stress_test.cohort.columns import CLINICAL
from cbexp.studies.stress_test.cohort.simulated import simulate_cohort
from cbexp.studies.stress_test.features import PatientFeatures
from cbexp.studies.stress_test.network.classifier import NetworkClassifier

SIZES = (40, 320)
SEQUENCE_MEGABYTES = 20 * 5000 * 4 / 1e6


def peak_megabytes(size: int) -> float:
    rows = simulate_cohort()[:size]
    patients = PatientFeatures(CLINICAL, ["V6"], ["V6"], view="sequences").fit_transform(rows)
    network = NetworkClassifier("compact", epochs=1, patience=None, batch_size=32)
    network.fit(patients, rows["label"]).predict_proba(patients)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def main() -> None:
    for size in SIZES:
        with (
            tempfile.TemporaryDirectory() as os.environ["CBEXP_CACHE"],
            ProcessPoolExecutor(1) as fresh,
        ):
            peak = fresh.submit(peak_megabytes, size).result()
        held = size * SEQUENCE_MEGABYTES
        print(f"{size:4} patients: peak {peak:.0f} MB; their sequences alone take {held:.0f} MB")


if __name__ == "__main__":
    main()

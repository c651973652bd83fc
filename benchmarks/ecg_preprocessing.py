"""Preprocess a 30-minute, 12-lead, 1,000 Hz record, beside the same steps in plain SciPy."""

import time

import numpy as np
from scipy import signal

from cbexp.studies.stress_test.signal.preprocessing import preprocess
from cbexp.studies.stress_test.signal.simulated import SimulatedRecord

LEADS = ["I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6"]
SAMPLES = 30 * 60 * 1000


def plain_scipy(lead: np.ndarray) -> np.ndarray:
    lead = signal.sosfilt(signal.butter(4, (0.05, 150), "bandpass", fs=1000, output="sos"), lead)
    lead = lead - signal.medfilt(signal.medfilt(lead, 201), 601)
    lead = signal.savgol_filter(lead, 51, 8)
    return signal.decimate(np.clip(lead, *np.percentile(lead, (0.05, 99.95))), 2)


def main() -> None:
    tests = [SimulatedRecord(seed, 70, -0.1).render(LEADS) for seed in range(3)]
    leads = signal.resample_poly(np.hstack(tests), 2, 1, axis=1)[:, :SAMPLES].round(3)
    preprocess(leads[0, :10_000], 1000)  # Load the compiled kernels.
    plain_seconds = seconds = difference = 0.0
    for lead in leads:
        start = time.process_time()
        expected = plain_scipy(lead)
        middle = time.process_time()
        output = preprocess(lead, 1000)
        seconds += time.process_time() - middle
        plain_seconds += middle - start
        difference = max(difference, np.abs(output - expected).max())
    print(f"plain SciPy  {plain_seconds:.2f} s of CPU")
    print(f"cbexp        {seconds:.2f} s of CPU, {plain_seconds / seconds:.2f} times as fast")
    print(f"largest difference  {difference:.1e} mV")


if __name__ == "__main__":
    main()

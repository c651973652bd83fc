"""SHAP values of a network's log-odds, by phase and wave segment, and the beats behind them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch

from cbexp.studies.stress_test.features import Patients
from cbexp.studies.stress_test.network.architectures import MultiTaskNetwork
from cbexp.studies.stress_test.network.classifier import NetworkClassifier
from cbexp.studies.stress_test.network.devices import device_of, repeatable, send
from cbexp.studies.stress_test.settings import Explanation
from cbexp.studies.stress_test.signal.beats import (
    BEAT_OFFSETS,
    SEGMENTS,
    beat_interval,
    delineate,
    label_segments,
    median_beat,
    samples,
)
from cbexp.studies.stress_test.signal.phases import sequence_samples
from cbexp.studies.stress_test.signal.preprocessing import RATE
from cbexp.studies.stress_test.signal.views import Ecg
from cbexp.studies.stress_test.signal.warping import align

Inputs = tuple[np.ndarray, np.ndarray]
"""Sequences and clinical variables."""

_DRAWN_BEAT = np.arange(-samples(160), samples(320), 2)
_WARPING_BAND = 10


def expected_gradients(network: MultiTaskNetwork, explained: Inputs, background: Inputs) -> Inputs:
    """SHAP values of one input: gradients along the lines to it from each background input."""
    network.eval()
    along = (np.arange(len(background[0])) + 0.5) / len(background[0])
    gaps = [given - start for given, start in zip(explained, background, strict=True)]
    points = [
        send(start + np.einsum("n,n...->n...", along, gap), device_of(network)).requires_grad_()
        for start, gap in zip(background, gaps, strict=True)
    ]
    with repeatable():
        slopes = torch.autograd.grad(network(*points)["label"].sum(), points)
    signal, clinical = (
        (slope.cpu().numpy() * gap).mean(axis=0) for slope, gap in zip(slopes, gaps, strict=True)
    )
    return signal, clinical


def explain(
    classifier: NetworkClassifier,
    patients: Patients,
    scores: np.ndarray,
    training: Patients,
    variables: Sequence[str],
    settings: Explanation,
    seed: int = 0,
) -> dict[str, pd.DataFrame]:
    """The tables `shap` (a row for each patient, phase and segment) and `aligned_beats`.

    Args:
        scores: The patients' calibrated risks, which sort them into low and high.
    """
    rng = np.random.default_rng(seed)
    risks = np.select(
        [scores < settings.low_risk, scores >= settings.high_risk], ["low", "high"], "middle"
    )
    totals, beats = [], []
    for row, (ecg, risk) in enumerate(zip(patients.ecgs, risks, strict=True)):
        if not isinstance(ecg, Ecg):
            return {}
        middle = ecg.sequence_count // 2
        explained = ecg.sequence(middle), patients.clinical[row]
        background = _draw(training, settings.draws, rng)
        values = [expected_gradients(net, explained, background) for net in classifier.networks_]
        signal, clinical = (np.mean(members, axis=0) for members in zip(*values, strict=True))
        annotated = _annotate(ecg, middle, signal)
        by_segment = annotated.groupby(["phase", "segment"], sort=False)["shap"].sum().reset_index()
        by_variable = pd.DataFrame({"phase": "clinical", "segment": variables, "shap": clinical})
        totals.append(pd.concat([by_segment, by_variable]).assign(patient=row, risk=risk))
        beats += [{"risk": risk, **beat} for beat in _beats(annotated)]
    shap = pd.concat(totals, ignore_index=True)[["patient", "risk", "phase", "segment", "shap"]]
    telling = pd.DataFrame(beats, columns=["risk", "QRS", "ST", "trace"])
    return {"shap": shap, "aligned_beats": _aligned_sets(telling, settings.beats)}


def _draw(training: Patients, count: int, rng: np.random.Generator) -> Inputs:
    rows = rng.integers(len(training), size=count)
    ecgs = (training.ecgs[row] for row in rows)
    sequences = [ecg.sequence(int(rng.integers(ecg.sequence_count))) for ecg in ecgs]
    return np.stack(sequences), training.clinical[rows]


def _annotate(ecg: Ecg, sequence: int, shap: np.ndarray) -> pd.DataFrame:
    """Each sample of a sequence, with its phase, segment and SHAP value."""
    leads, found = ecg.read()
    taken = sequence_samples(found.windows, ecg.backward)[sequence]
    all_peaks = np.round(np.asarray(found.beats) * RATE).astype(int)
    pieces = []
    for number, lead in enumerate(leads):
        for phase, (start, end) in found.windows.items():
            peaks = found.peaks(phase)
            typical = median_beat(lead, peaks)
            waves = delineate(typical, beat_interval(peaks))
            inside = (taken >= round(start * RATE)) & (taken < round(end * RATE))
            segments = label_segments(len(lead), all_peaks, waves).take(taken[inside], mode="clip")
            columns = {
                "millivolts": lead.take(taken[inside], mode="clip"),
                "segment": np.take(SEGMENTS, segments),
                "is_peak": np.isin(taken[inside], peaks + _own_peak(typical)),
                "shap": shap[number, inside],
            }
            pieces.append(pd.DataFrame(columns).assign(lead=number, phase=phase))
    return pd.concat(pieces, ignore_index=True)


def _own_peak(beat: np.ndarray) -> int:
    """How far this lead's QRS peak lies from that of the lead on which the beats were found."""
    near = np.abs(BEAT_OFFSETS) <= samples(50)
    return int(BEAT_OFFSETS[near][np.abs(beat[near]).argmax()])


def _beats(annotated: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Each whole beat under stress (or at rest), in the lead that weighs most."""
    lead = annotated["shap"].abs().groupby(annotated["lead"]).sum().idxmax()
    piece = annotated[(annotated["lead"] == lead) & annotated["phase"].isin(["stress", "rest"])]
    shap, segment, trace = (piece[name].to_numpy() for name in ("shap", "segment", "millivolts"))
    for peak in np.flatnonzero(piece["is_peak"]):
        if peak + _DRAWN_BEAT[0] >= 0 and peak + _DRAWN_BEAT[-1] < len(piece):
            own = slice(peak - samples(130), peak + samples(250))
            sums = {name: shap[own][segment[own] == name].sum() for name in ("QRS", "ST")}
            yield {**sums, "trace": trace[peak + _DRAWN_BEAT]}


def _aligned_sets(beats: pd.DataFrame, count: int) -> pd.DataFrame:
    low, high = beats[beats["risk"] == "low"], beats[beats["risk"] == "high"]
    chosen = {
        "QRS lowers risk": low[low["QRS"] < 0].sort_values("QRS")[:count],
        "ST raises risk": high[high["ST"] > 0].sort_values("ST", ascending=False)[:count],
    }
    rows = [
        (name, number, 1000 * offset / RATE, millivolts)
        for name, members in chosen.items()
        if len(members)
        for number, beat in enumerate(align(np.stack(list(members["trace"])), _WARPING_BAND))
        for offset, millivolts in zip(_DRAWN_BEAT, beat.round(4), strict=True)
    ]
    return pd.DataFrame(rows, columns=["set", "beat", "ms", "millivolts"])

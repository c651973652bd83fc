"""Reading leads, in millivolts, from a WFDB record or a simulated one."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cbexp.files.checksums import hash_file
from cbexp.studies.stress_test.signal import simulated

MIN_RATE, MAX_RATE = 100, 10_000
MAX_HOURS = 3
MAX_SIGNALS = 64
MAX_MEGABYTES = 500
_MAX_HEADER_BYTES = 2**20
_MILLIVOLTS_IN = {"mv": 1.0, "uv": 1e-3, "μv": 1e-3, "v": 1e3}


class UnusableRecordError(Exception):
    """No lead of a record can be used. The message completes "the record ..."."""


@dataclass(frozen=True)
class Recording:
    """The leads that could be read, and why the others could not."""

    rate: float
    leads: dict[str, np.ndarray]
    problems: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Header:
    path: Path
    record: re.Match[str]
    signals: list[re.Match[str]]

    @property
    def files(self) -> list[Path]:
        names = sorted({signal["file_name"] for signal in self.signals})
        return [self.path, *(self.path.with_name(name) for name in names)]


def _read_header(reference: str) -> _Header:
    # wfdb's own reader turns an unknown gain into 200 and µV into V, so the fields are read here.
    from wfdb.io.header import parse_header_content, rx_record, rx_signal

    path = Path(f"{reference}.hea")
    try:
        if path.stat().st_size > _MAX_HEADER_BYTES:
            raise UnusableRecordError(f"has no valid WFDB header in {path}: it is over 1 MB")
        lines, _ = parse_header_content(path.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise UnusableRecordError(f"cannot be read: {path}: {error.strerror}") from error
    record = rx_record.match(lines[0]) if lines else None
    if record and record["n_seg"]:
        raise UnusableRecordError("has several segments, which must be joined into one first")
    if len(lines[1:]) > MAX_SIGNALS:
        raise UnusableRecordError(f"has {len(lines) - 1} signals, and the limit is {MAX_SIGNALS}")
    signals = [rx_signal.match(line) for line in lines[1:]]
    if not record or not all(signal and signal["file_name"] for signal in signals):
        raise UnusableRecordError(f"has no valid WFDB header in {path}")
    header = _Header(path, record, signals)
    for file in header.files:
        if not file.is_file():
            raise UnusableRecordError(f"lacks its signal file {file}")
    return header


def file_stamp(reference: str) -> str:
    """Changes whenever the record's files do, and is had without reading the signal."""
    if reference.startswith(simulated.PREFIX):
        return reference
    stats = [file.stat() for file in _read_header(reference).files]
    return repr([reference, *((s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats)])


def content_hash(reference: str) -> str:
    """Equal for copies of a record, whatever they are called."""
    if reference.startswith(simulated.PREFIX):
        return reference
    header = _read_header(reference)
    layout = [signal.groups()[1:] for signal in header.signals]
    content = (header.record["fs"], layout, [hash_file(file) for file in header.files[1:]])
    return hashlib.sha256(repr(content).encode()).hexdigest()


def read_leads(reference: str, names: Sequence[str]) -> Recording:
    """Read the named leads, whatever their letter case. A missing sample is NaN."""
    if reference.startswith(simulated.PREFIX):
        rendered = simulated.SimulatedRecord.parse(reference).render(names)
        return Recording(simulated.RATE, dict(zip(names, rendered, strict=True)))
    header = _read_header(reference)
    rate = _checked_rate(header)
    _check_length(int(header.record["sig_len"] or 0), rate)
    if sum(file.stat().st_size for file in header.files) > MAX_MEGABYTES * 10**6:
        raise UnusableRecordError(f"is larger than the limit of {MAX_MEGABYTES} MB")
    present = [signal["sig_name"].strip().casefold() for signal in header.signals]
    problems = {name: _lead_problem(name.casefold(), present, header) for name in names}
    channels = {name: present.index(name.casefold()) for name in names if not problems[name]}
    columns = _read_channels(reference, list(channels.values())) if channels else []
    _check_length(max(map(len, columns), default=0), rate)  # A header need not state it.
    leads = {
        name: column * _MILLIVOLTS_IN[_units(header.signals[channel])]
        for (name, channel), column in zip(channels.items(), columns, strict=True)
    }
    return Recording(rate, leads, {name: text for name, text in problems.items() if text})


def _checked_rate(header: _Header) -> float:
    rate = float(header.record["fs"] or 0)
    if not MIN_RATE <= rate <= MAX_RATE:
        raise UnusableRecordError(
            f"states a rate of {rate:g} Hz, outside {MIN_RATE} to {MAX_RATE:,} Hz"
        )
    return rate


def _check_length(samples: int, rate: float) -> None:
    if samples / rate > MAX_HOURS * 3600:
        raise UnusableRecordError(f"is longer than the limit of {MAX_HOURS} hours")


def _units(signal: re.Match[str]) -> str:
    # The WFDB format defines a calibrated signal without units as being in millivolts.
    return (signal["units"] or "mV").casefold()


def _lead_problem(name: str, present: list[str], header: _Header) -> str | None:
    if name not in present:
        return "is missing"
    if present.count(name) > 1:
        return "names several signals"
    signal = header.signals[present.index(name)]
    if not re.match(r"-?[0.]*[1-9]", signal["adc_gain"]):
        return "has unknown units: its header gives no gain"
    if _units(signal) not in _MILLIVOLTS_IN:
        return f"has unknown units '{signal['units']}'"
    return None


def _read_channels(reference: str, channels: list[int]) -> list[np.ndarray]:
    import wfdb

    try:
        return list(wfdb.rdrecord(reference, channels=channels).p_signal.T)
    except Exception as error:  # wfdb raises bare exceptions for damaged files.
        raise UnusableRecordError(f"does not match its header ({error})") from error


def bridge_gaps(lead: np.ndarray) -> np.ndarray:
    """Join the two sides of missing samples by a straight line."""
    missing = np.isnan(lead)
    if missing.all() or not missing.any():
        return np.nan_to_num(lead)
    return np.interp(np.arange(len(lead)), np.flatnonzero(~missing), lead[~missing])

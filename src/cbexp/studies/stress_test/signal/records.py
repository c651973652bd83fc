"""Reading leads, in millivolts, from a WFDB record or a simulated one."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cbexp.files.checksums import hash_file
from cbexp.studies.stress_test.signal import simulated

MIN_RATE, MAX_RATE = 100, 10_000
MAX_HOURS = 3
MAX_SIGNALS = 64
MAX_MEGABYTES = 500
_MAX_HEADER_BYTES = 2**20
_FIELDS_TO_THE_RATE = 3  # A header begins "NAME SIGNALS RATE LENGTH".
_MILLIVOLTS_IN = {"mv": 1.0, "uv": 1e-3, "μv": 1e-3, "v": 1e3}


class UnusableRecordError(Exception):
    """No lead of a record can be used. The message completes "the record ..."."""


@dataclass(frozen=True)
class Recording:
    """The leads that could be read, each one's samples a second, and why others could not."""

    leads: dict[str, np.ndarray]
    rates: dict[str, float]
    problems: dict[str, str] = field(default_factory=dict)

    def at_one_rate(self) -> tuple[dict[str, np.ndarray], float]:
        """The leads and their highest rate, to which slower ones are interpolated."""
        rate, length = max(self.rates.values()), max(map(len, self.leads.values()))
        leads = dict(self.leads)
        for name, own in self.rates.items():
            if own < rate:
                places = np.arange(length) * own / rate
                leads[name] = np.interp(places, np.arange(len(leads[name])), leads[name])
        return leads, rate


@dataclass(frozen=True)
class _Header:
    """`signals` are wfdb's `SignalHeader`s.

    A record is a series of frames, `rate` a second. Each signal has one or more samples in a frame.
    `frames` is None or 0 where the header leaves the length open.
    """

    path: Path
    rate: float
    frames: int | None
    signals: Sequence[Any]

    def rate_of(self, channel: int) -> float:
        return float(self.rate * (self.signals[channel].samples_per_frame or 1))

    def lines(self) -> list[bytes]:
        """The line about the record, then one for each signal."""
        stripped = map(bytes.strip, self.path.read_bytes().splitlines())
        return [line for line in stripped if line and not line.startswith(b"#")]

    @property
    def files(self) -> list[Path]:
        names = sorted({signal.file_name for signal in self.signals})
        return [self.path, *(self.path.with_name(name) for name in names)]


def _read_header(reference: str) -> _Header:
    import wfdb

    path = Path(f"{reference}.hea")
    try:
        if path.stat().st_size > _MAX_HEADER_BYTES:
            raise UnusableRecordError(f"has no valid WFDB header in {path}: it is over 1 MB")
        stated = wfdb.read_header(path)
    except OSError as error:
        raise UnusableRecordError(f"cannot be read: {path}: {error.strerror}") from error
    except (ValueError, IndexError) as error:
        cause = "it is empty" if isinstance(error, IndexError) else str(error)[:200]
        if path.read_bytes().startswith(BOM_UTF8):
            cause = "it begins with a byte-order mark, which WFDB does not allow"
        raise UnusableRecordError(f"has no valid WFDB header in {path}: {cause}") from error
    if isinstance(stated, wfdb.MultiSegmentHeader):
        raise UnusableRecordError("has several segments, which must be joined into one first")
    if (count := len(stated.signals)) > MAX_SIGNALS:
        raise UnusableRecordError(f"has {count} signals, and the limit is {MAX_SIGNALS}")
    header = _Header(path, stated.fs, stated.n_frames, stated.signals)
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
    layout = [astuple(replace(signal, file_name="")) for signal in header.signals]
    content = (header.rate, layout, [hash_file(file) for file in header.files[1:]])
    return hashlib.sha256(repr(content).encode()).hexdigest()


def read_leads(reference: str, names: Sequence[str]) -> Recording:
    """Read the named leads, whatever their letter case. A missing sample is NaN."""
    if reference.startswith(simulated.PREFIX):
        rendered = simulated.SimulatedRecord.parse(reference).render(names)
        return Recording(
            dict(zip(names, rendered, strict=True)), dict.fromkeys(names, simulated.SIMULATED_RATE)
        )
    header = _read_header(reference)
    # WFDB assumes 250 Hz where no rate is stated. If that is wrong, so is every measurement.
    if len(header.lines()[0].split()) < _FIELDS_TO_THE_RATE or not header.rate > 0:
        raise UnusableRecordError(f"needs its sampling rate on the first line of {header.path}")
    _check_length((header.frames or 0) / header.rate)
    if sum(file.stat().st_size for file in header.files) > MAX_MEGABYTES * 10**6:
        raise UnusableRecordError(f"is larger than the limit of {MAX_MEGABYTES} MB")
    present = [(signal.name or "").strip().casefold() for signal in header.signals]
    problems = {name: _lead_problem(name.casefold(), present, header) for name in names}
    channels = {name: present.index(name.casefold()) for name in names if not problems[name]}
    columns = _read_channels(header, list(channels.values())) if channels else []
    rates = {name: header.rate_of(channel) for name, channel in channels.items()}
    leads = {
        name: column * _MILLIVOLTS_IN[header.signals[channel].units.casefold()]
        for (name, channel), column in zip(channels.items(), columns, strict=True)
    }
    _check_length(max((len(leads[name]) / rates[name] for name in leads), default=0))
    return Recording(leads, rates, {name: text for name, text in problems.items() if text})


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise UnusableRecordError(f"is longer than the limit of {MAX_HOURS} hours")


def _lead_problem(name: str, present: list[str], header: _Header) -> str | None:
    if name not in present:
        return "is missing"
    if present.count(name) > 1:
        return "names several signals"
    channel = present.index(name)
    signal, rate = header.signals[channel], header.rate_of(channel)
    if not MIN_RATE <= rate <= MAX_RATE:
        return f"has a rate of {rate:g} Hz, outside {MIN_RATE} to {MAX_RATE:,} Hz"
    if not signal.adc_gain:
        return "has unknown units: its header gives no gain"
    if signal.units.casefold() not in _MILLIVOLTS_IN:
        return f"has unknown units '{signal.units}'"
    return None


def _read_channels(header: _Header, channels: list[int]) -> list[np.ndarray]:
    import wfdb

    with _readable_path(header) as path:
        try:
            record = wfdb.read_record(path, channels=channels, layout="expanded")
        except Exception as error:  # wfdb raises bare exceptions for damaged files.
            raise UnusableRecordError(f"does not match its header ({error})") from error
    columns = list(record.signals.values)
    for channel, column in zip(channels, columns, strict=True):
        # The format has no checksums where the length is left open.
        if header.frames and _fails_checksum(header.signals[channel], column):
            name = header.signals[channel].name
            raise UnusableRecordError(f"is damaged: lead {name} fails its header's checksum")
    return columns


@contextmanager
def _readable_path(header: _Header) -> Iterator[Path]:
    """A length of 0 means none, but wfdb takes it as empty. It gets a copy without the length."""
    if header.frames != 0:
        yield header.path
        return
    first, *others = header.lines()
    with tempfile.TemporaryDirectory() as folder:
        for file in header.files[1:]:
            shutil.copyfile(file, Path(folder, file.name))
        path = Path(folder, header.path.name)
        path.write_bytes(b"\n".join([b" ".join(first.split()[:_FIELDS_TO_THE_RATE]), *others]))
        yield path


def _fails_checksum(signal: Any, values: np.ndarray) -> bool:
    # Writers put 0 for none. Gaps and skew hide some of the samples that were summed.
    if not signal.checksum or signal.skew or np.isnan(values).any():
        return False
    total = np.rint(values * signal.adc_gain + signal.baseline).astype(np.int64).sum()
    return bool((total - signal.checksum) % 2**16)


def bridge_gaps(lead: np.ndarray) -> np.ndarray:
    """Join the two sides of missing samples by a straight line."""
    missing = np.isnan(lead)
    if missing.all() or not missing.any():
        return np.nan_to_num(lead)
    return np.interp(np.arange(len(lead)), np.flatnonzero(~missing), lead[~missing])

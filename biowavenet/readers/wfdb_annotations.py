"""PhysioNet's WFDB beat annotations, with the header file beside them."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from biowavenet.errors import InputError, require
from biowavenet.readers.files import Export
from biowavenet.readers.options import ReadOptions
from biowavenet.readers.stamps import stamp_ms
from biowavenet.recording.beats import beat_minutes
from biowavenet.recording.samples import NoMeasurements, Samples

_SUFFIXES = (".atr", ".qrs", ".ecg", ".ann", ".wqrs", ".gqrs")
BEAT_CODES = (*range(1, 14), 25, 30, 34, 35, 38, 41)
_SKIP, _AUX = 59, 63
_RECORD_LINE = re.compile(
    r"(?m)^[^#\s]\S*[ \t]+\d+(?:[ \t]+(?P<hz>\d+(?:\.\d+)?)\S*(?:[ \t]+\d+(?:[ \t]+(?P<start>\S+[ \t]+\S+))?)?)?"
)
_DEFAULT_HZ = 250


def recognises(export: Export) -> bool:
    """Annotation files have no signature, so their suffix decides. A header counts where the user names it."""
    suffix = PurePath(export.filename).suffix
    return (suffix in _SUFFIXES and b"\0" in export.head + export.content()[-2:]) or (
        suffix == ".hea" and not export.contained
    )


def read(export: Export, options: ReadOptions) -> Iterator[Samples]:
    """Heart rate and RMSSD from beats of every kind."""
    header = export.sibling(".hea")
    annotations = (
        next(filter(None, map(export.sibling, _SUFFIXES)), None) if export.name.endswith(".hea") else export
    )
    if header is None or annotations is None:
        raise NoMeasurements(
            f"{export.name} needs both a .hea header and beat annotations (.atr, .qrs) beside it."
        )
    record = _RECORD_LINE.search(header.head_text)
    if record is None:
        raise InputError(f"{header.name} has no record line. Download it again.")
    start = options.start or " ".join((record["start"] or "").split()[::-1])
    require(start, f"{header.name} gives no date and time. Pass them, as in --start 2024-03-05T22:30.")
    content = annotations.content()
    resolution = re.search(rb"## time resolution: (\d+(?:\.\d+)?)", content[:200])
    rate_hz = float(resolution[1] if resolution else record["hz"] or _DEFAULT_HZ)
    require(rate_hz >= 1, f"{header.name} gives no sampling frequency. Download it again.")

    sample, code = annotation_samples(content)
    beat_ms = sample[np.isin(code, BEAT_CODES)] * 1000 / rate_hz
    time_ms = stamp_ms(start, header.name, "dmy") + np.rint(beat_ms[1:]).astype(np.int64)
    yield beat_minutes(Samples(time_ms=time_ms, values={"interval_ms": np.diff(beat_ms)}))


def annotation_samples(content: bytes) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The sample number and code of each annotation."""
    samples, codes = np.array(_decode(content)[0], np.int64).reshape(-1, 2).T
    return samples, codes


def annotation_texts(content: bytes) -> list[tuple[int, str]]:
    """The sample number and text of each annotation that has one, such as `(AFIB` where that rhythm begins."""
    return _decode(content)[1]


def _decode(content: bytes) -> tuple[list[tuple[int, int]], list[tuple[int, str]]]:
    """The annotations' codes and their texts, each with its sample number.

    A 16-bit word holds a code in its top 6 bits and the samples since the last annotation in the other 10.
    Codes from 59 up are no annotations: they carry a long step, a text or an attribute.
    """
    words = np.frombuffer(content, "<u2", len(content) // 2).tolist()
    found, texts, sample, at = [], [], 0, 0
    while at < len(words) and words[at]:
        code, low = divmod(words[at], 1024)
        at += 1
        if code < _SKIP:
            sample += low
            found.append((sample, code))
        elif code == _SKIP and at + 1 < len(words):
            step = words[at] << 16 | words[at + 1]
            sample += step - (step >> 31 << 32)
            at += 2
        elif code == _AUX:
            texts.append((sample, content[2 * at : 2 * at + low].decode("latin-1").rstrip("\0")))
            at += (low + 1) // 2
    return found, texts

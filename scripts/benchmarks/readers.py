"""Each text reader beside a bare `pandas.read_csv` of its table with date parsing.

Our side does everything: it recognises the format, settles the date order and builds the minute table. pandas gets
the table alone, in memory, with its delimiter and date format.
"""

import io
import logging
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biowavenet.readers import read_recording
from biowavenet.readers.labels import read_labels

from .tables import Row, comparison
from .timing import Settings, median_seconds

DAY_FIRST = "%d/%m/%Y %H:%M:%S"
ACTLUMUS = "205_actlumus_Log_1020_20230904101707532.txt"
# The file, how its table's first line starts, the time columns, their format, and read_csv's options.
CASES: list[tuple[str, str, list[int], str, dict[str, Any]]] = [
    ("actiware_csv/test_sample_rpx_eng.csv", '"Line","Date"', [1, 2], DAY_FIRST, {}),
    ("actiware_csv/test_sample_rpx_fr.csv", '"Ligne","Secondes"', [2, 3], DAY_FIRST, {}),
    (
        "actiware_csv/test_sample_rpx_ger_with_light.csv",
        '"Zeile","Datum"',
        [1, 2],
        "%d.%m.%Y %H:%M:%S",
        {"decimal": ",", "na_values": "kZ"},
    ),
    ("actiware_csv/Actiwatch.csv", "Lijn,Datum", [1, 2], DAY_FIRST, {}),
    ("condor/test_sample_atr.txt", "DATE/TIME", [0], DAY_FIRST, {"sep": ";"}),
    ("geneactiv_csv/60sJS.csv", "2014-01-28 07:23:51", [0], "%Y-%m-%d %H:%M:%S:%f", {"header": None}),
    ("camntech_awd/test_sample_aw7.AWD", "0 , 0.00", [], "", {"header": None}),
    ("actigraph_csv/ActiGraph13_timestamps_headers.csv", "TimeStamp", [0], "ISO8601", {}),
    ("ibutton/temp.csv", "Date/Time", [0], "%d/%m/%y %I:%M:%S %p", {}),
]

Pair = tuple[str, Callable[[], object], Callable[[], object]]


def bare(table: bytes, columns: list[int], date_format: str, options: dict[str, Any]) -> object:
    frame = pd.read_csv(io.BytesIO(table), **options)
    if not columns:
        return pd.date_range("2020-01-01", periods=len(frame), freq="15s")
    text = frame.iloc[:, columns[0]]
    text = text + " " + frame.iloc[:, columns[1]] if len(columns) == 2 else text
    return pd.to_datetime(text, format=date_format)


def pair(path: Path, opening: str, columns: list[int], date_format: str, options: dict[str, Any]) -> Pair:
    lines = path.read_text(errors="replace").split("\n")
    # Actiware's list of markers has a header that starts like the epochs' one.
    starts = [number for number, line in enumerate(lines) if line.startswith(opening)]
    skip = starts[-1] if columns else starts[0]
    name = f"{path.name} ({len(lines) - skip:,} lines)"
    return (
        name,
        partial(read_recording, path),
        partial(bare, "\n".join(lines[skip:]).encode(), columns, date_format, options),
    )


def made_up_tables(folder: Path) -> Iterator[Pair]:
    """Formats whose real samples are minutes long, or that have none, at the size of a study."""
    random = np.random.default_rng(0)
    times = pd.date_range("2024-05-01", periods=28 * 1440, freq="min")
    counts, lux = (
        random.integers(0, 900, len(times)),
        random.lognormal(3, 2, len(times)).round(2).clip(0, 1e5),
    )
    steps = counts // 9
    tables = {
        "minute_table.csv": (
            "",
            "%Y-%m-%dT%H:%M:%S",
            {"time": 0, "light_lux": lux, "activity_counts": counts},
        ),
        "fitabase.csv": ("", "%m/%d/%Y %I:%M:%S %p", {"ActivityMinute": 0, "Steps": steps}),
        "ibutton.csv": ("", "%d/%m/%y %I:%M:%S %p", {"Date/Time": 0, "Unit": "C", "Value": 30 + steps / 16}),
        "actigraph.csv": (
            "--- Data File Created By ActiGraph\nEpoch Period (hh:mm:ss) 00:01:00\n",
            "%Y-%m-%dT%H:%M:%SZ",
            {"TimeStamp": 0, "axis1": counts, "axis2": counts[::-1], "axis3": counts // 2, "steps": steps},
        ),
    }
    for name, (title, date_format, columns) in tables.items():
        first = next(iter(columns))
        frame = pd.DataFrame({**columns, first: times.strftime(date_format)})
        (folder / name).write_text(title + frame.to_csv(index=False))
        yield pair(folder / name, first, [0], date_format, {})
    interval_ms = random.normal(850, 40, 100_000).astype(int)
    beats = pd.DataFrame(
        {"time": times[0] + pd.to_timedelta(interval_ms.cumsum(), unit="ms"), "RR": interval_ms}
    )
    beats.to_csv(folder / "beats.csv", index=False)
    yield pair(folder / "beats.csv", "time", [0], "ISO8601", {})
    labels = pd.DataFrame({"time": np.tile(times.strftime("%Y-%m-%dT%H:%M:%S"), 25), "kind": "phase"})
    labels = labels.assign(
        person=labels.index // len(times), value=random.uniform(0, 6.28, len(labels)).round(4)
    )
    labels.to_csv(path := folder / "labels.csv", index=False)
    name = f"labels.csv ({len(labels):,} lines)"
    yield (name, partial(read_labels, path), partial(bare, path.read_bytes(), [0], "ISO8601", {}))


def real_files(devices: Path, folder: Path) -> Iterator[Pair]:
    for name, opening, columns, date_format, options in CASES:
        yield pair(devices / name, opening, columns, date_format, options)
    with zipfile.ZipFile(devices / f"condor/{ACTLUMUS}.zip") as archive:
        (folder / "actlumus.txt").write_bytes(archive.read(ACTLUMUS))
    yield pair(folder / "actlumus.txt", "DATE/TIME", [0], DAY_FIRST, {"sep": ";"})
    with zipfile.ZipFile(devices / "empatica_e4/1635148245_A00204.zip") as archive:
        yield pair(Path(archive.extract("ACC.csv", folder)), "32.0", [], "", {})


def run(settings: Settings) -> list[Row]:
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        pairs, rows = list(made_up_tables(Path(scratch))), []
        if settings.recordings.is_dir():
            pairs += real_files(settings.recordings, Path(scratch))
        else:
            print(f"{settings.recordings} is absent, so only made-up tables are read.")
        for name, *calls in pairs:
            ours_s, peer_s = median_seconds(calls, settings, 3)
            rows.append(comparison(name, ours_s, "pandas.read_csv", peer_s))
    return rows

"""NHANES 2003-2006: a week of minute counts from a hip accelerometer, in the CDC's XPT file or as Parquet."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from biowavenet.chronobiology.label_table import person_labels
from biowavenet.errors import require
from biowavenet.readers.files import files_in, on_disk
from biowavenet.readers.formats import reporting_damage
from biowavenet.recording import Recording
from biowavenet.recording.samples import MS_PER_DAY, MS_PER_MINUTE, Samples
from biowavenet.recording.wear import in_long_run, run_so_far
from biowavenet.studies.part import Part, from_samples

WEEK_MIN = 10_080
BLOCK_ROWS = 200 * WEEK_MIN
FAULT_CODE = 32_767
NON_WEAR_MIN = 60
"""The device came off for the night, so an hour of zeros is non-wear and not rest."""
# The survey gives no dates, only weekdays. Every recording is put in the week of this Sunday, PAXDAY 1.
_SUNDAY_MS = pd.Timestamp("2006-01-01").value // 10**6
_COPIES = [36381, 40453]
"""Their weeks are those of 37708 and 31784, minute for minute. They get no label, so none is on both sides."""
_COLUMNS = ("SEQN", "PAXSTAT", "PAXCAL", "PAXDAY", "PAXN", "PAXHOUR", "PAXMINUT", "PAXINTEN")


def parts(path: Path) -> Iterator[Part]:
    """Blocks of about 200 people, from one file or from each PAXRAW file in a folder."""
    files = [path]
    if path.is_dir():
        named = [file for file in files_in(path) if "paxraw" in file.name.lower()]
        files = [file for file in named if file.suffix.lower() in (".xpt", ".parquet")]
    require(files, f"{path} holds no PAXRAW_D.xpt. Unzip the CDC's download, and pass nhanes=FILE.")
    for file in files:
        with reporting_damage(str(file)):
            rows = _row_count(file)
        for first in range(0, rows, BLOCK_ROWS):
            name = f"nhanes/{file.name}/{first // BLOCK_ROWS:03}"
            yield Part(
                name=name, source="nhanes", files=(file,), reader=partial(_load, file, first, BLOCK_ROWS)
            )


def labels(folder: Path) -> pd.DataFrame:
    """Self-reported `hay_fever` and `sleep_apnea`, with `age` and `male`, from the CDC's tables as XPT or CSV."""
    table = pd.concat(
        [
            _questionnaire(folder, "DEMO", ["RIDAGEYR", "RIAGENDR"]),
            _questionnaire(folder, "AGQ", ["AGQ010", "AGQ030"]),
            _questionnaire(folder, "SLQ", ["SLQ060", "SLQ070A"]),
        ],
        axis=1,
    ).drop(_COPIES, errors="ignore")

    def condition(present: str, ever_diagnosed: str) -> pd.Series:
        """Only the diagnosed were asked the first question, and those of them who said no are neither side."""
        return (table[present] == 1).where((table[present] == 1) | (table[ever_diagnosed] == 2))

    values = {
        "hay_fever": condition("AGQ030", "AGQ010"),
        "sleep_apnea": condition("SLQ070A", "SLQ060"),
        "age": table["RIDAGEYR"],
        "male": table["RIAGENDR"] == 1,
    }
    return person_labels(pd.DataFrame(values).rename(index=lambda number: f"nhanes-{int(number)}"))


def _questionnaire(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    require(
        folder.is_dir(), f"{folder} is not a folder. Pass the one that holds {name}_D.xpt as nhanes=FOLDER."
    )
    files = [file for file in files_in(folder) if file.name.upper() in (f"{name}_D.XPT", f"{name}_D.CSV")]
    require(files, f"{folder} holds no {name}_D.xpt. Download it from the CDC's NHANES 2005-2006 pages.")
    file = files[0]
    with reporting_damage(str(file)):
        table = (
            pd.read_csv(file) if file.suffix.lower() == ".csv" else pd.read_sas(file, format="xport").round()
        )
    require({"SEQN", *columns} <= set(table), f"{file} lacks {', '.join(columns)}. Download it again.")
    return table.set_index("SEQN")[columns]


def _is_parquet(file: Path) -> bool:
    return on_disk(file).head.startswith(b"PAR1")


def _row_count(file: Path) -> int:
    if _is_parquet(file):
        metadata = pyarrow.parquet.read_metadata(file)
        names, rows = metadata.schema.names, metadata.num_rows
    else:
        with pd.read_sas(file, format="xport", iterator=True) as reader:
            names, rows = reader.columns, reader.nobs
    require(
        set(_COLUMNS) <= set(names), f"{file} lacks the columns {', '.join(_COLUMNS)}. Pass PAXRAW_D.xpt."
    )
    return rows


def _xport_rows(file: Path, first: int, stop: int) -> pd.DataFrame:
    with file.open("rb") as stream, pd.read_sas(stream, format="xport", iterator=True) as reader:
        # Records have one length, so a block is reached without reading those before it.
        stream.seek(reader.record_start + first * reader.record_length)
        # pandas decodes this format's zero as 5e-79.
        return reader.read(min(stop, reader.nobs) - first).round()


def _parquet_rows(file: Path, first: int, stop: int) -> pd.DataFrame:
    with pyarrow.parquet.ParquetFile(file) as source:
        ends = np.cumsum(
            [source.metadata.row_group(group).num_rows for group in range(source.num_row_groups)]
        )
        group = int(np.searchsorted(ends, first, side="right"))
        row, batches = ends[group - 1] if group else 0, []
        for batch in source.iter_batches(row_groups=range(group, len(ends)), use_threads=False):
            if row + len(batch) > first:
                batches.append(batch[max(first - row, 0) : stop - row])
            row += len(batch)
            if row >= stop:
                break
    return pa.Table.from_batches(batches).to_pandas()


def _load(file: Path, first: int, rows: int) -> list[Recording]:
    """The people whose first minute lies in this block, and whose device was reliable and calibrated."""
    frame = (_parquet_rows if _is_parquet(file) else _xport_rows)(file, first, first + rows + WEEK_MIN)
    columns = {name: column.to_numpy() for name, column in frame.items()}
    edges = np.flatnonzero(np.diff(columns["SEQN"], prepend=-1, append=-1))
    return [
        _person({name: column[start:stop] for name, column in columns.items()}, file)
        for start, stop in pairwise(edges)
        if start < rows and all(columns[name][start] == 1 for name in ("PAXN", "PAXSTAT", "PAXCAL"))
    ]


def _person(rows: dict[str, np.ndarray], file: Path) -> Recording:
    counts, minute = rows["PAXINTEN"].astype(float), rows["PAXN"].astype(np.int64) - 1
    unusable = (counts == FAULT_CODE) | (run_so_far(counts == 0) > NON_WEAR_MIN)
    values = {"activity_counts": counts} | (
        {"steps": rows["PAXSTEP"].astype(float)} if "PAXSTEP" in rows else {}
    )
    day, hour, past = (int(rows[name][0]) for name in ("PAXDAY", "PAXHOUR", "PAXMINUT"))
    samples = Samples(
        time_ms=_SUNDAY_MS + (day - 1) * MS_PER_DAY + (hour * 60 + past + minute) * MS_PER_MINUTE,
        values={name: np.where(unusable, np.nan, column) for name, column in values.items()},
        epoch_s=60.0,
        file=str(file),
    )
    recording = from_samples([samples], person=f"nhanes-{int(rows['SEQN'][0])}", source="nhanes")
    counts = recording.channels["activity_counts"]
    return replace(recording, worn=~(in_long_run(~(counts > 0), NON_WEAR_MIN) | np.isnan(counts)))

"""Labels that this package computes, in the form that `read_labels` gives to a user's file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from biowavenet.errors import require
from biowavenet.outputs import staged
from biowavenet.recording import Recording
from biowavenet.recording.table import require_table_path
from biowavenet.recording.zones import format_offset


def label_rows(
    recording: Recording, elapsed_min: NDArray[np.int64], kind: str, value: ArrayLike = np.nan
) -> pd.DataFrame:
    """Labels of one kind at these minutes after the start of a recording."""
    offset_min = recording.utc_offset_min[np.clip(elapsed_min, 0, len(recording) - 1)]
    return pd.DataFrame(
        {
            "person": recording.person,
            "time": recording.start.astype("datetime64[m]") + (elapsed_min + offset_min),
            "utc_offset_min": offset_min.astype(np.float64) if recording.zone_known else np.nan,
            "kind": kind,
            "value": np.asarray(value, np.float64).round(5),
        }
    )


def join_labels(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Several people's labels as one table, with the line that each row has in a CSV file."""
    labels = pd.concat(parts, ignore_index=True)
    absent = {name: "" for name in ("group", "reference", "schedule") if name not in labels}
    return labels.assign(end=pd.NaT, **absent, line=labels.index + 2)


def person_labels(values: pd.DataFrame) -> pd.DataFrame:
    """Label rows without a time, from a table with a row for each person and a column for each kind."""
    return values.astype(float).rename_axis("person").reset_index().melt("person", var_name="kind").dropna()


def write_labels(labels: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Write these labels as CSV or Parquet, whole or not at all, and return the table as written."""
    require_table_path(path)
    offsets = labels["utc_offset_min"].dropna().unique()
    suffix = labels["utc_offset_min"].map({offset: format_offset(offset) for offset in offsets})
    time = pd.Series(np.datetime_as_string(labels["time"].to_numpy(), unit="s"), labels.index)
    optional = [name for name in ("reference", "schedule") if labels[name].ne("").any()]
    table = labels[["person", "time", "kind", "value", *optional]].assign(
        time=time + suffix.astype("str").fillna("")
    )
    with staged(path) as partial:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(partial, index=False)
        else:
            # A guarding quote would change the name, and the labels would no longer find their recording.
            formulas = [name for name in table["person"].unique() if name.lstrip().startswith(tuple("=+-@"))]
            require(
                not formulas,
                f"{path}: a spreadsheet would run the names {abridged(formulas)} as formulas. Write a .parquet "
                "file, or rename these people.",
            )
            table.to_csv(partial, index=False, lineterminator="\n")
    return table


def abridged(names: list[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:4]) + (", ..." if len(names) > 4 else "")

"""The tables that users see: a recording as the minute table, and any table as a file."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.errors import require
from biowavenet.outputs import staged
from biowavenet.recording.channels import CHANNELS
from biowavenet.recording.recording import Recording
from biowavenet.recording.zones import format_offset


def format_times(recording: Recording, elapsed_min: NDArray[np.int64]) -> NDArray[np.str_]:
    """ISO 8601 local times at these minutes after the start. Past the last row, its offset holds."""
    elapsed_min = np.asarray(elapsed_min, np.int64)
    offset_min = recording.utc_offset_min[np.clip(elapsed_min, 0, len(recording) - 1)]
    local = recording.start.astype("datetime64[m]") + (elapsed_min + offset_min)
    text = np.datetime_as_string(local, unit="s").astype("U19")
    if not recording.zone_known:
        return text
    offsets, which = np.unique(offset_min, return_inverse=True)
    return np.strings.add(text, np.array([format_offset(offset) for offset in offsets], "U6")[which])


def to_frame(recording: Recording) -> pd.DataFrame:
    """The minute table. `time` is text, because no datetime column can hold an offset that changes."""
    channels = {name: recording.channels[name] for name in CHANNELS if name in recording.channels}
    # NumPy's text takes 100 bytes a stamp, so years of minutes are formatted a piece at a time.
    pieces = np.array_split(np.arange(len(recording)), len(recording) // 100_000 + 1)
    time = pd.concat([pd.Series(format_times(recording, piece)) for piece in pieces], ignore_index=True)
    return pd.DataFrame({"time": time, **channels})


def require_table_path(path: Path) -> None:
    """Refuse an output path at which no table can be written."""
    require(
        path.suffix.lower() in (".csv", ".parquet") and not path.is_dir(),
        f"{path}: the output must be a file whose name ends in .csv or .parquet.",
    )


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a quote before any text that a spreadsheet would run as a formula."""
    texts = table.select_dtypes(["str", "object", "category"]).astype(str)
    return table.assign(
        **{
            name: text.mask(text.str.contains(r"^\s*[=+\-@]|^[\t\r]"), "'" + text)
            for name, text in texts.items()
        }
    )


def spreadsheet_text(table: pd.DataFrame) -> str:
    """The table as CSV in which no text is a formula."""
    return _guarded(table).to_csv(index=False, lineterminator="\n")


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write CSV or Parquet, by the path's suffix, whole or not at all. No text in a CSV is a formula."""
    path = Path(path)
    require_table_path(path)
    with staged(path) as partial:
        if path.suffix.lower() == ".csv":
            _guarded(table).to_csv(partial, index=False, lineterminator="\n")
        else:
            table.to_parquet(partial, index=False)


def write_minute_table(recording: Recording, path: str | Path) -> None:
    """Write a recording with `write_table`."""
    write_table(to_frame(recording), path)

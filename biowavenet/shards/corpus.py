"""Random access to prepared shards."""

import math
from collections.abc import Iterator, Set
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from biowavenet.errors import InputError, require
from biowavenet.recording import Recording
from biowavenet.recording.identity import require_each_once
from biowavenet.shards.layout import FORMAT_VERSION, INDEX_NAME, MEMBER_DTYPES, VERSION_KEY

_REPAIR = "Restore the file, or run `biowavenet prepare` into a new folder."


class Corpus:
    """The recordings in one or more folders that `prepare` wrote.

    `index` has a row per recording, with `person`, `group`, `source`, `minutes`, `channels` and `hashes`.
    """

    def __init__(self, *folders: str | Path) -> None:
        self.index = pd.concat([_read_index(Path(folder)) for folder in folders], ignore_index=True)
        require_each_once(self.index["person"], "Put nobody in more than one --data folder.")

    def __len__(self) -> int:
        return len(self.index)

    def recordings(self, people: Set[str] | None = None) -> Iterator[Recording]:
        """Whole recordings in the order of the index: everyone's, or only those of these people."""
        names = self.index["person"].tolist()
        if unknown := sorted((people or set()) - set(names)):
            raise InputError(
                f"No recording belongs to {unknown[0]!r}. The shards have names such as {names[0]!r}."
            )
        return (self.read(row) for row, name in enumerate(names) if people is None or name in people)

    def read(self, row: int, start_min: int = 0, stop_min: int | None = None) -> Recording:
        """A crop of one recording. Only its bytes are read, so a week of a year costs a week."""
        facts = self.index.iloc[row]
        names, minutes = list(facts["channels"]), int(facts["minutes"])
        rows = range(minutes)[start_min:stop_min]
        arrays = {}
        with Path(facts["shard"]).open("rb") as stream:
            for name, dtype in MEMBER_DTYPES.items():
                shape = (minutes, len(names)) if name in ("values", "observed") else (minutes,)
                stream.seek(facts[f"{name}_offset"])
                try:
                    arrays[name] = _read_rows(stream, dtype, shape, rows)
                except ValueError as error:
                    raise InputError(
                        f"{facts['shard']}: member {facts['key']}.{name}.npy is damaged ({error}). {_REPAIR}"
                    ) from error
        values = np.where(arrays["observed"], arrays["values"], np.float32("nan"))
        return Recording(
            person=facts["person"],
            group=facts["group"],
            source=facts["source"],
            start=np.datetime64(facts["start"], "m") + rows.start,
            utc_offset_min=arrays["utc_offset_min"],
            zone_known=bool(facts["zone_known"]),
            channels=dict(zip(names, np.ascontiguousarray(values.T), strict=True)),
            worn=arrays["worn"],
        )


def _read_rows(stream: BinaryIO, dtype: np.dtype, shape: tuple[int, ...], rows: range) -> NDArray:
    """Rows of an npy member. The type comes from our layout and not from the file, so nothing is unpickled."""
    np.lib.format.read_magic(stream)
    found_shape, fortran_order, found_dtype = np.lib.format.read_array_header_1_0(stream)
    if found_dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded")
    if (found_shape, fortran_order, found_dtype) != (shape, False, dtype):
        raise ValueError(f"it holds {found_dtype} {found_shape} where the index has {dtype} {shape}")
    width = math.prod(shape[1:])
    array = np.fromfile(stream, dtype, count=len(rows) * width, offset=rows.start * width * dtype.itemsize)
    return array.reshape(len(rows), *shape[1:])


def _read_index(folder: Path) -> pd.DataFrame:
    path = folder / INDEX_NAME
    require(path.is_file(), f"{folder} has no {INDEX_NAME}. Give a folder that `biowavenet prepare` wrote.")
    try:
        table = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is damaged ({error}). {_REPAIR}") from error
    version = (table.schema.metadata or {}).get(VERSION_KEY.encode(), b"none").decode()
    require(
        version == str(FORMAT_VERSION),
        f"{path} has format version {version}; this release reads {FORMAT_VERSION}. Upgrade biowavenet.",
    )
    index = table.to_pandas(types_mapper=pd.ArrowDtype)
    paths = {}
    for name, size in index[["shard", "shard_bytes"]].drop_duplicates().itertuples(index=False):
        shard = folder / Path(name).name
        require(shard.is_file(), f"{shard} is missing. {_REPAIR}")
        require(
            shard.stat().st_size == size,
            f"{shard} is truncated or changed: {shard.stat().st_size} bytes where the index has {size}. {_REPAIR}",
        )
        paths[name] = str(shard)
    return index.assign(shard=index["shard"].map(paths))

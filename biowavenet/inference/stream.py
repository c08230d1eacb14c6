"""One person's phase, live."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from biowavenet.errors import InputError, require
from biowavenet.inference.feed import Feed, Time, read_time, sample_row, table_rows
from biowavenet.inference.flat import FlatStep
from biowavenet.inference.personal import MAX_CARRY_DAYS, Personal
from biowavenet.inference.replay import Replay
from biowavenet.inference.status import OK
from biowavenet.inference.table import phase_columns
from biowavenet.model.batch import EPOCHS_PER_DAY, start_hours
from biowavenet.model.files import Model, load_model
from biowavenet.outputs import staged
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH
from biowavenet.recording.samples import MS_PER_MINUTE

FORMAT_VERSION = 1
REMEMBERED_DAYS = 60
"""How long after a DLMO its result may come back from the laboratory."""
_REPLAYED_MIN = 4 * MINUTES_PER_EPOCH
"""Up to this much, replaying epoch by epoch is quicker than one call of torch."""
_CHUNK_MIN = 28 * MINUTES_PER_DAY


class Row(NamedTuple):
    """A row of the phase table. Estimates are NaN where the status is `no_signal`."""

    time: str
    phase_rad: float
    dlmo_hour: float
    cbt_min_hour: float
    interval_hours: float
    status: str


class Stream:
    """Takes one person's samples as they arrive, and gives the rows that `phase` would give for a file of them.

    Args:
        model: A model, or where to find it.
        epoch_s: How many seconds each sample covers, from its time on, or 0 for single readings. By default,
            the spacing of the first samples.
        drop_off_wrist: Drop what a device logs once it has long lain still, as the actigraph readers do.
    """

    def __init__(
        self,
        model: Model | str | Path = "shipped/phase",
        *,
        epoch_s: float | None = None,
        drop_off_wrist: bool = False,
    ) -> None:
        self._feed = Feed(epoch_s=epoch_s, drop_off_wrist=drop_off_wrist)
        self._model = model if isinstance(model, Model) else load_model(model)
        self._step, self._channels = FlatStep(self._model), self._model.encoder.config.channels
        self._state = self._initial_state(torch.zeros(1))
        self._replay = Replay(
            self._step, np.zeros((MINUTES_PER_EPOCH, len(self._channels)), np.float32), self._state
        )
        self._personal = Personal()
        self._past_rad = np.empty(0, np.float32)
        """The model's own latest phases, NaN where not `ok`."""
        self.latest: Row | None = None
        """The last row so far."""

    def update(self, time: Time, **values: float | None) -> list[Row]:
        """Take one sample, named as in the minute table, and return the rows that it completes, often none.

        A sample without values says that time has passed, so that a silent device becomes `no_signal`.
        """
        columns = self._take(sample_row(time, values))
        return [] if columns is None else list(map(Row, *(column.tolist() for column in columns.values())))

    def feed(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Take a table of samples with a `time` column, and return the rows that they complete."""
        columns = self._take(table_rows(samples))
        return pd.DataFrame(columns, columns=Row._fields).astype(Row.__annotations__)

    def add_dlmo(self, time: Time) -> None:
        """Let a measured DLMO correct the rows that are still to come."""
        time_ms, offset_min = read_time(time)
        dlmo_min, now_min = time_ms / MS_PER_MINUTE, self._feed.done_min
        require(self._feed.held, "Send the first sample before a DLMO.")
        require(
            self._feed.zone_known != math.isnan(offset_min),
            f"The DLMO at {time} must have a UTC offset if the samples do, and none if they do not.",
        )
        minute = now_min + np.arange(1 - len(self._past_rad), 1) * MINUTES_PER_EPOCH
        days = min(REMEMBERED_DAYS, len(minute) / EPOCHS_PER_DAY + MAX_CARRY_DAYS)
        require(
            -days <= (dlmo_min - now_min) / MINUTES_PER_DAY <= MAX_CARRY_DAYS,
            f"The DLMO at {time} must lie between {days:.0f} days before the latest sample and "
            f"{MAX_CARRY_DAYS} days after it. Correct its date, or leave it out.",
        )
        self._personal.add(dlmo_min)
        self._personal.correct(minute, self._past_rad.astype(np.float64), ~np.isnan(self._past_rad))

    def save(self, path: str | Path) -> None:
        """Write the state to one file, whole or not at all."""
        arrays = {"state": self._state, "past_rad": self._past_rad}
        if self._feed.held:
            arrays["held"] = np.concatenate(self._feed.held)
        facts = {
            "model": _fingerprint(self._model),
            "feed": asdict(replace(self._feed, held=[])),
            "personal": asdict(self._personal),
            "latest": self.latest,
        }
        text = json.dumps(facts)
        header = {"format_version": str(FORMAT_VERSION), "facts": text, "sha256": _digest(text, arrays)}
        with staged(Path(path)) as partial:
            partial.write_bytes(save(arrays, header))

    @classmethod
    def load(cls, path: str | Path, model: Model | str | Path = "shipped/phase") -> "Stream":
        """The stream that `save` wrote, with the model that it ran on."""
        require(Path(path).is_file(), f"{path}: there is no such file. Give the path that `save` wrote.")
        try:
            with safe_open(path, "numpy") as file:
                header, arrays = file.metadata(), file.get_tensors()
            require(
                header["format_version"] == str(FORMAT_VERSION),
                f"format version {header['format_version']}, where this release reads {FORMAT_VERSION}",
            )
            require(header["sha256"] == _digest(header["facts"], arrays), "its checksum is wrong")
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path} is damaged, is no saved stream, or is from a later release ({error}). Restore it, or "
                "feed a new stream the last two weeks."
            ) from error
        stream, facts = cls(model), json.loads(header["facts"])
        require(
            facts["model"] == _fingerprint(stream._model) and arrays["state"].shape == stream._state.shape,
            f"{path} was saved with another model. Pass that model, or feed a new stream the last two weeks.",
        )
        stream._state, stream._past_rad = arrays["state"], arrays["past_rad"]
        stream._feed = Feed(**facts["feed"] | {"held": [arrays["held"]] if "held" in arrays else []})
        stream._personal = Personal(**facts["personal"])
        stream.latest = facts["latest"] and Row(*facts["latest"])
        return stream

    def _take(self, samples: NDArray[np.float64]) -> dict[str, NDArray] | None:
        recording = self._feed.add(samples)
        if recording is None:
            return None
        estimates = self._advance(recording)
        phase_rad = np.where(estimates[:, 2] == OK, estimates[:, 0], np.nan)
        self._past_rad = np.concatenate([self._past_rad, phase_rad])[-REMEMBERED_DAYS * EPOCHS_PER_DAY :]
        columns = phase_columns(recording, estimates, self._personal)
        self.latest = Row(*(column[-1].item() for column in columns.values()))
        return columns

    def _advance(self, recording: Recording) -> NDArray[np.float32]:
        if self.latest is None:
            self._state = self._initial_state(start_hours([recording]))
        values, pieces = recording.matrix(self._channels), []
        run, size = (
            (self._replay, MINUTES_PER_EPOCH) if len(values) <= _REPLAYED_MIN else (self._run, _CHUNK_MIN)
        )
        for start in range(0, len(values), size):
            piece, self._state = run(values[start : start + size], self._state)
            pieces.append(piece)
        return np.concatenate(pieces)

    @torch.inference_mode()
    def _run(self, *arrays: NDArray) -> list[NDArray]:
        return [output.numpy() for output in self._step(*map(torch.from_numpy, arrays))]

    @torch.inference_mode()
    def _initial_state(self, start_hour: torch.Tensor) -> NDArray[np.float32]:
        return self._step.initial_state(start_hour).numpy()


def _fingerprint(model: Model) -> str:
    """Of all that gives the state its meaning."""
    facts = [
        asdict(model.encoder.config),
        list(map(asdict, model.encoder.scaler.priors)),
        model.trained_channels,
    ]
    return _digest(json.dumps(facts), {name: weight.numpy() for name, weight in model.state_dict().items()})


def _digest(text: str, arrays: Mapping[str, NDArray]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()

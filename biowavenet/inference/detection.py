"""The tables of `detect`: scores and alarms every 5 minutes, and the events that they add up to."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.inference.alarms import Alarms, raise_alarms
from biowavenet.inference.anomalies import Anomalies, phase_context, score_anomalies
from biowavenet.inference.embeddings import Embedded
from biowavenet.inference.labels import epoch_scores
from biowavenet.inference.levels import worn_levels
from biowavenet.inference.residual import Subspace, scores_against_past
from biowavenet.model.files import Model
from biowavenet.model.label_head import LabelHead
from biowavenet.recording import INPUT_CHANNELS, Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.recording.table import format_times

_LEAST_BLAME = 1 / 3
"""An event names the channels that bear this share of its main channel's blame."""
_ROUNDING = 1e-4


class Detection(NamedTuple):
    """What was found in one recording."""

    table: pd.DataFrame
    """A row for each epoch, stamped with its end. It uses only earlier data."""
    events: pd.DataFrame


def detect_in(
    model: Model,
    recording: Recording,
    embedded: Embedded,
    reference: Subspace | int,
    false_alarms_per_week: float,
) -> Detection:
    """Score a recording that has at least one whole epoch.

    Args:
        model: A causal one. If it has a head for yes-or-no labels, that adds a column.
        recording: One person's.
        embedded: Its embeddings by that model.
        reference: The healthy subspace, or how many components to fit to the person's own past.
        false_alarms_per_week: The rate that sets the threshold.
    """
    levels = worn_levels(recording)
    has_signal = np.isfinite(levels).max(1)
    embedded = embedded.where(has_signal)
    if isinstance(reference, Subspace):
        episode = np.where(embedded.measured, reference.score(embedded.z), np.nan)
    else:
        episode = scores_against_past(embedded, reference)
    anomalies = score_anomalies(levels, phase_context(embedded.phase_rad))
    # A sensor that has only ever given one value may be stuck, which is not the same as all being well.
    varied = (np.fmax.accumulate(levels) > np.fmin.accumulate(levels) + _ROUNDING).any(1)
    anomalies.score[~varied] = np.nan
    alarms = raise_alarms(anomalies.score, false_alarms_per_week)
    judged = np.isfinite(anomalies.score)

    table = pd.DataFrame({"time": format_times(recording, MINUTES_PER_EPOCH * np.arange(1, len(levels) + 1))})
    if isinstance(model.task_head, LabelHead):
        table[f"{model.task_head.task}_probability"] = epoch_scores(model, [recording])[0]
    table = table.assign(
        episode_score=np.where(varied, episode, np.nan),
        anomaly_score=anomalies.score,
        threshold=np.where(judged, alarms.threshold, np.nan),
        alarm=(alarms.event > 0) & judged,
        status=np.select([judged, has_signal], ["ok", "warming_up"], "no_signal"),
    )
    return Detection(table, _events(recording, anomalies, alarms))


def _events(recording: Recording, anomalies: Anomalies, alarms: Alarms) -> pd.DataFrame:
    high = np.flatnonzero(alarms.high)
    events = np.split(high, np.flatnonzero(np.diff(alarms.event[high], prepend=0)))[1:]
    first, last = np.array([(rows[0], rows[-1]) for rows in events], int).reshape(-1, 2).T

    def channels(rows: NDArray[np.int64]) -> str:
        blame = anomalies.score[rows] @ anomalies.blamed[rows]
        ranked = np.argsort(-blame, kind="stable")
        return "+".join(INPUT_CHANNELS[at] for at in ranked if blame[at] >= _LEAST_BLAME * blame.max())

    return pd.DataFrame(
        {
            "start": format_times(recording, MINUTES_PER_EPOCH * first),
            "end": format_times(recording, MINUTES_PER_EPOCH * (last + 1)),
            "peak_score": np.array([anomalies.score[rows].max() for rows in events]),
            "channels": np.array([channels(rows) for rows in events], str),
        }
    )

"""Non-wear, as it can be known at the time and as it looks in hindsight."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

STILL_MIN = 180
"""A sleeper's wrist rarely stays still for half as long."""
COLD_STILL_MIN = 30
COLD_C = 28.0
"""A resting wrist is warmer than this, and a room is seldom as warm."""
STILL_G = 0.005
TREMOR_COUNTS = 100
"""A device on a desk that is in use counts up to this."""


def run_so_far(condition: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For how many rows, this one included, the condition has held."""
    row = np.arange(len(condition))
    return row - np.maximum.accumulate(np.where(condition, -1, row))


def in_long_run(condition: NDArray[np.bool_], at_least: int) -> NDArray[np.bool_]:
    """The rows of every run that lasts this long. It looks ahead."""
    edges = np.flatnonzero(np.diff(condition, prepend=False, append=False))
    lengths = np.diff(edges, prepend=0, append=len(condition))
    # Stretches alternate, starting with one in which the condition fails, which may be empty.
    return np.repeat((np.arange(len(lengths)) % 2 == 1) & (lengths >= at_least), lengths)


def still_and_cold(
    channels: Mapping[str, NDArray[np.float32]], length: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Minutes with no pulse that are quite still, and those that are cold and nearly still."""
    still = calm = np.zeros(length, bool)
    if "activity_counts" in channels:
        still, calm = channels["activity_counts"] == 0, channels["activity_counts"] < TREMOR_COUNTS
    elif "acc_net_g" in channels:
        still = calm = channels["acc_net_g"] < STILL_G
    no_pulse = np.isnan(channels.get("heart_rate_bpm", np.nan))
    return still & no_pulse, calm & no_pulse & (channels.get("skin_temp_c", np.nan) < COLD_C)


def off_wrist_so_far(channels: Mapping[str, NDArray[np.float32]], length: int) -> NDArray[np.bool_]:
    """Minutes known to be off the wrist by the time they end. Only these may be hidden from a model."""
    still, cold = still_and_cold(channels, length)
    return (run_so_far(still) > STILL_MIN) | (run_so_far(cold) > COLD_STILL_MIN)


def worn_in_hindsight(channels: Mapping[str, NDArray[np.float32]], length: int) -> NDArray[np.bool_]:
    """False throughout each stretch of non-wear, its first minutes included, and in long gaps."""
    still, cold = still_and_cold(channels, length)
    silent = np.ones(length, bool)
    for values in channels.values():
        silent &= np.isnan(values)
    # Short gaps do not count: that is how a worn watch samples heart rate.
    return ~(in_long_run(still | silent, STILL_MIN) | in_long_run(cold | silent, COLD_STILL_MIN))

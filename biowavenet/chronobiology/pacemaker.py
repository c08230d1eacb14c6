"""Circadian phase from light, by a pacemaker model run for many people at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from biowavenet.chronobiology.oscillators import (
    DRIVE_GAIN,
    MODELS,
    RECOVERY_PER_MIN,
    ModelName,
    Oscillator,
    State,
    Values,
)
from biowavenet.chronobiology.phase import CBT_MIN_RAD, RAD_PER_MIN, minima_to_phase
from biowavenet.errors import require
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH

STANDARD_DAY_LUX = np.repeat(np.array([0, 100, 0], np.float32), np.diff([0, 7, 23, 24]) * 60)
"""Light by minute of the local day for someone who sleeps from 23:00 to 07:00 and is mostly indoors."""

RUN_OUT_MIN = 30 * 60
"""How far past its end a recording's light is continued, so that its last cycle has a closing minimum."""

_BATCH_MINUTES = 8_000_000  # bounds the working arrays to a few hundred MB


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One person's pacemaker. Times are minutes after the first light value."""

    model: ModelName
    states: State
    """The state every 5 minutes, from minute 0."""

    def minima_min(self) -> NDArray[np.float64]:
        """The time of each cycle's core temperature minimum."""
        angle = np.angle(self.states)
        temperature = MODELS[self.model].temperature(self.states)
        cycle = np.maximum.accumulate(np.unwrap(angle)) // (2 * math.pi)
        edges = np.flatnonzero(np.diff(cycle, prepend=-np.inf, append=np.inf))
        low = np.array([a + temperature[a:b].argmin() for a, b in pairwise(edges)])
        # The lowest point of a cycle that the run cuts short need not be its minimum.
        low = low[(low > 0) & (low < len(angle) - 1) & (np.abs(angle[low]) > math.pi / 2)]
        before, at, after = temperature[low - 1], temperature[low], temperature[low + 1]
        vertex = (before - after) / (2 * (before - 2 * at + after))
        return (low + vertex) * MINUTES_PER_EPOCH

    def phase_rad(self, elapsed_min: ArrayLike) -> NDArray[np.float64]:
        """The phase, 0 to 2 pi, linear in time between minima. It looks ahead to the next one."""
        return minima_to_phase(self.minima_min(), elapsed_min)

    def causal_phase_rad(self, elapsed_min: ArrayLike) -> NDArray[np.float64]:
        """`phase_rad` estimated from earlier light: the phase at which the standard day has this angle."""
        epoch, extra_min = np.divmod(elapsed_min, MINUTES_PER_EPOCH)
        day = _entrained_day(self.model)
        lead_rad = np.interp(np.angle(self.states[epoch]), day.angle_rad, day.lead_rad, period=2 * math.pi)
        return (np.angle(self.states[epoch]) + lead_rad + extra_min * RAD_PER_MIN) % (2 * math.pi)


def integrate(
    light_lux: Sequence[Values],
    start_hour: ArrayLike,
    model: ModelName = "hannay19",
    *,
    period_shift_hours: ArrayLike = 0.0,
    sensitivity: ArrayLike = 1.0,
) -> list[Trajectory]:
    """Run one pacemaker per person, each from the state that the standard day has at its `start_hour`.

    Args:
        light_lux: Each person's light by minute, without gaps. Lengths may differ.
        start_hour: The local clock at each person's first minute.
        model: Which equations to use.
        period_shift_hours: Added to the model's period; one value or one per person.
        sensitivity: Multiplies the light; one value or one per person.
    """
    oscillator, day = MODELS[model], _entrained_day(model)
    hour, shift_hours, gain = (
        np.broadcast_to(np.asarray(value, np.float64), len(light_lux))
        for value in (start_hour, period_shift_hours, sensitivity)
    )
    epochs = np.array([len(light) // MINUTES_PER_EPOCH for light in light_lux])
    done: dict[int, Trajectory] = {}
    waiting = np.argsort(-epochs)
    while len(waiting):
        minutes = epochs[waiting[0]] * MINUTES_PER_EPOCH
        batch, waiting = np.split(waiting, [1 + _BATCH_MINUTES // (1 + minutes)])
        light = np.zeros((len(batch), minutes), np.float32)
        for row, person in zip(light, batch, strict=True):
            row[: len(light_lux[person])] = light_lux[person][:minutes] * gain[person]
        z = np.interp(hour[batch], day.hour, day.states, period=24)
        used = np.interp(hour[batch], day.hour, day.used, period=24)
        drive, _ = _drive(oscillator, np.ascontiguousarray(light.T), used)
        states = _advance(oscillator, z, drive, oscillator.period_hours + shift_hours[batch])
        for column, person in enumerate(batch):
            done[person] = Trajectory(model, states[: epochs[person] + 1, column].copy())
    return [done[person] for person in range(len(light_lux))]


def fill_light(light_lux: Values, local_hour: Values) -> NDArray[np.float32]:
    """Give each NaN the light last measured at that clock time, or the standard day's. This is causal.

    Darkness would be wrong: a day off the wrist would let the model run free while the person did not.
    """
    minute = np.rint(local_hour * 60).astype(int) % MINUTES_PER_DAY
    repeated = pd.Series(light_lux).groupby(minute).ffill().to_numpy()
    return np.where(np.isnan(repeated), STANDARD_DAY_LUX[minute], repeated).astype(np.float32)


def pacemaker_phase(
    recordings: Sequence[Recording],
    model: ModelName = "hannay19",
    *,
    causal: bool = False,
    **traits: ArrayLike,
) -> list[NDArray[np.float64]]:
    """The nominal model's phase in radians at the end of each row: index m - 1 holds minute m.

    The default is the reference for labels: it looks ahead, and ignores light measured off the wrist.
    With `causal`, the value at a row depends on no later row and not on `worn`.
    `traits` are those of `integrate`, for pacemakers other than the nominal one.
    """
    lights, start_hours = [], []
    for recording in recordings:
        require("light_lux" in recording.channels, f"{recording.person} has no light_lux for the pacemaker.")
        light = np.where(causal | recording.worn, recording.channels["light_lux"], np.nan)
        light = np.append(light, np.full(0 if causal else RUN_OUT_MIN, np.nan))
        hour = recording.local_hour(np.arange(len(light)))
        lights.append(fill_light(light, hour))
        start_hours.append(hour[0])
    phase_at = Trajectory.causal_phase_rad if causal else Trajectory.phase_rad
    trajectories = integrate(lights, start_hours, model, **traits)
    return [
        phase_at(trajectory, np.arange(1, len(recording) + 1))
        for recording, trajectory in zip(recordings, trajectories, strict=True)
    ]


def _drive(oscillator: Oscillator, light_lux: Values, used_at_start: Values) -> tuple[Values, Values]:
    """The mean drive per epoch and the used share of photoreceptors at its edges, as [time, person].

    The pool is linear and fast, so it is solved exactly for each minute; the slow oscillator sees its mean.
    """
    activation = oscillator.activation_per_min(light_lux)
    rate = activation + RECOVERY_PER_MIN
    kept = np.exp(-rate)
    used = np.empty((len(light_lux) + 1, len(used_at_start)), np.float32)
    used[0], used[1:] = used_at_start, activation / rate * (1 - kept)
    for before, after, share in zip(used, used[1:], kept, strict=False):
        after += share * before
    # What light activated is what the pool gained plus what recovered meanwhile.
    activated = np.diff(used, axis=0) + RECOVERY_PER_MIN / 2 * (used[1:] + used[:-1])
    mean = activated.reshape(-1, MINUTES_PER_EPOCH, len(used_at_start)).mean(axis=1, dtype=np.float64)
    return DRIVE_GAIN * mean, used[::MINUTES_PER_EPOCH]


def _advance(oscillator: Oscillator, z: State, drive: Values, period_hours: Values) -> State:
    """The states as [epoch + 1, person], by the midpoint rule."""
    step_hours, rad_per_hour = MINUTES_PER_EPOCH / 60, 2 * math.pi / period_hours
    states = np.empty((len(drive) + 1, len(z)), np.complex128)
    states[0] = z
    for epoch, now in enumerate(drive, 1):
        middle = z + step_hours / 2 * oscillator.velocity(z, now, rad_per_hour)
        z = states[epoch] = z + step_hours * oscillator.velocity(middle, now, rad_per_hour)
    return states


@dataclass(frozen=True, eq=False)
class _EntrainedDay:
    """The cycle that a model settles into under the standard day, by epoch from midnight."""

    hour: Values
    states: State
    used: Values
    angle_rad: Values
    lead_rad: Values
    """The phase minus the state's angle."""


@cache
def _entrained_day(model: ModelName) -> _EntrainedDay:
    oscillator, epochs = MODELS[model], MINUTES_PER_DAY // MINUTES_PER_EPOCH
    light = np.tile(STANDARD_DAY_LUX, 24)[:, None]
    drive, used = _drive(oscillator, light, np.zeros(1))
    # Starting with the minimum at about 04:00 leaves little to converge.
    guess = np.exp([1j * (CBT_MIN_RAD - 240 * RAD_PER_MIN)])
    states = _advance(oscillator, guess, drive, np.array([oscillator.period_hours]))[-3 * epochs - 1 : -1, 0]
    minute = np.arange(epochs) * MINUTES_PER_EPOCH
    phase_rad = Trajectory(model, states).phase_rad(MINUTES_PER_DAY + minute)
    cycle = states[epochs : 2 * epochs]
    lead_rad = np.angle(np.exp(1j * phase_rad) / cycle)
    return _EntrainedDay(minute / 60, cycle, used[-epochs - 1 : -1, 0], np.angle(cycle), lead_rad)

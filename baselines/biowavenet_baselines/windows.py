"""The study's six statistics of a trailing window, in time linear in the recording whatever the window."""

import numpy as np
from numpy.typing import NDArray

STATISTICS = ("mean", "std", "min", "max", "last", "slope")


def window_statistics(
    signals: NDArray[np.floating], elapsed_min: NDArray[np.int64], window_min: int
) -> NDArray[np.float64]:
    """`STATISTICS` of the `window_min` rows before each given minute, as [minute asked, signal, statistic].

    `signals` is [minute, signal] with NaN where not measured; such rows are left out. A statistic is NaN
    where the window holds too few values for it. `std` is the sample's, and `slope` is per minute.
    """
    start_min = np.maximum(elapsed_min - window_min, 0)
    columns = np.ascontiguousarray(signals.T, np.float64)
    statistics = np.empty((len(columns), len(STATISTICS), len(elapsed_min)))
    for column, out in zip(columns, statistics, strict=True):
        _one_signal(column, start_min, elapsed_min, window_min, out)
    return statistics.transpose(2, 0, 1)


def _one_signal(
    column: NDArray[np.float64],
    start_min: NDArray[np.int64],
    stop_min: NDArray[np.int64],
    window_min: int,
    out: NDArray[np.float64],
) -> None:
    measured = np.isfinite(column)
    minutes = np.flatnonzero(measured)
    if not len(minutes):
        out[:] = np.nan
        return
    # Sums run over the measured values alone, and a window is the range `first:stop` of those.
    before = np.zeros(len(column) + 1, np.int64)
    before[1:] = measured
    before.cumsum(out=before)
    first, stop = before.take(start_min), before.take(stop_min)
    count = stop - first

    def totals(running: NDArray) -> NDArray:
        running.cumsum(out=running)
        within = running.take(stop)
        within -= running.take(first)
        return within

    # Centring limits cancellation in the sums. The first value serves, as it is known from the start.
    values = column.take(minutes)
    # A running sum waits on each addition in turn, so a second sum rides free as the imaginary part.
    powers, timed = both = np.empty((2, len(values) + 1), np.complex128)
    both[:, 0] = 0
    centred = np.subtract(values, values[0], out=powers.real[1:])
    np.square(centred, out=powers.imag[1:])
    np.multiply(centred, minutes, out=timed.real[1:])
    timed.imag[1:] = minutes
    powers, timed = totals(powers), totals(timed)
    sum_x, sum_xx, sum_xt, sum_t = powers.real, powers.imag, timed.real, timed.imag
    # Integers keep the spread of times exact: any overflow of the two products cancels.
    np.square(minutes, out=before[1 : len(minutes) + 1])  # reused, as fresh memory costs more than the sum
    spread_t = count * totals(before[: len(minutes) + 1]) - sum_t.astype(np.int64) ** 2
    mean, std, lowest, highest, last, slope = out
    lowest[:], highest[:] = _extremes(column, stop_min, window_min)
    last[:] = values.take(stop - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        np.divide(sum_x, count, out=mean)
        np.sqrt(np.abs(sum_xx - sum_x * mean) / (count - 1), out=std)
        np.divide(count * sum_xt - sum_t * sum_x, spread_t, out=slope)
    mean += values[0]
    # A constant window has exactly no spread, where the sums would leave noise for trees to split on.
    flat = np.flatnonzero(lowest == highest)
    mean[flat] = last[flat]
    std[flat] = slope[flat] = np.where(count[flat] > 1, 0, np.nan)
    out[:, np.flatnonzero(count == 0)] = np.nan


def _extremes(
    column: NDArray[np.float64], stop_min: NDArray[np.int64], window_min: int
) -> list[NDArray[np.float64]]:
    """The least and the greatest value of each window.

    Cut into blocks as long as the window, a window is the tail of one block and the head of the next
    (van Herk's method), so two running extremes within the blocks answer every window.
    """
    # Running extremes are slow, so the minutes that no window's edge divides are first taken together.
    step = int(np.gcd.reduce(stop_min, initial=window_min))
    minutes = np.ascontiguousarray(column[: len(column) // step * step].reshape(-1, step).T)
    stop, window, extremes = stop_min // step, window_min // step, []
    for pick in (np.fmin, np.fmax):
        blocks = np.full((minutes.shape[1] // window + 2, window), np.nan)
        blocks.ravel()[window : window + minutes.shape[1]] = pick.reduce(minutes)
        backwards = blocks.ravel()[::-1].reshape(blocks.shape)
        heads = pick.accumulate(blocks, axis=1).take(stop + (window - 1))
        extremes.append(pick(heads, pick.accumulate(backwards, axis=1).take(blocks.size - 1 - stop)))
    return extremes

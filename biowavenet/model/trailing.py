"""Fixed statistics of each channel over trailing windows, which a detector's head reads beside the tokens.

Saved detectors depend on them: a change here needs a new kind of head.
"""

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d, pad

WINDOWS_EPOCHS = (1, 3, 9, 27)
"""A last window reaches back to the start of the chunk, and gives the person's own baseline."""
_LAGS_MIN = (1, 2, 5)
_STATISTICS = 7 + len(_LAGS_MIN)
PER_CHANNEL = _STATISTICS * (len(WINDOWS_EPOCHS) + 1)
# In population standard deviations. It keeps the logarithm of a flat signal's spread finite.
_LEAST_SPREAD = 0.03


def trailing_statistics(values: Tensor, observed: Tensor) -> Tensor:
    """[B, T, C * PER_CHANNEL] up to the end of each epoch; NaN where a window holds too little.

    For each window: the mean; how far the present epoch lies above it, below the highest epoch and above the
    lowest; the log spread; the share observed; the mean range within epochs; and the log change at each lag.

    Args:
        values: [B, T, 5, C] scaled, and zero where nothing was observed.
        observed: [B, T, 5, C].
    """
    # A window is the difference of two long sums, which float32 would blur.
    minutes, seen = values.flatten(1, 2).double(), observed.flatten(1, 2)
    changes = [(minutes - _earlier(minutes, lag)).abs().add(_LEAST_SPREAD).log() for lag in _LAGS_MIN]
    paired = [seen & _earlier(seen, lag) for lag in _LAGS_MIN]
    extent = values.where(observed, -torch.inf).amax(2) - values.where(observed, torch.inf).amin(2)
    extent = extent[:, :, None].expand_as(values).flatten(1, 2)
    counted = torch.stack([seen, seen, seen, *paired], -1)
    terms = torch.stack([minutes, minutes.square(), extent, *changes], -1).where(counted, 0)
    totals, counts = (x.unflatten(1, values.shape[1:3]).sum(2).cumsum(1) for x in (terms, counted))
    present = values.sum(2) / observed.sum(2)
    peaks = torch.cat([present, -present], -1).nan_to_num(-torch.inf)
    elapsed = torch.arange(1, values.shape[1] + 1, device=values.device)[:, None]

    columns = []
    for window in (*WINDOWS_EPOCHS, None):
        if window is None:
            total, count, length, highest = totals, counts, elapsed, peaks.cummax(1).values
        else:
            total, count = totals - _earlier(totals, window), counts - _earlier(counts, window)
            length = elapsed.clamp(max=window)
            highest = max_pool1d(pad(peaks.mT, (window - 1, 0), value=-torch.inf), window, 1).mT
        mean, square, *others = (total / count).unbind(-1)
        spread = (square - mean.square()).clamp(min=0).sqrt()
        share = count[..., 0] / (length * values.shape[2])
        columns += [mean, present - mean, *(highest - peaks).chunk(2, -1)]
        columns += [spread.add(_LEAST_SPREAD).log(), share, *others]
    table = torch.cat([column.to(values.dtype) for column in columns], -1)
    return table.nan_to_num(torch.nan, torch.nan, torch.nan)


def shares_above(values: Tensor, observed: Tensor, levels: Tensor) -> Tensor:
    """[B, T, 2 C L] the share of measured minutes above each level [C, L], in the epoch and since the start."""
    above, count = ((values[..., None] > levels) & observed[..., None]).sum(2), observed.sum(2)[..., None]
    return torch.cat([above / count, above.cumsum(1) / count.cumsum(1)], -1).flatten(2)


def _earlier(x: Tensor, lag: int) -> Tensor:
    """`x[:, t - lag]`, and zero before the start."""
    return torch.cat([x.new_zeros(len(x), lag, *x.shape[2:]), x], 1)[:, : x.shape[1]]

"""Sums over time that continue across chunks: exponential forgetting, and pooling into bins."""

import torch
from torch import Tensor
from torch.nn.functional import pad

_BLOCK = 32


def decayed_sum(x: Tensor, log_decay: Tensor, before: Tensor) -> Tensor:
    """`y[t] = decay * y[t-1] + x[t]` from `y[-1] = before`, for x [B, T, C], decay [C] and before [B, C].

    Blocks are summed at once and joined by the same sum over their totals, so the work is linear in T.
    In the result's memory, time is the last axis.
    """
    epochs = x.shape[1]
    size = min(epochs, _BLOCK)
    lag = torch.arange(size, device=x.device)
    gap = lag - lag[:, None]
    kernel = torch.exp(gap.clamp(min=0) * log_decay[:, None, None]) * (gap >= 0)
    blocks = pad(x.permute(2, 0, 1), (0, -epochs % size)).contiguous().unflatten(2, (-1, size))
    inside = (blocks.flatten(1, 2) @ kernel).view_as(blocks)
    carried = before.T[..., None]
    if epochs > size:
        totals = inside[..., :-1, -1].permute(1, 2, 0)
        carried = torch.cat([carried, decayed_sum(totals, log_decay * size, before).permute(2, 0, 1)], 2)
    total = torch.addcmul(inside, carried[..., None], torch.exp((lag + 1) * log_decay[:, None, None, None]))
    return total.flatten(2)[..., :epochs].permute(1, 2, 0)


def bins_ended(epoch: Tensor, epochs: Tensor | int, stride: int) -> Tensor:
    """How many bins of `stride` epochs end within the first `epochs` of a chunk that starts at `epoch`."""
    return (epoch % stride + epochs) // stride


def pool(x: Tensor, open_sum: Tensor, epoch: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """Means of x [B, T, C] over bins counted from the start of the recording, and the sum left open.

    The result always has ceil(T / stride) bins, of which only the first `bins_ended` are whole: shapes
    never depend on `epoch`, so one traced graph serves a whole stream.
    """
    if stride == 1:
        return x, open_sum
    epochs = x.shape[1]
    size = min(epochs, stride)
    blocks = (pad(x, (0, 0, 0, -epochs % size)) if epochs % size else x).unflatten(1, (-1, size))
    # A block straddles two bins: its head closes one and its tail opens the next.
    in_head = torch.arange(size, device=x.device) + epoch % stride < stride
    head, tail = (torch.stack([in_head, ~in_head]).to(x.dtype) @ blocks).to(open_sum.dtype).unbind(2)
    sums = pad(head, (0, 0, 0, 1)) + torch.cat([open_sum[:, None], tail], 1)
    return sums[:, :-1] / stride, sums.index_select(1, bins_ended(epoch, epochs, stride)[None])[:, 0]

"""The master oscillator, solved exactly and in parallel over time.

In the frame that turns once in 24 h the phase obeys `d theta/dt = d + Im(F exp(-i theta))`. With the forcing
F held for an epoch this is a Riccati equation, and the vector `(cos(theta/2), sin(theta/2))` moves, up to its
length, by the linear law `v' = M v` with `2 M = [[Re F, Im F - d], [Im F + d, -Re F]]`. An epoch is therefore
a real 2x2 matrix (the real form of a Moebius map), and a recording is a prefix product of depth log T.
"""

import math

import torch
from torch import Tensor

from biowavenet.model.batch import HOURS_PER_EPOCH, RAD_PER_EPOCH


def wrap(angle_rad: Tensor) -> Tensor:
    """The same angle within half a turn of zero."""
    return angle_rad - math.tau * torch.round(angle_rad.detach() / math.tau)


def in_turning_frame(real: Tensor, imag: Tensor, epoch_of_day: Tensor) -> Tensor:
    """[..., T, 2] a forcing [..., T] as the frame that turns once in 24 h sees it in the middle of each epoch."""
    frame = (epoch_of_day + 0.5) * RAD_PER_EPOCH
    cos, sin = frame.cos(), frame.sin()
    return torch.stack([real * cos + imag * sin, imag * cos - real * sin], -1)


def integrate_master(theta_rad: Tensor, detuning_rad_per_hour: Tensor, forcing_per_hour: Tensor) -> Tensor:
    """[B, T] phase within half a turn of zero at the end of each epoch, from theta [B] under forcing [B, T, 2]."""
    return wrap(theta_rad[:, None] + advance_rad(theta_rad, detuning_rad_per_hour, forcing_per_hour))


def advance_rad(theta_rad: Tensor, detuning_rad_per_hour: Tensor, forcing_per_hour: Tensor) -> Tensor:
    """[B, T] how far the phase has moved from theta, up to whole turns.

    Solved in the frame of theta, one epoch's small advance keeps its digits under any library's arctangent.
    """
    real, imag = (forcing_per_hour * (HOURS_PER_EPOCH / 2)).unbind(-1)
    cos, sin = theta_rad[:, None].cos(), theta_rad[:, None].sin()
    real, imag = real * cos + imag * sin, imag * cos - real * sin
    turn = detuning_rad_per_hour * (HOURS_PER_EPOCH / 2)
    # exp(h M) is proportional to I + h M tanh(q)/q. The series in q^2 has no branch where q turns imaginary,
    # and its error, q^6 / 19, is below float32 rounding for any coupling up to 3 per hour.
    q2 = real * real + imag * imag - turn * turn
    gain = 1 + q2 * (q2 * (2 / 15) - 1 / 3)
    diagonal = gain * real
    maps = torch.stack([1 + diagonal, gain * (imag - turn), gain * (imag + turn), 1 - diagonal])
    start = torch.stack([torch.ones_like(cos), torch.zeros_like(cos)])
    cos, sin = _scan(maps.unflatten(0, (2, 2)), start)
    return torch.atan2(2 * cos * sin, cos * cos - sin * sin)


def _scan(maps: Tensor, start: Tensor) -> Tensor:
    """[2, B, T] vectors after each of the maps [2, 2, B, T], from start [2, B, 1]."""
    epochs = maps.shape[-1]
    if epochs == 1:
        return _apply(maps, start)
    if epochs % 2:
        maps = torch.cat([maps, maps[..., -1:]], -1)
    first, second = maps.unflatten(-1, (-1, 2)).unbind(-1)
    pairs = (second[:, :, None] * first).sum(1)
    # Only directions matter, and unscaled products would overflow on a long recording.
    after_pairs = _scan(pairs / pairs.detach().abs().amax((0, 1)), start)
    between = _apply(first, torch.cat([start, after_pairs[..., :-1]], -1))
    return torch.stack([between, after_pairs], -1).flatten(-2)[..., :epochs]


def _apply(maps: Tensor, vectors: Tensor) -> Tensor:
    moved = (maps * vectors).sum(1)
    return moved / moved.detach().abs().amax(0)

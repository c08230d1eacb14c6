"""Whether the recent past holds enough of a living wearer's signal for an estimate to mean anything.

An epoch is *live* if a channel that the model knows has changed in it, and the device does not seem to lie on
a table. Everything else follows from counts of live epochs, and from a test that tells signal from noise.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from biowavenet.model.batch import EPOCHS_PER_DAY, EPOCHS_PER_HOUR, Chunk
from biowavenet.model.running import decayed_sum
from biowavenet.model.scaling import RunningScaler
from biowavenet.recording.wear import COLD_C, STILL_G, TREMOR_COUNTS

STATUSES = ("ok", "warming_up", "no_signal")
"""By the code that the step gives."""
OK, WARMING_UP, NO_SIGNAL = range(3)

_HISTORY = 3 * EPOCHS_PER_DAY
_RECENT_PER_LIVE = 48
"""There is signal while one recent epoch in this many is live: half an hour of a day."""
_WARM = 2 * EPOCHS_PER_DAY
_WARM_LIVE = 4 * EPOCHS_PER_HOUR

_LAG = 2
"""In epochs. Noise that a device reports every 5 minutes still resembles itself in the next epoch."""
_NOISE_MEMORY = 2 * EPOCHS_PER_DAY
_NOISE_MIN_PAIRS = 180
_NOISE_MAX_SCORE = 2.5
"""The autocorrelation of noise stays below this many standard errors."""

WEAK_ALONE = ("spo2_pct",)
"""From these alone an estimate is little but the clock, so they are signal only to a model that knows no others."""
_PULSE = ("heart_rate_bpm", "rmssd_ms", "spo2_pct")
_STILL = {"activity_counts": 0.0, "steps": 0.0, "acc_net_g": STILL_G}
_CALM = _STILL | {"activity_counts": TREMOR_COUNTS}
_ROOM = {"acc_net_g": STILL_G, "skin_temp_c": COLD_C}
"""Below these levels a change is the sensor's or the room's."""


class StatusState(NamedTuple):
    """What the status remembers."""

    held: Tensor
    """[B, lag, 2 C] each channel's latest peak and level as of the last few epochs; NaN before its first."""
    live: Tensor
    """[B, history] 1 for a live epoch, oldest first."""
    signal: Tensor
    """[B, history] 1 for an epoch with an estimate."""
    pairs: Tensor
    """[B, 6 C] decayed moments of each level and of the one a lag before it."""


class Status(nn.Module):
    """The status of every epoch, from the past alone. Where chunks split changes nothing."""

    known: Tensor
    telling: Tensor
    pulse: Tensor
    moves: Tensor
    still: Tensor
    calm: Tensor
    cold: Tensor
    room: Tensor
    log_decay: Tensor

    def __init__(
        self, scaler: RunningScaler, channels: Sequence[str], known: Sequence[str], recent_epochs: int
    ) -> None:
        super().__init__()
        self.scaler, self.recent_epochs = scaler, recent_epochs
        telling = set(known) - set(WEAK_ALONE) or set(known)
        constants: dict[str, list] = {
            "telling": [name in telling for name in channels],
            "known": [name in known for name in channels],
            "pulse": [name in _PULSE for name in channels],
            "moves": [name in _STILL for name in channels],
            "still": [_STILL.get(name, math.inf) for name in channels],
            "calm": [_CALM.get(name, math.inf) for name in channels],
            "cold": [COLD_C if name == "skin_temp_c" else -math.inf for name in channels],
            "room": [_ROOM.get(name, -math.inf) for name in channels],
            "log_decay": [-1 / _NOISE_MEMORY] * (6 * len(channels)),
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, device=scaler.mean.device), persistent=False)

    def initial_state(self, batch_size: int) -> StatusState:
        zeros = self.log_decay.new_zeros
        return StatusState(
            held=self.log_decay.new_full((batch_size, _LAG, 2 * len(self.known)), math.nan),
            live=zeros(batch_size, _HISTORY),
            signal=zeros(batch_size, _HISTORY),
            pairs=zeros(batch_size, len(self.log_decay)),
        )

    def forward(self, chunk: Chunk, state: StatusState, epoch: Tensor) -> tuple[Tensor, StatusState]:
        """[B, T] codes for a chunk that begins `epoch` epochs after the start of the recording."""
        epochs, seen = chunk.values.shape[1], chunk.observed.any(2)
        high = torch.where(chunk.observed, chunk.values, -math.inf).amax(2)
        low = torch.where(chunk.observed, chunk.values, math.inf).amin(2)
        level = self.scaler.absolute(chunk).sum(2) / chunk.observed.sum(2)
        peak = torch.where(seen, torch.maximum(high, self.room), math.nan)
        filled = _hold(torch.cat([state.held[:, -1:], torch.cat([peak, level], -1)], 1))
        held = torch.cat([state.held[:, :-1], filled], 1)
        last_peak, earlier_level = filled[:, :-1].chunk(2, -1)[0], held[:, :epochs].chunk(2, -1)[1]
        # Comparisons with NaN are false, so neither a gap nor a first reading is a change.
        changed = (peak > torch.maximum(low, self.room)) | ((peak - last_peak).abs() > 0)
        is_live = (changed & self.telling).any(-1) & ~self._on_a_table(high, seen, changed)
        live = torch.cat([state.live, is_live.to(state.live.dtype)], 1)

        is_noise, pairs = self._is_noise(level, earlier_level, state.pairs)
        recent = (epoch + torch.arange(1, epochs + 1, device=epoch.device)).clamp(max=self.recent_epochs)
        has_signal = (_RECENT_PER_LIVE * _count(live, self.recent_epochs) >= recent) & ~is_noise
        signal = torch.cat([state.signal, has_signal.to(live.dtype)], 1)
        is_warm = (_count(signal, _HISTORY) >= _WARM) & (_count(live, _HISTORY) >= _WARM_LIVE)
        code = torch.where(has_signal, torch.where(is_warm, OK, WARMING_UP), NO_SIGNAL)
        return code, StatusState(held[:, epochs:], live[:, epochs:], signal[:, epochs:], pairs)

    def _on_a_table(self, high: Tensor, seen: Tensor, changed: Tensor) -> Tensor:
        """Still, or cold and nearly still, with no pulse: daylight on such a device says nothing of a person."""
        cold = (seen & (high < self.cold)).any(-1, keepdim=True)
        moved = (high > torch.where(cold, self.calm, self.still)) | (changed & self.pulse)
        return (seen & self.moves).any(-1) & ~moved.any(-1)

    def _is_noise(self, level: Tensor, earlier: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
        """True where there are many readings, and in no channel do they resemble those just before them."""
        paired = ~(level + earlier).isnan() & self.known
        x, y = torch.where(paired, level, 0), torch.where(paired, earlier, 0)
        new = torch.cat([paired.to(x.dtype), x, y, x * x, y * y, x * y], -1)
        running = decayed_sum(new, self.log_decay, sums)
        count = running.chunk(6, -1)[0]
        x, y, xx, yy, xy = (running.unflatten(-1, (6, -1))[:, :, 1:] / (count[:, :, None] + 1e-6)).unbind(2)
        # The constant outweighs rounding in the variance of a stuck channel.
        correlation = (xy - x * y) * ((xx - x * x + 1e-3) * (yy - y * y + 1e-3)).rsqrt()
        score = correlation * count.sqrt()
        return (count.amax(-1) > _NOISE_MIN_PAIRS) & (score.amax(-1) < _NOISE_MAX_SCORE), running[:, -1]


def _hold(x: Tensor) -> Tensor:
    """[B, T, C] with each NaN replaced by the last number before it, in log T passes."""
    for power in range((x.shape[1] - 1).bit_length()):
        x = torch.where(x.isnan(), torch.cat([x[:, : 2**power], x[:, : -(2**power)]], 1), x)
    return x


def _count(flags: Tensor, window: int) -> Tensor:
    """[B, T] sums over a trailing window, for the flags [B, history + T] that follow the history."""
    total = flags[:, _HISTORY - window :].cumsum(1)
    return total[:, window:] - total[:, :-window]

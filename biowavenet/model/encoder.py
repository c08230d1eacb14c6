"""The whole network, as one stateful `forward(chunk, state) -> (encoding, state)`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from biowavenet.errors import require
from biowavenet.model.attention import MultiResolutionAttention, ScaleAttention
from biowavenet.model.batch import Chunk
from biowavenet.model.companions import Companions
from biowavenet.model.config import ModelConfig
from biowavenet.model.kuramoto import HarmonicEncoding, Oscillator, OscillatorState, PaperEncoding, Rhythm
from biowavenet.model.linear import FeedForward, Linear
from biowavenet.model.resonators import Resonators
from biowavenet.model.scaling import PRIORS, Prior, RunningScaler
from biowavenet.model.summary import Summary
from biowavenet.model.windows import SCALES, Memory, Window
from biowavenet.model.zeitgeber import Zeitgeber, ZeitgeberState
from biowavenet.recording.recording import MINUTES_PER_EPOCH


class State(NamedTuple):
    """Everything that the past passes to the future. Its size never grows."""

    epoch: Tensor
    """Epochs since the start of the recording, the same for the whole batch."""
    moments: Tensor
    zeitgeber: ZeitgeberState
    oscillator: OscillatorState
    resonance: Tensor
    phases: tuple[Memory, ...]
    """By scale."""
    keys: tuple[tuple[Memory, ...], ...]
    """By layer and scale."""
    summary: Tensor
    companions: tuple[Tensor, ...]
    """Their phases, if the model has any."""


class Encoding(NamedTuple):
    """Entry t uses data up to the end of epoch t, if the model is causal."""

    tokens: Tensor
    """[B, T, D]"""
    cls: Tensor
    """[B, D] summary of the recording up to the end of the chunk."""
    rhythm: Rhythm
    lead_rad: Tensor | None = None
    """[B, T, companions] how far each is ahead of the rhythm, if the model has any."""


class Block(nn.Module):
    """Pre-norm attention and feed-forward layers."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width, scales = config.width, [SCALES[name] for name in config.scales]
        self.norm = nn.LayerNorm(width)
        self.attention = MultiResolutionAttention(scales, width, config.heads, config.phase_gate)
        self.feed_forward = FeedForward(width)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, *context: Any) -> tuple[Tensor, tuple[Memory, ...]]:
        mixed, memories = self.attention(self.norm(x), *context)
        x = x + self.dropout(mixed)
        return x + self.dropout(self.feed_forward(x)), memories


class Encoder(nn.Module):
    """Scaling, K-CPE, multi-resolution attention and CLS. Where a causal model's chunks split changes nothing."""

    def __init__(self, config: ModelConfig, priors: Mapping[str, Prior] = PRIORS) -> None:
        super().__init__()
        self.config = config
        self.recompute_activations = False
        """Trade a second forward pass for the memory of each block's activations."""
        self.scaler = RunningScaler(
            [priors[name] for name in config.channels], config.scaling_half_life_hours
        )
        self.zeitgeber = Zeitgeber(config.channels, config.oscillator.zeitgeber_channels)
        self.oscillator = Oscillator(config.oscillator)
        positions = HarmonicEncoding if config.oscillator.frequencies == "harmonics" else PaperEncoding
        self.positions = positions(config.oscillator, config.width)
        self.patches = Linear((2 * MINUTES_PER_EPOCH + 1) * len(config.channels), config.width)
        self.resonators = Resonators(MINUTES_PER_EPOCH * len(config.channels))
        self.rhythms = nn.Linear(Resonators.out_features, config.width, bias=False)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width)
        self.summary = Summary(config.width, config.heads)
        self.companions = (
            Companions(config.oscillator, config.channels, config.width)
            if config.oscillator.companions
            else None
        )

    def initial_state(self, start_hour: Tensor) -> State:
        """The state before recordings that start at these local times [B], 0 to 24."""
        size, zeros = len(start_hour), self.norm.weight.new_zeros
        hour = start_hour.to(self.norm.weight) if self.config.use_clock else zeros(size)
        oscillator = self.oscillator.initial_state(hour)
        return State(
            epoch=zeros((), dtype=torch.int64),
            moments=self.scaler.initial_state(size),
            zeitgeber=self.zeitgeber.initial_state(size),
            oscillator=oscillator,
            resonance=self.resonators.initial_state(size),
            phases=tuple(
                Memory(zeros(size, SCALES[name].keys, 2), zeros(size, 2)) for name in self.config.scales
            ),
            keys=tuple(
                tuple(
                    group.initial_state(size)
                    for group in block.modules()
                    if isinstance(group, ScaleAttention)
                )
                for block in self.blocks
            ),
            summary=self.summary.initial_state(size),
            companions=(self.companions.initial_state(oscillator.theta_rad),) if self.companions else (),
        )

    def forward(self, chunk: Chunk, state: State) -> tuple[Encoding, State]:
        require(
            self.config.causal or state.epoch == 0, "A bidirectional model reads a recording in one chunk."
        )
        epochs = chunk.values.shape[1]
        # Running sums and phases accumulate over weeks, which half precision cannot hold.
        with torch.autocast(chunk.values.device.type, enabled=False):
            scaled, moments = self.scaler(chunk, state.moments)
            zeitgeber, traces = self.zeitgeber(scaled, state.zeitgeber, state.epoch)
            rhythm, oscillator = self.oscillator(zeitgeber, state.oscillator, state.epoch)
            windows = [
                Window(SCALES[name], state.epoch, epochs, self.config.causal) for name in self.config.scales
            ]
            distances, phases = self._distances(windows, rhythm.phase_rad, state.phases)
            has_data = scaled.observed.amax((2, 3))
            # Seen from the oscillator's phase, each signal's daily peak stands still.
            fits, resonance = self.resonators(
                scaled.relative.flatten(2),
                has_data[..., None],
                state.resonance,
                state.epoch,
                rhythm.phase_rad[..., None],
            )
            positions = self.positions(rhythm) + self.rhythms(fits)
            lead_rad, companions = None, state.companions
            if self.companions:
                lead_rad, theta_rad = self.companions(scaled, rhythm.phase_rad, companions[0], state.epoch)
                positions, companions = positions + self.companions.positions(lead_rad), (theta_rad,)

        level = scaled.absolute.sum(2) / scaled.observed.sum(2).clamp(min=1)
        patches = self.patches(torch.cat([scaled.relative.flatten(2), scaled.observed.flatten(2), level], -1))
        distances = [None if distance is None else distance.to(patches.dtype) for distance in distances]
        x, keys = patches + positions, []
        for block, memories in zip(self.blocks, state.keys, strict=True):
            if self.recompute_activations:
                x, memories = checkpoint(block, x, windows, distances, memories, use_reentrant=False)
            else:
                x, memories = block(x, windows, distances, memories)
            keys.append(memories)
        tokens = self.norm(x)
        cls, summary = self.summary(tokens, has_data, state.summary)
        after = State(
            state.epoch + epochs,
            moments,
            traces,
            oscillator,
            resonance,
            phases,
            tuple(keys),
            summary,
            companions,
        )
        return Encoding(tokens, cls, rhythm, lead_rad), after

    def _distances(
        self, windows: Sequence[Window], phase_rad: Tensor, memories: Sequence[Memory]
    ) -> tuple[list[Tensor | None], tuple[Memory, ...]]:
        results = [
            window.squared_distances(phase_rad, memory)
            if self.config.phase_gate and window.scale.gated
            else (None, memory)
            for window, memory in zip(windows, memories, strict=True)
        ]
        return [distance for distance, _ in results], tuple(memory for _, memory in results)

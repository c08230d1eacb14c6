"""The shape of the network."""

from dataclasses import dataclass
from typing import Literal

from biowavenet.errors import require
from biowavenet.recording import INPUT_CHANNELS

ScaleName = Literal["ultradian", "circadian", "daily"]


@dataclass(frozen=True, kw_only=True)
class OscillatorConfig:
    """Kuramoto circadian positional encoding (K-CPE)."""

    zeitgeber_channels: tuple[str, ...] = ("light_lux", "activity_counts", "acc_net_g", "steps")
    """The channels that entrain the oscillator."""
    coupling_per_hour: float = 0.06
    """The starting value of the learned zeitgeber coupling K. Zero stays zero: the phase then runs freely."""
    population_size: int = 16
    """Mutually coupled oscillators, whose order parameter r scales K."""
    population_coupling_per_hour: float = 0.1
    """The starting value of their learned mutual coupling."""
    frequency_sd_rad_per_hour: float = 0.02
    """The spread of their natural frequencies. They synchronise above a coupling of 1.6 times this."""
    noise_rad_per_sqrt_hour: float = 0.0
    """Their phase noise, in training only."""
    companions: int = 0
    """Further oscillators, coupled ever more weakly, which keep the clock and the light of past days in view."""
    tether_per_hour: float = 0.0
    """Pulls the companions towards the master, so that after months they stand where training crops showed them."""
    frequencies: Literal["harmonics", "paper"] = "harmonics"
    """Whole harmonics of the phase, which stay valid on an endless stream, or the paper's geometric series."""
    harmonics: int = 6
    """How many whole harmonics."""
    frequency_ratio: float = 1e-2
    """The starting value of the paper's learned lambda."""

    def __post_init__(self) -> None:
        require(self.zeitgeber_channels, "oscillator.zeitgeber_channels must name at least one channel.")
        for name in (
            "companions",
            "coupling_per_hour",
            "frequency_sd_rad_per_hour",
            "noise_rad_per_sqrt_hour",
            "tether_per_hour",
        ):
            require(getattr(self, name) >= 0, f"oscillator.{name} must not be negative.")
        for name in ("population_size", "population_coupling_per_hour", "harmonics", "frequency_ratio"):
            require(getattr(self, name) > 0, f"oscillator.{name} must be positive.")


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    """The encoder. The defaults are the `tiny` size."""

    width: int = 48
    """Features per token."""
    layers: int = 3
    """Attention and feed-forward blocks."""
    heads: int = 3
    """Attention heads, shared equally among the scales."""
    scales: tuple[ScaleName, ...] = ("ultradian", "circadian", "daily")
    """Head groups: the last 90 minutes, the last 24 hours by half hour, the last 7 days by day."""
    phase_gate: bool = True
    """Favour keys at a similar circadian phase."""
    causal: bool = True
    """False centres each window on its token, for retrospective work on whole recordings."""
    use_clock: bool = True
    """Start the oscillator from the local time. False makes the model blind to timestamps."""
    dropout: float = 0.0
    """Dropout on each block's output."""
    channels: tuple[str, ...] = INPUT_CHANNELS
    """The channels read. A recording may lack any of them."""
    scaling_half_life_hours: float = 72.0
    """How fast the running mean and variance of each channel forget."""
    oscillator: OscillatorConfig = OscillatorConfig()

    def __post_init__(self) -> None:
        for name in ("width", "layers", "heads", "scaling_half_life_hours"):
            require(getattr(self, name) > 0, f"model.{name} must be positive.")
        require(0 <= self.dropout < 1, "model.dropout must be at least 0 and below 1.")
        require(
            self.scales and len(set(self.scales)) == len(self.scales),
            "model.scales must name at least one scale, and each only once.",
        )
        require(
            self.heads % len(self.scales) == 0 and self.width % self.heads == 0 and self.width % 2 == 0,
            f"model.heads ({self.heads}) must be a multiple of the {len(self.scales)} scales, "
            f"and model.width ({self.width}) an even multiple of the heads.",
        )
        for name in self.channels:
            require(
                name in INPUT_CHANNELS, f"model.channels: {name!r} is not one of {', '.join(INPUT_CHANNELS)}."
            )
        for name in self.oscillator.zeitgeber_channels:
            require(
                name in self.channels,
                f"model.oscillator.zeitgeber_channels: {name!r} is not in model.channels.",
            )

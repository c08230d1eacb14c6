"""Kuramoto circadian positional encoding: `dPhi/dt = omega + K r(t) a(t) sin(Psi(t) - Phi)`."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from biowavenet.chronobiology.phase import CBT_MIN_RAD, RAD_PER_HOUR
from biowavenet.model.batch import EPOCHS_PER_DAY, EPOCHS_PER_HOUR, RAD_PER_EPOCH
from biowavenet.model.config import OscillatorConfig
from biowavenet.model.master import advance_rad, in_turning_frame, wrap
from biowavenet.model.population import integrate_population, order_parameter
from biowavenet.model.running import bins_ended, pool

_USUAL_CBT_MIN_HOUR = 4.5


class OscillatorState(NamedTuple):
    """Angles are in the frame that turns once in 24 h from the start of the recording."""

    theta_rad: Tensor
    """[B] master phase, within a turn so that float32 stays exact enough for ever."""
    turns: Tensor
    """[B] whole turns taken out of it."""
    population_rad: Tensor
    """[B, N] at the end of the last whole hour."""
    open_forcing: Tensor
    """[B, 2] summed over the hour under way."""
    lost_rad: Tensor
    """[B] what rounding took from theta (Kahan). Without light or movement, a stream's would all add up."""


class Rhythm(NamedTuple):
    """[B, T], at the end of each epoch."""

    phase_rad: Tensor
    """Equal to the phase up to whole turns, and bounded."""
    turns: Tensor
    """Add 2 pi times this for the unwrapped phase."""
    order: Tensor
    """The population's order parameter during the epoch."""


class Oscillator(nn.Module):
    """The master oscillator and the population, under one zeitgeber."""

    quantiles: Tensor

    def __init__(self, config: OscillatorConfig) -> None:
        super().__init__()
        self.config = config
        self.midnight_phase_rad = nn.Parameter(torch.tensor(CBT_MIN_RAD - _USUAL_CBT_MIN_HOUR * RAD_PER_HOUR))
        self.period_excess_hours = nn.Parameter(torch.tensor(0.0))
        self.log_coupling_gain = nn.Parameter(torch.tensor(0.0))
        self.log_population_gain = nn.Parameter(torch.tensor(0.0))
        shares = (torch.arange(config.population_size) + 0.5) / config.population_size
        self.register_buffer("quantiles", torch.special.ndtri(shares), persistent=False)

    @property
    def period_hours(self) -> Tensor:
        return 24 + self.period_excess_hours

    @property
    def detuning_rad_per_hour(self) -> Tensor:
        """omega minus that of 24 h, written so that float32 loses no digits to the subtraction."""
        return -RAD_PER_HOUR * self.period_excess_hours / self.period_hours

    @property
    def coupling_per_hour(self) -> Tensor:
        return self.config.coupling_per_hour * self.log_coupling_gain.exp()

    @property
    def population_coupling_per_hour(self) -> Tensor:
        return self.config.population_coupling_per_hour * self.log_population_gain.exp()

    @torch.no_grad()
    def reset_dynamics(self) -> None:
        """Return the period and both couplings to their starting values."""
        for weight in (self.period_excess_hours, self.log_coupling_gain, self.log_population_gain):
            weight.zero_()

    def initial_state(self, start_hour: Tensor) -> OscillatorState:
        """Everything in step, at the usual phase for this local time [B]."""
        theta = self.midnight_phase_rad + RAD_PER_HOUR * start_hour
        population = theta[:, None].repeat(1, self.config.population_size)
        zero = torch.zeros_like(theta)
        return OscillatorState(theta, zero, population, theta.new_zeros(len(theta), 2), zero)

    def forward(
        self, zeitgeber: Tensor, state: OscillatorState, epoch: Tensor
    ) -> tuple[Rhythm, OscillatorState]:
        """Advance over a zeitgeber [B, T, 2] that begins `epoch` epochs after the start of the recording."""
        epochs = zeitgeber.shape[1]
        index = torch.arange(epochs, device=zeitgeber.device)
        day, of_day = (
            (epoch + index) // EPOCHS_PER_DAY,
            ((epoch + index) % EPOCHS_PER_DAY).to(zeitgeber.dtype),
        )
        real, imag = (self.coupling_per_hour * zeitgeber).unbind(-1)
        forcing = in_turning_frame(real, imag, of_day)

        hourly, open_forcing = pool(forcing, state.open_forcing, epoch, EPOCHS_PER_HOUR)
        population = integrate_population(
            state.population_rad, self._population_detuning(hourly), hourly, self.population_coupling_per_hour
        )
        order = order_parameter(population).index_select(1, bins_ended(epoch, index, EPOCHS_PER_HOUR))
        advance = advance_rad(state.theta_rad, self.detuning_rad_per_hour, forcing * order[..., None])
        advance = advance + state.lost_rad[:, None]
        unwrapped = state.theta_rad[:, None] + advance
        theta, lost = wrap(unwrapped), (advance[:, -1] - (unwrapped[:, -1] - state.theta_rad)).detach()

        jumps = torch.cat([state.theta_rad[:, None], theta[:, :-1]], 1) - theta
        turns = state.turns[:, None] + torch.round(jumps.detach() / math.tau).cumsum(1)
        last_hour = population.index_select(1, bins_ended(epoch, epochs, EPOCHS_PER_HOUR)[None])[:, 0]
        return (
            Rhythm(theta + (of_day + 1) * RAD_PER_EPOCH, turns + day, order),
            OscillatorState(theta[:, -1], turns[:, -1], wrap(last_hour), open_forcing, lost),
        )

    def _population_detuning(self, hourly: Tensor) -> Tensor:
        natural = self.detuning_rad_per_hour + self.config.frequency_sd_rad_per_hour * self.quantiles
        detuning = natural.expand(*hourly.shape[:2], -1)
        if self.training and self.config.noise_rad_per_sqrt_hour:
            # Over a step of one hour, a Wiener increment is a change of frequency of the same size.
            return detuning + self.config.noise_rad_per_sqrt_hour * torch.randn_like(detuning)
        return detuning


class HarmonicEncoding(nn.Module):
    """A learned mix of the sines and cosines of whole multiples of the phase."""

    def __init__(self, config: OscillatorConfig, width: int) -> None:
        super().__init__()
        self.harmonics = config.harmonics
        self.mix = nn.Linear(2 * config.harmonics, width, bias=False)

    def forward(self, rhythm: Rhythm) -> Tensor:
        angles = rhythm.phase_rad[..., None] * torch.arange(
            1, self.harmonics + 1, device=rhythm.phase_rad.device
        )
        return self.mix(torch.cat([angles.sin(), angles.cos()], -1))


class PaperEncoding(nn.Module):
    """Sine and cosine, interleaved, of the unwrapped phase times `lambda ** (k / width)`."""

    def __init__(self, config: OscillatorConfig, width: int) -> None:
        super().__init__()
        self.width = width
        self.log_ratio = nn.Parameter(torch.tensor(math.log(config.frequency_ratio)))

    def forward(self, rhythm: Rhythm) -> Tensor:
        k = torch.arange(self.width // 2, device=self.log_ratio.device)
        angles = (rhythm.phase_rad + math.tau * rhythm.turns)[..., None] * torch.exp(
            self.log_ratio * k / self.width
        )
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)

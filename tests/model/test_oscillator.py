import math

import pytest
import torch
from torchdiffeq import odeint

from biowavenet.model.batch import Chunk
from biowavenet.model.config import OscillatorConfig
from biowavenet.model.kuramoto import Oscillator, PaperEncoding
from biowavenet.model.master import integrate_master, wrap
from biowavenet.model.population import integrate_population, order_parameter
from tests import made_up

H = 1 / 12
OMEGA = math.tau / 24


def run(oscillator, zeitgeber, start_hour=0.0):
    state = oscillator.initial_state(zeitgeber.new_full((len(zeitgeber),), start_hour))
    return oscillator(zeitgeber, state, torch.tensor(0))[0]


def rk4(velocity, y, t, h):
    k1 = velocity(t, y)
    k2 = velocity(t + h / 2, y + h / 2 * k1)
    k3 = velocity(t + h / 2, y + h / 2 * k2)
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + velocity(t + h, y + h * k3))


def master_by_rk4(theta, detuning, forcing):
    path = []
    for real, imag in forcing.permute(1, 2, 0):
        theta = rk4(
            lambda _, y, real=real, imag=imag: detuning + imag * y.cos() - real * y.sin(), theta, 0, H
        )
        path.append(theta)
    return torch.stack(path, 1)


@pytest.mark.parametrize("epochs", [1, 2, 7, 64, 577])
@pytest.mark.parametrize("detuning", [0.0, -0.004, 0.5])
def test_master_phase_and_gradients_match_float64_rk4(epochs, detuning):
    torch.manual_seed(epochs)
    inputs = [torch.rand(3) * 6, torch.tensor(detuning), 0.3 * torch.randn(3, epochs, 2)]
    weights = torch.randn(3, epochs)
    results = []
    for integrate, dtype in ((integrate_master, torch.float32), (master_by_rk4, torch.float64)):
        leaves = [x.to(dtype).requires_grad_() for x in inputs]
        phase = integrate(*leaves)
        results.append((phase, torch.autograd.grad((weights * phase.sin()).sum(), leaves)))
    (ours, our_gradients), (truth, true_gradients) = results
    assert wrap(ours - truth).abs().max() < 2e-5
    for ours, truth in zip(our_gradients, true_gradients, strict=True):
        assert (ours - truth).abs().max() < 1e-3 * truth.abs().max()


def test_master_phase_follows_adlers_closed_form_for_a_year():
    hours = H * torch.arange(1, 105_121, dtype=torch.float64)
    forcing = torch.tensor([0.1, 0.0]).expand(1, len(hours), 2)
    phase = integrate_master(torch.tensor([2.5]), torch.tensor(0.0), forcing)
    assert (phase[0] - 2 * torch.atan(math.tan(1.25) * torch.exp(-0.1 * hours))).abs().max() < 1e-5


def test_whole_oscillator_and_gradients_match_float64_rk4_of_the_lab_frame_equations():
    """The hourly population and the held forcing are approximations, which this bounds."""
    torch.manual_seed(0)
    epochs = 3 * 288
    daylight = (torch.arange(epochs) % 288 < 190)[:, None] * torch.tensor([0.6, -0.2])
    zeitgeber = daylight + 0.1 * torch.randn(2, epochs, 2)
    ours, truth = Oscillator(OscillatorConfig()), Oscillator(OscillatorConfig()).double()
    rhythm = run(ours, zeitgeber, 3.0)

    y = (truth.midnight_phase_rad + OMEGA * 3).expand(2, 17)
    natural = math.tau / truth.period_hours + torch.cat([torch.zeros(1), 0.02 * truth.quantiles])
    path = []
    for z in torch.view_as_complex(zeitgeber.double()).T[..., None]:

        def velocity(_, y, z=z):
            pull = truth.coupling_per_hour * z.abs() * torch.sin(z.angle() - y)
            crowd = y[:, 1:]
            r = torch.exp(1j * crowd).mean(1, keepdim=True).abs()
            mutual = truth.population_coupling_per_hour * torch.sin(crowd[:, None] - crowd[..., None]).mean(
                -1
            )
            return natural + torch.cat([r * pull[:, :1], pull[:, 1:] + mutual], 1)

        y = rk4(velocity, y, 0, H)
        path.append(y)
    path = torch.stack(path, 1)

    assert (rhythm.phase_rad + math.tau * rhythm.turns - path[..., 0]).abs().max() < 1e-3
    assert (rhythm.order[:, 12::12] - order_parameter(path[:, 11:-1:12, 1:])).abs().max() < 1e-3
    (rhythm.phase_rad.sum() + path[..., 0].sum()).backward()
    for (name, mine), theirs in zip(ours.named_parameters(), truth.parameters(), strict=True):
        assert mine.grad.item() == pytest.approx(theirs.grad.item(), rel=0.05), name


def test_population_gradient_matches_finite_differences():
    torch.manual_seed(0)
    inputs = [torch.randn(2, 4), 0.1 * torch.randn(2, 9, 4), 0.2 * torch.randn(2, 9, 2), torch.tensor(0.3)]
    assert torch.autograd.gradcheck(integrate_population, [x.double().requires_grad_() for x in inputs])


def test_population_steps_are_second_order():
    """Halving every rate and doubling the hours is the same problem with half the step."""
    torch.manual_seed(0)
    theta, detuning = torch.randn(1, 6).double(), 0.1 * torch.randn(6).double()

    def velocity(_, y):
        return detuning + 0.2 * torch.sin(-y) + 0.2 * torch.sin(y[:, None] - y[..., None]).mean(-1)

    truth = odeint(velocity, theta, torch.tensor([0.0, 12.0]).double(), rtol=1e-10, atol=1e-12)[-1]
    errors = []
    for n in (2, 4):
        rate = torch.tensor([0.2 / n, 0.0], dtype=torch.float64)
        path = integrate_population(
            theta, (detuning / n).expand(1, 12 * n, 6), rate.expand(1, 12 * n, 2), rate[0]
        )
        errors.append((path[:, -1] - truth).abs().max())
    assert math.log2(errors[0] / errors[1]) == pytest.approx(2, abs=0.15)


@torch.no_grad()
def test_population_synchronises_past_kuramotos_critical_coupling():
    sd = 0.05
    critical = 2 / (math.pi / (sd * math.sqrt(math.tau)))  # 2 / (pi g(0)) for a normal density
    orders = []
    for multiple in (0.25, 0.7, 1.3, 2, 5):
        config = OscillatorConfig(
            population_size=200,
            frequency_sd_rad_per_hour=sd,
            population_coupling_per_hour=multiple * critical,
        )
        orders.append(
            run(Oscillator(config), torch.zeros(1, 30 * 288, 2)).order[0, -10 * 288 :].mean().item()
        )
    assert orders[0] < orders[2] < orders[3] < orders[4]
    assert max(orders[:2]) < 0.15
    assert orders[2] > 0.6
    assert orders[4] > 0.98


@torch.no_grad()
def test_noise_acts_in_training_only_and_diffuses_at_the_stated_rate():
    torch.manual_seed(0)
    config = OscillatorConfig(
        population_size=2000,
        frequency_sd_rad_per_hour=0,
        population_coupling_per_hour=1e-9,
        noise_rad_per_sqrt_hour=0.2,
    )
    darkness = torch.zeros(1, 289, 2)
    assert run(Oscillator(config).eval(), darkness).order[0, -1] == pytest.approx(1)
    assert run(Oscillator(config), darkness).order[0, -1] == pytest.approx(
        math.exp(-(0.2**2) * 24 / 2), abs=0.03
    )


@torch.no_grad()
def test_proposition_1_without_coupling_the_encoding_is_vaswanis():
    config = OscillatorConfig(coupling_per_hour=0, frequencies="paper", frequency_ratio=1e-8)
    oscillator = Oscillator(config)
    oscillator.midnight_phase_rad.zero_()
    encoding = PaperEncoding(config, 16)(run(oscillator, torch.randn(1, 1000, 2)))[0]
    position = OMEGA * H * torch.arange(1, 1001, dtype=torch.float64)
    angles = position[:, None] / 10_000 ** (2 * torch.arange(8) / 16)
    assert (encoding[:, 0::2] - angles.sin()).abs().max() < 1e-5
    assert (encoding[:, 1::2] - angles.cos()).abs().max() < 1e-5


@torch.no_grad()
def test_free_run_has_the_learned_period_and_counts_its_turns():
    oscillator = Oscillator(OscillatorConfig())
    oscillator.period_excess_hours.fill_(3.0)
    rhythm = run(oscillator, torch.zeros(1, 28 * 288, 2), start_hour=20)
    expected = oscillator.midnight_phase_rad + OMEGA * 20 + math.tau / 27 * H * torch.arange(1, 28 * 288 + 1)
    assert (rhythm.phase_rad + math.tau * rhythm.turns - expected).abs().max() < 1e-3


@pytest.mark.parametrize("shift_hours", [6, -8])
@torch.no_grad()
def test_phase_re_entrains_when_the_light_shifts_and_the_clock_does_not(shift_hours):
    encoder = made_up.Encoder(made_up.TOY)
    hour = torch.arange(40 * 1440) / 60
    lit = torch.stack([hour, torch.where(hour < 240, hour, hour - shift_hours)]) % 24 > 8
    values = torch.full((2, 40 * 288, 5, 8), math.nan)
    values[..., 0] = 1000.0 * lit.view(2, -1, 5)
    phase = encoder(Chunk(values, values.isfinite()), encoder.initial_state(torch.zeros(2)))[
        0
    ].rhythm.phase_rad
    lag_hours = wrap(phase[0] - phase[1]).view(40, 288).mean(1) / OMEGA
    assert lag_hours[9] == 0
    assert abs(lag_hours[10]) < 0.3 * abs(shift_hours), "an oscillator does not jump"
    assert lag_hours[-1] == pytest.approx(shift_hours, abs=0.05)

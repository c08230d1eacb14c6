import itertools
import math
from dataclasses import replace

import pytest
import torch

from biowavenet.model.batch import Chunk
from biowavenet.model.config import OscillatorConfig
from biowavenet.model.master import wrap
from tests import made_up

CONFIG = replace(made_up.TOY, oscillator=OscillatorConfig(companions=3))
HOURS = torch.tensor([7.25, 22.0])


@torch.no_grad()
def test_neither_later_data_nor_the_chunks_ends_change_their_phases():
    encoder, chunk = made_up.encoder(CONFIG), made_up.chunk(900)
    whole, _ = encoder(chunk, encoder.initial_state(HOURS))
    state, leads = encoder.initial_state(HOURS), []
    for start, stop in itertools.pairwise([0, 1, 287, 289, 700, 900]):
        part, state = encoder(Chunk(*(x[:, start:stop] for x in chunk)), state)
        leads.append(part.lead_rad)
    assert wrap(whole.lead_rad).abs().max() > 0.1
    assert wrap(torch.cat(leads, 1) - whole.lead_rad).abs().max() < 1e-4


@torch.no_grad()
def test_without_data_they_keep_the_clock():
    encoder, values = made_up.encoder(CONFIG), torch.full((2, 300, 5, 8), math.nan)
    encoding, _ = encoder(Chunk(values, values.isfinite()), encoder.initial_state(HOURS))
    clock_rad = encoder.oscillator.midnight_phase_rad + math.tau * (HOURS + 25) / 24
    own_rad = encoding.rhythm.phase_rad[:, -1, None] + encoding.lead_rad[:, -1]
    assert wrap(own_rad - clock_rad[:, None]).abs().max() == pytest.approx(0, abs=1e-4)


@torch.no_grad()
def test_a_tether_draws_them_to_the_master_as_adlers_equation_says():
    config = replace(made_up.TOY, oscillator=OscillatorConfig(companions=3, tether_per_hour=0.01))
    encoder, values = made_up.encoder(config), torch.full((2, 1200, 5, 8), math.nan)
    encoder.oscillator.reset_dynamics()
    state = encoder.initial_state(HOURS)
    state = state._replace(companions=(state.companions[0] + 2,))
    lead_rad = wrap(encoder(Chunk(values, values.isfinite()), state)[0].lead_rad[:, -1])
    assert lead_rad == pytest.approx(2 * math.atan(math.tan(1) * math.exp(-0.01 * 100)), abs=1e-3)

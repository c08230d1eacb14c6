import itertools
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils._pytree import tree_leaves

from biowavenet.errors import InputError
from biowavenet.model.batch import Chunk
from biowavenet.model.config import ModelConfig, OscillatorConfig
from biowavenet.model.heads import PhaseHead
from biowavenet.model.master import wrap
from tests import made_up
from tests.made_up import TOY

HOURS = torch.tensor([7.25, 22.0])
VARIANTS = {
    "default": TOY,
    "paper": replace(TOY, oscillator=OscillatorConfig(frequencies="paper")),
    "ungated": replace(TOY, phase_gate=False, scales=("circadian",)),
}


def encode(encoder, chunk):
    return encoder(chunk, encoder.initial_state(HOURS))[0]


@pytest.mark.parametrize("config", VARIANTS.values(), ids=VARIANTS)
@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_where_chunks_are_split_changes_nothing(config, seed):
    epochs = 9 * 288
    encoder, chunk = made_up.encoder(config), made_up.chunk(epochs)
    whole, final = encoder(chunk, encoder.initial_state(HOURS))
    rng = np.random.default_rng(seed)
    # Single epochs across the end of a day, and cuts at random.
    cuts = sorted({0, epochs, *range(280, 295), *rng.integers(epochs, size=4**seed).tolist()})
    state, parts = encoder.initial_state(HOURS), []
    for start, stop in itertools.pairwise(cuts):
        part, state = encoder(Chunk(*(x[:, start:stop] for x in chunk)), state)
        parts.append(part)
    assert (torch.cat([part.tokens for part in parts], 1) - whole.tokens).abs().max() < 2e-4
    assert (
        wrap(torch.cat([part.rhythm.phase_rad for part in parts], 1) - whole.rhythm.phase_rad).abs().max()
        < 2e-5
    )
    assert (parts[-1].cls - whole.cls).abs().max() < 2e-4
    sizes = [[x.shape for x in tree_leaves(one)] for one in (state, final, encoder.initial_state(HOURS))]
    assert sizes[0] == sizes[1] == sizes[2]


@pytest.mark.parametrize("epoch", [1, 5, 6, 11, 12, 287, 288, 301, 590])
@pytest.mark.parametrize("bf16", [False, True])
@torch.no_grad()
def test_data_at_or_after_t_changes_no_output_at_t(epoch, bf16):
    encoder, chunk, head = made_up.encoder(), made_up.chunk(600), PhaseHead(TOY.width)
    torch.nn.init.normal_(head.network[-1].weight)
    changed = Chunk(chunk.values.clone(), chunk.observed.clone())
    changed.values[:, epoch:] = 1e4 * torch.rand_like(chunk.values[:, epoch:])
    changed.observed[:, epoch:] = torch.rand_like(chunk.values[:, epoch:]) < 0.7
    with torch.autocast("cpu", enabled=bf16):
        before, after = ([(e := encode(encoder, x)).tokens, *e.rhythm, *head(e)] for x in (chunk, changed))
    for one, other in zip(before, after, strict=True):
        assert torch.equal(one[:, :epoch], other[:, :epoch])
    assert not torch.equal(before[0][:, epoch], after[0][:, epoch])


@torch.no_grad()
def test_a_bidirectional_model_reads_ahead_and_takes_one_chunk():
    encoder, chunk = made_up.encoder(replace(TOY, causal=False)), made_up.chunk(600)
    encoding, state = encoder(chunk, encoder.initial_state(HOURS))
    chunk.values[:, 300:] *= 2
    assert (encode(encoder, chunk).tokens - encoding.tokens)[:, :300].abs().amax(-1).min() > 0
    with pytest.raises(InputError, match="one chunk"):
        encoder(chunk, state)


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("epochs", [1, 300])
def test_all_missing_input_gives_finite_output_and_gradients_and_a_free_run(causal, epochs):
    encoder = made_up.encoder(replace(TOY, causal=causal))
    values = torch.full((2, epochs, 5, 8), math.nan)
    encoding = encode(encoder, Chunk(values, values.isfinite()))
    outputs = [encoding.tokens, encoding.cls, *PhaseHead(TOY.width)(encoding)]
    sum(x.square().sum() for x in outputs).backward()
    assert all(x.isfinite().all() for x in (*outputs, *(weight.grad for weight in encoder.parameters())))
    oscillator = encoder.oscillator
    free = oscillator.midnight_phase_rad + math.tau * (HOURS / 24 + epochs / 12 / oscillator.period_hours)
    assert wrap(encoding.rhythm.phase_rad[:, -1] - free).abs().max() < 1e-4


@torch.no_grad()
def test_the_zeitgeber_is_at_most_one_and_zero_without_light_or_movement():
    encoder, chunk = made_up.encoder(), made_up.chunk(300)
    chunk.observed[:, 100:200, :, :4] = False
    scaled, _ = encoder.scaler(Chunk(1e3 * chunk.values, chunk.observed), encoder.scaler.initial_state(2))
    strength = encoder.zeitgeber(scaled, encoder.zeitgeber.initial_state(2), torch.tensor(0))[0].norm(dim=-1)
    assert 0.5 < strength.max() <= 1
    assert not strength[:, 100:200].any()


@torch.no_grad()
def test_running_scale_is_an_exponentially_weighted_z_score_with_the_prior_as_half_a_day_of_data():
    scaler, chunk = made_up.encoder().scaler, made_up.chunk(2000, people=1)
    scaled, _ = scaler(chunk, scaler.initial_state(1))
    light = pd.DataFrame((np.log1p(chunk.values[0, :, :, 0].double().numpy()) - 2.5) / 2.5)
    weights = 0.5 ** (np.arange(2000)[::-1] / 12 / 72)
    count, total, squares = (
        weights @ x for x in (light.count(axis=1), light.sum(axis=1), (light**2).sum(axis=1))
    )
    mean = total / (count + 720)
    expected = (light.iloc[-1] - mean) / math.sqrt((squares + 720) / (count + 720) - mean**2)
    np.testing.assert_allclose(scaled.relative[0, -1, :, 0], expected.fillna(0), rtol=1e-4)


@torch.no_grad()
def test_cls_reads_the_sequence_and_nothing_reads_cls():
    encoder, chunk = made_up.encoder(), made_up.chunk(300)
    before = encode(encoder, chunk)
    padded = Chunk(*(torch.cat([x, torch.zeros_like(x)], 1) for x in chunk))
    torch.testing.assert_close(encode(encoder, padded).cls, before.cls)
    assert not torch.equal(encode(encoder, Chunk(2 * chunk.values, chunk.observed)).cls, before.cls)
    for weight in encoder.summary.parameters():
        weight += 1
    assert torch.equal(encode(encoder, chunk).tokens, before.tokens)


@torch.no_grad()
def test_the_oscillator_stays_float32_under_autocast():
    encoder, chunk = made_up.encoder(), made_up.chunk(300)
    with torch.autocast("cpu"):
        mixed = encode(encoder, chunk)
    assert torch.equal(mixed.rhythm.phase_rad, encode(encoder, chunk).rhythm.phase_rad)


def test_memory_kept_for_the_backward_pass_is_linear_in_length():
    def kept_bytes(epochs):
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda x: sizes.append(x.nbytes), lambda x: x):
            encode(made_up.encoder(), made_up.chunk(epochs))
        return sum(sizes)

    assert kept_bytes(8 * 576) < 8.1 * kept_bytes(576)


def test_recomputing_activations_leaves_the_gradient_unchanged():
    gradients = []
    for recompute in (False, True):
        encoder = made_up.encoder()
        encoder.recompute_activations = recompute
        encode(encoder, made_up.chunk(300)).cls.sin().sum().backward()
        gradients.append([weight.grad for weight in encoder.parameters()])
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"heads": 4}, "multiple of the 3 scales"),
        ({"layers": 0}, "layers must be positive"),
        ({"channels": ("light_lux", "core_temp_c")}, "'core_temp_c' is not one of"),
        ({"channels": ("light_lux",)}, "'activity_counts' is not in model.channels"),
    ],
)
def test_impossible_shapes_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        ModelConfig(**values)

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats

from biowavenet.model.files import Model
from biowavenet.model.heads import PhaseEstimate
from biowavenet.recording.identity import is_held_out
from biowavenet.shards.corpus import Corpus
from biowavenet.training.config import ObjectiveConfig
from biowavenet.training.contrast import Grid, clock_grid, hard_pairs
from biowavenet.training.losses import absolute_phase_error, info_nce, interval_loss, masked_signal_loss
from biowavenet.training.metrics import CircularMeanAbsoluteError, ShareWithin
from biowavenet.training.pretrain_data import PretrainBatches, hide
from biowavenet.training.pretraining import PretrainModule
from tests import made_up


def test_msm_worked_example():
    predicted, actual = torch.tensor([1.0, 2.0, 3.0, 4.0, 5.0]), torch.tensor([0.0, 4.0, 9.0, 9.0, 5.5])
    measured, hidden = torch.tensor([[1, 1, 0, 1, 1], [1, 1, 1, 0, 1]]).bool()
    assert masked_signal_loss(predicted, actual, measured, hidden) == (1 + 4 + 0.25, 3)


def test_info_nce_worked_example():
    loss = info_nce(torch.tensor(0.8), torch.tensor([0.2, 0.9, -0.4]), torch.tensor([True, False, True]), 0.5)
    assert loss == pytest.approx(-math.log(math.exp(1.6) / (math.exp(1.6) + math.exp(0.4) + math.exp(-0.8))))


def test_cca_worked_example_on_pure_24_hour_embeddings():
    """Everyone is the same unit vector turning with the clock, so every similarity is a known cosine."""
    angle = torch.arange(48) * math.tau / 48
    z = torch.stack([angle.cos(), angle.sin()], -1).expand(3, 2, 48, 2)
    grid = Grid(z, torch.ones(3, 2, 48, dtype=torch.bool))
    pairs = hard_pairs(z, grid, grid, ~torch.eye(3, dtype=torch.bool), [0, 1, 2], 255)
    own = 2 * sum(math.exp(math.cos(slot * math.tau / 48) / 0.1) for slot in range(4, 45))
    expected = math.log(math.exp(10) + 2 * 2 * math.exp(10) + own) - 10
    assert (info_nce(*pairs[:3], 0.1) - expected).abs().max() < 1e-5


@pytest.mark.parametrize(("people", "from_peers"), [(24, 127), (4, 14)])
def test_negatives_are_255_peers_at_the_same_clock_time_and_own_other_phases(people, from_peers):
    """Each embedding carries its own number, and each anchor reads it."""
    number = torch.arange(people * 7 * 48).view(people, 7, 48).float()
    valid = torch.ones(people, 7, 48, dtype=torch.bool)
    valid[0, 2] = False
    grid = Grid(number[..., None], valid)
    is_peer = ~torch.eye(people, dtype=torch.bool)
    is_peer[:, 1] = False  # another source, or the same household
    pairs = hard_pairs(torch.ones_like(grid.z), grid, grid, is_peer, range(people), 255)
    assert pairs.usable.shape == (people, 48, 255)
    assert pairs.usable[0].all()
    for slot in range(48):
        positive, negatives = pairs.positive[0, slot].long(), pairs.negatives[0, slot].long()
        person = negatives // (7 * 48)
        assert (person != 0).sum() == from_peers
        assert len(negatives.unique()) == 255
        assert not (person == 1).any()
        assert positive % 48 == slot
        assert valid.flatten()[[positive - 48, positive, *negatives]].all()
        assert (negatives[person != 0] % 48 == slot).all()
        assert ((negatives[person == 0] - slot + 3) % 48 > 6).all()
        assert (
            (negatives[0] == positive - 24) == pairs.has_opposite[0, slot] == valid.flatten()[positive - 24]
        )


def test_the_grid_follows_each_crops_own_clock():
    has_data = torch.ones(2, 600, dtype=torch.bool)
    has_data[0, 11] = False
    epoch, valid = clock_grid(torch.tensor([7.0, 23.75]), has_data)
    end_hour = (torch.tensor([7.0, 23.75])[:, None, None] + (epoch + 1) / 12) % 24
    assert torch.equal(end_hour[valid], (torch.arange(48) / 2).expand_as(epoch)[valid])
    assert valid.sum((1, 2)).tolist() == [99, 100]


def test_phase_losses_and_metrics_wrap_round_the_circle():
    hours = torch.tensor([[23.5, 1.0, 12.0, 5.0], [0.25, 23.5, 15.75, math.nan]])
    estimate, reference = hours * math.pi / 12
    total, items = absolute_phase_error(estimate, reference)
    assert (total / items).item() == pytest.approx(2 * math.pi / 12, abs=1e-3)
    assert CircularMeanAbsoluteError()(estimate, reference) == pytest.approx(2)
    assert [ShareWithin(h)(estimate, reference) for h in (1, 2)] == pytest.approx([1 / 3, 2 / 3])


def test_the_interval_loss_is_least_at_the_half_width_that_covers_90_percent():
    """The errors are exponential, so a normal's 1.645 SD would be wrong."""
    error_rad = torch.from_numpy(stats.expon(scale=0.2).ppf(np.linspace(0.0005, 0.9995, 1000)))
    widths_rad = torch.linspace(0.2, 1.0, 161).double()
    losses = [
        interval_loss(PhaseEstimate(error_rad + math.tau, (1.6449 / width) ** 2), torch.zeros(1000)).total
        for width in widths_rad
    ]
    assert widths_rad[np.argmin(losses)] == pytest.approx(0.2 * math.log(10), abs=0.006)


def test_masks_cover_the_stated_share_and_spare_a_channel():
    rng, present = np.random.default_rng(0), np.arange(8) < 2
    spans = [hide(rng, 2016, present, ObjectiveConfig(channel_share=0)) for _ in range(50)]
    assert np.mean(spans) == pytest.approx(0.25, abs=0.02)
    whole = np.array(
        [hide(rng, 9, present, ObjectiveConfig(span_share=0, channel_share=0.5)) for _ in range(99)]
    )
    assert whole[..., 0].any()
    assert not whole[..., :2].all(-1).any()


@pytest.fixture
def module(shards):
    batches = PretrainBatches(Corpus(shards), made_up.toy_config("pretrain"))
    return PretrainModule(Model(made_up.encoder()), batches).eval()


@torch.no_grad()
def test_hidden_values_and_their_observed_mask_reach_nothing(module):
    batch, encoder = module.batches.training(0), module.model.encoder
    assert not torch.equal(*batch.hidden)
    hidden = batch.hidden[0][:, :, None]
    chunk = batch.chunk._replace(
        values=torch.where(hidden, 1e4, batch.chunk.values), observed=batch.chunk.observed ^ hidden
    )
    state = encoder.initial_state(batch.start_hour.repeat(2))
    (one, one_state), (other, other_state) = (
        encoder(b.views(), state) for b in (batch, batch._replace(chunk=chunk))
    )
    for before, after in zip(
        (one.tokens, one.cls, *one.rhythm, one_state.moments, *one_state.zeitgeber),
        (other.tokens, other.cls, *other.rhythm, other_state.moments, *other_state.zeitgeber),
        strict=True,
    ):
        assert torch.equal(before[:6], after[:6])
    assert not torch.equal(one.tokens[6:], other.tokens[6:]), "the second view does see those values"


def test_hindsight_wear_selects_targets_and_is_no_input(module):
    batch = module.batches.training(0)
    unworn = batch._replace(worn=torch.zeros_like(batch.worn))
    assert torch.equal(batch.views().observed, unworn.views().observed)
    terms = module.terms(unworn)
    assert [terms[name].items for name in ("msm", "cca", "cca_cls")] == [0, 0, 0]
    sum(terms[name].total for name in module.weights).backward()
    assert all(weight.grad.isfinite().all() for weight in module.parameters())


def test_the_loss_is_cca_plus_half_msm_and_reaches_every_weight(module):
    assert (module.weights["cca"], module.weights["msm"]) == (1, 0.5)
    terms = module.terms(module.batches.training(3))
    sum(terms[name].total for name in module.weights).backward()
    assert [name for name, weight in module.named_parameters() if not weight.grad.any()] == []


def test_training_and_validation_never_read_the_held_out_fifth_or_each_other(shards):
    corpus, config = Corpus(shards), made_up.toy_config("pretrain")
    batches = PretrainBatches(corpus, config)
    trained = {batches.plan[position] for position in range(200)}
    watched = [int(group) for batch in batches.validation(2) for group in batch.group]
    assert len(watched) == 3
    assert sorted([*trained, *watched]) == [n for n in range(20) if not is_held_out(f"p{n}")]
    only_a = PretrainBatches(corpus, replace(config, source_weights={"b": 0}))
    assert set(corpus.index["source"][only_a.rows]) == {"a"}


@pytest.mark.parametrize("parts", [2, 3])
def test_any_number_of_ranks_shares_the_same_batch(module, parts):
    whole, shares = module.batches.training(3), [module.batches.training(3, n, parts) for n in range(parts)]
    assert [seed for share in shares for seed in share.seed] == whole.seed
    assert torch.equal(torch.cat([share.hidden for share in shares], 1), whole.hidden)
    assert torch.equal(torch.cat([share.chunk.observed for share in shares]), whole.chunk.observed)
    assert (whole.hidden.shape[2], module.batches.training(2).hidden.shape[2]) == (3 * 288, 2 * 288)

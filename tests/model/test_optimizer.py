import pytest
import torch

from biowavenet.training.config import OptimizerConfig
from biowavenet.training.optimizer import Muon


@pytest.mark.parametrize("bf16", [False, True])
def test_muon_takes_the_steps_of_torchs_own_to_the_rounding_of_its_bf16(bf16):
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(16, 16), (16, 40), (40, 16), (40, 16)]]
    ours, theirs = ([torch.nn.Parameter(weight.clone()) for weight in start] for _ in range(2))
    optimizers = [
        Muon(ours, OptimizerConfig(learning_rate=0.01, weight_decay=0.3), bf16),
        torch.optim.Muon(theirs, 0.01, 0.3, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for scale in (1, 10, 0.1):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = scale * torch.randn_like(one)
        for optimizer in optimizers:
            optimizer.step()
    for before, one, other in zip(start, ours, theirs, strict=True):
        assert (one - other).norm() < 0.04 * (other - before).norm()

"""The optimiser and its schedule."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from biowavenet.training.config import OptimizerConfig

# Adam moves a parameter by about the learning rate per step, and the oscillator's few have to travel by about 1.
_SCALAR_RATE_GAIN = 5.0
# Thinner matrices are output layers and bias tables, whose rows should not be forced to equal steps.
_SMALLEST_MUON_SIDE = 16
_MOMENTUM = 0.9
# Five rounds of this odd quintic take every singular value that matters to between 0.7 and 1.2.
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 5


class Muon(Optimizer):
    """Nesterov momentum, orthogonalised and scaled to the size of an AdamW step.

    torch's own always works in bf16, which is 25 times slower on a CPU without it, and takes one matrix at a time.
    """

    def __init__(self, weights: list[nn.Parameter], config: OptimizerConfig, bf16: bool) -> None:
        super().__init__(
            [{"params": weights}], {"lr": config.learning_rate, "weight_decay": config.weight_decay}
        )
        self.dtype = torch.bfloat16 if bf16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                if not self.state[weight]:
                    self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum_buffer"].lerp_(weight.grad, 1 - _MOMENTUM)
                by_shape[weight.shape].append((weight, weight.grad.lerp(momentum, _MOMENTUM)))
        for shape, pairs in by_shape.items():
            weights, updates = zip(*pairs, strict=True)
            for weight, update in zip(
                weights, _orthogonalised(torch.stack(updates).to(self.dtype)), strict=True
            ):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update, alpha=-0.2 * group["lr"] * math.sqrt(max(shape)))


def _orthogonalised(matrices: Tensor) -> Tensor:
    """[count, rows, columns] with their singular values taken near 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = _QUINTIC
    x = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


class MuonWithAdamW(Optimizer):
    """Muon for the hidden matrices and AdamW for the rest, as the one optimiser Lightning expects."""

    def __init__(
        self, parameters: Iterable[nn.Parameter], config: OptimizerConfig, bf16: bool = False
    ) -> None:
        trained = [weight for weight in parameters if weight.requires_grad]
        hidden = [weight for weight in trained if _is_hidden(weight)]
        others = [weight for weight in trained if weight.ndim and not _is_hidden(weight)]
        scalars = [weight for weight in trained if not weight.ndim]
        rate = config.learning_rate
        self.parts = [
            Muon(hidden, config, bf16),
            AdamW([{"params": others}], rate, (0.9, 0.95), weight_decay=0, foreach=True),
            AdamW([{"params": scalars}], rate * _SCALAR_RATE_GAIN, (0.9, 0.95), weight_decay=0),
        ]
        super().__init__([part.param_groups[0] for part in self.parts], {})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None if closure is None else closure()
        for part, group in zip(self.parts, self.param_groups, strict=True):
            # Loading a checkpoint replaces these objects, so they are handed over at every step.
            part.state, part.param_groups = self.state, [group]
            part.step()
        return loss


def _is_hidden(weight: nn.Parameter) -> bool:
    return weight.ndim == 2 and min(weight.shape) >= _SMALLEST_MUON_SIDE


def rate_share(step: int, config: OptimizerConfig) -> float:
    """The share of the learning rate at a step: a linear warm-up, then a cosine decay to zero."""
    warm = min(1.0, (step + 1) / max(1.0, config.warmup_share * config.steps))
    return warm * (1 + math.cos(math.pi * step / config.steps)) / 2

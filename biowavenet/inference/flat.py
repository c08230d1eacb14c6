"""The step for one person, with plain tensors in and out: the form that a stream keeps and ONNX exports."""

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from biowavenet.errors import require
from biowavenet.inference.step import PhaseStep, StepState
from biowavenet.model.batch import Chunk
from biowavenet.model.files import Model
from biowavenet.recording.recording import MINUTES_PER_EPOCH


class FlatStep(nn.Module):
    """The state is one float32 vector. It begins with the count of epochs, which stays exact for 159 years."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        require(
            model.window_min is None,
            "This model starts afresh for each estimate (window_min), so it has no state to stream. Use "
            "`phase` on the latest window, or fine-tune without window_min.",
        )
        self.step = PhaseStep(model)
        leaves, self._tree = tree_flatten(self.step.initial_state(torch.zeros(1)))
        self._leaves = [(leaf.shape, leaf.dtype) for leaf in leaves]

    def initial_state(self, start_hour: Tensor) -> Tensor:
        """The state before a recording that starts at this local time [1], 0 to 24."""
        return _pack(self.step.initial_state(start_hour))

    def forward(self, minutes: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """[T, 3] phase, interval and status from [5 T, C] raw values, NaN where not measured."""
        parts = state.split([shape.numel() for shape, _ in self._leaves])
        leaves = [
            part.view(shape).to(dtype) for part, (shape, dtype) in zip(parts, self._leaves, strict=True)
        ]
        values = minutes.unflatten(0, (1, -1, MINUTES_PER_EPOCH))
        estimate, after = self.step(Chunk(values, ~values.isnan()), tree_unflatten(leaves, self._tree))
        return torch.stack([part[0].float() for part in estimate], -1), _pack(after)


def _pack(state: StepState) -> Tensor:
    return torch.cat([leaf.flatten().float() for leaf in tree_leaves(state)])

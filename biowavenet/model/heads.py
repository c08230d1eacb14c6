"""Task heads on the encoder's tokens."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from biowavenet.model.encoder import Encoding

_LOG_CONCENTRATION_LIMIT = 7.0


class PhaseEstimate(NamedTuple):
    """[B, T] von Mises distribution of the phase at the end of each epoch."""

    phase_rad: Tensor
    """The circular mean, up to whole turns."""
    concentration: Tensor
    """Kappa; when it is large, the variance is about its inverse."""


class PhaseHead(nn.Module):
    """Predicts a correction to the K-CPE phase, and how sure it is. Companions pull on it by learned weights."""

    def __init__(self, width: int, companions: int = 0, hidden: int | None = None) -> None:
        super().__init__()
        self.hidden = hidden or width
        last = nn.Linear(self.hidden, 3 + companions)
        # Untrained, the correction is small and the spread about 2 h.
        nn.init.zeros_(last.weight)
        last.bias.data = torch.tensor([1.0, 0.0, 1.3] + [0.3] * companions)
        self.network = nn.Sequential(nn.Linear(width, self.hidden), nn.GELU(), last)

    def forward(self, encoding: Encoding) -> PhaseEstimate:
        with torch.autocast(encoding.tokens.device.type, enabled=False):
            outputs = self.network(encoding.tokens)
        real, imag, sureness = outputs[..., :3].unbind(-1)
        if encoding.lead_rad is not None:
            real = real + (outputs[..., 3:] * encoding.lead_rad.cos()).sum(-1)
            imag = imag + (outputs[..., 3:] * encoding.lead_rad.sin()).sum(-1)
        return self.estimate(encoding.rhythm.phase_rad + torch.atan2(imag, real), sureness)

    @staticmethod
    def estimate(phase_rad: Tensor, sureness: Tensor) -> PhaseEstimate:
        """The network's third output is the log concentration, before a soft limit."""
        limited = _LOG_CONCENTRATION_LIMIT * torch.tanh(sureness / _LOG_CONCENTRATION_LIMIT)
        return PhaseEstimate(phase_rad, limited.exp())

"""The head for yes-or-no labels."""

import torch
from torch import Tensor, nn

from biowavenet.model.config import ModelConfig
from biowavenet.model.encoder import Encoding
from biowavenet.model.task_head import TaskHead


class LabelHead(TaskHead):
    """Scores each epoch for one condition. A night's or a person's score pools those of its epochs."""

    kind = "label"

    def __init__(self, config: ModelConfig, *, task: str, window_hours: int, pooling: str) -> None:
        super().__init__(task=task, window_hours=window_hours, pooling=pooling)
        self.task, self.window_hours, self.pooling = task, window_hours, pooling
        last = nn.Linear(config.width, 1)
        # A pretrained encoder is then not pulled about by a head that knows nothing yet.
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.network = nn.Sequential(nn.Linear(config.width, config.width), nn.GELU(), last)

    def forward(self, encoding: Encoding) -> Tensor:
        """[B, T] log odds."""
        with torch.autocast(encoding.tokens.device.type, enabled=False):
            return self.network(encoding.tokens)[..., 0]

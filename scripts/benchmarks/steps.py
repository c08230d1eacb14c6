"""Training steps, ready to be timed. Ours and the peers' get the same device, precision and allocator."""

import itertools
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from lightning import Trainer
from torch import Tensor, nn

import biowavenet
from biowavenet.model.encoder import Encoder
from biowavenet.model.files import Model
from biowavenet.shards.corpus import Corpus
from biowavenet.training.config import TrainerConfig
from biowavenet.training.hardware import keeping_freed_memory, uses_bf16
from biowavenet.training.pretrain_data import PretrainBatch, PretrainBatches
from biowavenet.training.pretraining import PretrainModule

from .timing import Settings, median_seconds

Step = Callable[[], object]


def is_bf16(settings: Settings) -> bool:
    return uses_bf16(TrainerConfig(accelerator=settings.device, precision=settings.precision))


def batch_size(on_cpu: int, settings: Settings) -> int:
    """A GPU idles on a batch that suits one core."""
    return on_cpu * (16 if settings.device == "cuda" else 1)


def step_seconds(steps: list[Step], settings: Settings) -> list[float]:
    with keeping_freed_memory():
        return median_seconds(steps, settings)


def adamw_step(network: nn.Module, loss: Callable[[], Tensor], settings: Settings) -> Step:
    """Forward, backward and AdamW."""
    optimizer = torch.optim.AdamW(network.to(settings.device).parameters(), 1e-4, fused=True)

    def step() -> None:
        with torch.autocast(settings.device, torch.bfloat16, enabled=is_bf16(settings)):
            value = loss()
        optimizer.zero_grad()
        value.backward()
        optimizer.step()

    return step


@contextmanager
def simulated_shards() -> Iterator[Path]:
    """40 people's fortnights, with every channel."""
    with TemporaryDirectory() as scratch:
        cohort = biowavenet.simulate(out=Path(scratch, "cohort"))
        yield biowavenet.prepare(cohort, out=Path(scratch, "shards"), jobs=1)


class Pretraining:
    """A preset's own step on whole weeks: loading, two masked views, every loss, clipping and the optimiser."""

    def __init__(self, size: str, weeks: int, shards: Path, settings: Settings) -> None:
        overrides = {
            "optimizer.batch_size": weeks,
            "crops.long_days": 7,
            "trainer.accelerator": settings.device,
            "trainer.precision": settings.precision,
        }
        config = biowavenet.load_config("pretrain", size, overrides)
        self.settings, self.counter = settings, itertools.count()
        self.module = PretrainModule(Model(Encoder(config.model)), PretrainBatches(Corpus(shards), config))
        logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
        self.module.to(settings.device).trainer = Trainer(accelerator="cpu", logger=False)
        self.optimizer = self.module.configure_optimizers()["optimizer"]

    def load(self) -> PretrainBatch:
        batch = self.module.batches.training(next(self.counter))
        return self.module.transfer_batch_to_device(batch, self.module.device, 0)

    def __call__(self) -> None:
        batch = self.load()
        with torch.autocast(self.settings.device, torch.bfloat16, enabled=is_bf16(self.settings)):
            loss = self.module.training_step(batch, 0)
        self.optimizer.zero_grad()
        loss.backward()
        self.module.configure_gradient_clipping()
        self.optimizer.step()

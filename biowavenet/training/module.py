"""What the pretraining and fine-tuning modules share: the step, the optimiser and the loader."""

import signal
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader, Dataset

from biowavenet.errors import InputError
from biowavenet.model.attention import ScaleAttention
from biowavenet.model.files import Model
from biowavenet.training.batches import Batches
from biowavenet.training.hardware import uses_bf16
from biowavenet.training.losses import Term
from biowavenet.training.optimizer import MuonWithAdamW, rate_share

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


@dataclass
class _RankBatches(Dataset):
    """One rank's batches, by forward pass."""

    batches: Batches
    rank: int
    ranks: int

    def __getitem__(self, index: int) -> Any:
        accumulate = self.batches.run.trainer.accumulate
        step, turn = divmod(index, accumulate)
        try:
            return self.batches.training(step, turn * self.ranks + self.rank, accumulate * self.ranks)
        except (InputError, OSError) as error:
            # Raised here, it would end one rank with a worker's traceback and leave the others waiting.
            return InputError(str(error))


def _ignore_stop_signals(worker: int) -> None:
    """A scheduler signals every process of the job, and the ranks need their loaders to finish the step."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


class TrainingModule(LightningModule):
    """A weighted sum of loss terms, over batches that depend on the step alone."""

    def __init__(self, model: Model, batches: Batches, weights: dict[str, float]) -> None:
        super().__init__()
        self.model, self.batches, self.weights, self.run = model, batches, weights, batches.run
        self.first_step = 0
        self.optimizer_state: dict[str, Any] | None = None
        self.latest: dict[str, Tensor] = {}
        """The last step's numbers, for the log."""

    def terms(self, batch: Any) -> dict[str, Term]:
        """The terms that `weights` names, and any others worth watching."""
        raise NotImplementedError

    def epochs_encoded(self, batch: Any) -> int:
        """Tokens that pass through the encoder for this batch."""
        return batch.chunk.values.shape[:2].numel()

    @property
    def step(self) -> int:
        """Optimiser steps finished, those before a resume included."""
        return self.first_step + self.global_step

    def gathered(self, x: Tensor) -> Tensor:
        """The rows of all ranks, with gradients flowing back to each. Validation runs on one rank alone."""
        if not (self.training and self.trainer.world_size > 1):
            return x
        everyone = self.all_gather(x, sync_grads=x.requires_grad)
        assert isinstance(everyone, Tensor)
        if everyone.requires_grad:
            # Under gloo, torch receives a gradient into a buffer with its strides, which scrambles a permuted one.
            everyone.register_hook(Tensor.contiguous)
        return everyone.flatten(0, 1)

    def training_step(self, batch: Any, index: int) -> Tensor:
        turn = index % self.run.trainer.accumulate
        seeds = np.random.SeedSequence([self.run.seed, self.step, turn, self.global_rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        terms = self.terms(batch)
        local = torch.stack([torch.stack([term.total.detach(), term.items]) for term in terms.values()])
        totals, items = self.gathered(local[None]).sum(0).unbind(1)
        counts = dict(zip(terms, items.clamp(min=1), strict=True))
        self.latest = self._with_loss(dict(zip(terms, totals / items.clamp(min=1), strict=True)))
        # DDP averages the ranks' gradients, where each rank's part of a global mean has to be summed.
        parts = [weight * terms[name].total / counts[name] for name, weight in self.weights.items()]
        return torch.stack(parts).sum() * self.trainer.world_size

    @torch.no_grad()
    def validate(self) -> dict[str, Tensor]:
        """The terms over the validation people, each counted once."""
        totals: dict[str, Tensor] = defaultdict(lambda: torch.zeros(2, device=self.device))
        self.eval()
        size = self.run.optimizer.batch_size // (self.trainer.world_size * self.run.trainer.accumulate)
        for batch in self.batches.validation(size):
            with self.trainer.precision_plugin.forward_context():
                for name, term in self.terms(self.transfer_batch_to_device(batch, self.device, 0)).items():
                    totals[name] += torch.stack(term)
        self.train()
        means = {name: total / items.clamp(min=1) for name, (total, items) in totals.items()}
        return self._with_loss(means) if means else {}

    def finished_model(self) -> Model:
        """The model to save after the last step. Only the first rank asks."""
        return self.model

    def _with_loss(self, means: dict[str, Tensor]) -> dict[str, Tensor]:
        return {
            "loss": torch.stack([weight * means[name] for name, weight in self.weights.items()]).sum(),
            **means,
        }

    def watched(self) -> dict[str, Tensor]:
        """The last step's numbers, and the parameters that have a meaning."""
        oscillator = self.model.encoder.oscillator
        groups = [part for part in self.model.modules() if isinstance(part, ScaleAttention)]
        gates = [group.gate_per_rad2 for group in groups if group.raw_gate is not None]
        return {
            **self.latest,
            "coupling_per_hour": oscillator.coupling_per_hour,
            "period_hours": oscillator.period_hours,
            **({"gate_per_rad2": torch.cat(gates).mean()} if gates else {}),
        }

    def configure_gradient_clipping(self, *lightning_arguments: Any, **lightning_options: Any) -> None:
        self.latest["gradient_norm"] = torch.nn.utils.clip_grad_norm_(
            self.parameters(), self.run.optimizer.clip_norm
        )

    def configure_optimizers(self) -> Any:
        config = self.run.optimizer
        optimizer = MuonWithAdamW(self.parameters(), config, uses_bf16(self.run.trainer))
        if self.optimizer_state is not None:
            optimizer.load_state_dict(self.optimizer_state)
        schedule = LambdaLR(optimizer, lambda steps_here: rate_share(self.first_step + steps_here, config))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def train_dataloader(self) -> DataLoader:
        trainer = self.run.trainer
        return DataLoader(
            _RankBatches(self.batches, self.global_rank, self.trainer.world_size),
            batch_size=None,
            sampler=range(
                self.first_step * trainer.accumulate, self.run.optimizer.steps * trainer.accumulate
            ),
            num_workers=trainer.workers,
            worker_init_fn=_ignore_stop_signals,
            pin_memory=self.device.type == "cuda",
        )

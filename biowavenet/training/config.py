"""The settings of pretraining and fine-tuning."""

from dataclasses import dataclass, field
from typing import Literal

from biowavenet.errors import require
from biowavenet.model.config import ModelConfig
from biowavenet.recording.recording import MINUTES_PER_EPOCH


def _require_positive(config: object, prefix: str, *names: str) -> None:
    for name in names:
        require(getattr(config, name) > 0, f"{prefix}{name} must be positive.")


def _require_not_negative(config: object, prefix: str, *names: str) -> None:
    for name in names:
        require(getattr(config, name) >= 0, f"{prefix}{name} must not be negative.")


def _require_share(config: object, prefix: str, *names: str) -> None:
    for name in names:
        require(0 <= getattr(config, name) < 1, f"{prefix}{name} must be at least 0 and below 1.")


@dataclass(frozen=True, kw_only=True)
class TrainerConfig:
    """Where a run executes and what it records. These may change when it resumes."""

    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` takes CUDA where there is a GPU."""
    devices: int = 1
    """GPUs, or CPU processes, on each node."""
    num_nodes: int = 1
    """Nodes, started by torchrun or Slurm."""
    accumulate: int = 1
    """Forward passes per step on each device. Negatives come from one pass on all devices."""
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    """`auto` takes bf16 where the hardware has it. Scaling and the oscillator are always float32."""
    compile: bool = False
    """Run the blocks through torch.compile."""
    recompute_activations: bool = False
    """Activation checkpointing: less memory for a second forward pass."""
    workers: int = 0
    """Loader processes for each device; 0 loads in the training process."""
    log_every: int = 10
    """Steps between rows of the log."""
    checkpoint_every: int = 200
    """Steps between checkpoints, each with a validation."""
    wandb: Literal["disabled", "offline", "online"] = "disabled"
    """Also log to Weights & Biases. Only `online` sends anything: the config and the logged numbers."""

    def __post_init__(self) -> None:
        _require_positive(
            self, "trainer.", "devices", "num_nodes", "accumulate", "log_every", "checkpoint_every"
        )
        _require_not_negative(self, "trainer.", "workers")


@dataclass(frozen=True, kw_only=True)
class OptimizerConfig:
    """Muon for hidden matrices and AdamW for the rest, with a linear warm-up and a cosine decay to zero."""

    steps: int = 600
    """Optimiser steps."""
    batch_size: int = 8
    """Crops per step, over all devices and accumulated passes."""
    learning_rate: float = 5e-3
    """At the end of the warm-up."""
    warmup_share: float = 0.05
    """The share of the steps spent warming up."""
    weight_decay: float = 0.05
    """On hidden matrices only."""
    clip_norm: float = 1.0
    """The largest norm of the gradient."""

    def __post_init__(self) -> None:
        _require_positive(self, "optimizer.", "steps", "batch_size", "learning_rate", "clip_norm")
        _require_not_negative(self, "optimizer.", "weight_decay")
        _require_share(self, "optimizer.", "warmup_share")


@dataclass(frozen=True, kw_only=True)
class CropConfig:
    """The stretches of recording that a step trains on."""

    days: int = 7
    """The usual length."""
    long_days: int = 14
    """The length of long crops. Only these fill the daily heads, as a long stream does."""
    long_every: int = 4
    """Every so many steps use long crops."""

    def __post_init__(self) -> None:
        _require_positive(self, "crops.", "days", "long_days", "long_every")


@dataclass(frozen=True, kw_only=True)
class ObjectiveConfig:
    """Circadian contrastive alignment (CCA) and masked signal modelling (MSM)."""

    cca_weight: float = 1.0
    """The weight of CCA."""
    msm_weight: float = 0.5
    """The weight of MSM."""
    cls_weight: float = 0.1
    """Within CCA, the weight of the term that matches CLS between two views of a crop."""
    negatives: int = 255
    """Hard negatives for each anchor."""
    temperature: float = 0.1
    """Divides the cosine similarities."""
    span_share: float = 0.25
    """About this share of each channel is hidden in spans of 15 minutes to 3 hours."""
    channel_share: float = 0.15
    """The chance that a channel is hidden whole."""

    def __post_init__(self) -> None:
        _require_positive(self, "objective.", "negatives", "temperature")
        _require_not_negative(self, "objective.", "cca_weight", "msm_weight", "cls_weight")
        _require_share(self, "objective.", "span_share", "channel_share")
        require(
            self.cca_weight or self.msm_weight, "objective.cca_weight and msm_weight cannot both be zero."
        )


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """What pretraining and fine-tuning share."""

    model: ModelConfig = field(default_factory=ModelConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    crops: CropConfig = field(default_factory=CropConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    validation_share: float = 0.05
    """The share of the training groups, 64 at most, that is only watched. The held-out fifth is not used."""
    seed: int = 0
    """Seeds the weights, the order of the data, the crops and the masks."""

    def __post_init__(self) -> None:
        _require_share(self, "", "validation_share")
        _require_not_negative(self, "", "seed")
        passes = self.trainer.devices * self.trainer.num_nodes * self.trainer.accumulate
        require(
            self.optimizer.batch_size % passes == 0,
            f"optimizer.batch_size ({self.optimizer.batch_size}) must be a multiple of trainer.devices x "
            f"num_nodes x accumulate ({passes}).",
        )


@dataclass(frozen=True, kw_only=True)
class PretrainConfig(RunConfig):
    """Self-supervised training."""

    objective: ObjectiveConfig = field(default_factory=ObjectiveConfig)
    source_weights: dict[str, float] = field(default_factory=dict)
    """Sampling weight by source; 0 leaves one out. Others weigh the square root of their number of people."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            all(weight >= 0 for weight in self.source_weights.values()),
            "source_weights must not be negative.",
        )
        require(
            self.crops.days >= 2 or not self.objective.cca_weight,
            "crops.days must be at least 2, since CCA pairs each epoch with the next day's.",
        )


@dataclass(frozen=True, kw_only=True)
class FinetuneConfig(RunConfig):
    """Training for phase. `model` describes a new encoder; on a pretrained one, only its non-default values apply."""

    frozen: bool = False
    """Train only the head."""
    channel_dropout: float = 0.0
    """The chance that a channel is hidden for a whole crop."""
    clock_dropout: float = 0.0
    """The chance that a crop is given a random start time, so that the model learns to overrule the clock."""
    history_dropout: float = 0.0
    """The chance that a crop has a gap of 2 hours to 4 days in every channel."""
    calibration_share: float = 0.2
    """The share of the training groups, 64 at most, that calibrates the phase intervals and is not trained on."""
    oscillator_weight: float = 0.3
    """The weight of the K-CPE phase's own error, which keeps it a circadian phase."""
    window_min: int | None = None
    """Blind the model to the clock, and start each estimate afresh on this many minutes, as the study does."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_share(self, "", "channel_dropout", "clock_dropout", "history_dropout", "calibration_share")
        _require_not_negative(self, "", "oscillator_weight")
        require(
            self.window_min is None or (self.window_min > 0 and self.window_min % MINUTES_PER_EPOCH == 0),
            "window_min must be a positive multiple of 5.",
        )

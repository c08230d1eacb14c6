"""One run of a training module under Lightning."""

import logging
import os
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lightning import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.warnings import PossibleUserWarning

from biowavenet.errors import require
from biowavenet.model.files import Model, load_model
from biowavenet.training.config import TrainerConfig
from biowavenet.training.hardware import (
    accelerator,
    keeping_freed_memory,
    training_flops_per_token,
    uses_bf16,
)
from biowavenet.training.module import TrainingModule
from biowavenet.training.run_folder import RunFolder
from biowavenet.training.supervisor import Supervisor

logger = logging.getLogger(__name__)


def train(module: TrainingModule, out: Path, data: Mapping[str, Any]) -> Model | None:
    """Train to the last step and save `out/model`; the same call resumes. `data` identifies the inputs.

    Returns the saved model on the first rank and None on the others.
    """
    config, encoder = module.run.trainer, module.model.encoder
    recipe = {key: value for key, value in asdict(module.run).items() if key != "trainer"}
    folder = RunFolder(out, {**recipe, "data": data})
    folder.check()
    distributed = config.devices * config.num_nodes > 1
    # Lightning's banners and tips say nothing about this run.
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    trainer = Trainer(
        accelerator=accelerator(config),
        devices=config.devices,
        num_nodes=config.num_nodes,
        # Without the search, DDP reorders its buckets after one step, and a resumed run rounds differently.
        strategy=DDPStrategy(find_unused_parameters=True) if distributed else "auto",
        plugins=None if _was_launched(config) else LightningEnvironment(),
        precision="bf16-mixed" if uses_bf16(config) else "32-true",
        accumulate_grad_batches=config.accumulate,
        max_epochs=1,
        use_distributed_sampler=False,
        callbacks=Supervisor(module, folder, training_flops_per_token(encoder)),
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    if folder.model.is_dir():
        logger.info(f"{out} is already trained.")
    else:
        encoder.recompute_activations = config.recompute_activations
        if config.compile:
            for block in encoder.blocks:
                block.compile()
        with keeping_freed_memory(), warnings.catch_warnings():
            warnings.simplefilter("ignore", PossibleUserWarning)
            # What torch has deprecated in Lightning's own code is nothing that a user can act on.
            warnings.filterwarnings("ignore", category=FutureWarning, module="lightning")
            trainer.fit(module.train())
    return load_model(folder.model) if trainer.is_global_zero else None


def _was_launched(config: TrainerConfig) -> bool:
    """Whether the ranks have been started already. If not, Lightning starts them, even inside a Slurm job."""
    ranks = int(os.environ.get("WORLD_SIZE") or os.environ.get("SLURM_STEP_NUM_TASKS") or 1)
    if ranks == 1:
        require(config.num_nodes == 1, "Start a run on several nodes with torchrun or srun.")
        return False
    # Otherwise several processes would each take themselves for the first rank, in one folder.
    require(
        ranks == config.devices * config.num_nodes
        and int(os.environ.get("LOCAL_WORLD_SIZE", config.devices)) == config.devices,
        f"{ranks} processes were started, but trainer.devices is {config.devices} and trainer.num_nodes "
        f"{config.num_nodes}. Set them to the launcher's processes per node and nodes.",
    )
    return "TORCHELASTIC_RUN_ID" in os.environ or int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1

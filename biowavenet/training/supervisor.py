"""Resuming, checkpointing and stopping, agreed among all ranks."""

import logging
import signal
import threading
from collections.abc import Callable
from typing import Any, NoReturn

import torch
from lightning import Callback

from biowavenet.errors import InputError
from biowavenet.training.module import STOP_SIGNALS, TrainingModule
from biowavenet.training.monitor import Monitor
from biowavenet.training.run_folder import RunFolder, load_checkpoint

logger = logging.getLogger(__name__)


class Supervisor(Callback):
    """Whatever ends a run on one rank ends it on all, at the same point, with one message."""

    def __init__(self, module: TrainingModule, folder: RunFolder, flops_per_token: float) -> None:
        self.module, self.folder, self.flops_per_token = module, folder, flops_per_token
        self.monitor: Monitor | None = None
        self.signalled = 0
        self.problem = ""

    def setup(self, *hook_arguments: Any, **hook_options: Any) -> None:
        module = self.module
        # Every rank has checked the folder before the first one writes to it.
        module.trainer.strategy.barrier()
        path = self._on_first_rank(self.folder.open)
        self._agree()
        if path := module.trainer.strategy.broadcast(path):
            checkpoint = load_checkpoint(path)
            module.load_state_dict(checkpoint["weights"])
            module.first_step, module.optimizer_state = checkpoint["step"], checkpoint["optimizer"]
            self._on_first_rank(
                lambda: logger.info(f"Resuming {self.folder.path} after step {module.first_step}.")
            )

    def on_train_start(self, *hook_arguments: Any) -> None:
        # Lightning's own handler, set just before this and undone after the run, would stop without saving.
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                signal.signal(number, lambda caught, _: setattr(self, "signalled", int(caught)))
        self.monitor = self._on_first_rank(lambda: Monitor(self.module, self.folder, self.flops_per_token))

    def on_train_batch_start(self, trainer: Any, module: Any, batch: Any, index: int) -> None:
        if isinstance(batch, InputError):
            self.problem = str(batch)
        if (number := self._agree()) and index % module.run.trainer.accumulate == 0:
            self._on_first_rank(self._checkpoint)
            self._agree()
            self._on_first_rank(lambda: logger.info(f"Saved step {module.step}. The same command resumes."))
            self._stop(SystemExit(128 + number))
        if self.monitor:
            self.monitor.batch_arrived(batch)

    def on_train_batch_end(self, trainer: Any, module: Any, outputs: Any, batch: Any, index: int) -> None:
        # Both numbers are the same on every rank, so all stop together.
        if not (module.latest["loss"] + module.latest.get("gradient_norm", 0)).isfinite():
            self._stop(
                InputError(
                    f"The loss or its gradient is not finite at step {module.step}. Earlier checkpoints in "
                    f"{self.folder.path} are kept. Lower optimizer.learning_rate and use a new --out."
                )
            )
        self._on_first_rank(lambda: self._record(step_done=(index + 1) % module.run.trainer.accumulate == 0))

    def on_train_end(self, *hook_arguments: Any) -> None:
        self._on_first_rank(self._finish)
        self._agree()

    def _record(self, step_done: bool) -> None:
        assert self.monitor
        self.monitor.batch_done(step_done)
        step, run = self.module.step, self.module.run
        if step_done and step % run.trainer.checkpoint_every == 0 and step < run.optimizer.steps:
            self.monitor.log("validation", self.module.validate())
            self._checkpoint()
            self.monitor.lap_s()

    def _checkpoint(self) -> None:
        module = self.module
        state = {"weights": module.state_dict(), "optimizer": module.trainer.optimizers[0].state_dict()}
        self.folder.save_checkpoint(module.step, state)

    def _finish(self) -> None:
        assert self.monitor
        self.monitor.log("validation", self.module.validate())
        self.module.finished_model().save(self.folder.model)
        self.monitor.close()

    def _on_first_rank(self, action: Callable[[], Any]) -> Any:
        """Run an action there, keeping a failure for the next agreement."""
        if self.module.trainer.is_global_zero and not self.problem:
            try:
                return action()
            except InputError as error:
                self.problem = str(error)
            except OSError as error:
                self.problem = (
                    f"Cannot write in {self.folder.path}: {error.strerror}. Earlier checkpoints are kept; "
                    "make room and repeat the command."
                )
        return None

    def _agree(self) -> int:
        """Stop if any rank has a problem; else return the signal that any has caught, or 0."""
        strategy = self.module.trainer.strategy
        mine = torch.tensor(
            [[bool(self.problem), self.signalled]], dtype=torch.int32, device=strategy.root_device
        )
        problems, signals = strategy.all_gather(mine).reshape(-1, 2).T.tolist()
        if any(problems):
            self._stop(InputError(strategy.broadcast(self.problem, src=problems.index(1))))
        return max(signals)

    def _stop(self, reason: BaseException) -> NoReturn:
        if self.monitor:
            self.monitor.close()
        # One process per node speaks. Lightning would answer a failing child by killing its parent.
        raise reason if self.module.local_rank == 0 else SystemExit(0)

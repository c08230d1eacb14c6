"""The folder of a run: what it trains (`run.json`), its checkpoints, and its finished model."""

import io
import json
import logging
import pickle
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from biowavenet.errors import InputError, require
from biowavenet.outputs import remove_stages, require_unused, staged
from biowavenet.training.config import FinetuneConfig

FORMAT_VERSION = 1
_CHECKPOINTS_KEPT = 2
_WHEN_UNRECORDED = {
    "calibration_share": 0.0,
    "clock_dropout": 0.0,
    "history_dropout": 0.0,
    "model.oscillator.companions": 0,
    "model.oscillator.tether_per_hour": 0.0,
}
"""How a run behaved whose `run.json` is older than these settings."""

logger = logging.getLogger(__name__)


class RunFolder:
    """Only the first rank writes here."""

    def __init__(self, path: Path, recipe: Mapping[str, Any]) -> None:
        """`recipe` holds everything that decides the result. A folder serves one recipe only."""
        self.path = path
        self.model = path / "model"
        self.recipe = json.loads(json.dumps({"format_version": FORMAT_VERSION, **recipe}))

    def check(self) -> None:
        """Refuse a folder that holds anything but this run."""
        before, now = _recorded(self.path), dict(_flatten(self.recipe))
        if before is None:
            require_unused(self.path)
            return
        before = {key: value for key, value in _WHEN_UNRECORDED.items() if key in now} | before
        changes = [
            f"{key} was {before.get(key)}, is now {now.get(key)}"
            for key in sorted(before | now)
            if before.get(key) != now.get(key)
        ]
        require(
            not changes,
            f"{self.path} holds a different run: {'; '.join(changes)}. Undo that to resume, or choose another --out.",
        )

    def open(self) -> Path | None:
        """Claim the folder, and return its newest sound checkpoint."""
        if not (self.path / "run.json").exists():
            with staged(self.path / "run.json") as partial:
                partial.write_text(json.dumps(self.recipe, indent=1) + "\n")
        remove_stages(self.path)
        damaged: list[Path] = []
        for checkpoint in reversed(self._checkpoints()):
            if _is_sound(checkpoint):
                for path in damaged:
                    path.replace(path.with_suffix(".damaged"))
                    logger.warning(f"{path} is damaged and was set aside; resuming from {checkpoint.name}.")
                return checkpoint
            damaged.append(checkpoint)
        require(
            not damaged,
            f"Every checkpoint is damaged: {', '.join(map(str, damaged))}. Restore one, or delete them to restart.",
        )
        return None

    def save_checkpoint(self, step: int, state: Mapping[str, Any]) -> None:
        """Write a checkpoint, and only then drop the oldest."""
        path = self.path / "checkpoints" / f"step-{step:09}.ckpt"
        # Through memory, because torch's own file writer hides why a write failed.
        content = io.BytesIO()
        torch.save({"format_version": FORMAT_VERSION, "step": step, **state}, content)
        with staged(path) as partial:
            partial.write_bytes(content.getbuffer())
        for old in self._checkpoints()[:-_CHECKPOINTS_KEPT]:
            old.unlink()

    def _checkpoints(self) -> list[Path]:
        return sorted(self.path.glob("checkpoints/step-*.ckpt"))


def as_started(config: FinetuneConfig, folder: Path) -> FinetuneConfig:
    """The config, but with nobody set aside for calibration if the run in this folder began without that."""
    recorded = _recorded(folder)
    return (
        config
        if recorded is None or "calibration_share" in recorded
        else replace(config, calibration_share=0.0)
    )


def _recorded(folder: Path) -> dict[str, Any] | None:
    path = folder / "run.json"
    try:
        return dict(_flatten(json.loads(path.read_bytes()))) if path.exists() else None
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it, or choose another --out.") from error


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors and plain values only: no code in the file is run."""
    return torch.load(path, map_location="cpu", weights_only=True)


def _is_sound(path: Path) -> bool:
    """torch loads a flipped bit without a word, so the archive's own checksums are tested first."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None and load_checkpoint(path)["format_version"] == FORMAT_VERSION
    except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, ValueError, KeyError, EOFError):
        return False


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value

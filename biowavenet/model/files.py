"""A model with its history, and the folder that stores it: `model.safetensors` and `config.json`."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from biowavenet.chronobiology.labelled import Member
from biowavenet.config import build
from biowavenet.errors import InputError, require
from biowavenet.model.calibration import Calibration
from biowavenet.model.config import ModelConfig
from biowavenet.model.encoder import Encoder
from biowavenet.model.heads import PhaseHead
from biowavenet.model.scaling import Prior
from biowavenet.model.task_head import TaskHead, make_task_head
from biowavenet.outputs import staged

FORMAT_VERSION = 2
SHIPPED = Path(__file__).parents[1] / "weights"


class Model(nn.Module):
    """An encoder, its head once fine-tuned, and the people that each stage of training saw."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.phase_head: PhaseHead | None = None
        self.task_head: TaskHead | None = None
        self.calibration: Calibration | None = None
        """Without it, the phase has no interval."""
        self.trained_channels = encoder.config.channels
        """The channels that the head was trained with. It knows nothing of the others."""
        self.window_min: int | None = None
        """Where set, each estimate starts afresh and reads only this many minutes."""
        self.seen: dict[str, set[str]] = {}
        """Identity hashes by stage."""

    def require_unseen(self, people: Iterable[Member]) -> None:
        """Refuse to score people who took part in training."""
        for person in people:
            recording, hashes = person.recording, person.identity_hashes()
            for stage, seen in self.seen.items():
                require(
                    hashes.isdisjoint(seen),
                    f"The model saw {recording.person!r} (the name, the group or the same data) in {stage}, so a "
                    "score would flatter it. Score the held-out fifth with `--split holdout`, or train on other "
                    "people. If two people only share a name, rename one in a manifest.",
                )

    def save(self, folder: Path) -> None:
        """Write the folder, whole or not at all."""
        config, task = self.encoder.config, self.task_head
        facts = {
            "format_version": FORMAT_VERSION,
            "model": asdict(config),
            "scaling": dict(zip(config.channels, map(asdict, self.encoder.scaler.priors), strict=True)),
            "head": None if self.phase_head is None else "phase",
            "task_head": task and {"kind": task.kind, "settings": task.settings},
            "calibration": self.calibration and asdict(self.calibration),
            "trained_channels": self.trained_channels,
            "window_min": self.window_min,
            "seen": {stage: sorted(hashes) for stage, hashes in self.seen.items()},
        }
        with staged(folder) as partial:
            partial.mkdir()
            (partial / "config.json").write_text(json.dumps(facts, indent=1) + "\n")
            (partial / "model.safetensors").write_bytes(save(self.state_dict()))


def find_model(name: str | Path) -> Path:
    """A model's folder, from itself, the run around it, or `shipped/` and the name of a model in the package."""
    folder = Path(name)
    if folder.parent == Path("shipped") and not folder.exists():
        names = sorted(path.parent.name for path in SHIPPED.glob("*/config.json"))
        require(folder.name in names, f"There is no {folder}. The shipped models are {', '.join(names)}.")
        return SHIPPED / folder.name
    return folder / "model" if (folder / "model").is_dir() else folder


def load_model(folder: str | Path) -> Model:
    """The saved model that `find_model` finds, in evaluation mode."""
    folder = find_model(folder)
    path = folder / "config.json"
    require(path.is_file(), f"{folder} has no config.json. Give the folder that pretrain or finetune wrote.")
    try:
        facts = json.loads(path.read_bytes())
        if facts["format_version"] == 1:
            facts |= {"task_head": None, "calibration": None, "trained_channels": facts["model"]["channels"]}
        require(
            facts["format_version"] in range(1, FORMAT_VERSION + 1),
            f"format version {facts['format_version']}, where this release reads up to {FORMAT_VERSION}",
        )
        config = build(ModelConfig, facts["model"])
        model = Model(Encoder(config, {name: Prior(**prior) for name, prior in facts["scaling"].items()}))
        weights = load_file(folder / "model.safetensors")
        if facts["head"] == "phase":
            hidden = len(weights["phase_head.network.0.bias"])
            model.phase_head = PhaseHead(config.width, config.oscillator.companions, hidden)
        if task := facts["task_head"]:
            model.task_head = make_task_head(task["kind"], config, task["settings"])
        model.calibration = facts["calibration"] and Calibration(**facts["calibration"])
        model.trained_channels = tuple(facts["trained_channels"])
        model.window_min = facts["window_min"]
        model.seen = {stage: set(hashes) for stage, hashes in facts["seen"].items()}
        model.load_state_dict(weights)
    except (ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{folder} is damaged or from a later release ({error}). Restore it, or upgrade biowavenet."
        ) from error
    return model.eval()

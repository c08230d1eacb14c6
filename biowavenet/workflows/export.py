"""The streaming step as an ONNX file."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from biowavenet.errors import require
from biowavenet.inference.flat import FlatStep
from biowavenet.inference.status import STATUSES
from biowavenet.model.files import Model, load_model
from biowavenet.outputs import staged
from biowavenet.recording import CHANNELS
from biowavenet.recording.recording import MINUTES_PER_EPOCH

FORMAT_VERSION = 1
OPSET = 18

logger = logging.getLogger(__name__)


class _Exported(nn.Module):
    """One epoch of the step. It also starts the state and checks ranges, which Python would do around it."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.flat = FlatStep(model)
        limits = [CHANNELS[name] for name in model.encoder.config.channels]
        self.low, self.high = torch.tensor([(limit.low, limit.high) for limit in limits]).T

    def forward(self, minutes: Tensor, start_hour: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        minutes = torch.where((minutes >= self.low) & (minutes <= self.high), minutes, torch.nan)
        state = torch.where(state[0] == 0, self.flat.initial_state(start_hour), state)
        estimate, after = self.flat(minutes, state)
        phase_rad, interval_hours, status = estimate.unbind(-1)
        return phase_rad, interval_hours, status.long(), after


def export(*, out: str | Path, model: str | Path = "shipped/phase") -> Path:
    """Write the step that turns 5 minutes of data and a state into the phase and the next state.

    Args:
        out: The file to write, ending in .onnx.
        model: The folder that finetune wrote, or a shipped model.
    """
    out = Path(out)
    require(
        out.suffix.lower() == ".onnx" and not out.is_dir(),
        f"{out}: the output must be a file whose name ends in .onnx.",
    )
    require(find_spec("onnxscript"), "Exporting needs an extra: pip install 'biowavenet[onnx]'")
    loaded = load_model(model)
    step, channels = _Exported(loaded).eval().requires_grad_(False), loaded.encoder.config.channels
    example = {
        "minutes": torch.zeros(MINUTES_PER_EPOCH, len(channels)),
        "start_hour": torch.zeros(1),
        "state": step.flat.initial_state(torch.zeros(1)),
    }
    # The exporter remarks on torchvision and on its own internals, neither of which a user can act on.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with staged(out) as partial, warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            step,
            tuple(example.values()),
            input_names=list(example),
            output_names=["phase_rad", "interval_hours", "status", "next_state"],
            opset_version=OPSET,
            verbose=False,
        )
        assert program is not None
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # Stack traces, with this machine's paths in them.
        facts = {"format_version": FORMAT_VERSION, "channels": channels, "statuses": STATUSES}
        program.model.metadata_props.update({name: json.dumps(fact) for name, fact in facts.items()})
        program.save(partial, external_data=False)
    logger.info("Wrote %s", out)
    return out

"""A whole pretraining step at each size: its rate, its memory, and the shares of its parts."""

from pathlib import Path

import torch

from biowavenet.model.batch import EPOCHS_PER_DAY
from biowavenet.training.hardware import matmul_flops_per_s, training_flops_per_token
from biowavenet.training.pretrain_data import VIEWS

from .steps import Pretraining, Step, batch_size, is_bf16, simulated_shards, step_seconds
from .tables import Row, duration
from .timing import Settings, in_fresh_process, peak_mb

_WEEKS = {"tiny": 8, "small": 8, "base": 1}
_GPU_WEEKS = {"large": 1}  # one core would take minutes


def positional_encoding(pretraining: Pretraining) -> Step:
    """All of K-CPE on a step's batch, forward and backward: zeitgeber network, oscillators and harmonics."""
    encoder, batch = pretraining.module.model.encoder, pretraining.load()
    start_hour = batch.start_hour.repeat(VIEWS)
    scaled, _ = encoder.scaler(batch.views(), encoder.initial_state(start_hour).moments)

    def step() -> None:
        state = encoder.initial_state(start_hour)
        zeitgeber, _ = encoder.zeitgeber(scaled, state.zeitgeber, state.epoch)
        rhythm, _ = encoder.oscillator(zeitgeber, state.oscillator, state.epoch)
        encoder.positions(rhythm).sum().backward()

    return step


def measure(size: str, weeks: int, shards: Path, settings: Settings) -> Row:
    pretraining = Pretraining(size, weeks, shards, settings)
    encoder = pretraining.module.model.encoder
    steps: list[Step] = [
        pretraining,
        positional_encoding(pretraining),
        pretraining.load,
        pretraining.optimizer.step,
    ]
    step_s, encoding_s, loading_s, optimizer_s = step_seconds(steps, settings)
    used_mb = torch.cuda.max_memory_allocated() / 1e6 if settings.device == "cuda" else peak_mb()
    tokens_per_s, flops = VIEWS * weeks * 7 * EPOCHS_PER_DAY / step_s, training_flops_per_token(encoder)
    best = matmul_flops_per_s(torch.device(settings.device), is_bf16(settings), settings.now_s)
    return {
        "Size": f"`{size}`",
        "Parameters": f"{sum(weight.numel() for weight in encoder.parameters()) / 1e6:.3g} M",
        "MFLOP a token": f"{flops / 1e6:.3g}",
        "Weeks": weeks,
        "Step": duration(step_s),
        "Memory": f"{used_mb:,.0f} MB",
        "Tokens/s": f"{tokens_per_s:,.0f}",
        "Share of the matrix-product rate": f"{tokens_per_s * flops / best:.0%}",
        "K-CPE": f"{encoding_s / step_s:.1%}",
        "Loading": f"{loading_s / step_s:.1%}",
        "Optimiser": f"{optimizer_s / step_s:.1%}",
    }


def run(settings: Settings) -> list[Row]:
    with simulated_shards() as shards:
        return [
            in_fresh_process(measure, size, batch_size(weeks, settings), shards, settings)
            for size, weeks in (_WEEKS | (_GPU_WEEKS if settings.device == "cuda" else {})).items()
        ]

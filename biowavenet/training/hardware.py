"""What the machine offers, and how much of it a model uses."""

import math
import time

import torch
from torch.utils.flop_counter import FlopCounterMode

from biowavenet.errors import require
from biowavenet.model.batch import EPOCHS_PER_DAY, Chunk
from biowavenet.model.encoder import Encoder
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.training.config import TrainerConfig


def accelerator(config: TrainerConfig) -> str:
    """`cuda` or `cpu`."""
    gpus = torch.cuda.device_count()
    if config.accelerator == "cpu" or (config.accelerator == "auto" and not gpus):
        return "cpu"
    require(
        gpus >= config.devices, f"trainer.devices is {config.devices}, but this node has {gpus} CUDA GPUs."
    )
    return "cuda"


def uses_bf16(config: TrainerConfig) -> bool:
    """Emulated bf16 is slower than float32, so `auto` asks for the instructions."""
    if config.precision != "auto":
        return config.precision == "bf16"
    if accelerator(config) == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def matmul_flops_per_s(device: torch.device, bf16: bool) -> float:
    """The best measured rate of a large matrix product: the peak that a model could reach here."""
    size = 8192 if device.type == "cuda" else 1024
    matrix = torch.ones(size, size, device=device, dtype=torch.bfloat16 if bf16 else torch.float32)
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)


def training_flops_per_token(encoder: Encoder) -> float:
    """Counted in the matrix products of a forward pass over a day; the backward pass does twice as many."""
    values = encoder.norm.weight.new_zeros(1, EPOCHS_PER_DAY, MINUTES_PER_EPOCH, len(encoder.config.channels))
    in_place = {torch.ops.aten.baddbmm_: lambda _, left, right, **options: 2 * math.prod(left) * right[-1]}
    with torch.no_grad(), FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        encoder(Chunk(values, values.bool()), encoder.initial_state(torch.zeros(1)))
    return 3 * counter.get_total_flops() / EPOCHS_PER_DAY

"""What the machine offers, and how much of it a model uses."""

import ctypes
import math
import platform
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch.utils.flop_counter import FlopCounterMode

from biowavenet.errors import require
from biowavenet.model.batch import EPOCHS_PER_DAY, Chunk
from biowavenet.model.encoder import Encoder
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.training.config import TrainerConfig

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4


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


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Let each step reuse the last one's memory. glibc would hand it back, and the kernel zero it page by page."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        # Any setting stops glibc from adapting its thresholds, so they are left where large arrays take them.
        for option, value in ((_M_MMAP_MAX, 65536), (_M_MMAP_THRESHOLD, 2**25), (_M_TRIM_THRESHOLD, 2**26)):
            libc.mallopt(option, value)
        libc.malloc_trim(0)


def matmul_flops_per_s(
    device: torch.device, bf16: bool, now_s: Callable[[], float] = time.perf_counter
) -> float:
    """The best measured rate of a large matrix product: the peak that a model could reach here."""
    size = 8192 if device.type == "cuda" else 1024
    matrix = torch.ones(size, size, device=device, dtype=torch.bfloat16 if bf16 else torch.float32)
    seconds = []
    for _ in range(4):
        start = now_s()
        (matrix @ matrix)[0, 0].item()
        seconds.append(now_s() - start)
    return 2 * size**3 / min(seconds)


def training_flops_per_token(encoder: Encoder) -> float:
    """Counted in the matrix products of a forward pass over a day; the backward pass does twice as many."""
    values = encoder.norm.weight.new_zeros(1, EPOCHS_PER_DAY, MINUTES_PER_EPOCH, len(encoder.config.channels))
    in_place = {torch.ops.aten.baddbmm_: lambda _, left, right, **options: 2 * math.prod(left) * right[-1]}
    with torch.no_grad(), FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        encoder(Chunk(values, values.bool()), encoder.initial_state(torch.zeros(1)))
    return 3 * counter.get_total_flops() / EPOCHS_PER_DAY

"""What the other parts were measured on, and how."""

import os

import torch

from biowavenet.training.hardware import matmul_flops_per_s

from .steps import is_bf16
from .tables import Row
from .timing import Settings


def run(settings: Settings) -> list[Row]:
    cpu, bf16 = torch.cpu.get_capabilities(), is_bf16(settings)
    rate = matmul_flops_per_s(torch.device(settings.device), bf16, settings.now_s)
    return [
        {
            "Processor": f"{cpu['cpu_name']}, {torch.backends.cpu.get_cpu_capability()}, {os.cpu_count()} cores",
            "GPU": torch.cuda.get_device_name() if settings.device == "cuda" else "none",
            "torch": torch.__version__,
            "Training precision": "bf16" if bf16 else "float32",
            "Matrix product": f"{rate / 1e9:,.0f} GFLOP/s",
            "Clock": f"{settings.clock} time",
        }
    ]

"""Clocks, peak memory and fresh processes.

Nothing heavy is imported here, because the peak memory of a child starts from that of its parent.
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, Literal, NamedTuple

_PATIENCE_S = 15


class Settings(NamedTuple):
    """What the command line chose."""

    device: Literal["cpu", "cuda"] = "cpu"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    clock: Literal["wall", "processor"] = "wall"
    recordings: Path = Path("data/devices")
    verbs: tuple[str, ...] = ()

    def now_s(self) -> float:
        return time.perf_counter() if self.clock == "wall" else time.process_time()


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def median_seconds(steps: Sequence[Callable[[], object]], settings: Settings, rounds: int = 5) -> list[float]:
    """The steps take turns, so that a busy moment costs each alike. One round warms up; slow steps get fewer."""
    seconds: list[list[float]] = [[] for _ in steps]
    for done in range(1 + rounds):
        if done > 2 and sum(sum(laps[1:]) for laps in seconds) > _PATIENCE_S:
            break
        for step, laps in zip(steps, seconds, strict=True):
            began_s = settings.now_s()
            step()
            if settings.device == "cuda":
                import torch

                torch.cuda.synchronize()
            laps.append(settings.now_s() - began_s)
    return [statistics.median(laps[1:]) for laps in seconds]


def peak_mb() -> float:
    """The most memory that this process has held."""
    return _megabytes(resource.getrusage(resource.RUSAGE_SELF))


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """So that no measurement inherits another's heap or peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run_command(*arguments: object, settings: Settings, threads: int = 1) -> Cost:
    """One `biowavenet` command from a cold start. The memory is that of its largest process."""
    command = [sys.executable, "-m", "biowavenet", *map(str, arguments)]
    began_s = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": str(threads)}
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = time.perf_counter() - began_s if settings.clock == "wall" else usage.ru_utime + usage.ru_stime
    return Cost(seconds, _megabytes(usage))


def _megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * 1024 / 1e6

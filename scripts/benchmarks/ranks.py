"""Whole `pretrain` runs of `small` on two cores, as two threads or two ranks. The rates are from the runs' logs."""

import pandas as pd

from .steps import simulated_shards
from .tables import Row
from .timing import Settings, run_command

_FLAGS = (
    "--config=small --optimizer.steps=8 --optimizer.batch_size=4 --crops.long_days=7 --validation_share=0 "
    "--trainer.log_every=1 --trainer.accelerator=cpu"
)


def run(settings: Settings) -> list[Row]:
    rates = {}
    with simulated_shards() as shards:
        for ranks, threads in ((1, 1), (1, 2), (2, 1)):
            out = shards.parent / f"{ranks}x{threads}"
            flags = [f"--data={shards}", f"--out={out}", f"--trainer.devices={ranks}", *_FLAGS.split()]
            run_command("pretrain", *flags, settings=settings, threads=threads)
            log = pd.read_csv(out / "log.csv")
            rates[ranks, threads] = log["value"][log["name"] == "train/tokens_per_s"].median()
    return [
        {
            "Ranks": ranks,
            "Threads each": threads,
            "Tokens/s": f"{rate:,.0f}",
            "Gain": f"{rate / rates[1, 1]:.2f}x",
        }
        for (ranks, threads), rate in rates.items()
    ]

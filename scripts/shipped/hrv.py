"""The shipped HRV forecaster."""

from pathlib import Path
from tempfile import TemporaryDirectory

import biowavenet


def train_forecaster(encoder: Path, out: Path) -> Path:
    """Fit a head on `encoder` to data/ssaqs outside the held-out fifth, and return the model's folder.

    That fifth's scores go to `out/results.csv`. The same call continues.
    """
    config = biowavenet.load_config("finetune", "hrv", {"baselines": ["exponential_mean"]})
    with TemporaryDirectory() as folder:
        shards = Path(folder) / "shards"
        biowavenet.prepare("ssaqs=data/ssaqs", out=shards)
        return biowavenet.finetune(data=shards, pretrained=encoder, out=out, config=config)

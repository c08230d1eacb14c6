"""The parts of scripts/benchmark.py. Each is a module whose `run(settings)` returns the rows of one table."""

from importlib import import_module

from .tables import Row
from .timing import Settings

PARTS = (
    "machine",
    "oscillator",
    "dense",
    "actigraphy_transformer",
    "sizes",
    "ranks",
    "inference",
    "readers",
    "features",
    "verbs",
)


def run_part(name: str, settings: Settings) -> list[Row]:
    """Imported here, so that a part loads only its own libraries."""
    return import_module(f".{name}", __name__).run(settings)

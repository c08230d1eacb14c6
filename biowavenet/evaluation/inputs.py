"""What an estimator is allowed to see: the study's modality sets, and never the reference signal."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from biowavenet.chronobiology.labelled import Labelled, Member, Person
from biowavenet.errors import require
from biowavenet.recording import INPUT_CHANNELS, Recording

SENSORS = {
    "light": ("light_lux",),
    "activity": ("activity_counts", "acc_net_g"),
    "skin temperature": ("skin_temp_c",),
    "heart rate": ("heart_rate_bpm",),
}
STUDY_MODALITIES = {
    "M1": ("light",),
    "M2": ("activity",),
    "M3": ("skin temperature",),
    "M4": ("heart rate",),
    "M5": ("light", "activity"),
    "M6": ("light", "activity", "skin temperature"),
    "M7": ("light", "activity", "skin temperature", "heart rate"),
}
EVERY_CHANNEL = "all"


def usable_channels(people: Sequence[Member]) -> tuple[str, ...]:
    """The input channels that someone has measured, less skin temperature where it is the reference."""
    proxy = any(isinstance(person, Labelled) and person.reference == "measured proxy" for person in people)
    return tuple(
        name
        for name in INPUT_CHANNELS
        if not (proxy and name == "skin_temp_c")
        and any(np.isfinite(person.recording.channels.get(name, np.nan)).any() for person in people)
    )


def modality_parts(modality: str) -> dict[str, tuple[str, ...]]:
    """The parts of `all`, M1 to M7 or channels joined by `+`, each with the channels that can supply it."""
    if modality == EVERY_CHANNEL:
        return {"any input channel": INPUT_CHANNELS}
    if modality in STUDY_MODALITIES:
        return {sensor: SENSORS[sensor] for sensor in STUDY_MODALITIES[modality]}
    names = modality.split("+")
    require(
        set(names) <= set(INPUT_CHANNELS),
        f"There is no modality {modality!r}. Use {EVERY_CHANNEL}, M1 to M7, or some of "
        f"{', '.join(INPUT_CHANNELS)} joined by +.",
    )
    return {name: (name,) for name in names}


def lacking(modality: str, usable: Collection[str]) -> list[str]:
    """The parts of a modality that no usable channel supplies."""
    return [part for part, names in modality_parts(modality).items() if not set(names) & set(usable)]


def modality_channels(modality: str, usable: Sequence[str]) -> tuple[str, ...]:
    """The usable channels that belong to a modality."""
    wanted = {name for names in modality_parts(modality).values() for name in names}
    return tuple(name for name in usable if name in wanted)


def without_hindsight(recording: Recording) -> Recording:
    """A test person's recording, without the wear flags that only later data could give."""
    return replace(recording, worn=np.ones_like(recording.worn))


def restrict(people: Sequence[Person], channels: Collection[str] | None = None) -> list[Person]:
    """The same people with only these channels; by default, with the usable ones."""
    kept = usable_channels(people) if channels is None else channels
    return [replace(person, recording=person.recording.only(kept)) for person in people]

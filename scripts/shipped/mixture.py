"""The labelled people that the shipped phase model learns from, and those that check it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.chronobiology.references import ReferenceConfig, reference_labels
from biowavenet.chronobiology.targets import attach_labels
from biowavenet.recording import INPUT_CHANNELS, Recording
from biowavenet.shards.corpus import Corpus
from biowavenet.simulation.cohort import CohortConfig, simulate_cohort

from .devices import as_worn
from .remix import remixed

DAYS = 14
LIGHT, COUNTS, ACC, STEPS, HEART, RMSSD, SKIN, SPO2 = INPUT_CHANNELS

# The share of each channel set among the simulated people, and among the remixed ones.
_SIMULATED = {
    (LIGHT, COUNTS): 0.20,
    (LIGHT, COUNTS, ACC): 0.07,
    (LIGHT, COUNTS, SKIN): 0.04,
    (LIGHT, ACC, SKIN): 0.04,
    (LIGHT,): 0.03,
    (COUNTS,): 0.11,
    (ACC,): 0.03,
    (STEPS,): 0.09,
    (HEART,): 0.12,
    (STEPS, HEART): 0.08,
    (STEPS, HEART, RMSSD, SPO2): 0.04,
    (STEPS, RMSSD, SPO2): 0.02,
    (ACC, HEART, RMSSD, SKIN): 0.03,
    (RMSSD,): 0.015,
    (SKIN,): 0.015,
    (SPO2,): 0.01,
    INPUT_CHANNELS: 0.06,
}
_REMIXED = {
    (LIGHT, COUNTS): 0.42,
    (LIGHT, COUNTS, SKIN): 0.2,
    (LIGHT, ACC, SKIN): 0.08,
    (LIGHT,): 0.08,
    (COUNTS,): 0.13,
    (ACC,): 0.03,
    (STEPS,): 0.06,
}
# Days, whether the pacemaker is personal, and the share of all people. The nominal one starts with the recording, and
# only a recording as short as a crop is always read from there.
_REMIXES = ((7, False, 0.33), (DAYS, False, 0.06), (DAYS, True, 0.06))
_SIMULATED_SHARE = 1 - sum(share for *_, share in _REMIXES)
_BATCH_PEOPLE = 500  # bounds the memory of channels that are made and then dropped


def real_light(corpus: Corpus) -> list[Labelled]:
    """Everyone in the corpus who has light."""
    lit = corpus.index["person"][corpus.index["source"].isin(["insomnia", "melidos"])]
    return pacemaker_labelled(list(corpus.recordings(set(lit))))


def pacemaker_labelled(recordings: Sequence[Recording]) -> list[Labelled]:
    """The recordings with the nominal pacemaker's phase."""
    return attach_labels(recordings, reference_labels(recordings, ReferenceConfig(reference="pacemaker")))


def simulated(people: int, seed: int, days: int = DAYS) -> list[Labelled]:
    """A cohort with every channel, exactly as the simulator makes it."""
    return attach_labels(*simulate_cohort(CohortConfig(people=people, days=days, seed=seed)))


def moved(people: Sequence[Labelled], hours: float) -> list[Labelled]:
    """The same measurements and phases, so many hours later on the clock."""
    shift = np.timedelta64(round(hours * 60), "m")
    return [
        replace(each, recording=replace(each.recording, start=each.recording.start + shift))
        for each in people
    ]


def training_mixture(real: Sequence[Labelled], people: int) -> list[Labelled]:
    """The real people, and about so many simulated and remixed ones on varied devices."""
    rng, mixture = np.random.default_rng(0), list(real)
    for channels, cohort in _cohorts([person.recording for person in real], people, rng):
        mixture += [replace(person, recording=as_worn(person.recording, channels, rng)) for person in cohort]
    return mixture


def _cohorts(
    real: Sequence[Recording], people: int, rng: np.random.Generator
) -> Iterator[tuple[tuple[str, ...], list[Labelled]]]:
    for seed, (channels, share) in enumerate(_SIMULATED.items(), 100):
        count = max(1, round(people * share * _SIMULATED_SHARE))
        config = CohortConfig(people=count, days=DAYS, seed=seed, channels=tuple({*channels, COUNTS}))
        yield channels, attach_labels(*simulate_cohort(config))
    for channels, share in _REMIXED.items():
        for days, personal, part in _REMIXES:
            count = round(people * share * part)
            for first in range(0, count, _BATCH_PEOPLE):
                sources = [real[row] for row in rng.permutation(len(real))]
                yield (
                    channels,
                    remixed(sources, min(_BATCH_PEOPLE, count - first), days, rng, personal=personal),
                )

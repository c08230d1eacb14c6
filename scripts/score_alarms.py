"""The false alarms of `detect` on people without an episode, and its delay on simulated fever and on AF.

Usage: python scripts/score_alarms.py [false] [fever] [af] [--data data] [--model FOLDER] [--people 40]
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from biowavenet.evaluation.label_scores import Aurocs
from biowavenet.evaluation.statistics import Interval, bootstrap_mean, draw_groups, interval
from biowavenet.inference.alarms import HOURS_PER_WEEK, raise_alarms
from biowavenet.inference.detection import detect_in
from biowavenet.inference.embeddings import by_epoch, embed_each, with_channels
from biowavenet.inference.residual import COMPONENTS
from biowavenet.model.files import load_model
from biowavenet.recording import INPUT_CHANNELS, Recording
from biowavenet.recording.identity import is_held_out
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH
from biowavenet.simulation.cohort import TEST_SEEDS, CohortConfig, simulate_cohort
from biowavenet.simulation.fever import draw_fever, with_fever
from biowavenet.studies import ltafdb
from biowavenet.studies.cohort import discover

RATES = (0.25, 1.0, 4.0)
DEVICES = {"every channel": INPUT_CHANNELS, "steps and heart rate": ("steps", "heart_rate_bpm")}
FEVER_DAY, FEVERISH_C = 14, 0.5
WARM_UP_MIN, AF_LEAST_MIN, AF_BEFORE_MIN = 180, 5, 6
"""An onset counts after the warm-up, if it lasts this long and the hour before it has at most this much AF."""
HARDLY_MIN = 15


class Run:
    """`detect` on one recording."""

    def __init__(self, recording: Recording, table: pd.DataFrame) -> None:
        self.recording, self.table = recording, table
        score = table["anomaly_score"].to_numpy()
        self.alarms_min = {
            rate: MINUTES_PER_EPOCH * (raise_alarms(score, rate).onsets() + 1) for rate in RATES
        }

    def delay_min(self, rate: float, start_min: int, stop_min: int) -> float:
        """Until the first new alarm that an episode's own data can have raised; NaN if there is none."""
        at_min = self.alarms_min[rate]
        during = at_min[(at_min > start_min) & (at_min < stop_min + MINUTES_PER_EPOCH)]
        return during[0] - start_min if len(during) else np.nan


class Checks:
    """Each prints a table. Tune nothing on these people: use the tuning seeds and the pretraining people."""

    def __init__(self, data: Path, model: str, people: int) -> None:
        self.data, self.model = data, load_model(model)
        self.cohort = CohortConfig(people=people, days=28, seed=TEST_SEEDS[0])

    def runs(self, recordings: Sequence[Recording]) -> list[Run]:
        return [
            Run(recording, detect_in(self.model, recording, embedded, COMPONENTS, 1.0).table)
            for recording, embedded in zip(recordings, embed_each(self.model, recordings), strict=True)
        ]

    def study(self, name: str, prefix: str = "", held_out: bool = False) -> list[Recording]:
        parts = discover([f"{name}={self.data / name}"])
        everyone = [one for part in parts if part.name.startswith(f"{name}/{prefix}") for one in part.load()]
        return [one for one in everyone if is_held_out(one.group) or not held_out]

    @cached_property
    def simulated(self) -> dict[str, list[Run]]:
        recordings, _ = simulate_cohort(self.cohort)
        return {
            name: self.runs([with_channels(one, kept) for one in recordings])
            for name, kept in DEVICES.items()
        }

    def false(self) -> None:
        """Alarms for each week of recording."""
        cohorts = {f"simulated, {name}": runs for name, runs in self.simulated.items()}
        cohorts["obf controls"] = self.runs(self.study("obf", "control"))
        cohorts["walch"] = self.runs(self.study("walch"))
        for name in ("ssaqs", "hupa", "insomnia", "melidos"):
            cohorts[f"{name}, held out"] = self.runs(self.study(name, held_out=True))
        cohorts["all real people"] = [
            run for name in cohorts if "simulated" not in name for run in cohorts[name]
        ]
        for name, runs in cohorts.items():
            weeks = [len(run.recording) / 60 / HOURS_PER_WEEK for run in runs]
            judged = np.concatenate([run.table["status"] == "ok" for run in runs]).mean()
            groups = [run.recording.group for run in runs]
            rates = [_ratio([len(run.alarms_min[rate]) for run in runs], weeks, groups) for rate in RATES]
            print(f"{name}: {len(runs)} people, {sum(weeks):.0f} weeks, {judged:.0%} judged")
            print(*(f"  asked {rate:g}: {_text(got)}" for rate, got in zip(RATES, rates, strict=True)))

    def fever(self) -> None:
        """A fever on day 15. The same hours without it show what chance would find."""
        rng = np.random.default_rng(0)
        starts_min = MINUTES_PER_DAY * FEVER_DAY + rng.integers(MINUTES_PER_DAY, size=self.cohort.people)
        fevers = [draw_fever(rng, start_min) for start_min in starts_min]
        for name, well in self.simulated.items():
            pairs = zip(well, fevers, strict=True)
            ill = self.runs(
                [with_fever(run.recording, fever).crop(0, fever.stop_min) for run, fever in pairs]
            )
            for title, runs in ((f"Fever, {name}", ill), ("The same hours without it", well)):
                _delays(
                    title, [(run, one.start_min, one.stop_min) for run, one in zip(runs, fevers, strict=True)]
                )
            _aurocs(
                ill,
                [one.excess_c(one.stop_min) > FEVERISH_C for one in fevers],
                ["anomaly_score", "episode_score"],
            )

    def af(self) -> None:
        """Each patient is judged against their own earlier hours, which may hold fibrillation."""
        runs, labels = (
            self.runs(self.study("ltafdb")),
            ltafdb.labels(self.data / "ltafdb").query("kind == 'af'"),
        )
        masks = [_minutes_with(run.recording, labels) for run in runs]
        onsets = [(run, *span) for run, mask in zip(runs, masks, strict=True) for span in _onsets(mask)]
        _delays("AF onsets", onsets)
        by_run = dict(zip(runs, masks, strict=True))
        fresh = [(run, start, stop) for run, start, stop in onsets if by_run[run][:start].sum() < HARDLY_MIN]
        _delays(f"Those with under {HARDLY_MIN} minutes of AF before them", fresh)
        free = [run for run, mask in by_run.items() if mask.sum() < HARDLY_MIN]
        weeks, names = [len(run.recording) / 60 / HOURS_PER_WEEK for run in free], range(len(free))
        print(f"Alarms a week in the {len(free)} records with under {HARDLY_MIN} minutes of AF")
        for rate in RATES:
            print(
                f"  asked {rate:g}: {_text(_ratio([len(run.alarms_min[rate]) for run in free], weeks, names))}"
            )
        kept = list(dict.fromkeys(run for run, _, _ in onsets))
        _aurocs(kept, [by_run[run] for run in kept], ["anomaly_score"])


def _minutes_with(recording: Recording, labels: pd.DataFrame) -> NDArray[np.bool_]:
    """Whether the middle of each minute lies in an interval with the value 1."""
    own = labels[labels["person"] == recording.person]
    middle = recording.local_time() + np.timedelta64(30, "s")
    row = np.searchsorted(own["time"].to_numpy(), middle, "right") - 1
    return (row >= 0) & (own["value"].to_numpy()[row] == 1)


def _onsets(mask: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    for start, stop in np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist():
        if (
            start >= WARM_UP_MIN
            and stop - start >= AF_LEAST_MIN
            and mask[start - 60 : start].sum() <= AF_BEFORE_MIN
        ):
            yield start, stop


def _delays(title: str, episodes: Sequence[tuple[Run, int, int]]) -> None:
    people = [run.recording.person for run, _, _ in episodes]
    print(f"{title}: {len(episodes)} in {len(set(people))} people")
    for rate in RATES:
        delay_min = pd.Series([run.delay_min(rate, start, stop) for run, start, stop in episodes])
        low, median, high = delay_min.quantile([0.25, 0.5, 0.75])
        found = _text(bootstrap_mean(delay_min.notna(), people))
        print(
            f"  asked {rate:g}: found {found}, after {median:.0f} minutes (quartiles {low:.0f} and {high:.0f})"
        )


def _aurocs(runs: Sequence[Run], masks: Sequence[NDArray[np.bool_]], names: list[str]) -> None:
    """Of these scores against the person's own past, over the epochs that have them all."""
    rows = pd.concat(
        run.table[names].assign(group=run.recording.group, value=by_epoch(mask).mean(1).round().astype(int))
        for run, mask in zip(runs, masks, strict=True)
    ).dropna()
    # Rounding leaves far fewer ranks to resample, and changes no figure that is printed.
    aurocs = Aurocs(rows, {name: rows[name].round(2) for name in names})
    print(*(f"  AUROC of {name} {_text(aurocs.summarise(aurocs.samples[name]))}" for name in names))


def _ratio(counts: ArrayLike, weeks: ArrayLike, groups: ArrayLike) -> Interval:
    totals = pd.DataFrame({"count": counts, "weeks": weeks}).groupby(np.asarray(groups)).sum().to_numpy()
    count, time = totals[draw_groups(len(totals))].sum(1).T
    return interval(totals[:, 0].sum() / totals[:, 1].sum(), count / time, len(totals))


def _text(figure: Interval) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(*figure)


def main() -> None:
    names = ("false", "fever", "af")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help="by default, all three")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of the public studies")
    parser.add_argument("--model", default="shipped/encoder")
    parser.add_argument("--people", type=int, default=40, help="how many to simulate")
    arguments = parser.parse_args()
    if not set(arguments.checks) <= set(names):
        parser.error(f"choose from {', '.join(names)}")
    checks = Checks(arguments.data, arguments.model, arguments.people)
    for name in arguments.checks or names:
        getattr(checks, name)()


if __name__ == "__main__":
    main()

"""Checks on simulated people: routes agree, a stream does not drift, a DLMO helps, and `ok` is not the clock.

Usage: python scripts/score_stream.py [agreement] [drift] [dlmo] [clock] [--model FOLDER] [--seed N] [--people N]
"""

import argparse
import io
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import biowavenet
from biowavenet.chronobiology.phase import DLMO_RAD, RAD_PER_HOUR, RAD_PER_MIN, error_hours, wrap
from biowavenet.chronobiology.references import LABEL_EVERY_MIN
from biowavenet.evaluation.statistics import bootstrap_mean
from biowavenet.inference.table import phase_tables
from biowavenet.model.config import OscillatorConfig
from biowavenet.model.files import load_model
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH
from biowavenet.recording.table import to_frame
from biowavenet.simulation.cohort import DLMO_ASSAY_SD_MIN, TEST_SEEDS, CohortConfig, simulate_people

EXAMPLE = Path(__file__).parents[1] / "examples" / "onnx_stream.py"
TOLERANCE_RAD = 1e-3
GAPS_DAYS = ((5.2, 5.4), (12.0, 13.3), (20.5, 24.5), (37.0, 46.0))
CHANNEL_SETS = (("light_lux", "activity_counts"), ("steps", "heart_rate_bpm"))
DLMO_DAY = 7
MOVE_HOURS, LEAST_FOLLOWED = 4, 0.5
LABELS_PER_DAY = MINUTES_PER_DAY // LABEL_EVERY_MIN


def agreement(model: str, cohort: CohortConfig) -> bool:
    """60 days with gaps: `phase` on a file, a stream that is saved and restored every week, and ONNX."""
    samples = to_frame(next(simulate_people(replace(cohort, people=1, days=60)))[0])
    day = samples.index / MINUTES_PER_DAY
    # With heart rate and the like alone, nothing pulls the oscillator back, and rounding would add up.
    samples.loc[day >= GAPS_DAYS[-1][1], samples.columns.isin(OscillatorConfig().zeitgeber_channels)] = np.nan
    samples = samples[~np.any([(day >= start) & (day < stop) for start, stop in GAPS_DAYS], 0)]
    with tempfile.TemporaryDirectory() as folder:
        table, state, step = (Path(folder, name) for name in ("minutes.csv", "state", "step.onnx"))
        samples.to_csv(table, index=False)
        batch = biowavenet.phase(table, model=model)
        stream, rows = biowavenet.Stream(model), []
        for index, sample in enumerate(samples.to_dict("records")):
            rows += stream.update(**sample)
            if index % (7 * MINUTES_PER_DAY) == 2:
                stream.save(state)
                stream = biowavenet.Stream.load(state, model)
        biowavenet.export(model=model, out=step)
        printed = subprocess.run(
            [sys.executable, EXAMPLE, step, table], capture_output=True, check=True
        ).stdout
    passed = True
    for name, other in (("stream", pd.DataFrame(rows)), ("ONNX", pd.read_csv(io.BytesIO(printed)))):
        worst_rad = np.nanmax(np.abs(wrap(other["phase_rad"] - batch["phase_rad"])))
        differing = (other["status"] != batch["status"]).sum()
        print(f"{name} against batch, {len(batch)} rows: {worst_rad:.1e} rad, {differing} statuses differ")
        passed &= worst_rad <= TOLERANCE_RAD and not differing
    return passed


def drift(model: str, cohort: CohortConfig) -> bool:
    """Week 2 against month 6. It fails if the paired interval shows month 6 to be worse."""
    loaded, errors = load_model(model), []
    for recording, labels in simulate_people(replace(cohort, days=180, channels=CHANNEL_SETS[0])):
        error_h = _errors_h(biowavenet.Stream(loaded).feed(to_frame(recording)), labels)
        errors.append([_mean(error_h, 7, 14), _mean(error_h, 150, 180)])
    week, month = np.transpose(errors)
    change = bootstrap_mean(month - week, np.arange(len(week)))
    print(
        f"Week 2: {week.mean():.2f} h; month 6: {month.mean():.2f} h; "
        f"change {change.mean:+.2f} h ({change.low:+.2f} to {change.high:+.2f})"
    )
    return change.low <= 0


def dlmo(model: str, cohort: CohortConfig) -> bool:
    """Errors without and with one DLMO on day 8, which has assay noise, by the days since."""
    people, rng = list(simulate_people(replace(cohort, days=DLMO_DAY + 29))), np.random.default_rng(0)
    start_min, passed = DLMO_DAY * MINUTES_PER_DAY, True
    measured_min = []
    for _, labels in people:
        truth_rad = labels["value"].to_numpy()[DLMO_DAY * LABELS_PER_DAY :]
        before = np.argmax(np.diff((truth_rad - DLMO_RAD) % (2 * np.pi)) < 0)
        onset_min = start_min + before * LABEL_EVERY_MIN + wrap(DLMO_RAD - truth_rad[before]) / RAD_PER_MIN
        measured_min.append([float(onset_min + rng.normal(0, DLMO_ASSAY_SD_MIN))])
    for names in CHANNEL_SETS:
        recordings = [_only(one, names) for one, _ in people]
        errors = [
            [_errors_h(table, labels) for table, (_, labels) in zip(tables, people, strict=True)]
            for tables in (
                phase_tables(load_model(model), recordings, given) for given in (None, measured_min)
            )
        ]
        for first, last in ((0, 1), (1, 7), (7, 28)):
            days = [at / MINUTES_PER_DAY for (at,) in measured_min]
            without_h, with_h = (
                np.mean([_mean(one, day + first, day + last) for one, day in zip(side, days, strict=True)])
                for side in errors
            )
            print(
                f"{' and '.join(names)}, days {first} to {last}: {without_h:.2f} h, with a DLMO {with_h:.2f} h"
            )
            passed &= with_h < without_h
    return passed


def clock(model: str, cohort: CohortConfig) -> bool:
    """How far `ok` estimates follow a week that is moved on the clock, by channel. The clock alone gives 0%."""
    loaded, passed = load_model(model), True
    people = [recording for recording, _ in simulate_people(replace(cohort, days=7))]
    for names in (
        *CHANNEL_SETS,
        *((name,) for name in loaded.trained_channels if name in people[0].channels),
    ):
        early, late = (
            pd.concat(
                phase_tables(loaded, [_moved(_only(one, names), hours) for one in people]), ignore_index=True
            )
            for hours in (-MOVE_HOURS / 2, MOVE_HOURS / 2)
        )
        apart_h = error_hours(late["dlmo_hour"] * RAD_PER_HOUR, early["dlmo_hour"] * RAD_PER_HOUR)
        if "ok" not in set(late["status"]):
            print(f"{' and '.join(names)}: never ok")
            continue
        followed = np.mean(apart_h[late["status"] == "ok"]) / MOVE_HOURS
        print(f"{' and '.join(names)}: estimates follow {followed:.0%} of a move by {MOVE_HOURS} h")
        passed &= followed >= LEAST_FOLLOWED
    return passed


def _only(recording: Recording, names: Sequence[str]) -> Recording:
    return replace(recording, channels={name: recording.channels[name] for name in names})


def _moved(recording: Recording, hours: float) -> Recording:
    return replace(recording, start=recording.start + np.timedelta64(round(hours * 60), "m"))


def _errors_h(table: pd.DataFrame, labels: pd.DataFrame) -> NDArray[np.float64]:
    """At each label but the first, which has no row."""
    step = LABEL_EVERY_MIN // MINUTES_PER_EPOCH
    return np.abs(error_hours(table["phase_rad"].to_numpy()[step - 1 :: step], labels["value"][1:]))


def _mean(error_h: NDArray[np.float64], first_day: float, last_day: float) -> float:
    return float(np.nanmean(error_h[int(first_day * LABELS_PER_DAY) : int(last_day * LABELS_PER_DAY)]))


def main() -> int:
    checks = {check.__name__: check for check in (agreement, drift, dlmo, clock)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help="by default, all")
    parser.add_argument("--model", default="shipped/phase")
    parser.add_argument("--seed", type=int, default=TEST_SEEDS[0])
    parser.add_argument("--people", type=int, default=40)
    arguments = parser.parse_args()
    if not set(arguments.checks) <= set(checks):
        parser.error(f"choose from {', '.join(checks)}")
    cohort = CohortConfig(people=arguments.people, seed=arguments.seed)
    passed = [checks[name](arguments.model, cohort) for name in arguments.checks or checks]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())

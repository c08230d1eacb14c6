"""Apnea-ECG: 70 nights of beat intervals, scored for apnea minute by minute (Penzel et al. 2000).

This reads a repacking of PhysioNet's files: `beats.csv` (record, beat_s, rr_s), `minutes.csv` (record, minute,
apnea) and PhysioNet's `additional-information.txt`. There is no clock, so every night gets one made-up start.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from biowavenet.chronobiology.label_table import person_labels
from biowavenet.readers.formats import reporting_damage
from biowavenet.recording import Recording
from biowavenet.recording.beats import beat_minutes
from biowavenet.recording.samples import Samples
from biowavenet.studies.part import Part, from_samples, study_files

START = pd.Timestamp("2000-01-01 23:00")
_COLUMNS = {3: "apnea_min", 7: "ahi", 8: "age", 9: "sex", 10: "height_cm", 11: "weight_kg"}
_SAME_PERSON = {"c06": "c05", "c07": "c05", "c13": "c01"}
"""Three pairs of records share their heartbeats, although the table gives each two bodies: c05 and c06, x33
and x34, x22 and x35. This joins the groups that hold them, each named after its first record."""


def parts(folder: Path) -> Iterator[Part]:
    """One part, since one file holds every night."""
    files = (study_files(folder, "beats.csv", "apnea")[0], _information(folder))
    yield Part(name="apnea/beats", source="apnea", files=files, reader=partial(_load, *files))


def labels(folder: Path) -> pd.DataFrame:
    """The intervals `apnea`; `osa`, an AHI above 15 against one below 5; and `age`, `male` and `bmi`."""
    records, path = _records(_information(folder)), study_files(folder, "minutes.csv", "apnea")[0]
    with reporting_damage(str(path)):
        minutes = pd.read_csv(path, usecols=["record", "minute", "apnea"], dtype={"minute": int})
    time = START + pd.to_timedelta(minutes["minute"], unit="min")
    intervals = {
        "person": "apnea-" + minutes["record"],
        "time": time,
        "end": time + pd.Timedelta(minutes=1),
        "kind": "apnea",
        "value": minutes["apnea"],
    }
    values = {
        "osa": (records["ahi"] > 15).mask(records["ahi"].between(5, 15)),
        "age": records["age"],
        "male": records["sex"] == "M",
        "bmi": records["weight_kg"] / (records["height_cm"] / 100) ** 2,
    }
    people = person_labels(pd.DataFrame(values).add_prefix("apnea-", axis=0))
    return pd.concat([pd.DataFrame(intervals), people], ignore_index=True)


def _information(folder: Path) -> Path:
    return study_files(folder, "additional-information.txt", "apnea")[0]


def _records(path: Path) -> pd.DataFrame:
    """The table by the repacking's names, with a group for each person."""
    with reporting_damage(str(path)):
        rows = [cells for line in path.read_text().splitlines() if (cells := line.split())]
        table = pd.DataFrame([cells for cells in rows if cells[0][1:].isdigit()]).rename(columns=_COLUMNS)
        body = ["age", "height_cm", "weight_kg"]
        table = table.astype(dict.fromkeys(["apnea_min", "ahi", *body], float))
    # The repacking has x01 to x35 go on from a20, b05 or c10, by PhysioNet's classes of minutes with apnea.
    letter = pd.cut(table["apnea_min"], [0, 5, 100, np.inf], right=False, labels=["c", "b", "a"]).astype(str)
    record = letter + (letter.groupby(letter).cumcount() + 1).map("{:02}".format)
    # Most people gave several nights.
    group = record.groupby([table[name] for name in body]).transform("first").replace(_SAME_PERSON)
    return table.assign(group=group).set_index(record)


def _load(path: Path, information: Path) -> list[Recording]:
    groups = _records(information)["group"]
    beats = pd.read_csv(path, usecols=["record", "beat_s", "rr_s"], dtype={"beat_s": float, "rr_s": float})
    recordings = []
    for record, rows in beats.groupby("record"):
        samples = Samples(
            time_ms=START.value // 10**6 + np.rint(rows["beat_s"].to_numpy() * 1000).astype(np.int64),
            values={"interval_ms": rows["rr_s"].to_numpy() * 1000},
            file=str(path),
        )
        recording = from_samples([beat_minutes(samples)], person=f"apnea-{record}", source="apnea")
        recordings.append(replace(recording, group=f"apnea-{groups[record]}"))
    return recordings
